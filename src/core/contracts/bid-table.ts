import type { BaseWinner } from './format.js';

/** `amount` is money, exact to a millionth. A `time` is in milliseconds since 1970. */
export type ColumnType = 'text' | 'boolean' | 'integer' | 'number' | 'amount' | 'time' | 'json';

/** The two sides that a key may be limited to. */
export const PARTIES = ['bidders', 'publishers'] as const;
export type Party = (typeof PARTIES)[number];

export interface BidColumn {
  name: string;
  type: ColumnType;
  /** Who sees it besides the operator: the bid's own bidder, and for a winning bid the auction's publisher. */
  shownTo?: readonly Party[];
}

/** A format's stored auctions as a table with one row a bid. */
export interface BidTable<Auction, Winner extends BaseWinner = BaseWinner> {
  /** Those beside the common ones. A cell comes from `derived`, or else from the bid's explanation, or else from the bid. */
  columns: readonly BidColumn[];
  /** For each bid, the cells that neither it nor its explanation has. */
  derived?(auction: Auction, winners: Winner[]): object[];
  /** Whether a bid that was the best by price alone went without, to another bid or to a reserve. */
  highestBidLost(auction: Auction, winners: Winner[]): boolean;
}

/** Whether there are offers, and none of those that tie for the highest has won. */
export function highestLost<Offer>(
  offers: readonly Offer[],
  microsOf: (offer: Offer) => number,
  hasWon: (offer: Offer, place: number) => boolean,
): boolean {
  const highest = offers.reduce((most, offer) => Math.max(most, microsOf(offer)), -Infinity);
  return (
    offers.length > 0 && !offers.some((offer, place) => microsOf(offer) === highest && hasWon(offer, place))
  );
}
