import { Injectable } from '@nestjs/common';
import { Type } from '@sinclair/typebox';
import { Counter } from 'prom-client';
import { Problem } from '../../core/base/problem.js';
import { checkerFor, Id } from '../../core/base/schema.js';
import { checkedEvent } from '../../core/billing/events.js';
import { idReused, sameContent } from '../../core/contracts/retries.js';
import { checkedSample } from '../../core/formats/registry.js';
import { Database } from '../../platform/database/database.js';
import { JSON_SIZES } from '../../platform/http/json-sizes.js';
import { parseJson } from '../../platform/http/json.js';
import { asProblem } from '../../platform/http/problems.js';
import { forEachDespiteFailures } from '../../platform/runtime/background.js';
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
import type { ReadProgress } from './read-progress.js';
import type { IncomingBatch, IncomingMessage } from './records.js';
import {
  claimWaiting,
  keepWaiting,
  marketsWaiting,
  setAside,
  type ToWait,
  type Wait,
  type Waiting,
} from './waiting.js';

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

/** A market's messages, each with its item. */
interface Group<Item> {
  messages: IncomingMessage[];
  items: Item[];
}

type Refusals = Map<IncomingMessage, Problem>;

/** What a message that got this refusal can wait for. A win's state refuses only a refund, when nothing is billed. */
function waitFor(topic: string, refusal: Problem | undefined): Wait | undefined {
  if (refusal?.code === 'model-unavailable') return 'model';
  if (topic !== EVENTS_TOPIC) return undefined;
  if (refusal?.code === 'not-found') return 'auction';
  return refusal?.code === 'wrong-state' ? 'charge' : undefined;
}

/** Whether the whole batch should be tried again. A broken model must not hold up other markets. */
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
      const refusals = await this.attempt(batch);
      if (batch.topic === EVENTS_TOPIC && !requests.isStalled) {
        // Waiting in the partition keeps the events in order.
        const early = [...refusals]
          .filter(([one, { code }]) => code === 'not-found' && !isBroken(this.marketOf(one)))
          .map(([one]) => auctionDueMs(one));
        const dueMs = Math.max(...early);
        if (dueMs > requests.upToMs) {
          if (dueMs <= Date.now()) await requests.refresh();
          return false;
        }
      }
      await this.conclude(batch, refusals, () => true);
      return true;
    } catch (err) {
      log.warn({ err, topic: batch.topic }, 'messages could not be stored, and will be read again');
      return false;
    }
  }

  /** Tries the messages that were set aside for this reason. True if any is done with. */
  async retry(
    wait: Wait,
    progress: Record<'requests' | 'events', ReadProgress>,
    claimMs: number,
  ): Promise<boolean> {
    const marketIds = await marketsWaiting(this.database, wait);
    if (marketIds.size === 0) return false;
    // What a message waits for is unread, set aside or stored, in that order. So it is looked for in that order.
    const source = wait === 'charge' ? progress.events : progress.requests;
    const readUpToMs = source.upToMs;
    const behind = await marketsWaiting(this.database, wait === 'charge' ? 'auction' : 'model');
    let [isAnyDone, isAnyOverdue] = [false, false];
    const markets = this.markets.all().filter((one) => marketIds.has(one.id));
    const retryRow = async (market: Market, row: Waiting): Promise<void> => {
      const refusals = await this.attempt(row.batch);
      const waiting = row.batch.messages.filter((message) => {
        if (waitFor(row.batch.topic, refusals.get(message)) !== wait) return false;
        if (wait === 'model' || behind.has(market.id)) return true;
        const dueMs = wait === 'charge' ? row.sinceMs + EVENT_GRACE_MS : auctionDueMs(message);
        isAnyOverdue ||= dueMs > readUpToMs && dueMs <= Date.now();
        return dueMs > readUpToMs;
      });
      const messages = row.batch.messages.filter((message) => !waiting.includes(message));
      await this.conclude({ ...row.batch, messages }, refusals, (next) => next !== wait);
      await keepWaiting(this.database, row, waiting);
      isAnyDone ||= messages.length > 0;
    };
    await forEachDespiteFailures(markets, async (market) => {
      if (wait === 'model' && isBroken(market)) return;
      for (const row of await claimWaiting(this.database, wait, market.id, claimMs))
        await retryRow(market, row);
    });
    if (isAnyOverdue) await source.refresh();
    return isAnyDone;
  }

  private marketOf({ market }: IncomingMessage): Market | undefined {
    return this.markets.peek(market!);
  }

  private async attempt({ topic, messages }: IncomingBatch): Promise<Refusals> {
    const refusals: Refusals = new Map();
    await this.admit(messages, this.readerOf(topic), refusals);
    return refusals;
  }

  /** Sets each refused message aside if it may wait, and otherwise makes it a dead letter. */
  private async conclude(
    batch: IncomingBatch,
    refusals: Refusals,
    mayWait: (wait: Wait) => boolean,
  ): Promise<void> {
    const refused = batch.messages.filter((message) => refusals.has(message));
    const dead: Refusals = new Map();
    const aside: ToWait[] = [];
    for (const message of refused) {
      const wait = waitFor(batch.topic, refusals.get(message));
      const market = wait && mayWait(wait) ? this.marketOf(message) : undefined;
      if (wait && market) aside.push({ wait: isBroken(market) ? 'model' : wait, market, message });
      else dead.set(message, refusals.get(message)!);
    }
    await setAside(this.database, batch, aside);
    await this.writeDeadLetters(batch, dead);
    consumed.inc({ topic: batch.topic, outcome: 'stored' }, batch.messages.length - refused.length);
    consumed.inc({ topic: batch.topic, outcome: 'dead' }, dead.size);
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
        check(market, body): SentEvent {
          const request = checkedEvent(body);
          // The click that led to it may be waiting for the model.
          if (request.type === 'purchase' && market.loaded instanceof Problem) throw market.loaded;
          return { market, request };
        },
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
        const json = parseJson(bytes, JSON_SIZES.auction);
        const { market: name, ...body } = asObject((json instanceof Promise ? await json : json).value);
        if (typeof name !== 'string') throw new Problem('invalid-input', 'market is required');
        message.market = name;
        message.id = body.id;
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
    const letters = [...refusals].map(([message, { code, message: reason }]) => {
      const { offset, value } = message;
      const text = value ? deadValueOf(value) : null;
      const { market, id } = identityOf(message, text);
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
function auctionDueMs({ timestamp }: IncomingMessage): number {
  // One dated in the future would wait until then.
  return Number(timestamp) < Date.now() + EVENT_GRACE_MS ? Number(timestamp) + EVENT_GRACE_MS : 0;
}

function isBroken(market: Market | undefined): boolean {
  return market?.loaded instanceof Problem;
}

const checkIdentity = checkerFor(Type.Object({ market: Id, id: Id }));

/** What an unusable message says of itself, if that much can be read. The text of a long one is cut short. */
function identityOf({ market, id }: IncomingMessage, text: string | null): { market?: string; id?: string } {
  try {
    return checkIdentity(market === undefined ? JSON.parse(text ?? '') : { market, id });
  } catch {
    return {};
  }
}
