// Chooses the auctions that a learner may fit and judge on, allowing for bids that floors have censored.
import { toMicros } from '../../../base/money.js';
import { Problem } from '../../../base/problem.js';
import { filterAuctions, type Samples, sliceAuctions } from '../../../samples/table.js';
import { countAtMost, type Estimate, estimateMean, mean, sum } from '../../../base/statistics.js';
import { BID_COLUMN, cell, truthfulAuctions } from '../terms/columns.js';
import { type ModelParameters, modelOf } from '../model/model.js';
import { auctionsOf, rankingInForce, replayAuctions, type Replayed } from '../model/replay.js';
import type { Auction, Settings } from '../terms/request.js';
import { censoringFloor, gather, indicesWhere, pricesOf } from './bids.js';
import { lowerReserves, SECOND_PRICE } from './curves.js';
import { withLosingBids } from './winners-only.js';

const CENSORED = 'censored';
/** The gate needs ten held-out auctions, and a learner as many to fit. */
const AUCTIONS_MIN = 20;
/** With fewer uncensored auctions than this, their noise is taken to outweigh the bias of using all. */
const UNCENSORED_AUCTIONS_MIN = 30;
/** Bounds the time of the bisection, which replays these at each step. */
const SELL_THROUGH_BIDS_MAX = 15_000;

/** The auctions that values can be learned from. Throws if there are too few. */
export function valueSamples(samples: Samples, settings: Settings): Samples {
  const truthful = truthfulAuctions(samples);
  const prices = pricesOf(truthful);
  const count = indicesWhere(
    truthful.auctionCount,
    (auction) => prices[truthful.starts[auction]] >= 0,
  ).length;
  if (count >= AUCTIONS_MIN) return markCensored(withLosingBids(truthful), settings);
  const shaded = truthful === samples ? '' : '. First-price bids are not values, and do not count';
  throw new Problem(
    'too-few-samples',
    `a refit needs ${AUCTIONS_MIN} auctions with bids, and has ${count}${shaded}`,
  );
}

/** The first of the newest auctions before `end` that hold about `rowCount` rows. */
export function firstOfNewest(
  { starts, auctionCount }: Samples,
  rowCount: number,
  end = auctionCount,
): number {
  return Math.max(0, countAtMost(starts, starts[end] - rowCount) - 1);
}

export function newestAuctions(samples: Samples, rowCount: number, end = samples.auctionCount): Samples {
  return sliceAuctions(samples, firstOfNewest(samples, rowCount, end), end);
}

/** Marks the rows whose floor in force may have silenced bidders. The seller's own floor does not count, as no reserve goes under it. */
function markCensored(samples: Samples, settings: Settings): Samples {
  const { numbers } = samples;
  const [floors, prices] = [numbers.get(BID_COLUMN.floorInForce), pricesOf(samples)];
  if (!floors) return samples;
  const [sellerFloors, costs] = [numbers.get(BID_COLUMN.sellerFloor), numbers.get(BID_COLUMN.cost)];
  const marks = floors.map((floor, row) => {
    const ownFloor = Math.max(toMicros(settings.floor), cell(sellerFloors, row, 0), cell(costs, row, 0));
    return Number(floor > ownFloor && !(prices[row] < floor));
  });
  return { ...samples, numbers: new Map(numbers).set(CENSORED, marks) };
}

export function isCensored({ numbers, starts }: Samples, auction: number): boolean {
  return numbers.get(CENSORED)?.[starts[auction]] === 1;
}

/**
 * The auctions from `from` on that can judge a model. A replay cannot see the bidders whom a floor silenced, and so
 * flatters high floors: auctions without a floor in force are used alone if there are enough.
 */
export function fairAuctions(samples: Samples, from = 0): Uint32Array {
  const all = indicesWhere(samples.auctionCount, (auction) => auction >= from);
  const open = all.filter((auction) => !isCensored(samples, auction));
  return open.length >= UNCENSORED_AUCTIONS_MIN ? open : all;
}

export function fairSamples(samples: Samples): Samples {
  if (!samples.numbers.has(CENSORED)) return samples;
  const fair = new Set(fairAuctions(samples));
  return filterAuctions(samples, (_, auction) => fair.has(auction));
}

/** Holds each bid to its floor in force, so that a replay neither credits nor blames a model for going lower. */
export function underFloorsInForce(samples: Samples): Samples {
  const { numbers } = samples;
  const [floors, prices] = [numbers.get(BID_COLUMN.floorInForce), pricesOf(samples)];
  if (!floors) return samples;
  const sellerFloors = numbers.get(BID_COLUMN.sellerFloor);
  const raised = floors.map((_, row) =>
    Math.max(censoringFloor(floors, prices, row), cell(sellerFloors, row, 0)),
  );
  return { ...samples, numbers: new Map(numbers).set(BID_COLUMN.sellerFloor, raised) };
}

export function replayOf(
  auctions: Iterable<Auction>,
  parameters: ModelParameters,
  settings: Settings,
): Replayed {
  return replayAuctions(auctions, rankingInForce(settings, modelOf(parameters)), settings);
}

export function gainsOf(
  auctions: Iterable<Auction>,
  parameters: ModelParameters,
  settings: Settings,
): Float64Array {
  return replayOf(auctions, parameters, settings).gains;
}

/** The share of the fair auctions' slots that a replay filled. */
export function filledShareOf(samples: Samples, filled: Float64Array): Estimate {
  const fair = fairAuctions(samples);
  const slots = gather(fair, (auction) =>
    cell(samples.numbers.get(BID_COLUMN.slots), samples.starts[auction], 1),
  );
  const share = sum(gather(fair, (auction) => filled[auction])) / sum(slots);
  // The standard error of a ratio, by linearisation.
  const { standardError } = estimateMean(slots.map((count, at) => filled[fair[at]] - share * count));
  return { mean: share, standardError: standardError / mean(slots) };
}

/** Returns a function that lowers a model's reserves until it fills `minSellThrough` of the newest auctions' slots. */
export function sellThroughGuard(
  samples: Samples,
  settings: Settings,
): (parameters: ModelParameters) => ModelParameters {
  const share = settings.minSellThrough;
  if (!share) return (parameters) => parameters;
  const newest = fairSamples(newestAuctions(samples, SELL_THROUGH_BIDS_MAX));
  const auctions = [...auctionsOf(newest)];
  const fillsEnough = (parameters: ModelParameters): boolean => {
    const filled = filledShareOf(newest, replayOf(auctions, parameters, settings).filled);
    // One standard error over, so that later auctions meet it too.
    return filled.mean - filled.standardError >= share;
  };
  if (!fillsEnough(SECOND_PRICE)) return () => SECOND_PRICE;
  return (parameters) => {
    const sellsEnough = (factor: number): boolean => fillsEnough(lowerReserves(parameters, factor));
    if (sellsEnough(1)) return parameters;
    let factor = 0;
    for (let step = 1 / 2; step > 0.005; step /= 2) if (sellsEnough(factor + step)) factor += step;
    return lowerReserves(parameters, factor);
  };
}
