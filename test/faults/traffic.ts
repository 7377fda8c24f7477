import { setTimeout as sleep } from 'node:timers/promises';
import type { Random } from '../../src/core/base/random.js';
import { until } from '../support/processes.js';
import type { Cluster } from './cluster.js';
import { type Auction, IMPORT_ROWS, type Ledger, MARKET } from './ledger.js';

const PATH = `/v1/markets/${MARKET}`;

/** Load from REST and Kafka, with ids repeated and raced. Everything sent and answered goes in the ledger. */
export class Traffic {
  private isOn = false;
  private senders: Promise<void>[] = [];
  /** What the broker has been given since the service last caught up. */
  private unconfirmed: { topic: string; messages: object[] }[] = [];
  private producing: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly cluster: Cluster,
    private readonly ledger: Ledger,
    private readonly random: Random,
  ) {}

  start() {
    this.isOn = true;
    const every = async (pauseMs: number, act: () => Promise<unknown>) => {
      const note = (error: unknown) => this.ledger.check(false, `the test itself failed: ${String(error)}`);
      while (this.isOn) await Promise.all([act().catch(note), sleep(pauseMs * 2 * this.random())]);
    };
    this.senders = [
      ...Array.from({ length: 4 }, () => every(60, () => this.race(this.ledger.nextAuction()))),
      every(200, () => this.batch()),
      every(150, () => this.voidAuction(this.ledger.pick(this.ledger.auctions.slice(-200))?.id)),
      every(500, () => this.importFile(Math.floor(this.ledger.auctions.length / 200))),
      every(300, () => this.stream()),
    ];
  }

  /** Stops, and sends again whatever may or may not have been stored, as a caller would. */
  async stop() {
    this.isOn = false;
    await Promise.all(this.senders);
    for (const [id, isStored] of this.ledger.voids)
      if (!isStored) await until('a void', () => this.voidAuction(id));
    for (const number of [...this.ledger.importNumbers].slice(this.importsConfirmed)) {
      await until('an import', () => this.importFile(number));
      this.importsConfirmed++;
    }
  }

  private importsConfirmed = 0;

  confirmStreams() {
    this.unconfirmed = [];
  }

  /** A new mock broker has no topics, so what the service may not have read yet is produced again. */
  restartBroker() {
    return this.withBroker(async () => {
      const { kafka } = this.cluster;
      kafka.proxy.set('refuse');
      this.ledger.noteResults(await kafka.read('outcry.auction-results'));
      await kafka.restart();
      for (const topic of ['outcry.auction-requests', 'outcry.samples']) {
        await kafka.produce(
          topic,
          this.unconfirmed.filter((sent) => sent.topic === topic).flatMap(({ messages }) => messages),
        );
      }
      kafka.proxy.set('pass');
    });
  }

  private withBroker(act: () => Promise<unknown>) {
    return (this.producing = this.producing.then(act));
  }

  /** Undefined if the connection failed or the answer was 503. */
  private async post(path: string, body: unknown, allowed: number[], headers?: Record<string, string>) {
    const answer = await this.ledger
      .pick(this.cluster.replicas)
      .send('POST', PATH + path, body, headers)
      .catch(() => undefined);
    if (!answer || answer.status === 503) return undefined;
    this.ledger.check(allowed.includes(answer.status), `${path} got ${JSON.stringify(answer.body)}`);
    return answer;
  }

  private async race(auction: Auction) {
    const tries = Array.from({ length: this.random() < 0.3 ? 2 : 1 }, () =>
      this.post('/auctions', auction, [200, 422]),
    );
    for (const answer of await Promise.all(tries))
      if (answer?.status === 200) this.ledger.noteAnswer(auction, answer.body);
  }

  private async batch() {
    const auctions = Array.from({ length: 8 }, () => this.ledger.nextAuction());
    const answer = await this.post('/auctions/batch', { auctions }, [200]);
    answer?.body.results?.forEach((result: unknown, index: number) =>
      this.ledger.noteAnswer(auctions[index], result),
    );
  }

  private async voidAuction(id: string) {
    if (!this.ledger.answered.has(id)) return false;
    this.ledger.voids.set(id, this.ledger.voids.get(id) ?? false);
    const answer = await this.post(
      '/events',
      { id: `void-${id}`, auction: id, bidder: 'high', type: 'void' },
      [200],
    );
    if (answer) this.ledger.voids.set(id, true);
    return answer !== undefined;
  }

  private async importFile(number: number) {
    this.ledger.importNumbers.add(number);
    const rows = Array.from({ length: IMPORT_ROWS }, (_, row) => `file${number}-${row},${row + 1}`);
    return this.post('/samples', ['auction_id,price', ...rows].join('\n'), [200, 201], {
      'content-type': 'text/csv',
    });
  }

  private async stream() {
    const auctions = Array.from({ length: 8 }, () => this.ledger.nextAuction());
    const sampleIds = Array.from(
      { length: 5 },
      () => `s${Math.floor(this.ledger.sampleIds.size + 10 * this.random())}`,
    );
    for (const { id } of auctions) this.ledger.streamedIds.add(id);
    for (const id of sampleIds) this.ledger.sampleIds.add(id);
    const sends = [
      {
        topic: 'outcry.auction-requests',
        messages: auctions.map((auction) => ({ market: MARKET, ...auction })),
      },
      { topic: 'outcry.samples', messages: sampleIds.map((id) => ({ market: MARKET, id, price: 1 })) },
    ];
    this.unconfirmed.push(...sends);
    await this.withBroker(() =>
      Promise.all(sends.map(({ topic, messages }) => this.cluster.kafka.produce(topic, messages))),
    );
  }
}
