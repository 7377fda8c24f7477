// The empirical Myerson auction: Myerson's optimal auction for the samples, taken as the true distribution.
import { LIMITS } from '../../../base/limits.js';
import { sum } from '../../../base/statistics.js';
import { COLUMN, type Samples } from '../../../samples/table.js';
import { pricesOf } from '../learning/bids.js';
import { rankedBy, steppedCurve } from '../learning/curves.js';
import { type ModelParameters, singleBand } from '../model/model.js';
import { ironValues } from '../terms/ironing.js';
import type { Curve } from '../terms/rules.js';
import type { Rounding } from './grids.js';

/** A bidder with fewer bids gets the curve of all bids, since its own would be mostly noise. */
const OWN_CURVE_BIDS_MIN = 10;

/** The values of each bidder that has enough, the busiest first, and then those of all the others. */
function valuesByBidder(samples: Samples): { named: [string, number[]][]; others: number[] } {
  const bidders = samples.labels.get(COLUMN.bidder);
  const names = bidders?.values ?? [];
  const byCode = Array.from({ length: names.length + 1 }, (): number[] => []);
  pricesOf(samples).forEach((price, row) => {
    if (!Number.isNaN(price)) byCode[bidders?.codes[row] ?? 0].push(price);
  });
  const codes = [...byCode.keys()]
    .filter((code) => code > 0 && byCode[code].length >= OWN_CURVE_BIDS_MIN)
    .sort((one, other) => byCode[other].length - byCode[one].length)
    .slice(0, LIMITS.biddersWithOwnCurveMax);
  const isNamed = new Set(codes);
  return {
    named: codes.map((code) => [names[code - 1], byCode[code]]),
    others: byCode.filter((_, code) => !isNamed.has(code)).flat(),
  };
}

/** Algorithm 1: Myerson's auction for each bidder's own samples. A newcomer is taken for any bidder at all. */
export function empiricalMyerson(samples: Samples, round: Rounding = (value) => value): ModelParameters {
  const curveOf = (values: ArrayLike<number>): Curve =>
    steppedCurve(ironValues(Float64Array.from(values).map(round)));
  const all = pricesOf(samples).filter((price) => !Number.isNaN(price));
  return {
    ...rankedBy(singleBand(curveOf(all))),
    bidders: valuesByBidder(samples).named.map(([bidder, values]) => ({ bidder, curve: curveOf(values) })),
  };
}

/** The most that one price earns from a bid, among the prices that at least half of the values reach. */
export function safeRevenue(values: ArrayLike<number>): number {
  const ascending = Float64Array.from(values).sort();
  return ascending
    .subarray(0, (ascending.length >> 1) + 1)
    .reduce((most, price, below) => Math.max(most, price * (1 - below / ascending.length)), 0);
}

/**
 * Algorithm 4: the optimal revenue of an auction to within a constant factor, in micros. It runs second price with
 * two copies of each bidder, which two auctions together supply, on values capped by a rougher estimate.
 */
export function estimateRevenue(samples: Samples): number {
  const { named, others } = valuesByBidder(samples);
  const groups = [...named.map(([, values]) => values), others];
  const rough = sum(groups.map((values) => (2 * safeRevenue(values) * values.length) / samples.auctionCount));
  const prices = pricesOf(samples);
  const pairs = samples.auctionCount >> 1;
  let total = 0;
  for (let pair = 0; pair < pairs; pair++) {
    let [first, second] = [0, 0];
    for (let row = samples.starts[2 * pair]; row < samples.starts[2 * pair + 2]; row++) {
      if (prices[row] > second)
        [first, second] = [Math.max(first, prices[row]), Math.min(first, prices[row])];
    }
    total += Math.min(second, 4 * rough);
  }
  return total / pairs;
}
