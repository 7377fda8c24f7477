import { seededRandom } from '../../src/core/base/random.js';

/** A log of single bids, uniform up to twice the signal, so that the best reserve is the signal. */
export function uniformLog(rows = 600, seed = 1) {
  const random = seededRandom(seed);
  const lines = Array.from({ length: rows }, (_, row) => {
    const signal = 1 + 4 * random();
    return `${seed}-${row},${(2 * signal * random()).toFixed(4)},${signal.toFixed(4)}`;
  });
  return ['auction_id,price,signal', ...lines].join('\n');
}

/** Auctions from the same market, with every price scaled. */
export function uniformAuctions(count: number, prefix: string, scale = 1) {
  const random = seededRandom(count);
  return Array.from({ length: count }, (_, index) => {
    const signal = 1 + 4 * random();
    return {
      id: `${prefix}${index}`,
      bids: [{ bidder: `b${index}`, price: scale * 2 * signal * random(), signal }],
    };
  });
}

export const TWO_BIDS = [
  { bidder: 'acme', price: 3 },
  { bidder: 'zen', price: 2 },
];
