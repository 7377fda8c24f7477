import { Injectable } from '@nestjs/common';
import { LIMITS } from '../../../core/base/limits.js';
import { invalid, Problem } from '../../../core/base/problem.js';
import { sum } from '../../../core/base/statistics.js';
import { ANSWERS, OUTCOMES, SKIPS } from '../../../core/bidding/partners/outcomes.js';
import { Database } from '../../../platform/database/database.js';
import { dateOfDay, readPeriod } from '../../../service/books/period.js';
import type { Market } from '../../../service/markets/market.js';
import { alpha3Of } from '../protocol/countries.js';
import { LOSS } from '../protocol/loss-codes.js';
import { Activity, storableText } from './activity.js';
import {
  type BidderFigures,
  type BidderReport,
  type BidderReportQuery,
  type Breakdown,
  BREAKDOWNS,
} from './report.dto.js';
import {
  addTally,
  countOf,
  countsByName,
  emptyTally,
  LATENCY_BOUNDS_MS,
  latencyQuantileMsOf,
  meanLatencyMsOf,
  type Tally,
} from './tally.js';

const summed = (column: string, length: number): string =>
  `ARRAY[${Array.from({ length }, (_, at) => `sum(${column}[${at + 1}])`).join()}]::float8[] AS ${column}`;

const SUMS = `${summed('outcomes', OUTCOMES.length)}, ${summed('latencies', LATENCY_BOUNDS_MS.length)},
  sum(latency_sum_ms) AS "latencySumMs",
  json_strip_nulls(json_build_object(${Object.values(LOSS)
    .map((code) => `'${code}', sum((codes->>'${code}')::int)`)
    .join()})) AS codes`;

type Row = Tally & { day?: number; hour?: Date; country?: string; publisher?: string };

function breakdownsOf(text = 'hour'): Breakdown[] {
  const names = text.split(',').map((name) => name.trim());
  const known = BREAKDOWNS.filter((name) => names.includes(name));
  if (names.some((name) => !known.includes(name as Breakdown)))
    throw invalid(`by must list some of ${BREAKDOWNS.join(', ')}, with commas`);
  return known;
}

/** Leaves out the traffic that a bidder was never sent. */
const WAS_SENT = `AND (0 < ANY (outcomes[1:${ANSWERS.length}]) OR codes <> '{}')`;

function figuresOf(tally: Tally, showsSkips: boolean): BidderFigures {
  const { [LOSS.won]: wins = 0, ...losses } = tally.codes;
  const [requests, bids] = [countOf(tally, ANSWERS), sum(Object.values(tally.codes))];
  return {
    requests,
    noBids: countOf(tally, ['no-bid']),
    errors: countOf(tally, ['failed', 'malformed']),
    timeouts: countOf(tally, ['timed-out']),
    skips: showsSkips ? countOf(tally, SKIPS) : undefined,
    bids,
    wins,
    bidRate: requests > 0 ? countOf(tally, ['bid']) / requests : null,
    winRate: bids > 0 ? wins / bids : null,
    meanLatencyMs: meanLatencyMsOf(tally),
    p50LatencyMs: latencyQuantileMsOf(tally, 0.5),
    p95LatencyMs: latencyQuantileMsOf(tally, 0.95),
    p99LatencyMs: latencyQuantileMsOf(tally, 0.99),
    skipped: showsSkips ? countsByName(tally, SKIPS) : undefined,
    losses,
  };
}

/** Sums what the replicas have stored of a bidder's traffic. */
@Injectable()
export class BidderReports {
  constructor(
    private readonly database: Database,
    private readonly activity: Activity,
  ) {}

  /** Skips tell how much traffic each publisher has, so they are not for the bidder itself. */
  async report(
    { id, calendar }: Market,
    bidder: string,
    query: BidderReportQuery,
    showsSkips: boolean,
  ): Promise<BidderReport> {
    const by = breakdownsOf(query.by);
    const { from, to } = readPeriod(calendar, query);
    const country = alpha3Of(query.country);
    if (query.country !== undefined && !country)
      throw invalid('country must be an ISO 3166-1 code, such as US or USA');
    await this.activity.flush();
    const rows = await this.database.query<Row>(
      `SELECT ${by.join()}, ${SUMS} FROM bidder_hours
       WHERE market_id = $1 AND bidder = $2 AND hour >= $3 AND hour < $4
         AND country = coalesce($5, country) AND publisher = coalesce($6, publisher) ${showsSkips ? '' : WAS_SENT}
       GROUP BY ${by.join()} ORDER BY ${by.join()} LIMIT ${LIMITS.bidderReportRowsMax + 1}`,
      [
        id,
        bidder,
        from ? new Date(calendar.periodOf(from.getTime(), 'hour').fromMs) : '-infinity',
        to ?? 'infinity',
        country ?? null,
        query.publisher === undefined ? null : storableText(query.publisher),
      ],
    );
    if (rows.length > LIMITS.bidderReportRowsMax)
      throw new Problem(
        'too-large',
        `the report has more than ${LIMITS.bidderReportRowsMax} rows: ask for a shorter period, or fewer names in by`,
      );
    const hourLabels = new Map<number, string>();
    const labelOf = (hourMs: number): string =>
      hourLabels.get(hourMs) ?? hourLabels.set(hourMs, calendar.labelOf(hourMs, 'hour')).get(hourMs)!;
    return {
      bidder,
      timeZone: calendar.timeZone,
      by,
      total: figuresOf(rows.reduce(addTally, emptyTally()), showsSkips),
      rows: rows.map((row) => ({
        day: row.day === undefined ? undefined : dateOfDay(row.day),
        hour: row.hour && labelOf(row.hour.getTime()),
        country: row.country === '' ? null : row.country,
        publisher: row.publisher === '' ? null : row.publisher,
        ...figuresOf(row, showsSkips),
      })),
    };
  }
}
