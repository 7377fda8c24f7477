import { clamp, countAtMost, mean, standardDeviation } from '../../../base/statistics.js';
import { salesOf } from './evidence.js';
import type { Trial } from './trials.js';

const ERA_SALES_MIN = 40;
const ERAS_MAX = 64;
/** High, because every place in the history is tested. */
const CHANGE_ERRORS = 4.5;
/** A change is placed only to within about this many sales. */
const UNSURE_SALES = 8;
/** No one sale moves a level by more than this, in logarithms. */
const LEVEL_MAX = 3;

/** Restates older trials at today's prices, wherever sales without a floor show that the whole market moved. */
export function restateAtCurrentPrices(segments: Trial[][]): void {
  const sales = segments
    .flatMap((trials) => {
      const own = trials.filter(({ floor, revenue }) => floor === 0 && revenue > 0);
      const median = salesOf(own)[own.length >> 1];
      return own.map(({ row, revenue }) => ({ row, level: Math.log(revenue / median) }));
    })
    .sort((one, other) => one.row - other.row);
  const levels = Float64Array.from(sales, ({ level }) => clamp(level, -LEVEL_MAX, LEVEL_MAX));
  const starts = [0];
  for (let era = 0; era >= 0 && starts.length < ERAS_MAX;) {
    const change = changeIn(levels.subarray(starts[era], starts[era + 1]));
    if (change === undefined) era--;
    else starts.splice(++era, 0, starts[era - 1] + change);
  }
  if (starts.length === 1) return;
  const means = starts.map((start, era) => mean(levels.subarray(start, starts[era + 1])));
  const rows = sales.map(({ row }) => row);
  const eraAt = (sale: number): number => Math.max(0, countAtMost(starts, sale) - 1);
  for (const trial of segments.flat()) {
    const sale = countAtMost(rows, trial.row) - 1;
    const factor = Math.exp(means.at(-1)! - means[eraAt(sale)]);
    trial.floor *= factor;
    trial.revenue *= factor;
    if (eraAt(sale - UNSURE_SALES) !== eraAt(sale + UNSURE_SALES)) trial.lottery = NaN;
  }
}

/** Where the mean of a series most clearly changes, if it does. */
function changeIn(levels: Float64Array): number | undefined {
  const { length } = levels;
  const centre = mean(levels);
  const deviation = Math.max(standardDeviation(levels), 0.05);
  let best: number | undefined;
  let bestErrors = CHANGE_ERRORS;
  for (let count = 1, drift = 0; count <= length - ERA_SALES_MIN; count++) {
    drift += levels[count - 1] - centre;
    const errors = Math.abs(drift) / (deviation * Math.sqrt(count * (1 - count / length)));
    if (count >= ERA_SALES_MIN && errors > bestErrors) [best, bestErrors] = [count, errors];
  }
  return best;
}
