import { Injectable } from '@nestjs/common';
import { Type } from '@sinclair/typebox';
import { Counter } from 'prom-client';
import { Problem } from '../../core/base/problem.js';
import { checkerFor, Id } from '../../core/base/schema.js';
import { checkedEvent } from '../../core/billing/events.js';
import { idReused, sameContent } from '../../core/contracts/retries.js';
import { checkedSample } from '../../core/formats/registry.js';
import { Database } from '../../platform/database/database.js';
import { parseJson } from '../../platform/http/json.js';
import { asProblem } from '../../platform/http/problems.js';
import { log } from '../../platform/runtime/log.js';
import { asObject } from '../../platform/runtime/validated.js';
import { Pipeline } from '../../service/auctions/pipeline.js';
import { SentAuction } from '../../service/auctions/submission.js';
import type { SentEvent } from '../../service/events/arrivals.js';
import { EventsService } from '../../service/events/events.service.js';
import { MarketCache } from '../../service/markets/market-cache.js';
import type { Market } from '../../service/markets/market.js';
import { storeStreamedSamples, type StreamedSample } from '../../service/samples/streamed.js';
import { deadValueOf } from './dead-values.js';
import type { IncomingBatch, IncomingMessage } from './kafka-link.js';
import type { ReadProgress } from './read-progress.js';
import { claimWaiting, setAside, stopWaiting } from './waiting-refunds.js';

export const REQUESTS_TOPIC = 'auction-requests';
export const EVENTS_TOPIC = 'events';
export const INCOMING_TOPICS = [REQUESTS_TOPIC, 'samples', EVENTS_TOPIC];

/** How much later than an event the auction or event that it follows may be sent, or its sender's clock may run. */
const EVENT_GRACE_MS = 5_000;

const consumed = new Counter({
  name: 'outcry_consumed_total',
  help: 'Kafka messages dealt with',
  labelNames: ['topic', 'outcome'],
});

for (const topic of INCOMING_TOPICS) consumed.inc({ topic, outcome: 'dead' }, 0);

/** How a topic's messages are checked, and stored a market at a time. Storing a message again changes nothing. */
interface TopicReader<Item> {
  check(market: Market, body: object, bytes: Buffer): Item;
  /** The result for an item that was refused is a problem. */
  store(market: Market, items: Item[]): Promise<unknown[]>;
}

/** A market's messages, each with its item.  */
interface Group<Item> {
  messages: IncomingMessage[];
  items: Item[];
}

type Refusals = Map<IncomingMessage, Problem>;

/** Whether trying again later could go better. A broken model must not hold up other markets. */
function mayPass(error: unknown): boolean {
  return error instanceof Problem && error.status === 503 && error.code !== 'model-unavailable';
}

/** Takes messages from Kafka to the same services that REST calls. */
@Injectable()
export class Inbox {
  constructor(
    private readonly markets: MarketCache,
    private readonly pipeline: Pipeline,
    private readonly events: EventsService,
    private readonly database: Database,
  ) {}

  /** True once each message is stored, or is waiting in the outbox, as a dead letter or to be tried again. */
  async take(batch: IncomingBatch, requests: ReadProgress): Promise<boolean> {
    try {
      const requestsReadUpToMs = requests.upToMs;
      const refusals = await this.attempt(batch);
      if (batch.topic !== EVENTS_TOPIC) {
        await this.conclude(batch, refusals);
        return true;
      }
      const dueMs = auctionsDueMs(refusals);
      if (dueMs > requestsReadUpToMs) {
        if (dueMs <= Date.now()) await requests.refresh();
        return false;
      }
      const early = earlyRefundsIn(refusals);
      if (early.length > 0) await setAside(this.database, { ...batch, messages: early });
      for (const message of early) refusals.delete(message);
      await this.conclude(
        { ...batch, messages: batch.messages.filter((one) => !early.includes(one)) },
        refusals,
      );
      return true;
    } catch (err) {
      log.warn({ err, topic: batch.topic }, 'messages could not be stored, and will be read again');
      return false;
    }
  }

  /** Tries the refunds that came before their charges. One is refused for good once the events of its time are read. */
  async retryRefunds(events: ReadProgress, claimMs: number): Promise<void> {
    const eventsReadUpToMs = events.upToMs;
    let isAnyOverdue = false;
    for (const { id, sinceMs, batch } of await claimWaiting(this.database, claimMs)) {
      const refusals = await this.attempt(batch);
      const dueMs = sinceMs + EVENT_GRACE_MS;
      if (earlyRefundsIn(refusals).length > 0 && dueMs > eventsReadUpToMs) {
        isAnyOverdue ||= dueMs <= Date.now();
        continue;
      }
      await this.conclude(batch, refusals);
      await stopWaiting(this.database, id);
    }
    if (isAnyOverdue) await events.refresh();
  }

  private async attempt({ topic, messages }: IncomingBatch): Promise<Refusals> {
    const refusals: Refusals = new Map();
    await this.admit(messages, this.readerOf(topic), refusals);
    return refusals;
  }

  private async conclude(batch: IncomingBatch, refusals: Refusals): Promise<void> {
    await this.writeDeadLetters(batch, refusals);
    consumed.inc({ topic: batch.topic, outcome: 'stored' }, batch.messages.length - refusals.size);
    consumed.inc({ topic: batch.topic, outcome: 'dead' }, refusals.size);
  }

  private readerOf(topic: string): TopicReader<unknown> {
    if (topic === 'samples') {
      return {
        check: ({ settings }, body) => checkedSample(settings, body),
        store: (market, samples: StreamedSample[]) => this.storeSamples(market, samples),
      };
    }
    if (topic === EVENTS_TOPIC) {
      return {
        check: (market, body) => ({ market, request: checkedEvent(body) }),
        store: (_, events: SentEvent[]) => this.events.record(events),
      };
    }
    return {
      check: (market, body, json) => new SentAuction(market.format, body, json),
      store: (market, auctions: SentAuction[]) => this.pipeline.run(market, auctions),
    };
  }

  private async storeSamples(market: Market, samples: StreamedSample[]): Promise<(Problem | null)[]> {
    const added = await storeStreamedSamples(this.database, market.id, samples);
    if (added.length === samples.length) return [];
    const stored = await this.database.prisma.streamedSample.findMany({
      where: { marketId: market.id, id: { in: samples.map(({ id }) => id) } },
    });
    const rowsById = new Map(stored.map(({ id, rows }) => [id, rows]));
    return samples.map(({ id, rows }) =>
      sameContent(JSON.parse(rowsById.get(id) ?? 'null'), rows) ? null : idReused('a sample', id),
    );
  }

  private async admit<Item>(
    messages: IncomingMessage[],
    reader: TopicReader<Item>,
    refusals: Refusals,
  ): Promise<void> {
    const groups = new Map<Market, Group<Item>>();
    let hasRefreshed = false;
    for (const message of messages) {
      try {
        const bytes = message.value ?? Buffer.alloc(0);
        const { market: name, ...body } = asObject(parseJson(bytes).value);
        if (typeof name !== 'string') throw new Problem('invalid-input', 'market is required');
        if (!hasRefreshed && !this.markets.peek(name))
          hasRefreshed = await this.markets.refresh().then(() => true);
        const market = this.markets.known(name);
        const item = reader.check(market, body, bytes);
        if (!groups.has(market)) groups.set(market, { messages: [], items: [] });
        const group = groups.get(market)!;
        group.messages.push(message);
        group.items.push(item);
      } catch (error) {
        if (mayPass(error)) throw error;
        refusals.set(message, asProblem(error));
      }
    }
    await Promise.all([...groups].map(([market, group]) => this.store(reader, market, group, refusals)));
  }

  /** One message's fault must not fail its neighbours, so after one they are taken singly. */
  private async store<Item>(
    reader: TopicReader<Item>,
    market: Market,
    { messages, items }: Group<Item>,
    refusals: Refusals,
  ): Promise<void> {
    try {
      const results = await reader.store(market, items);
      results.forEach((result, index) => result instanceof Problem && refusals.set(messages[index], result));
    } catch (error) {
      if (mayPass(error)) throw error;
      if (messages.length === 1) refusals.set(messages[0], asProblem(error));
      else for (const message of messages) await this.admit([message], reader, refusals);
    }
  }

  private async writeDeadLetters({ topic, partition }: IncomingBatch, refusals: Refusals): Promise<void> {
    if (refusals.size === 0) return;
    const letters = [...refusals].map(([{ offset, value }, { code, message: reason }]) => {
      const text = value ? deadValueOf(value) : null;
      const { market, id } = identityOf(text);
      const letter = JSON.stringify({
        version: 1,
        market,
        id,
        topic,
        partition,
        offset,
        code,
        reason,
        value: text,
      });
      return `${market && id ? `${market}/${id}` : `${topic}/${partition}/${offset}`}\t${letter}`;
    });
    await this.database.query(`INSERT INTO outbox (topic, messages) VALUES ('dead-letters', $1)`, [
      letters.join('\n'),
    ]);
  }
}

/** Topics are read at their own pace. An event's auction is unknown only once the requests up to this time are read. */
function auctionsDueMs(refusals: Refusals): number {
  const sentAtMs = [...refusals]
    .filter(([, problem]) => problem.code === 'not-found')
    .map(([{ timestamp }]) => Number(timestamp))
    // One dated in the future would hold up its partition until then.
    .filter((atMs) => atMs < Date.now() + EVENT_GRACE_MS);
  return Math.max(...sentAtMs) + EVENT_GRACE_MS;
}

/** The only event that a win's state can refuse is a refund, when nothing is billed. */
function earlyRefundsIn(refusals: Refusals): IncomingMessage[] {
  return [...refusals].filter(([, { code }]) => code === 'wrong-state').map(([message]) => message);
}

const checkIdentity = checkerFor(Type.Object({ market: Id, id: Id }));

/** What an unusable message says of itself, if that much can be read. */
function identityOf(text: string | null): { market?: string; id?: string } {
  try {
    return checkIdentity(JSON.parse(text ?? ''));
  } catch {
    return {};
  }
}
