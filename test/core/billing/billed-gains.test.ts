import { expect, test } from 'vitest';
import { sum } from '../../../src/core/base/statistics.js';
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
      sold: total((count) => count),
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
  ['clicks at twice the stated rate, over a cost on each sale', true, [[1e6, 3, 0.1, 2e5], [1e5, 2, 0.1, 2e4]], 0.15, 0.2],
  ['clicks that the model does not get, over a cost', true, [[1e4, 3, 0.1, 100], [1e3, 2, 0.1, 100]], 0.15, -0.17],
  ['voided sales, which cost nothing', false, [[1000, 3, 1, 500], [100, 2, 1, 100]], 1, 0],
])('the gain from %s', (_, isByClick, sides, cost, expected) => {
  expect(liftOf(isByClick, sides, cost)).toBeCloseTo(expected, 6);
});

test('the rate of clicks scales revenue, and not the cost', () => {
  /** Each sale is its expected revenue. It costs 0.1, and is clicked twice as often as was stated. */
  const salesOf = (revenues: number[], count: number) => ({
    gains: momentsOf(
      revenues.map((revenue) => revenue - 0.1),
      count,
    ),
    sold: revenues.length,
    cleared: 10 * sum(revenues),
    paid: 2 * sum(revenues),
    cost: 0.1 * revenues.length,
    isByClick: true,
  });
  const momentsOf = (gains: number[], count: number) => ({
    count,
    sum: sum(gains),
    squares: sum(gains.map((gain) => gain ** 2)),
  });
  const sides = [Array(25).fill([0.1, 0.3]).flat(), Array(40).fill([0.1, 0.2]).flat()];
  const experiment = billedExperiment(
    salesOf(sides[0], 100),
    salesOf(sides[1], 100),
    salesOf(sides.flat(), 200),
  );
  expect(liftOverHoldout([experiment])!.mean).toBeCloseTo(-0.01, 9);
  expect(experiment.model.squares).toBeCloseTo(
    momentsOf(
      sides[0].map((revenue) => 2 * revenue - 0.1),
      100,
    ).squares,
    9,
  );
});
