import { setTimeout as sleep } from 'node:timers/promises';
import type { Random } from '../../src/core/base/random.js';
import { until } from '../support/processes.js';
import type { BookTraffic } from './book-traffic.js';
import { type Auction, IMPORT_ROWS, type Ledger, MARKET } from './ledger.js';
import type { Links } from './links.js';

const PATH = `/v1/markets/${MARKET}`;

/** Load from REST and Kafka, with ids repeated and raced. Everything sent and answered goes in the ledger. */
export class Traffic {
  private isOn = false;
  private senders: Promise<void>[] = [];

  constructor(
    private readonly links: Links,
    private readonly ledger: Ledger,
    private readonly markets: Pick<BookTraffic, 'startRound'>[],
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
      ...this.markets.flatMap((market) => market.startRound()).map(([pauseMs, act]) => every(pauseMs, act)),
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

  private post(path: string, body: unknown, allowed: number[], headers?: Record<string, string>) {
    return this.links.send('POST', PATH + path, body, allowed, { headers });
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
    await this.links.produce({
      'auction-requests': auctions.map((auction) => ({ market: MARKET, ...auction })),
      samples: sampleIds.map((id) => ({ market: MARKET, id, price: 1 })),
    });
  }
}
