import { Injectable } from '@nestjs/common';
import { addToGroup } from '../../core/base/groups.js';
import { LIMITS } from '../../core/base/limits.js';
import { Database } from '../../platform/database/database.js';
import { NO_SIGNAL_BAND, signalRangeOf } from '../auctions/signal-bands.js';
import { readPeriod } from '../books/period.js';
import { HOUR_MS } from '../markets/calendar.js';
import type { Market } from '../markets/market.js';
import { ExperimentReports } from './experiment-reports.js';
import { type Cell, figuresOf } from './figures.js';
import type { Interval, Report, ReportQuery } from './report.dto.js';

const SIGNAL_GROUPS_MAX = 8;

/** A cell of one breakdown. The keys of the other two are null. */
export interface KeyedCell extends Cell {
  atMs: number | null;
  model: number | null;
  band: number | null;
}

const CELLS = `
  SELECT extract(epoch FROM start)::float8 * 1000 AS "atMs", model, signal_band AS band, arm,
    settings->>'priceUnit' AS "priceUnit", (settings->>'holdout')::float8 AS "holdoutShare", auctions, sold,
    "clearedNanos", "billedNanos", "gainMicros", "gainSquares", "shadowLiftMicros", "shadowLiftSquares",
    "paidNanos", "costNanos"
  FROM (
    SELECT ($4::timestamptz[])[width_bucket(at, $4)] AS start, model, signal_band, arm, settings_version,
      sum(auctions)::float8 AS auctions, sum(sold)::float8 AS sold,
      sum(cleared_nanos) AS "clearedNanos", sum(billed_nanos) AS "billedNanos",
      sum(gain_micros) AS "gainMicros", sum(gain_squares) AS "gainSquares",
      sum(shadow_lift_micros) AS "shadowLiftMicros", sum(shadow_lift_squares) AS "shadowLiftSquares",
      sum(paid_nanos)::float8 AS "paidNanos", sum(cost_nanos) AS "costNanos"
    FROM all_tallies WHERE market_id = $1 AND at >= $2 AND at < $3 AND settings_version > 0
    GROUP BY arm, settings_version, GROUPING SETS (1, 2, 3)
  ) cells JOIN settings_versions s ON (s.market_id, s.version) = ($1, settings_version)
  WHERE settings->>'currency' = $5`;

/** Reports, from the running totals alone. */
@Injectable()
export class ReportsService {
  constructor(
    private readonly database: Database,
    private readonly experiments: ExperimentReports,
  ) {}

  async report(market: Market, query: ReportQuery): Promise<Report> {
    const { from, to } = readPeriod(market.calendar, query);
    const timesMs = await this.tallyTimesMs(market, from, to);
    const endMs = to?.getTime() ?? market.nowMs();
    const interval = query.interval ?? suitableInterval(endMs - (timesMs[0] ?? endMs));
    const cells = await this.cells(market, from, to, market.calendar.periodStarts(timesMs, interval));
    const byModel = groupedBy(cells, 'model');
    const { experiment, ...added } = await this.experiments.report(market, { from, to });
    return {
      market: market.name,
      currency: market.settings.currency,
      timeZone: market.settings.timeZone,
      interval,
      total: { ...added, ...figuresOf(byModel.flatMap(([, group]) => group)) },
      experiment,
      byTime: groupedBy(cells, 'atMs')
        .slice(-LIMITS.listLengthMax)
        .map(([atMs, group]) => ({
          from: new Date(atMs).toISOString(),
          label: market.calendar.labelOf(atMs, interval),
          ...figuresOf(group),
        })),
      byModel: byModel
        .slice(-LIMITS.listLengthMax)
        .map(([model, group]) => ({ model: model || null, ...figuresOf(group) })),
      bySignal: signalGroups(groupedBy(cells, 'band')),
    };
  }

  /** `starts` are those of the periods into which the cells by time fall. */
  cells(market: Market, from?: Date, to?: Date, starts: Date[] = []): Promise<KeyedCell[]> {
    return this.database.query(CELLS, [
      market.id,
      from ?? '-infinity',
      to ?? 'infinity',
      starts,
      market.settings.currency,
    ]);
  }

  /** The times at which a market has totals of auctions, ascending. */
  async tallyTimesMs(market: Market, from?: Date, to?: Date): Promise<number[]> {
    const rows = await this.database.query<{ atMs: number }>(
      `SELECT extract(epoch FROM at)::float8 * 1000 AS "atMs" FROM all_tallies
       WHERE market_id = $1 AND at >= $2 AND at < $3 AND settings_version > 0 GROUP BY at ORDER BY at`,
      [market.id, from ?? '-infinity', to ?? 'infinity'],
    );
    return rows.map(({ atMs }) => atMs);
  }
}

function suitableInterval(periodMs: number): Interval {
  const hours = periodMs / HOUR_MS;
  return hours <= 3 ? 'minute' : hours <= 7 * 24 ? 'hour' : hours <= 366 * 24 ? 'day' : 'month';
}

function groupedBy(cells: KeyedCell[], key: 'atMs' | 'model' | 'band'): [number, Cell[]][] {
  const groups = new Map<number, Cell[]>();
  for (const cell of cells) {
    const value = cell[key];
    if (value !== null) addToGroup(groups, value, cell);
  }
  return [...groups].toSorted(([a], [b]) => a - b);
}

/** Joins neighbouring bands into a few groups of about the same size. */
function signalGroups(bands: [number, Cell[]][]): Report['bySignal'] {
  const countOf = (cells: Cell[]): number => cells.reduce((count, cell) => count + cell.auctions, 0);
  const signalled = bands.filter(([band]) => band !== NO_SIGNAL_BAND);
  const groupSize = countOf(signalled.flatMap(([, cells]) => cells)) / SIGNAL_GROUPS_MAX;
  const groups: { signalFrom: number | null; signalTo: number | null; cells: Cell[] }[] = [];
  for (const [band, cells] of signalled) {
    const [signalFrom, signalTo] = signalRangeOf(band);
    const last = groups.at(-1);
    if (last && countOf(last.cells) < groupSize)
      Object.assign(last, { signalTo, cells: [...last.cells, ...cells] });
    else groups.push({ signalFrom, signalTo, cells });
  }
  const unsignalled = bands.find(([band]) => band === NO_SIGNAL_BAND);
  if (unsignalled) groups.push({ signalFrom: null, signalTo: null, cells: unsignalled[1] });
  return groups.map(({ cells, ...range }) => ({ ...range, ...figuresOf(cells) }));
}
