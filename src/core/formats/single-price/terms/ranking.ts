/** How one bid's price becomes its rank. Scores are virtual values in micros, before any quality weight. */
export interface PriceRule {
  /** The lowest whole price that may win when keeping the item is worth nothing. */
  readonly reserveMicros: number;
  /** Never falls as the price rises, and is above 0 from the reserve up. Asked only for prices from the reserve up. */
  score(priceMicros: number): number;
  /**
   * The lowest whole price from the reserve up whose score is at least `score`, or above it if `strictly`.
   * Infinity if there is none. It is the exact inverse of `score`, which makes payments true thresholds.
   */
  lowestPriceMicros(score: number, strictly: boolean): number;
  /** A quick guess at `lowestPriceMicros`, which rounding may put off. */
  estimateMicros(score: number, strictly: boolean): number;
}

/** A model as clearing sees it. The rule depends on what the seller knew before bidding, never on a price. */
export interface Ranking {
  /** `signal` is NaN for a bid without one. */
  ruleFor(signal: number, bidder: string): PriceRule;
  /** Where bids rank by price, the virtual values that say how far a seller's cost raises a reserve. */
  virtualValues?: Ranking;
}
