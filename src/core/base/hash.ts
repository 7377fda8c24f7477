/** Spreads a 32-bit state so that every input bit reaches every output bit. */
export function avalanche(state: number): number {
  let mixed = Math.imul(state ^ (state >>> 16), 0x7feb352d);
  mixed = Math.imul(mixed ^ (mixed >>> 15), 0x846ca68b);
  return (mixed ^ (mixed >>> 16)) >>> 0;
}

/**
 * A quick 32-bit hash, not a cryptographic one. No library can take its place: holdouts, ties, stored auction keys
 * and models all depend on these exact values.
 */
export function hashText(text: string, seed = 0): number {
  let state = seed ^ text.length;
  for (let at = 0; at < text.length; at++) {
    state = Math.imul(state ^ text.charCodeAt(at), 0x9e3779b1);
    state ^= state >>> 15;
  }
  return avalanche(state);
}

/** A 53-bit hash, which a double holds exactly. */
export function wideHash(text: string): number {
  return (hashText(text, 0x2545f491) >>> 11) * 2 ** 32 + hashText(text, 0x68e31da4);
}

/** Between equal bids the lower rank wins, so that the order of a list never matters. */
export function tieRank(auctionId: string, bidder: string): number {
  return hashText(bidder, hashText(auctionId));
}
