import { COLUMN, filterAuctions, type Samples } from '../../../samples/table.js';

/** The sample columns of single-parameter markets. Money is in micros. */
export const BID_COLUMN = {
  price: 'price',
  signal: 'signal',
  quality: 'quality',
  /** A floor that the bidder was told, so that a lower bid would never have been seen. */
  floorInForce: 'floor_in_force',
  /** How many bid, in a log that keeps only the highest bids. */
  bidCount: 'bid_count',
  /** In place of a price, in a log of ascending sales: what the lot was sold for, or 0 if it was not. */
  payment: 'payment',
  /** The remaining columns let a live auction be replayed. A field of the whole auction is repeated on each row. */
  slots: 'slots',
  cost: 'cost',
  sellerFloor: 'seller_floor',
  /** A label: the weights as JSON. */
  positions: 'positions',
  winsPerBidder: 'wins_per_bidder',
  seat: 'seat',
  /** Only for a bid whose group has a limit. */
  group: 'group',
  groupLimit: 'group_limit',
  /** Only for a bid that Outcry paced: the share of its full price that it bid. */
  pacing: 'pacing',
} as const;

/** A cell of a column that may be absent or have gaps. */
export function cell(column: Float64Array | undefined, row: number, fallback: number): number {
  return column === undefined || Number.isNaN(column[row]) ? fallback : column[row];
}

/** Every bid log has this column. NaN is an auction without a bid. */
export function pricesOf({ numbers, rowCount }: Samples): Float64Array {
  return numbers.get(BID_COLUMN.price) ?? new Float64Array(rowCount).fill(NaN);
}

/** The auctions whose bids are values. First-price bids are shaded, and so are left out. */
export function truthfulAuctions(samples: Samples): Samples {
  const pricing = samples.labels.get(COLUMN.pricing);
  const shaded = (pricing?.values.indexOf('first-price') ?? -1) + 1;
  return pricing && shaded > 0 ? filterAuctions(samples, (row) => pricing.codes[row] !== shaded) : samples;
}

/** The auctions that have their bids, and not only the price paid. */
export function withoutPricesPaid(samples: Samples): Samples {
  const payments = samples.numbers.get(BID_COLUMN.payment);
  return payments ? filterAuctions(samples, (row) => Number.isNaN(payments[row])) : samples;
}
