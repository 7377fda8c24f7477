import type { Samples } from '../../samples/table.js';
import { BID_COLUMN, cell } from '../columns.js';
import { ironValues } from '../ironing.js';
import { type Bands, singleBand } from '../model.js';
import type { Curve } from '../rules.js';
import { steppedCurve } from './curves.js';

const BANDS_MAX = 128;

/** Each bid gets the curve of the `windowShare` of samples whose signals lie just below its own. */
export function windowedCurves(samples: Samples, windowShare: number, guard: number): Bands<Curve> {
  const prices = samples.numbers.get(BID_COLUMN.price)!;
  const signals = samples.numbers.get(BID_COLUMN.signal);
  const unsignalled = steppedCurve(ironValues(prices, guard));
  const rows = Array.from(prices.keys()).filter((row) => !Number.isNaN(cell(signals, row, NaN)));
  if (!signals || rows.length === 0) return singleBand(unsignalled);
  rows.sort((one, other) => signals[one] - signals[other]);
  const sorted = Float64Array.from(rows, (row) => prices[row]);
  const size = Math.ceil(windowShare * rows.length);
  const bands: Bands<Curve> = { signals: [], rules: [], growths: [], unsignalled };
  for (let end = size; end <= rows.length; end += Math.ceil(rows.length / BANDS_MAX)) {
    const signal = signals[rows[end - 1]];
    while (end < rows.length && signals[rows[end]] === signal) end++;
    bands.signals.push(signal);
    bands.rules.push(steppedCurve(ironValues(sorted.subarray(end - size, end), guard)));
    bands.growths.push(0);
  }
  return bands;
}
