import { sum } from '../../base/statistics.js';

/** One replica's part in a bidder's rate cap, in requests a second. */
export interface CapShare {
  /** What it would send without a cap. */
  demand: number;
  /** It will not have sent more than this in any second, until it says otherwise. */
  held: number;
}

/**
 * What the replica at `place` may send. A cap that is short is split by demand, and what is spare is split evenly.
 * A replica takes only what the others have let go, so the sum stays within the cap while shares move.
 */
export function allowanceOf(cap: number, shares: CapShare[], place: number): number {
  const spare = Math.max(0, cap - sum(shares.map(({ demand }) => demand)));
  const weights = shares.map(({ demand }) => demand + spare / shares.length);
  // Rounding the running total gives whole numbers that add up to the cap.
  const upTo = (end: number): number => Math.round((cap * sum(weights.slice(0, end))) / sum(weights));
  const free = cap - sum(shares.map(({ held }, at) => (at === place ? 0 : held)));
  return Math.max(0, Math.min(upTo(place + 1) - upTo(place), free));
}
