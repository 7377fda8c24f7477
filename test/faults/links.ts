import { clientFor } from '../support/server.js';
import { BOOK_TOPICS } from '../support/warehouse.js';
import type { Books } from './books.js';
import type { Cluster } from './cluster.js';
import type { Ledger } from './ledger.js';

type MessagesByTopic = Record<string, object[]>;

/** How the traffic reaches the service: over REST to any replica, and through the broker. */
export class Links {
  /** As `market/id`, each auction that the results topic has held. */
  readonly published = new Set<string>();
  /** What the broker has been given since the service last caught up. */
  private unconfirmed: MessagesByTopic = {};
  private producing: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly cluster: Cluster,
    private readonly ledger: Ledger,
    private readonly books: Books[],
  ) {}

  complain(violation: string) {
    this.ledger.check(false, violation);
  }

  /** Undefined if the connection failed or the answer was 503. */
  async send(
    method: string,
    path: string,
    body?: unknown,
    allowed = [200],
    { headers = {}, isKeyless = false } = {},
  ) {
    const replica = this.ledger.pick(this.cluster.replicas);
    const client = isKeyless ? clientFor(replica.url, null) : replica;
    const answer = await client.send(method, path, body, headers).catch(() => undefined);
    if (!answer || answer.status === 503) return undefined;
    this.ledger.check(allowed.includes(answer.status), `${path} got ${JSON.stringify(answer.body)}`);
    return answer;
  }

  produce(messages: MessagesByTopic) {
    for (const [topic, some] of Object.entries(messages)) (this.unconfirmed[topic] ??= []).push(...some);
    return this.withBroker(() => this.produceNow(messages));
  }

  confirmStreams() {
    this.unconfirmed = {};
  }

  /** Notes all that the outgoing topics hold now. */
  async readTopics() {
    for (const topic of [...BOOK_TOPICS, 'dead-letters']) {
      const values = await this.cluster.kafka.read(`outcry.${topic}`);
      if (topic === 'auction-results') this.ledger.noteResults(values);
      if (topic === 'auction-results')
        for (const { market, id } of values) this.published.add(`${market}/${id}`);
      for (const books of this.books) books.noteTopic(topic, values);
    }
  }

  /** A new mock broker has no topics, so what the service may not have read yet is produced again. */
  restartBroker() {
    return this.withBroker(async () => {
      const { kafka } = this.cluster;
      kafka.proxy.set('refuse');
      await this.readTopics();
      await kafka.restart();
      await this.produceNow(this.unconfirmed);
      kafka.proxy.set('pass');
    });
  }

  private produceNow(messages: MessagesByTopic) {
    return Promise.all(
      Object.entries(messages).map(([topic, some]) => this.cluster.kafka.produce(`outcry.${topic}`, some)),
    );
  }

  private withBroker(act: () => Promise<unknown>) {
    return (this.producing = this.producing.then(act));
  }
}
