import { Injectable } from '@nestjs/common';
import { addToGroup } from '../../core/base/groups.js';
import { LIMITS } from '../../core/base/limits.js';
import { Problem } from '../../core/base/problem.js';
import { checkerFor } from '../../core/base/schema.js';
import { AuctionEvent, billedMicros, type BilledWinner, concerns } from '../../core/billing/billing.js';
import { idReused, sameContent } from '../../core/contracts/retries.js';
import { Database } from '../../platform/database/database.js';
import { isUniqueViolation, type Queries } from '../../platform/database/sql.js';
import { Batcher } from '../../platform/runtime/batcher.js';
import type { Market } from '../markets/market.js';

export const checkEvent = checkerFor(AuctionEvent);

export interface MarketEvent {
  market: Market;
  event: AuctionEvent;
}

/** An event that was just committed. Across all replicas, each is announced at most once. */
export interface RecordedEvent extends MarketEvent {
  /** The auction's earlier events. */
  earlier: AuctionEvent[];
  attachmentJson: string | null;
}

/** Null for an event that was already stored. */
export type EventResult = RecordedEvent | Problem | null;

interface LockedAuction {
  key: string;
  answer: string;
  attachment: string | null;
  priceUnit: string;
}

/** The auctions and events that a batch touches, by market and id. */
interface EventHistory {
  auctions: Map<string, LockedAuction>;
  eventsById: Map<string, AuctionEvent>;
  eventsByAuction: Map<string, AuctionEvent[]>;
}

/** Records what followed an auction, and keeps billed revenue in step. */
@Injectable()
export class EventsService {
  private readonly commits = new Batcher((events: MarketEvent[]) => this.commit(events));
  private readonly listeners: ((recorded: RecordedEvent) => void)[] = [];

  constructor(private readonly database: Database) {}

  record(events: MarketEvent[]): Promise<EventResult[]> {
    return this.commits.submit(events);
  }

  onRecorded(listener: (recorded: RecordedEvent) => void): void {
    this.listeners.push(listener);
  }

  private async commit(events: MarketEvent[]): Promise<EventResult[]> {
    try {
      const results = await this.database.transaction((transaction) => write(transaction, events));
      for (const result of results)
        if (isRecorded(result)) for (const listener of this.listeners) listener(result);
      return results;
    } catch (error) {
      // Another replica used one of the ids for another auction, which the next try sees.
      if (isUniqueViolation(error)) return this.commit(events);
      throw error;
    }
  }
}

function isRecorded(result: EventResult): result is RecordedEvent {
  return result !== null && !(result instanceof Problem);
}

async function write(transaction: Queries, events: MarketEvent[]): Promise<EventResult[]> {
  const history = await lockHistory(transaction, events);
  const billing: bigint[] = [];
  const results = events.map((entry) => apply(history, entry, billing));
  const recorded = results.filter(isRecorded);
  if (recorded.length === 0) return results;
  await transaction.query(
    `WITH new AS (SELECT * FROM unnest($1::int[], $2::text[], $3::text[], $4::text[], $5::bigint[]) e(m, i, auction, body, billing)),
     stored AS (INSERT INTO events (market_id, id, auction_id, body, created_at) SELECT m, i, auction, body, market_time(m) FROM new ORDER BY m, i)
     INSERT INTO tally_deltas (market_id, at, settings_version, model, arm, signal_band, billing_micros)
     SELECT a.market_id, date_trunc('minute', a.created_at), a.settings_version, a.model, a.arm, a.signal_band, sum(billing)
     FROM new, LATERAL (SELECT * FROM auctions WHERE market_id = m AND id = auction LIMIT 1) a
     WHERE billing <> 0 AND NOT a.test GROUP BY 1, 2, 3, 4, 5, 6`,
    [
      recorded.map(({ market }) => market.id),
      recorded.map(({ event }) => event.id),
      recorded.map(({ event }) => event.auction),
      recorded.map(({ event }) => JSON.stringify(event)),
      billing,
    ],
  );
  return results;
}

/** Locking the auctions makes events for one auction take turns across replicas. */
async function lockHistory(transaction: Queries, events: MarketEvent[]): Promise<EventHistory> {
  const marketIds = events.map(({ market }) => market.id);
  const auctionIds = events.map(({ event }) => event.auction);
  const auctions = await transaction.query<LockedAuction>(
    `SELECT m || '/' || i AS key, a.answer, a.attachment, s.settings->>'priceUnit' AS "priceUnit"
     FROM (SELECT DISTINCT * FROM unnest($1::int[], $2::text[]) e(m, i) ORDER BY 1, 2) e,
       LATERAL (SELECT * FROM auctions WHERE market_id = m AND id = i FOR NO KEY UPDATE) a
       JOIN settings_versions s ON (s.market_id, s.version) = (a.market_id, a.settings_version)`,
    [marketIds, auctionIds],
  );
  const stored = await transaction.query<{ marketId: number; body: string }>(
    `SELECT DISTINCT m AS "marketId", body FROM unnest($1::int[], $2::text[], $3::text[]) e(m, auction, i),
       LATERAL (SELECT body FROM events WHERE market_id = m AND auction_id = auction
         UNION ALL SELECT body FROM events WHERE market_id = m AND id = i OFFSET 0) found`,
    [marketIds, auctionIds, events.map(({ event }) => event.id)],
  );
  const history = {
    auctions: new Map(auctions.map((row) => [row.key, row])),
    eventsById: new Map(),
    eventsByAuction: new Map(),
  };
  for (const { marketId, body } of stored) enter(history, marketId, JSON.parse(body));
  return history;
}

function enter(history: EventHistory, marketId: number, event: AuctionEvent): void {
  const auctionKey = `${marketId}/${event.auction}`;
  history.eventsById.set(`${marketId}/${event.id}`, event);
  addToGroup(history.eventsByAuction, auctionKey, event);
}

/** Enters a new event in the history, and appends what it adds to the bill. */
function apply(history: EventHistory, { market, event }: MarketEvent, billing: bigint[]): EventResult {
  const first = history.eventsById.get(`${market.id}/${event.id}`);
  if (first) return sameContent(first, event) ? null : idReused('an event', event.id);
  const auction = history.auctions.get(`${market.id}/${event.auction}`);
  if (!auction) return new Problem('not-found', `there is no auction ${event.auction}`);
  const winners: BilledWinner[] = JSON.parse(auction.answer).winners;
  if (!winners.some((winner) => concerns(event, winner))) {
    const who = event.bid === undefined ? `bidder ${event.bidder}` : `that bid of bidder ${event.bidder}`;
    return new Problem('invalid-input', `${who} did not win auction ${event.auction}`);
  }
  const earlier = [...(history.eventsByAuction.get(auction.key) ?? [])];
  if (earlier.length >= LIMITS.eventsPerAuctionMax) {
    return new Problem('too-large', `auction ${event.auction} already has ${earlier.length} events`);
  }
  enter(history, market.id, event);
  const billedAfter = (events: AuctionEvent[]): bigint => billedMicros(winners, events, auction.priceUnit);
  billing.push(billedAfter([...earlier, event]) - billedAfter(earlier));
  return { market, event, earlier, attachmentJson: auction.attachment };
}
