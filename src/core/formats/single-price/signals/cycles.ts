// Finds whether prices follow the hour or the weekday, by an analysis of variance over whole hours and days.
import { addToGroup } from '../../../base/groups.js';
import { countAtMost, mean, sum } from '../../../base/statistics.js';
import { COLUMN, filterAuctions, type Samples } from '../../../samples/table.js';
import { evenDraw, gather, indicesWhere, pricesOf } from '../learning/bids.js';
import { HOUR_MS, localHoursIn, timeColumn } from '../model/local-time.js';

/** Bounds the time of the test. */
const SURVEY_BIDS_MAX = 20_000;
/** The held-out bids of a sample of this size span days, so that a model is not judged on one time of day. */
const EVEN_BIDS_MAX = 150_000;
/** A log of dates alone says when a sale was held, which need not be when its reserves are asked for. */
const HOURS_OF_DAY_MIN = 4;
/** The F ratio that chance reaches in a few logs of a hundred at most. Held-out revenue then has the last word. */
const F_RATIO_MIN = { hour: 2.5, weekday: 4 };
/** A smaller standard deviation in the mean rank of bids is not worth a network. */
const SWING_MIN = 0.015;

/** A level of prices, at a whole number of hours or days. */
type Level = [period: number, rank: number];

/** The columns of time that prices follow. */
export function cycleColumns(given: Samples, timeZone: string): string[] {
  const samples = evenInTime(given, SURVEY_BIDS_MAX);
  const [times, prices] = [samples.numbers.get(COLUMN.time), pricesOf(samples)];
  if (!times) return [];
  const rows = indicesWhere(samples.rowCount, (row) => prices[row] > 0 && !Number.isNaN(times[row]));
  const ascending = gather(rows, (row) => prices[row]).sort();
  const hoursAt = localHoursIn(timeZone);
  const ranks = Array.from(rows, (row): Level => [
    hoursAt(times[row]),
    countAtMost(ascending, prices[row]) / rows.length,
  ]);
  const hours = meansBy(ranks, 1);
  if (new Set(hours.map(([hour]) => hour % 24)).size < HOURS_OF_DAY_MIN) return [];
  return [
    ...(recurs(hours, 24, F_RATIO_MIN.hour) ? [timeColumn('hour', timeZone)] : []),
    ...(recurs(meansBy(hours, 24), 7, F_RATIO_MIN.weekday) ? [timeColumn('weekday', timeZone)] : []),
  ];
}

/** About `bidsMax` bids in whole auctions, of which the busiest hours have equal shares. */
export function evenInTime(samples: Samples, bidsMax = EVEN_BIDS_MAX): Samples {
  const times = samples.numbers.get(COLUMN.time);
  if (!times || samples.rowCount <= bidsMax) return samples;
  const hourOf = (row: number): number => Math.floor(times[row] / HOUR_MS);
  const counts = new Map<number, number>();
  for (let row = 0; row < samples.rowCount; row++)
    counts.set(hourOf(row), (counts.get(hourOf(row)) ?? 0) + 1);
  let [left, share] = [bidsMax, 0];
  for (const [at, count] of Float64Array.from(counts.values()).sort().entries()) {
    share = left / (counts.size - at);
    left -= Math.min(count, share);
  }
  return filterAuctions(samples, (row, auction) => evenDraw(auction) * counts.get(hourOf(row))! < share);
}

function groupsOf(levels: Level[], keyOf: (period: number) => number): [number, number[]][] {
  const groups = new Map<number, number[]>();
  for (const [period, rank] of levels) addToGroup(groups, keyOf(period), rank);
  return [...groups];
}

function meansBy(levels: Level[], length: number): Level[] {
  return groupsOf(levels, (period) => Math.floor(period / length)).map(([key, ranks]) => [key, mean(ranks)]);
}

/** Whether the places in a cycle differ by more than each does from turn to turn. A moving average takes out drift. */
function recurs(levels: Level[], length: number, ratioMin: number): boolean {
  const rankAt = new Map(levels);
  const centred = levels.map(([period, rank]): Level => {
    const around = Array.from({ length }, (_, at) => rankAt.get(period + at - (length >> 1)) ?? []).flat();
    return [period, rank - mean(around)];
  });
  const places = groupsOf(centred, (period) => period % length).map(([, ranks]) => ranks);
  const between = sum(places.map((ranks) => ranks.length * mean(ranks) ** 2));
  const within = sum(centred.map(([, rank]) => rank ** 2)) - between;
  const [among, left] = [places.length - 1, levels.length - places.length];
  return (
    left >= among && between * left > ratioMin * within * among && between > SWING_MIN ** 2 * levels.length
  );
}
