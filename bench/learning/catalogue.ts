// A small catalogue in which one seller may lie. The tests use it too, so nothing here imports the build.
import type { Rows } from './bids.js';

export const LIAR = 'b0';

/** What the liar bids for a product while the model is trained: a multiple of its value, or one low price. */
export const LIES = [
  ...[0, 0.6, 0.85, 1.1, 1.2, 1.5, 2, 5].map((factor) => (price: number) => factor * price),
  () => 0.7,
];

/**
 * Each seller has four products with standing bids, and each product a signal of its own that is about 20% off. The
 * liar is a leading brand. Returns a function that draws auctions between two sellers.
 */
export function catalogueOf(sellers: number, random: () => number): (count: number) => Rows[] {
  const lognormal = (spread: number): number =>
    Math.exp(spread * Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random()));
  const products = Array.from({ length: sellers }, (_, seller) =>
    Array.from({ length: 4 }, () => {
      const price = Number((seller === 0 ? 1.7 * lognormal(0.05) : lognormal(0.4)).toFixed(2));
      return { bidder: `b${seller}`, price, signal: price * lognormal(0.2) };
    }),
  );
  const upTo = (count: number): number => Math.floor(count * random());
  return (count) =>
    Array.from({ length: count }, () => {
      const first = upTo(sellers);
      return [first, (first + 1 + upTo(sellers - 1)) % sellers].map((seller) => products[seller][upTo(4)]);
    });
}

export function lying(log: Rows[], lie: (price: number) => number): Rows[] {
  return log.map((bids) =>
    bids.map((bid) => (bid.bidder === LIAR ? { ...bid, price: lie(bid.price as number) } : bid)),
  );
}

type Clear = (bids: Rows) => { bidder: string; payment: number } | undefined;

/** With everyone bidding their values: the liar's profit, and the revenue from the same auctions without it. */
export function outcomeOf(auctions: Rows[], winnerOf: Clear): { profit: number; revenue: number } {
  let [profit, revenue] = [0, 0];
  for (const bids of auctions) {
    const own = bids.find(({ bidder }) => bidder === LIAR);
    const winner = own && winnerOf(bids);
    if (winner?.bidder === LIAR) profit += (own!.price as number) - winner.payment;
    revenue += winnerOf(bids.filter((bid) => bid !== own))?.payment ?? 0;
  }
  return { profit, revenue };
}
