// Algorithms 7 and 8 of Devanur, Huang and Psomas: a bid is priced from the samples whose signals lie just below its own.
import type { Samples } from '../../../samples/table.js';
import { BID_COLUMN, cell } from '../terms/columns.js';
import { ironValues } from '../terms/ironing.js';
import { gather, indicesWhere, pricesOf } from '../learning/bids.js';
import { steppedCurve } from '../learning/curves.js';
import { runsOf } from '../learning/splits.js';
import { type Bands, singleBand } from '../model/model.js';
import type { Curve } from '../terms/rules.js';
import { safeRevenue } from './empirical-myerson.js';
import { geometricGrid } from './grids.js';

/** The paper has a window for every signal. Sharing one among close signals bounds the size of the model. */
const BANDS_MAX = 128;
/** A wider window is read at even steps, which bounds the time of a fit. */
const WINDOW_BIDS_MAX = 10_000;

export type CurveOf = (values: Float64Array) => Curve;

/** Algorithm 7: the reserve must be a price that at least the `guard` share of the values reach. */
export function guardedCurve(guard: number): CurveOf {
  return (values) => steppedCurve(ironValues(values, guard));
}

/**
 * Algorithm 8: empirical Myerson on a capped geometric grid. The paper adds up the revenue estimates of the bidders
 * at hand. A stored curve cannot depend on rivals, so they are taken to be like this bidder.
 */
export function preconditionedCurve(epsilon: number, bidders: number): CurveOf {
  return (values) => {
    const estimate = bidders * safeRevenue(values);
    const cap = (2 / epsilon) * estimate;
    const round = geometricGrid(cap, 1 / (1 - epsilon), (epsilon / bidders ** 2) * estimate, cap);
    return steppedCurve(ironValues(values.map(round)));
  };
}

/**
 * Returns a function that gives each signal the curve of the `share` of samples whose signals lie just below it.
 * The paper leaves two cases open: the lowest signals get the lowest full window, and equal signals are never split.
 */
export function signalWindows(samples: Samples): (share: number, curveOf: CurveOf) => Bands<Curve> {
  const [prices, signals] = [pricesOf(samples), samples.numbers.get(BID_COLUMN.signal)];
  const signalAt = (row: number): number => cell(signals, row, NaN);
  const rows = indicesWhere(samples.rowCount, (row) => !Number.isNaN(prices[row] + signalAt(row)));
  rows.sort((one, other) => Math.sign(signalAt(one) - signalAt(other)) || one - other);
  const sorted = gather(rows, (row) => prices[row]);
  const { values, starts } = runsOf(gather(rows, signalAt));
  const priced = prices.filter((price) => !Number.isNaN(price));
  return (share, curveOf) => {
    const unsignalled = curveOf(thinned(priced));
    if (rows.length === 0) return singleBand(unsignalled);
    const size = Math.ceil(share * rows.length);
    const bands: Bands<Curve> = { signals: [], rules: [], growths: [], unsignalled };
    let next = size;
    values.forEach((signal, run) => {
      const end = starts[run + 1];
      if (end < next) return;
      next = end + rows.length / BANDS_MAX;
      bands.signals.push(signal);
      bands.rules.push(curveOf(thinned(sorted.subarray(Math.min(end - size, starts[run]), end))));
      bands.growths.push(0);
    });
    return bands;
  };
}

function thinned(values: Float64Array): Float64Array {
  const count = Math.min(values.length, WINDOW_BIDS_MAX);
  return new Float64Array(count).map((_, at) => values[Math.floor((at * values.length) / count)]);
}
