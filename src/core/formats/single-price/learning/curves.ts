import type { IronedStep } from '../terms/ironing.js';
import { type Bands, mapBands, type ModelParameters, singleBand } from '../model/model.js';
import type { Curve } from '../terms/rules.js';

/** The least score that still counts as positive. */
const SCORE_MIN = 1e-6;

/** Ranks by price with no reserve, for bidders of whom nothing is known. */
export const PLAIN_CURVE: Curve = { prices: [0], scores: [SCORE_MIN], slopes: [1] };

export const SECOND_PRICE: ModelParameters = { reserves: singleBand(0) };

/** Myerson's rule for a finite distribution: a bid counts as the nearest step below it. */
export function steppedCurve(steps: IronedStep[]): Curve {
  const selling = steps.filter(({ score }) => score > 0);
  if (selling.length === 0) return PLAIN_CURVE;
  return {
    prices: selling.map(({ price }) => price),
    scores: selling.map(({ score }) => score),
    slopes: selling.map(() => 0),
  };
}

export function rankedBy(ranking: Bands<Curve>): ModelParameters {
  return { ranking, reserves: mapBands(ranking, ({ prices }) => prices[0]) };
}

/** Multiplies every reserve by a factor of at most 1. The bids that this lets in rank last. */
export function lowerReserves(parameters: ModelParameters, factor: number): ModelParameters {
  if (factor >= 1) return parameters;
  const { reserves, ranking, virtualValues, bidders, ownedSignals } = parameters;
  const lower = ({ prices, scores, slopes }: Curve): Curve => ({
    prices: [Math.floor(prices[0] * factor), ...prices],
    scores: [Math.min(SCORE_MIN, scores[0]), ...scores],
    slopes: [0, ...slopes],
  });
  return {
    reserves: mapBands(reserves, (reserve) => reserve * factor),
    ...(ranking && { ranking: mapBands(ranking, lower) }),
    ...(virtualValues && { virtualValues }),
    ...(bidders && { bidders: bidders.map(({ bidder, curve }) => ({ bidder, curve: lower(curve) })) }),
    ...(ownedSignals && {
      ownedSignals: ownedSignals.map((part) => ({ ...part, ...lowerReserves(part, factor) })),
    }),
  };
}
