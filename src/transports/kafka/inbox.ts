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
import { EventsService, type SentEvent } from '../../service/events/events.service.js';
import { MarketCache } from '../../service/markets/market-cache.js';
import type { Market } from '../../service/markets/market.js';
import { storeStreamedSamples, type StreamedSample } from '../../service/samples/streamed.js';
import type { IncomingBatch, IncomingMessage } from './kafka-link.js';

export const REQUESTS_TOPIC = 'auction-requests';
export const INCOMING_TOPICS = [REQUESTS_TOPIC, 'samples', 'events'];

/** How much later than its event an auction may be sent, or its sender's clock may run. */
const EVENT_GRACE_MS = 5_000;
const DEAD_VALUE_BYTES_MAX = 100_000;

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

  /** True once each message is stored, or is waiting in the outbox as a dead letter. */
  async take(batch: IncomingBatch, requestsReadUpToMs: () => Promise<number>): Promise<boolean> {
    try {
      const refusals: Refusals = new Map();
      await this.admit(batch.messages, this.readerOf(batch.topic), refusals);
      if (batch.topic === 'events' && (await mayBeEarly(refusals, requestsReadUpToMs))) return false;
      await this.writeDeadLetters(batch, refusals);
      consumed.inc({ topic: batch.topic, outcome: 'stored' }, batch.messages.length - refusals.size);
      consumed.inc({ topic: batch.topic, outcome: 'dead' }, refusals.size);
      return true;
    } catch (err) {
      log.warn({ err, topic: batch.topic }, 'messages could not be stored, and will be read again');
      return false;
    }
  }

  private readerOf(topic: string): TopicReader<unknown> {
    if (topic === 'samples') {
      return {
        check: ({ settings }, body) => checkedSample(settings, body),
        store: (market, samples: StreamedSample[]) => this.storeSamples(market, samples),
      };
    }
    if (topic === 'events') {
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
      const text = value?.toString('utf8', 0, DEAD_VALUE_BYTES_MAX) ?? null;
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

/** Topics are read at their own pace. An event's auction is unknown only once the requests of its time are read. */
async function mayBeEarly(refusals: Refusals, requestsReadUpToMs: () => Promise<number>): Promise<boolean> {
  const sentAtMs = [...refusals]
    .filter(([, problem]) => problem.code === 'not-found')
    .map(([{ timestamp }]) => Number(timestamp))
    // One dated in the future would hold up its partition until then.
    .filter((atMs) => atMs < Date.now() + EVENT_GRACE_MS);
  if (sentAtMs.length === 0) return false;
  const dueMs = Math.max(...sentAtMs) + EVENT_GRACE_MS;
  return dueMs > Date.now() || dueMs > (await requestsReadUpToMs());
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
