/** Finds changes in the level of prices by binary segmentation, with a CUSUM statistic on their logarithms. */
import { clamp, countAtMost, mean, standardDeviation } from '../../../base/statistics.js';
import { soldPricesOf } from './evidence.js';
import type { Trial } from './trials.js';

/** A shorter run of prices gives too noisy a level to restate the others by. */
const REGIME_SOLD_MIN = 40;
/** Bounds the time of the search. */
const REGIMES_MAX = 64;
/** High, because every place in the history is tested. */
const CHANGE_Z = 4.5;
/** A change is placed only to within about this many sales. */
const CHANGE_MARGIN = 8;
/** A price counts as at most e³, or 20 times, off its median, so that one outlier cannot pass for a change. */
const LEVEL_MAX = 3;

/** Restates older trials at today's prices, wherever sales without a floor show that the whole market moved. */
export function restateAtCurrentPrices(segments: Trial[][]): void {
  const sold = segments
    .flatMap((trials) => {
      const own = trials.filter(({ floor, revenue }) => floor === 0 && revenue > 0);
      const median = soldPricesOf(own)[own.length >> 1];
      return own.map(({ row, revenue }) => ({ row, level: Math.log(revenue / median) }));
    })
    .sort((one, other) => one.row - other.row);
  const levels = Float64Array.from(sold, ({ level }) => clamp(level, -LEVEL_MAX, LEVEL_MAX));
  const starts = [0];
  for (let regime = 0; regime >= 0 && starts.length < REGIMES_MAX;) {
    const change = changeIn(levels.subarray(starts[regime], starts[regime + 1]));
    if (change === undefined) regime--;
    else starts.splice(++regime, 0, starts[regime - 1] + change);
  }
  if (starts.length === 1) return;
  const means = starts.map((start, regime) => mean(levels.subarray(start, starts[regime + 1])));
  const rows = sold.map(({ row }) => row);
  const regimeAt = (place: number): number => Math.max(0, countAtMost(starts, place) - 1);
  for (const trial of segments.flat()) {
    const place = countAtMost(rows, trial.row) - 1;
    const factor = Math.exp(means[means.length - 1] - means[regimeAt(place)]);
    trial.floor *= factor;
    trial.revenue *= factor;
    if (regimeAt(place - CHANGE_MARGIN) !== regimeAt(place + CHANGE_MARGIN)) trial.lottery = NaN;
  }
}

/** Where the mean of a series most clearly changes, if it does. */
function changeIn(levels: Float64Array): number | undefined {
  const { length } = levels;
  const centre = mean(levels);
  const deviation = Math.max(standardDeviation(levels), 0.05);
  let best: number | undefined;
  let bestErrors = CHANGE_Z;
  for (let count = 1, drift = 0; count <= length - REGIME_SOLD_MIN; count++) {
    drift += levels[count - 1] - centre;
    const errors = Math.abs(drift) / (deviation * Math.sqrt(count * (1 - count / length)));
    if (count >= REGIME_SOLD_MIN && errors > bestErrors) [best, bestErrors] = [count, errors];
  }
  return best;
}
