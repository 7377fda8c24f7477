// The models that the default learner chooses among, from Myerson's auction down to plain second price.
import type { Samples } from '../../../samples/table.js';
import { mapBands, type ModelParameters } from '../model/model.js';
import { auctionsOf } from '../model/replay.js';
import type { Auction, Settings } from '../terms/request.js';
import { bestMultiple, bucketFloors, oneFloor, proportionalFloor, salesOf } from './auction-floors.js';
import { bidsOf } from './bids.js';
import { lowerReserves, SECOND_PRICE } from './curves.js';
import { fairSamples, newestAuctions, sellThroughGuard } from './evidence.js';
import { withOwnedSignals } from './owned-signals.js';
import { standingBidsOf } from './standing-bids.js';
import { fitValues, optimalAuction, type Values } from './values.js';

/** Bounds the time that fitting floors takes. */
const SALE_BIDS_MAX = 20_000;
/** The margin by which a floor must gain. Without one, short logs give floors that are too high. */
const FLOOR_STANDARD_ERRORS = 1;

/** The first is right for independent bids. Those after it rest less and less on that, and the last not at all. */
export const CANDIDATES = [
  'optimal auction',
  'optimal ranking, lower reserves',
  'multiple of the optimal reserves',
  'floor by signal bucket',
  'one floor',
  'multiple of the signal',
  'second price',
] as const;
export type CandidateName = (typeof CANDIDATES)[number];

/** Floors fitted to whole auctions would learn from a standing bidder's own bid. */
export const STANDING_CANDIDATES: readonly CandidateName[] = ['optimal auction', 'second price'];

/** A reserve gains nothing from paced bids and may lose them, so Myerson's is too high where there are any. */
export const PACED_CANDIDATES: readonly CandidateName[] = [
  'optimal auction',
  'optimal ranking, lower reserves',
  'second price',
];

/** The share of their worth that goods keep in a slump. A lower one makes floors safer, and earn less in steady times. */
export const SLUMP = 0.5;

/** The same auction for cheaper goods. A positive signal is taken to fall with them, as an appraisal would. */
export function inSlump(auction: Auction): Auction {
  const bids = auction.bids.map(({ price, signal, floor = 0, ...bid }) => ({
    ...bid,
    price: price * SLUMP,
    floor: floor * SLUMP,
    signal: signal !== undefined && signal > 0 ? signal * SLUMP : signal,
  }));
  return { ...auction, bids, cost: (auction.cost ?? 0) * SLUMP };
}

export interface CandidateOptions {
  hasStandingBids: boolean;
  /** The chance that later goods are worth only `SLUMP` of those seen. */
  slumpChance: number;
  /** Already fitted to these samples. */
  values?: Values;
}

/** Does the work that the candidates share, and returns a function that finishes any one of them. */
export function candidatesFor(
  samples: Samples,
  settings: Settings,
  { hasStandingBids, slumpChance, values }: CandidateOptions,
): (name: CandidateName) => ModelParameters {
  const common = optimalAuction(
    values ?? fitValues(hasStandingBids ? standingBidsOf(samples) : bidsOf(samples)),
  );
  const optimal = hasStandingBids ? withOwnedSignals(common, samples) : common;
  const auctions = [...auctionsOf(fairSamples(newestAuctions(samples, SALE_BIDS_MAX)))];
  const slumpSales = slumpChance > 0 ? salesOf(auctions.map(inSlump), settings.floor) : [];
  for (const sale of slumpSales) sale.quality *= slumpChance / (1 - slumpChance) / SLUMP;
  const sales = salesOf(auctions, settings.floor).concat(slumpSales);
  const multiple = bestMultiple(sales, optimal.reserves, FLOOR_STANDARD_ERRORS);
  const builders: Record<CandidateName, () => ModelParameters> = {
    'optimal auction': () => optimal,
    'optimal ranking, lower reserves': () => lowerReserves(optimal, multiple),
    'multiple of the optimal reserves': () => ({
      reserves: mapBands(optimal.reserves, (reserve) => reserve * multiple),
    }),
    'floor by signal bucket': () => ({
      reserves: bucketFloors(sales, Math.ceil(Math.cbrt(auctions.length) / 2), FLOOR_STANDARD_ERRORS),
    }),
    'one floor': () => ({ reserves: oneFloor(sales, FLOOR_STANDARD_ERRORS) }),
    'multiple of the signal': () => ({ reserves: proportionalFloor(sales, FLOOR_STANDARD_ERRORS) }),
    'second price': () => SECOND_PRICE,
  };
  const guard = sellThroughGuard(samples, settings);
  return (name) => {
    const built = builders[name]();
    const isPlainFloor = !built.ranking && built !== SECOND_PRICE && common.ranking;
    return guard(isPlainFloor ? { ...built, virtualValues: common.ranking } : built);
  };
}
