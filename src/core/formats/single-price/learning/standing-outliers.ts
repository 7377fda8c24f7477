// Down-weights the few standing bidders who lie furthest from a Theil-Sen line of the logarithm of price on signal.
import { addToGroup } from '../../../base/groups.js';
import { clamp, mean, quantile } from '../../../base/statistics.js';
import { COLUMN, type Samples } from '../../../samples/table.js';
import { BID_COLUMN, cell } from '../terms/columns.js';
import { evenDraw, gather, indicesWhere, pricesOf } from './bids.js';

/** Among more bidders none weighs enough to matter, and fewer are no crowd to measure one against. */
const BIDDERS = { least: 8, most: 100 };
/** One bidder in this many may lose weight, so that a whole class of dear goods does not. */
const BIDDERS_PER_SUSPECT = 20;
/** In robust standard deviations. The weight falls evenly between the two, so no small change of a bid makes it jump. */
const DISTANCE = { full: 1.5, none: 3 };
/** The line is fitted to this many bids, since it compares every pair. */
const LINE_BIDS_MAX = 200;
/** Turns a median absolute deviation into the standard deviation of a normal distribution. */
const MAD_SCALE = 1.4826;

const medianOf = (values: ArrayLike<number>): number => quantile(Float64Array.from(values).sort(), 0.5);

/** Takes and returns what each row counts for. Rows that count for nothing have no say in it. */
export function withOutlyingBiddersDamped(samples: Samples, weights: Float64Array): Float64Array {
  const codes = samples.labels.get(COLUMN.bidder)?.codes;
  const [prices, signals] = [pricesOf(samples), samples.numbers.get(BID_COLUMN.signal)];
  if (!codes) return weights;
  const named = indicesWhere(
    samples.rowCount,
    (row) => weights[row] > 0 && codes[row] > 0 && prices[row] > 0,
  );
  const signalled = named.filter((row) => !Number.isNaN(cell(signals, row, NaN)));
  const rows = 2 * signalled.length > named.length ? signalled : named;
  const bidderCount = new Set(rows.map((row) => codes[row])).size;
  if (bidderCount < BIDDERS.least || bidderCount > BIDDERS.most) return weights;

  const given = gather(rows, (row) => (rows === signalled ? signals![row] : 1));
  const places = given.every((signal) => signal > 0) ? given.map(Math.log) : given;
  const logs = gather(rows, (row) => Math.log(prices[row]));
  const slope = theilSenSlope(places, logs);
  const residuals = new Map<number, number[]>();
  rows.forEach((row, at) => addToGroup(residuals, codes[row], logs[at] - slope * places[at]));
  const levels = [...residuals].map(([code, own]) => ({ code, level: mean(own) }));
  const centre = medianOf(levels.map(({ level }) => level));
  const spread = MAD_SCALE * medianOf(levels.map(({ level }) => Math.abs(level - centre)));
  if (!(spread > 0)) return weights;
  const factors = new Map(
    levels
      .map(({ code, level }) => ({ code, distance: Math.abs(level - centre) / spread }))
      .sort((one, other) => other.distance - one.distance)
      .slice(0, Math.ceil(bidderCount / BIDDERS_PER_SUSPECT))
      .map(({ code, distance }) => [
        code,
        clamp((DISTANCE.none - distance) / (DISTANCE.none - DISTANCE.full), 0, 1),
      ]),
  );
  return weights.map((weight, row) => weight * (factors.get(codes[row]) ?? 1));
}

function theilSenSlope(places: Float64Array, logs: Float64Array): number {
  const points = indicesWhere(places.length, (at) => evenDraw(at) * places.length < LINE_BIDS_MAX);
  const slopes: number[] = [];
  for (const one of points)
    for (const other of points)
      if (places[one] < places[other]) slopes.push((logs[other] - logs[one]) / (places[other] - places[one]));
  return slopes.length > 0 ? medianOf(slopes) : 0;
}
