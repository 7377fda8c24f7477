import { LIMITS } from '../../core/base/limits.js';
import type { PastAuction } from '../../core/bidding/autobidder/past-auctions.js';
import { mapInTurns } from '../../platform/runtime/turns.js';

/** Gives what `pricesIn` would for all the auctions, but an auction at a time. */
export function pricesInTurns(
  auctions: PastAuction[],
  pricesIn: (some: PastAuction[]) => number[][],
): Promise<number[][]> {
  return mapInTurns(auctions.slice(-LIMITS.pastAuctionsMax), (auction) => pricesIn([auction])[0]);
}
