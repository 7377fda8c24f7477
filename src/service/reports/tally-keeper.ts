import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Config } from '../../platform/config/config.js';
import { Database } from '../../platform/database/database.js';
import { ARM } from '../markets/market.js';
import { Background } from '../../platform/runtime/background.js';
import { RollbackGuard } from './rollback-guard.js';

const FOLD_INTERVAL_MS = 2_000;
const FOLD_ROWS_MAX = 50_000;
const COARSEN_INTERVAL_MS = 3_600_000;

const KEY = 'market_id, at, settings_version, model, arm, signal_band';
const SUMS = [
  'auctions',
  'sold',
  'samples',
  'revenue_micros',
  'billing_micros',
  'gain_micros',
  'gain_squares',
  'shadow_lift_micros',
  'shadow_lift_squares',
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
  SELECT market_id AS "marketId", count(*)::int AS rows,
    coalesce(sum(auctions) FILTER (WHERE arm = ${ARM.holdout}), 0)::int AS "holdoutAuctions"
  FROM moved GROUP BY 1`;

/** Sends old totals through the fold again under a coarser time. */
const COARSEN = `
  WITH moved AS (
    DELETE FROM tallies WHERE ctid = ANY (ARRAY(
      SELECT ctid FROM tallies WHERE at < date_trunc($1, now() - $2::interval, 'UTC') AND at <> date_trunc($1, at, 'UTC')
      LIMIT ${FOLD_ROWS_MAX} FOR UPDATE SKIP LOCKED)) RETURNING *
  ), requeued AS (
    INSERT INTO tally_deltas (${KEY}, ${SUMS.join()})
    SELECT ${KEY.replace(' at,', ` date_trunc($1, at, 'UTC'),`)}, ${SUMS.join()} FROM moved
  )
  SELECT count(*)::int AS rows FROM moved`;

/** Keeps the running totals small: by the minute for three hours, by the hour for a month, and then by the day. */
@Injectable()
export class TallyKeeper implements OnApplicationBootstrap {
  constructor(
    private readonly database: Database,
    private readonly config: Config,
    private readonly background: Background,
    private readonly guard: RollbackGuard,
  ) {}

  onApplicationBootstrap(): void {
    if (!this.config.hasRole('refits')) return;
    this.background.repeat('folding totals', FOLD_INTERVAL_MS, () => this.fold());
    this.background.repeat(
      'joining old totals',
      COARSEN_INTERVAL_MS,
      async () => (await this.coarsen('day', '31 days')) || this.coarsen('hour', '3 hours'),
    );
  }

  private async fold(): Promise<boolean> {
    const markets = await this.database.query<{ marketId: number; rows: number; holdoutAuctions: number }>(
      FOLD,
    );
    await this.guard.notice(markets);
    return markets.reduce((total, { rows }) => total + rows, 0) === FOLD_ROWS_MAX;
  }

  private async coarsen(unit: string, age: string): Promise<boolean> {
    const [{ rows }] = await this.database.query<{ rows: number }>(COARSEN, [unit, age]);
    return rows === FOLD_ROWS_MAX;
  }
}
