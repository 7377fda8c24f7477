/** Chooses the prices that can be bid, where only past auctions show what they should be. */
import { LIMITS } from '../../base/limits.js';
import { fromMicros, toMicros } from '../../base/money.js';

/** A grid has at least this many steps under the value, however round the past prices are. */
const STEPS_MIN = 20;

/** The largest power of ten that all past prices are multiples of, which is taken for the auction's price step. */
function tickMicrosOf(pricesToBeatMicros: number[], maxValueMicros: number): number {
  const fits = (tick: number): boolean =>
    tick * STEPS_MIN <= maxValueMicros && pricesToBeatMicros.every((price) => price % tick <= 1);
  let tick = 1;
  while (fits(10 * tick)) tick *= 10;
  return tick;
}

/** Prices from `lowest` to `maxValue` in steps of the auction's own, or of the least round multiple of it that fits. */
export function fittedGrid(
  pricesToBeatMicros: number[][],
  {
    lowest,
    maxValue,
    priceStep,
    stepsMax,
  }: { lowest: number; maxValue: number; priceStep?: number; stepsMax: number },
): { minPrice: number; priceStep: number } {
  const tickMicros = priceStep
    ? toMicros(priceStep)
    : tickMicrosOf(pricesToBeatMicros.flat().filter(Number.isFinite), toMicros(maxValue));
  const fitting = Math.min(stepsMax, Math.floor(LIMITS.autobidderSizeMax / pricesToBeatMicros[0].length)) - 1;
  const least = Math.max(1, toMicros(maxValue - lowest) / tickMicros / fitting);
  const power = 10 ** Math.floor(Math.log10(least));
  const multiple = [1, 2, 5, 10].find((digit) => digit * power >= least)! * power;
  return { minPrice: lowest, priceStep: fromMicros(multiple * tickMicros) };
}
