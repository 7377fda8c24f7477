import { Injectable } from '@nestjs/common';
import { nanosToDecimalString } from '../../core/base/money.js';
import { Database } from '../../platform/database/database.js';
import { mapInTurns } from '../../platform/runtime/turns.js';
import type { Market } from '../markets/market.js';
import {
  addUp,
  amountsOf,
  CHARGE_SUMS,
  type ChargeSums,
  HAS_CHARGES,
  MARGIN_SUMS,
  type MarginSums,
  netSumsOf,
  totalNanosOf,
} from './amounts.js';
import type { Heading, Line, Statement, Statements } from './books.dto.js';
import { nameFromStored } from './party-totals.js';
import type { PayoutLine, Payouts, PublisherStatement } from './payouts.dto.js';
import { booksTimeMs, dateOfDay } from './period.js';
import { Posting } from './posting.js';
import { readTotals } from './read-totals.js';
import { type Scope, scopeOf } from './scope.js';

type LineSums = ChargeSums & MarginSums & { prepaidNanos: string };

// prettier-ignore
const NANOS_FIELDS = [
  'chargedNanos', 'voidedNanos', 'refundedNanos', 'chargedMarginNanos', 'voidedMarginNanos', 'refundedMarginNanos', 'prepaidNanos',
] as const;

/** Adds up a line for each of many parties, in turns. */
async function totalOf(sums: LineSums[]): Promise<LineSums> {
  const nanos = await mapInTurns(NANOS_FIELDS, (field) => [field, String(addUp(sums, field))]);
  return { ...Object.fromEntries(nanos), billedWins: Number(addUp(sums, 'billedWins')) };
}

function lineOf(sums: LineSums[]): Line {
  const prepaidNanos = addUp(sums, 'prepaidNanos');
  return {
    ...amountsOf(sums),
    prepaid: nanosToDecimalString(prepaidNanos),
    due: nanosToDecimalString(totalNanosOf(sums) - prepaidNanos),
  };
}

function payoutLineOf(sums: LineSums[], { party }: Scope): PayoutLine {
  const net = sums.map(netSumsOf);
  const { billedWins, charged: earned, voided, refunded, total: payout } = amountsOf(net);
  const line = { billedWins, earned, voided, refunded, payout };
  if (party) return line;
  const grossNanos = totalNanosOf(sums);
  const margin = nanosToDecimalString(grossNanos - totalNanosOf(net));
  return { ...line, billedRevenue: nanosToDecimalString(grossNanos), margin };
}

/** What bidders owe and publishers are owed for a month, from the totals by party. */
@Injectable()
export class StatementsService {
  /** By market id. Every charge from before this time is posted, and no more can be made. */
  private readonly closedBeforeMs = new Map<number, number>();

  constructor(
    private readonly database: Database,
    private readonly posting: Posting,
  ) {}

  async ofBidder(market: Market, month: string, bidder: string, caller: Scope): Promise<Statement> {
    const { heading, sums } = await this.read<{ day: number }>(
      market,
      month,
      scopeOf(caller, { bidder }),
      'day',
    );
    const days = sums.map((sum) => ({ day: dateOfDay(sum.day), ...lineOf([sum]) }));
    return { ...heading, bidder, ...lineOf(sums), days };
  }

  /** One bidder that is asked for by name comes with its days. */
  async ofAll(market: Market, month: string, only: string | undefined, caller: Scope): Promise<Statements> {
    if (only !== undefined) {
      const { bidder, days, ...whole } = await this.ofBidder(market, month, only, caller);
      const { billedWins, charged, voided, refunded, total, prepaid, due } = whole;
      const statement = { bidder, billedWins, charged, voided, refunded, total, prepaid, due, days };
      return { ...whole, statements: days.length > 0 ? [statement] : [] };
    }
    const { heading, sums } = await this.read<{ bidder: string }>(market, month, caller, 'bidder');
    const statements = await mapInTurns(sums, (sum) => ({
      bidder: nameFromStored(sum.bidder)!,
      ...lineOf([sum]),
    }));
    return { ...heading, ...lineOf([await totalOf(sums)]), statements };
  }

  async ofPublisher(
    market: Market,
    month: string,
    publisher: string,
    caller: Scope,
  ): Promise<PublisherStatement> {
    const { heading, sums } = await this.read<{ day: number }>(
      market,
      month,
      scopeOf(caller, { publisher }),
      'day',
    );
    const days = sums.map((sum) => ({ day: dateOfDay(sum.day), ...payoutLineOf([sum], caller) }));
    const { publishers: _, ...own } = heading;
    return { ...own, publisher, ...payoutLineOf(sums, caller), days };
  }

  async payouts(market: Market, month: string, caller: Scope): Promise<Payouts> {
    const { heading, sums: all } = await this.read<{ publisher: string }>(market, month, caller, 'publisher');
    const sums = all.filter(({ publisher }) => nameFromStored(publisher) !== null);
    const payouts = await mapInTurns(sums, (sum) => ({
      publisher: nameFromStored(sum.publisher)!,
      ...payoutLineOf([sum], caller),
    }));
    const { publishers: _, ...own } = heading;
    return { ...own, ...payoutLineOf([await totalOf(sums)], caller), payouts };
  }

  private async read<Key>(
    market: Market,
    month: string,
    scope: Scope,
    by: keyof Key & ('day' | 'bidder' | 'publisher'),
  ): Promise<{ heading: Heading; sums: (Key & LineSums)[] }> {
    const { calendar, settings } = market;
    const { fromMs, toMs } = calendar.periodOf(calendar.read(`${month}-01`).getTime(), 'month');
    const closed = await this.postUpTo(market, toMs);
    const sums = await readTotals<Key & LineSums>(this.database, {
      marketId: market.id,
      days: { fromDay: calendar.dayNumberOf(fromMs), toDay: calendar.dayNumberOf(toMs) },
      scope,
      select: `${by}, ${CHARGE_SUMS}, ${MARGIN_SUMS}, sum(prepaid_nanos) AS "prepaidNanos"`,
      where: HAS_CHARGES,
      rest: 'GROUP BY 1 ORDER BY 1',
    });
    const { currency, timeZone } = settings;
    const publishers = scope.publishers.length > 0 ? [...scope.publishers] : undefined;
    return { heading: { market: market.name, month, currency, timeZone, closed, publishers }, sums };
  }

  /** Brings the totals up to date, and says whether those from before a time are final. */
  private async postUpTo(market: Market, endMs: number): Promise<boolean> {
    if (endMs <= (this.closedBeforeMs.get(market.id) ?? -Infinity)) return true;
    const nowMs = await booksTimeMs(this.database, market.id);
    if (nowMs < endMs) {
      await this.posting.catchUp(market);
      return false;
    }
    // Closing holds up every commit for a moment, so it is done once for all the months that have ended.
    await this.posting.close(market);
    this.closedBeforeMs.set(market.id, nowMs);
    return true;
  }
}
