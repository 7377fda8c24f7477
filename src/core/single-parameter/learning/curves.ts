import { AMOUNT_MAX_MICROS } from '../../money.js';
import type { IronedStep } from '../ironing.js';
import type { Bands, ModelParameters } from '../model.js';
import type { Curve } from '../rules.js';

/** The least score that still counts as positive. */
export const SCORE_MIN = 1e-6;

/** Ranks by price with no reserve, for bidders of whom nothing is known. */
export const PLAIN_CURVE: Curve = { prices: [0], scores: [SCORE_MIN], slopes: [1] };

/** Myerson's rule for a finite distribution: a bid counts as the nearest step below it. */
export function steppedCurve(steps: IronedStep[]): Curve {
  const selling = steps.filter(({ score }) => score > 0);
  if (selling.length === 0) return PLAIN_CURVE;
  return {
    prices: selling.map(({ price }) => Math.min(price, AMOUNT_MAX_MICROS)),
    scores: selling.map(({ score }) => score),
    slopes: selling.map(() => 0),
  };
}

/** Where each curve starts to sell. */
export function reservesOf({ signals, rules, growths, unsignalled }: Bands<Curve>): Bands<number> {
  return {
    signals,
    rules: rules.map(({ prices }) => prices[0]),
    growths,
    unsignalled: unsignalled.prices[0],
  };
}

export function rankedBy(ranking: Bands<Curve>): ModelParameters {
  return { ranking, reserves: reservesOf(ranking) };
}
