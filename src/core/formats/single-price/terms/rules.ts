import { AMOUNT_MAX_MICROS } from '../../../base/money.js';
import { clamp, countAtMost } from '../../../base/statistics.js';
import type { PriceRule, Ranking } from './ranking.js';

/**
 * Scores by price, in micros. Piece k starts at `prices[k]` with `scores[k]` and climbs by `slopes[k]`, but never
 * past the next piece's score. The first price is the reserve. Ironed ranges and round prices are flat pieces.
 */
export interface Curve {
  prices: number[];
  scores: number[];
  slopes: number[];
}

/** The highest bid from the reserve up wins. */
export class ReserveRule implements PriceRule {
  constructor(readonly reserveMicros: number) {}

  score(priceMicros: number): number {
    return priceMicros;
  }

  lowestPriceMicros(score: number, strictly: boolean): number {
    return Math.max(this.reserveMicros, this.estimateMicros(score, strictly));
  }

  estimateMicros(score: number, strictly: boolean): number {
    return strictly ? Math.floor(score) + 1 : Math.ceil(score);
  }
}

/** A reserve that bidders were told. Neither a cost nor `maxReserve` moves it. */
export class PublishedRule extends ReserveRule {}

/**
 * Myerson's reserve for a seller with a cost is where the virtual value meets that cost. A model whose own reserve is
 * below Myerson's keeps the same share of the margin over the cost.
 */
export function reserveAtCostMicros(
  reserveMicros: number,
  virtualValues: PriceRule,
  costMicros: number,
): number {
  const [free, atCost] = [1, costMicros].map((score) => virtualValues.lowestPriceMicros(score, false));
  // No price has so high a virtual value, and any sale that covers the cost is still a gain.
  if (atCost === Infinity) return Math.max(reserveMicros, costMicros);
  const margin = Math.max(0, atCost - costMicros) * Math.min(1, reserveMicros / Math.max(1, free));
  return Math.max(reserveMicros, costMicros + Math.round(margin));
}

/** Below full strength, bids rank by price above that share of each reserve. No bid moves a rule, so it stays truthful. */
export function softened(ranking: Ranking, strength: number): Ranking {
  if (strength === 1) return ranking;
  return {
    ruleFor: (signal, bidder) =>
      new ReserveRule(Math.round(strength * ranking.ruleFor(signal, bidder).reserveMicros)),
    virtualValues: ranking.virtualValues,
  };
}

/** A curve whose prices and scores are both multiplied by `scale`. */
export class CurveRule implements PriceRule {
  readonly reserveMicros: number;
  /** Where the last estimate lay. Checking it asks for the scores of prices beside it, which saves their searches. */
  private nearPiece = 0;

  constructor(
    private readonly curve: Curve,
    private readonly scale: number,
  ) {
    this.reserveMicros = Math.ceil(curve.prices[0] * scale);
  }

  /** Every step here is monotone under rounding, so the score never falls as the price rises. */
  score(priceMicros: number): number {
    const { prices, scores, slopes } = this.curve;
    const price = Math.max(prices[0], priceMicros / this.scale);
    const near = this.nearPiece;
    const isNear = price >= prices[near] && (near + 1 === prices.length || price < prices[near + 1]);
    const piece = isNear ? near : countAtMost(prices, price) - 1;
    const score = scores[piece] + slopes[piece] * (price - prices[piece]);
    return this.scale * (piece + 1 < scores.length ? Math.min(score, scores[piece + 1]) : score);
  }

  /** Inverts the curve, then lets `score` itself settle the last micro, since the inverse is rounded. */
  lowestPriceMicros(score: number, strictly: boolean): number {
    let high = clamp(this.estimateMicros(score, strictly), this.reserveMicros, AMOUNT_MAX_MICROS);
    let low = high - 1;
    for (let stride = 1; !this.reaches(high, score, strictly); stride *= 2) {
      if (high >= AMOUNT_MAX_MICROS) return Infinity;
      low = high;
      high = Math.min(high + stride, AMOUNT_MAX_MICROS);
    }
    for (let stride = 1; low >= this.reserveMicros && this.reaches(low, score, strictly); stride *= 2) {
      high = low;
      low = Math.max(low - stride, this.reserveMicros - 1);
    }
    while (high - low > 1) {
      const middle = low + Math.floor((high - low) / 2);
      if (this.reaches(middle, score, strictly)) high = middle;
      else low = middle;
    }
    return high;
  }

  private reaches(priceMicros: number, score: number, strictly: boolean): boolean {
    return strictly ? this.score(priceMicros) > score : this.score(priceMicros) >= score;
  }

  estimateMicros(score: number, strictly: boolean): number {
    const { prices, scores, slopes } = this.curve;
    const piece = countAtMost(scores, score / this.scale) - 1;
    if (piece < 0) return 0;
    this.nearPiece = piece;
    const climb = score / this.scale - scores[piece];
    const end = piece + 1 < prices.length ? prices[piece + 1] : Infinity;
    const onFlat = strictly || climb > 0 ? end : prices[piece];
    const price = slopes[piece] > 0 ? Math.min(end, prices[piece] + climb / slopes[piece]) : onFlat;
    return Math.ceil(price * this.scale);
  }
}
