import { Injectable } from '@nestjs/common';
import { LIMITS } from '../../core/base/limits.js';
import { nanosToDecimalString } from '../../core/base/money.js';
import { Problem } from '../../core/base/problem.js';
import { Database } from '../../platform/database/database.js';
import type { Market } from '../markets/market.js';
import { addUp, amountsOf, CHARGE_SUMS, type ChargeSums, HAS_CHARGES } from './amounts.js';
import type { NoticesQuery, ReconciledLine, Reconciliation } from './notices.dto.js';
import { nameFromStored } from './party-totals.js';
import { booksTimeMs, dateOfDay, daysHolding, readPeriod } from './period.js';
import { Posting } from './posting.js';
import { readTotals } from './read-totals.js';
import { type Scope, scopeOf } from './scope.js';

type Key = { day: number; bidder: string };
type Pair<Name extends string> = Record<`${Name}Wins` | `${Name}Nanos`, string>;
type Settled = Pair<'acknowledged' | 'failed'>;
type Sums = ChargeSums & Pair<'noticed'> & Settled;

const NONE_SETTLED: Settled = {
  acknowledgedWins: '0',
  acknowledgedNanos: '0',
  failedWins: '0',
  failedNanos: '0',
};

const pairOf = (status: string): string =>
  `coalesce(sum(wins) FILTER (WHERE status = '${status}'), 0) AS "${status}Wins",
   coalesce(sum(amount_nanos) FILTER (WHERE status = '${status}'), 0) AS "${status}Nanos"`;

const SETTLED = `
  SELECT day, bidder, ${pairOf('acknowledged')}, ${pairOf('failed')} FROM notice_totals
  WHERE market_id = $1 AND ($2::int IS NULL OR day >= $2) AND day < $3 AND (cardinality($4::text[]) = 0 OR bidder = ANY ($4))
  GROUP BY 1, 2`;

/** Sets what each bidder was billed beside what became of the notices that told it so, by the day of the charge. */
@Injectable()
export class ReconciliationService {
  constructor(
    private readonly database: Database,
    private readonly posting: Posting,
  ) {}

  async report(market: Market, query: NoticesQuery, caller: Scope): Promise<Reconciliation> {
    const { currency, timeZone } = market.settings;
    const scope = scopeOf(caller, query);
    const period = readPeriod(market.calendar, query);
    const days = daysHolding(market.calendar, period, await booksTimeMs(this.database, market.id));
    // These are read first, so that every notice in them has its charge in the totals.
    const settled = await this.database.query<Key & Settled>(SETTLED, [
      market.id,
      days.fromDay,
      days.toDay,
      scope.bidders,
    ]);
    await this.posting.catchUp(market);
    const billed = await readTotals<Key & ChargeSums & Pair<'noticed'>>(this.database, {
      marketId: market.id,
      days,
      scope,
      select: `day, bidder, ${CHARGE_SUMS}, sum(noticed_wins) AS "noticedWins", sum(noticed_nanos) AS "noticedNanos"`,
      where: HAS_CHARGES,
      rest: `GROUP BY 1, 2 ORDER BY 1, 2 LIMIT ${LIMITS.reportRowsMax + 1}`,
    });
    if (billed.length > LIMITS.reportRowsMax)
      throw new Problem(
        'too-large',
        `the report would have more than ${LIMITS.reportRowsMax} rows: ask for fewer days`,
      );
    const settledByKey = new Map(settled.map((row) => [`${row.day} ${row.bidder}`, row]));
    const sums = billed.map((row) => {
      const bidder = nameFromStored(row.bidder)!;
      return { ...row, ...(settledByKey.get(`${row.day} ${bidder}`) ?? NONE_SETTLED), bidder };
    });
    const rows = sums.map((sum) => ({ day: dateOfDay(sum.day), bidder: sum.bidder, ...lineOf([sum]) }));
    return { market: market.name, currency, timeZone, ...lineOf(sums), rows };
  }
}

function lineOf(sums: Sums[]): ReconciledLine {
  const { billedWins, charged, voided, refunded, total } = amountsOf(sums);
  const count = (field: keyof Sums): number => Number(addUp(sums, field));
  const nanos = (field: keyof Sums): bigint => addUp(sums, field);
  return {
    billedWins,
    charged,
    acknowledgedWins: count('acknowledgedWins'),
    acknowledged: nanosToDecimalString(nanos('acknowledgedNanos')),
    pendingWins: count('noticedWins') - count('acknowledgedWins') - count('failedWins'),
    pending: nanosToDecimalString(nanos('noticedNanos') - nanos('acknowledgedNanos') - nanos('failedNanos')),
    failedWins: count('failedWins'),
    failed: nanosToDecimalString(nanos('failedNanos')),
    withoutNoticeWins: billedWins - count('noticedWins'),
    withoutNotice: nanosToDecimalString(nanos('chargedNanos') - nanos('noticedNanos')),
    voided,
    refunded,
    total,
  };
}
