import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Config } from '../../platform/config/config.js';
import { Database } from '../../platform/database/database.js';
import { Background } from '../../platform/runtime/background.js';
import { DAY_MS, HOUR_MS } from '../markets/calendar.js';
import { MarketSchedule } from '../markets/market-schedule.js';
import { HOLDOUT_ARMS } from '../markets/arms.js';
import { Market } from '../markets/market.js';
import { ReportsService } from './reports.service.js';
import { type News, RollbackGuard } from './rollback-guard.js';

const FOLD_INTERVAL_MS = 2_000;
const FOLD_ROWS_MAX = 50_000;

const KEY = 'market_id, at, settings_version, model, arm, signal_band';
const SUMS = [
  'auctions',
  'sold',
  'samples',
  'cleared_nanos',
  'billed_nanos',
  'gain_micros',
  'gain_squares',
  'shadow_lift_micros',
  'shadow_lift_squares',
  'paid_nanos',
  'cost_nanos',
];

const FOLD = `
  WITH moved AS (
    DELETE FROM tally_deltas
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM tally_deltas LIMIT ${FOLD_ROWS_MAX} FOR UPDATE SKIP LOCKED)) RETURNING *
  ), folded AS (
    INSERT INTO tallies AS t (${KEY}, ${SUMS.join()})
    SELECT ${KEY}, ${SUMS.map((column) => `sum(${column})`).join()} FROM moved GROUP BY ${KEY} ORDER BY ${KEY}
    ON CONFLICT (${KEY}) DO UPDATE SET ${SUMS.map((column) => `${column} = t.${column} + excluded.${column}`).join()}
  )
  SELECT market_id AS "marketId", count(*)::int AS rows, sum(auctions)::int AS auctions,
    coalesce(sum(auctions) FILTER (WHERE arm IN (${HOLDOUT_ARMS.join()})), 0)::int AS "holdoutAuctions"
  FROM moved GROUP BY 1`;

/** Sends a market's totals from before `$2` through the fold again, each under the latest of the times `$3` that it reaches. */
const COARSEN = `
  WITH moved AS (
    DELETE FROM tallies WHERE ctid = ANY (ARRAY(
      SELECT ctid FROM tallies WHERE market_id = $1 AND at < $2 AND at >= ($3::timestamptz[])[1] AND at <> ALL ($3)
      FOR UPDATE SKIP LOCKED)) RETURNING *
  )
  INSERT INTO tally_deltas (${KEY}, ${SUMS.join()})
  SELECT ${KEY.replace(' at,', ' ($3::timestamptz[])[width_bucket(at, $3)],')}, ${SUMS.join()} FROM moved`;
const COARSER_AFTER = [
  ['day', 31 * DAY_MS],
  ['hour', 3 * HOUR_MS],
] as const;

/** Keeps the running totals small: by the minute for three hours, by the hour for a month, and then by the day. */
@Injectable()
export class TallyKeeper implements OnModuleInit {
  constructor(
    private readonly database: Database,
    private readonly config: Config,
    private readonly background: Background,
    private readonly guard: RollbackGuard,
    private readonly schedule: MarketSchedule,
    private readonly reports: ReportsService,
  ) {}

  onModuleInit(): void {
    if (this.config.hasRole('refits'))
      this.background.repeat('folding totals', FOLD_INTERVAL_MS, () => this.fold());
    this.schedule.add('storage', { name: 'joining old totals', run: (market) => this.coarsen(market) });
  }

  private async fold(): Promise<boolean> {
    const markets = await this.database.query<News & { rows: number }>(FOLD);
    await this.guard.notice(markets);
    return markets.reduce((total, { rows }) => total + rows, 0) === FOLD_ROWS_MAX;
  }

  private async coarsen(market: Market): Promise<number> {
    // A clock's move may come before the totals of the auctions just sent have been folded.
    if (market.clock) while (await this.fold());
    for (const [unit, ageMs] of COARSER_AFTER) {
      const before = new Date(market.calendar.periodOf(market.nowMs() - ageMs, unit).fromMs);
      const times = await this.reports.tallyTimesMs(market, undefined, before);
      const starts = market.calendar.periodStarts(times, unit);
      if (times.some((timeMs, at) => timeMs !== starts[at]?.getTime()))
        await this.database.query(COARSEN, [market.id, before, starts]);
    }
    return HOUR_MS;
  }
}
