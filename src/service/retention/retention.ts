import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Config } from '../../platform/config/config.js';
import { Database } from '../../platform/database/database.js';
import { Background } from '../../platform/runtime/background.js';
import { DAY_MS } from '../markets/calendar.js';
import { MarketSchedule } from '../markets/market-schedule.js';
import { Market } from '../markets/market.js';

const LOOK_INTERVAL_MS = 60_000;
const BATCH_ROWS = 2_000;

function deleteOldest(table: string, returning: string): string {
  return `DELETE FROM ${table} WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM ${table} WHERE market_id = $1 AND created_at < $2
    ORDER BY created_at LIMIT ${BATCH_ROWS} FOR UPDATE SKIP LOCKED)) RETURNING ${returning}`;
}

/** Revenue totals stay as they are. Only the count of samples falls. */
const DELETE_BATCH = `
  WITH auctions_gone AS (${deleteOldest('auctions', 'id, CASE WHEN test THEN 0 ELSE bid_count END AS samples')}),
  streamed_gone AS (${deleteOldest('streamed_samples', 'row_count AS samples')}),
  quotes_gone AS (${deleteOldest('quotes', '0 AS samples')}),
  events_gone AS (DELETE FROM events WHERE market_id = $1 AND auction_id = ANY (ARRAY(SELECT id FROM auctions_gone))),
  gone AS (SELECT samples FROM auctions_gone UNION ALL TABLE streamed_gone UNION ALL TABLE quotes_gone),
  counted AS (INSERT INTO tally_deltas (at, market_id, samples) SELECT to_timestamp(0), $1, -sum(samples) FROM gone HAVING sum(samples) > 0)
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
export class Retention implements OnModuleInit {
  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly schedule: MarketSchedule,
    private readonly background: Background,
  ) {}

  onModuleInit(): void {
    const name = 'deleting old history';
    this.schedule.add('storage', { name, run: (market) => this.trim(market) });
    if (this.config.hasRole('refits'))
      this.background.repeat(name, LOOK_INTERVAL_MS, () => this.deleteBatch(DELETE_ROUNDS, []));
  }

  private async trim(market: Market): Promise<number> {
    const { retentionDays } = market.settings;
    if (!retentionDays) return Infinity;
    const before = new Date(market.nowMs() - retentionDays * DAY_MS);
    return (await this.deleteBatch(DELETE_BATCH, [market.id, before])) ? 0 : LOOK_INTERVAL_MS;
  }

  /** Says whether more may be left. */
  private async deleteBatch(statement: string, values: unknown[]): Promise<boolean> {
    const startMs = performance.now();
    const [{ rows }] = await this.database.query<{ rows: number }>(statement, values);
    await sleep(performance.now() - startMs);
    return rows >= BATCH_ROWS;
  }
}
