import type { Sql } from '../../platform/database/sql.js';
import { storedName } from './party-totals.js';
import type { Days } from './period.js';
import type { Scope } from './scope.js';

/**
 * With the default of 4 MB, the sums for 10,000 bidders spill to disk. Parallel workers would each meet every bidder,
 * and joining their sums costs more than they save, as does compiling the query.
 */
const TUNING = `SELECT set_config('work_mem', '64MB', true), set_config('max_parallel_workers_per_gather', '0', true),
  set_config('jit', 'off', true)`;

/** The totals as a publisher's key sees them: every amount is its own share, and how bidders pay is not its concern. */
const NET_TOTALS = `(
  SELECT market_id, day, bidder, seat, publisher, deal, campaign, item, bids, wins, billed_wins, auctions, slots, slots_filled,
    purchases, sales_micros, payment_micros - payment_margin_micros AS payment_micros,
    cleared_nanos - cleared_margin_nanos AS cleared_nanos, charged_nanos - charged_margin_nanos AS charged_nanos,
    voided_nanos - voided_margin_nanos AS voided_nanos, refunded_nanos - refunded_margin_nanos AS refunded_nanos,
    0 AS prepaid_nanos, 0 AS charged_margin_nanos, 0 AS voided_margin_nanos, 0 AS refunded_margin_nanos
  FROM party_totals) net`;

export interface TotalsQuery {
  marketId: number;
  days: Days;
  scope: Scope;
  campaign?: string;
  /** SQL, and never a caller's text. */
  select: string;
  where: string;
  /** The clauses from `GROUP BY` on. */
  rest: string;
}

/** The one way to read `party_totals`, so that no query can leave out its caller's scope. */
export function readTotals<Row>(sql: Sql, query: TotalsQuery): Promise<Row[]> {
  const { marketId, days, scope, campaign, select, where, rest } = query;
  const [bidders, publishers] = [scope.bidders, scope.publishers].map((names) =>
    names.length > 0 ? names.map(storedName) : null,
  );
  return sql.transaction(async (transaction) => {
    await transaction.query(TUNING);
    return transaction.query<Row>(
      `SELECT ${select} FROM ${scope.party === 'publishers' ? NET_TOTALS : 'party_totals'}
       WHERE market_id = $1 AND ($2::int IS NULL OR day >= $2) AND day < $3 AND (${where})
         AND ($4::text[] IS NULL OR bidder = ANY ($4)) AND ($5::text[] IS NULL OR publisher = ANY ($5))
         AND ($6::text IS NULL OR campaign = $6)
       ${rest}`,
      [
        marketId,
        days.fromDay ?? null,
        days.toDay,
        bidders,
        publishers,
        campaign ? storedName(campaign) : null,
      ],
    );
  });
}
