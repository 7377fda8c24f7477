import { expect, test } from 'vitest';
import { billedExperiment } from '../../../src/core/billing/billed-gains.js';
import { liftOverHoldout } from '../../../src/core/learning/lift.js';

/** Each side is its count of auctions, the price and stated click rate of each win, and how many were billed. */
function liftOf(isByClick: boolean, sides: number[][], cost = 0) {
  const salesOf = (own: number[][]) => {
    const total = (of) =>
      own.reduce(
        (sum, [count, price, quality, billed]) => sum + of(count, price, quality * price - cost, billed),
        0,
      );
    return {
      gains: {
        count: total((count) => count),
        sum: total((count, _, gain) => count * gain),
        squares: total((count, _, gain) => count * gain ** 2),
      },
      cleared: total((count, price) => count * price),
      paid: total((_, price, __, billed) => billed * price),
      cost: total((count) => count * cost),
      isByClick,
    };
  };
  return liftOverHoldout([billedExperiment(salesOf([sides[0]]), salesOf([sides[1]]), salesOf(sides))])!.mean;
}

// prettier-ignore
test.each([
  ['wins that are all billed', false, [[1000, 3, 1, 1000], [100, 2, 1, 100]], 0, 1],
  ['dear wins that are mostly voided', false, [[1000, 10, 1, 100], [100, 2, 1, 100]], 0, -1],
  ['wins of which none has been billed yet', true, [[1000, 3, 0.1, 0], [100, 2, 0.1, 0]], 0, 0.1],
  ['clicks that differ by chance', true, [[1000, 3, 0.1, 98], [100, 2, 0.1, 13]], 0, 0.1],
  ['clicks at half the stated rate', true, [[1000, 3, 0.1, 50], [100, 2, 0.1, 5]], 0, 0.05],
  ['clicks that the model does not get', true, [[1e4, 3, 0.1, 100], [1e3, 2, 0.1, 100]], 0, -0.17],
  ['clicks over a cost', true, [[1e6, 3, 0.1, 1e5], [1e5, 2, 0.1, 1e4]], 0.15, 0.1],
])('the gain from %s', (_, isByClick, sides, cost, expected) => {
  expect(liftOf(isByClick, sides, cost)).toBeCloseTo(expected, 6);
});
