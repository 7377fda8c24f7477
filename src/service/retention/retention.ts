import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Config } from '../../platform/config/config.js';
import { Database } from '../../platform/database/database.js';
import { MarketCache } from '../markets/market-cache.js';
import { Background } from '../../platform/runtime/background.js';

const ROUND_INTERVAL_MS = 1_000;
const LOOK_INTERVAL_MS = 60_000;
const BATCH_ROWS = 2_000;
/** One statement serves them all, so they share one turn. */
const AUTOBIDDERS = {};

function deleteOldest(table: string, returning: string): string {
  return `DELETE FROM ${table} WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM ${table} WHERE market_id = $1 AND created_at < now() - $2 * interval '1 day'
    ORDER BY created_at LIMIT ${BATCH_ROWS} FOR UPDATE SKIP LOCKED)) RETURNING ${returning}`;
}

/** Revenue totals stay as they are. Only the count of samples falls. */
const DELETE_BATCH = `
  WITH auctions_gone AS (${deleteOldest('auctions', 'id, CASE WHEN test THEN 0 ELSE bid_count END AS samples')}),
  streamed_gone AS (${deleteOldest('streamed_samples', 'row_count AS samples')}),
  quotes_gone AS (${deleteOldest('quotes', '0 AS samples')}),
  events_gone AS (DELETE FROM events WHERE market_id = $1 AND auction_id = ANY (ARRAY(SELECT id FROM auctions_gone))),
  gone AS (SELECT samples FROM auctions_gone UNION ALL TABLE streamed_gone UNION ALL TABLE quotes_gone),
  counted AS (INSERT INTO tally_deltas (market_id, samples) SELECT $1, -sum(samples) FROM gone HAVING sum(samples) > 0)
  SELECT count(*)::int AS rows FROM gone`;

/** An open round holds money, so it stays however old it is. Spend and learning are in the autobidder's own row. */
const DELETE_ROUNDS = `
  WITH gone AS (DELETE FROM autobidder_rounds WHERE ctid = ANY (ARRAY(
    SELECT old.ctid FROM autobidders, LATERAL (
      SELECT ctid FROM autobidder_rounds
      WHERE autobidder = name AND state IN ('settled', 'withdrawn')
        AND changed_at < now() - (settings->>'retentionDays')::numeric * interval '1 day'
      LIMIT ${BATCH_ROWS} FOR UPDATE SKIP LOCKED) old
    WHERE settings->>'retentionDays' IS NOT NULL LIMIT ${BATCH_ROWS})) RETURNING 1)
  SELECT count(*)::int AS rows FROM gone`;

/** Deletes what is older than a market's or an autobidder's `retentionDays`, in batches that leave the database time for auctions. */
@Injectable()
export class Retention implements OnApplicationBootstrap {
  private readonly nextLookMs = new WeakMap<object, number>();

  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly markets: MarketCache,
    private readonly background: Background,
  ) {}

  onApplicationBootstrap(): void {
    if (this.config.hasRole('refits'))
      this.background.repeat('deleting old history', ROUND_INTERVAL_MS, () => this.round());
  }

  private async round(): Promise<boolean> {
    let hasMore = false;
    for (const market of this.markets.all()) {
      const { retentionDays } = market.settings;
      if (retentionDays && (await this.deleteIfDue(market, DELETE_BATCH, [market.id, retentionDays])))
        hasMore = true;
    }
    return (await this.deleteIfDue(AUTOBIDDERS, DELETE_ROUNDS, [])) || hasMore;
  }

  /** Deletes one batch, and says whether more may be left. */
  private async deleteIfDue(owner: object, statement: string, values: unknown[]): Promise<boolean> {
    const startMs = Date.now();
    if ((this.nextLookMs.get(owner) ?? 0) > startMs) return false;
    const [{ rows }] = await this.database.query<{ rows: number }>(statement, values);
    if (rows < BATCH_ROWS) this.nextLookMs.set(owner, startMs + LOOK_INTERVAL_MS);
    await sleep(Date.now() - startMs);
    return rows >= BATCH_ROWS;
  }
}
