import { Injectable } from '@nestjs/common';
import { LIMITS } from '../../core/base/limits.js';
import { fromMicros, nanosToDecimalString, toDecimalString } from '../../core/base/money.js';
import { Problem } from '../../core/base/problem.js';
import { Database } from '../../platform/database/database.js';
import { mapInTurns } from '../../platform/runtime/turns.js';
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
} from '../books/amounts.js';
import { nameFromStored } from '../books/party-totals.js';
import { booksTimeMs, dateOfDay, type Days, daysHolding, readPeriod } from '../books/period.js';
import { Posting } from '../books/posting.js';
import { readTotals } from '../books/read-totals.js';
import type { Scope } from '../books/scope.js';
import { CampaignCache } from '../campaigns/campaign-cache.js';
import { Listings } from '../campaigns/listings.js';
import type { Market } from '../markets/market.js';
import { figuresOf } from './figures.js';
import { type Dimension, DIMENSIONS, type Report, type ReportQuery, type Row } from './report.dto.js';
import { ReportsService } from './reports.service.js';

/** Where a period has no start, bidders come and leave between its last so many days and those before. */
const COMPARED_DAYS = 30;

type Sums = ChargeSums &
  MarginSums &
  Record<Dimension, string> &
  Record<'bids' | 'wins' | 'paymentMicros' | 'purchases', number> &
  Record<'clearedNanos' | 'salesMicros' | 'auctions' | 'slots' | 'slotsFilled', string>;

const BID_SUMS = `sum(bids::float8) AS bids, sum(wins::float8) AS wins, sum(payment_micros)::float8 AS "paymentMicros",
  sum(cleared_nanos) AS "clearedNanos", sum(purchases::float8) AS purchases, sum(sales_micros) AS "salesMicros",
  ${CHARGE_SUMS}`;
const SLOT_SUMS = 'sum(auctions) AS auctions, sum(slots) AS slots, sum(slots_filled) AS "slotsFilled"';

/** Adds rows by bidder, seat, publisher, deal, campaign and item to a report, and keeps a limited key to its own side. */
@Injectable()
export class PartyReportsService {
  constructor(
    private readonly database: Database,
    private readonly posting: Posting,
    private readonly reports: ReportsService,
    private readonly campaigns: CampaignCache,
    private readonly listings: Listings,
  ) {}

  async report(market: Market, query: ReportQuery, scope: Scope): Promise<Report> {
    const isLimited = scope.bidders.length > 0 || scope.publishers.length > 0;
    if (query.by === undefined && !isLimited) return this.wholeReport(market, query);
    const by = dimensionsOf(query.by ?? (scope.bidders.length > 0 ? 'bidder' : 'publisher'));
    const period = readPeriod(market.calendar, query);
    const days = daysHolding(market.calendar, period, await booksTimeMs(this.database, market.id));
    await this.posting.catchUp(market);
    // A publisher sees who bought from it, but not who else bid.
    const hidesBids = scope.publishers.length > 0;
    const hasSlots = scope.bidders.length === 0 && by.join() === 'publisher';
    const hasSales = !hidesBids && this.campaigns.of(market.id).revision > 0;
    const hasPayouts = by.includes('publisher') && scope.party !== 'bidders';
    const shape = {
      hasSlots,
      hasSales,
      hasPayouts,
      hasMargins: hasPayouts && !isLimited,
      onlyBuyers: (hidesBids && !hasSlots) || by.includes('item'),
    };
    const [rows, bidders, report] = await Promise.all([
      this.rows(market, days, scope, by, shape),
      by.includes('bidder') && !hidesBids ? this.turnover(market, days, scope) : undefined,
      isLimited ? this.ownReport(market, days, scope) : this.wholeReport(market, query),
    ]);
    return { ...report, by, days: datesOf(days), rows, bidders };
  }

  private async wholeReport(market: Market, query: ReportQuery): Promise<Report> {
    const [report, calibration] = await Promise.all([
      this.reports.report(market, query),
      this.listings.calibrationOf(market),
    ]);
    return calibration.length > 0 ? { ...report, calibration } : report;
  }

  private async rows(
    market: Market,
    days: Days,
    scope: Scope,
    by: Dimension[],
    shape: Shape,
  ): Promise<Row[]> {
    const sums = await readTotals<Sums>(this.database, {
      marketId: market.id,
      days,
      scope,
      select: [
        ...by,
        BID_SUMS,
        ...(shape.hasPayouts ? [MARGIN_SUMS] : []),
        ...(shape.hasSlots ? [SLOT_SUMS] : []),
      ].join(),
      where: shape.hasSlots
        ? 'true'
        : shape.onlyBuyers
          ? `wins > 0 OR purchases > 0 OR ${HAS_CHARGES}`
          : `bidder <> ''`,
      rest: `GROUP BY ${by.join()} ORDER BY sum(charged_nanos) - sum(voided_nanos) - sum(refunded_nanos) DESC, ${by.join()}
        LIMIT ${LIMITS.reportRowsMax + 1}`,
    });
    if (sums.length <= LIMITS.reportRowsMax) return mapInTurns(sums, (sum) => rowOf(sum, by, shape));
    throw new Problem(
      'too-large',
      `the report would have more than ${LIMITS.reportRowsMax} rows: ask for fewer days, or less in by`,
    );
  }

  /** Who bid in only one of the period and the period of the same length before it. */
  private async turnover(market: Market, days: Days, scope: Scope): Promise<Report['bidders']> {
    const { toDay, fromDay = toDay - COMPARED_DAYS } = days;
    const before = { fromDay: 2 * fromDay - toDay, toDay: fromDay };
    const changed = await readTotals<{ bidder: string; came: boolean }>(this.database, {
      marketId: market.id,
      days: { fromDay: before.fromDay, toDay },
      scope,
      select: `bidder, min(day) >= ${fromDay} AS came`,
      where: 'bids > 0',
      rest: `GROUP BY bidder HAVING min(day) >= ${fromDay} OR max(day) < ${fromDay} ORDER BY bidder`,
    });
    const names = (hasCome: boolean): string[] =>
      changed.filter(({ came }) => came === hasCome).map(({ bidder }) => nameFromStored(bidder)!);
    return {
      days: datesOf({ fromDay, toDay }),
      daysBefore: datesOf(before),
      came: names(true),
      left: names(false),
    };
  }

  /** Has the shape of any report, with the key's own figures as its total and nothing of the market's. */
  private async ownReport(market: Market, days: Days, scope: Scope): Promise<Report> {
    const sums = await readTotals<Sums>(this.database, {
      marketId: market.id,
      days,
      scope,
      select: `${BID_SUMS}, ${SLOT_SUMS}`,
      where: 'true',
      rest: 'GROUP BY market_id',
    });
    const total = {
      ...figuresOf([]),
      auctions: Number(addUp(sums, scope.bidders.length > 0 ? 'bids' : 'auctions')),
      sold: Number(addUp(sums, 'wins')),
      clearedRevenue: nanosToDecimalString(addUp(sums, 'clearedNanos')),
      billedRevenue: amountsOf(sums).total,
      added: null,
      lift: null,
      gainNote: 'a key that is limited to bidders or publishers sees only their own figures',
    };
    const { currency, timeZone } = market.settings;
    return {
      market: market.name,
      currency,
      timeZone,
      interval: 'day',
      total,
      byTime: [],
      byModel: [],
      bySignal: [],
    };
  }
}

interface Shape {
  /** Auctions and slots belong to a publisher, and cannot be split among bidders, seats or deals. */
  hasSlots: boolean;
  /** Only campaigns have sales, and a publisher does not see them. */
  hasSales: boolean;
  /** A bidder is not told how what it pays is divided, and a publisher sees only its own part. */
  hasPayouts: boolean;
  hasMargins: boolean;
  /** Only rows with wins or charges, and no count of bids. */
  onlyBuyers: boolean;
}

function dimensionsOf(text: string): Dimension[] {
  return [...new Set(text.split(',').map((name) => name.trim()))].map((name) => {
    const dimension = DIMENSIONS.find((known) => known === name);
    if (dimension) return dimension;
    throw new Problem('invalid-input', `by takes one or more of ${DIMENSIONS.join(', ')}, with commas`);
  });
}

function datesOf({ fromDay, toDay }: Days): NonNullable<Report['days']> {
  return { first: fromDay === undefined ? null : dateOfDay(fromDay), last: dateOfDay(toDay - 1) };
}

/** It spreads no object, which for 10,000 rows would hold up auctions for tens of milliseconds. */
function rowOf(
  sums: Sums,
  by: Dimension[],
  { hasSlots, hasSales, hasPayouts, hasMargins, onlyBuyers }: Shape,
): Row {
  const { bids, wins } = sums;
  const { total, billedWins, charged, voided, refunded } = amountsOf([sums]);
  const names: Pick<Row, Dimension> = {};
  for (const dimension of by) names[dimension] = nameFromStored(sums[dimension]);
  const row: Row = Object.assign(names, {
    billedRevenue: total,
    clearedRevenue: nanosToDecimalString(sums.clearedNanos),
    bids: onlyBuyers ? null : bids,
    wins,
    winRate: bids > 0 && !onlyBuyers ? wins / bids : null,
    meanPrice: wins > 0 ? fromMicros(Math.round(sums.paymentMicros / wins)) : null,
    billedWins,
    charged,
    voided,
    refunded,
  });
  if (hasPayouts) {
    const payoutNanos = names.publisher === null ? 0n : totalNanosOf([netSumsOf(sums)]);
    row.payout = nanosToDecimalString(payoutNanos);
    if (hasMargins) row.margin = nanosToDecimalString(totalNanosOf([sums]) - payoutNanos);
  }
  if (hasSales) {
    row.purchases = sums.purchases;
    row.sales = toDecimalString(BigInt(sums.salesMicros));
    row.returnOnSpend = Number(total) > 0 ? Number(row.sales) / Number(total) : null;
  }
  if (hasSlots)
    for (const field of ['auctions', 'slots', 'slotsFilled'] as const) row[field] = Number(sums[field]);
  return row;
}
