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

export interface TotalsQuery {
  marketId: number;
  days: Days;
  scope: Scope;
  /** SQL, and never a caller's text. */
  select: string;
  where: string;
  /** The clauses from `GROUP BY` on. */
  rest: string;
}

/** The one way to read `party_totals`, so that no query can leave out its caller's scope. */
export function readTotals<Row>(sql: Sql, query: TotalsQuery): Promise<Row[]> {
  const { marketId, days, scope, select, where, rest } = query;
  const [bidders, publishers] = [scope.bidders, scope.publishers].map((names) =>
    names.length > 0 ? names.map(storedName) : null,
  );
  return sql.transaction(async (transaction) => {
    await transaction.query(TUNING);
    return transaction.query<Row>(
      `SELECT ${select} FROM party_totals
       WHERE market_id = $1 AND ($2::int IS NULL OR day >= $2) AND day < $3 AND (${where})
         AND ($4::text[] IS NULL OR bidder = ANY ($4)) AND ($5::text[] IS NULL OR publisher = ANY ($5))
       ${rest}`,
      [marketId, days.fromDay ?? null, days.toDay, bidders, publishers],
    );
  });
}
