import type { Language } from './language.js';

/** One auction as a mechanism sees it. */
export interface Bids {
  /** By seat. An empty seat has no name, and bids zero on everything. */
  names: (string | undefined)[];
  /** Whole micros, seats × entries. Zero is no bid. */
  values: ArrayLike<number>;
  /** For each item sold. */
  floorMicros: number;
}

export interface Award {
  seat: number;
  entries: number[];
  paymentMicros: number;
}

/** One outcome of a lottery. */
export interface Ticket {
  probability: number;
  awards: Award[];
}

/** A mechanism that leaves nothing to chance. Between equal bids the earlier seat wins. */
export interface Mechanism {
  (bids: Bids): Award[];
  /** At most how many steps of search an auction takes. */
  searchSteps?: number;
}

/**
 * Every mechanism keeps to a floor in one way, which leaves incentives as they were: what it allocates is the
 * right to buy an entry at its floor. A bidder who bid less does not use the right, and the seller keeps the items.
 */
export function meetsFloor(valueMicros: number, floorMicros: number): boolean {
  return valueMicros > 0 && valueMicros >= floorMicros;
}

export function entryFloorMicros(language: Language, entry: number, itemFloorMicros: number): number {
  return itemFloorMicros * language.entries[entry].items.length;
}

/** Adds a win to a seat's award, starting one if it has none. */
export function addWin(awards: Award[], seat: number, entry: number, paymentMicros: number): Award {
  let award = awards.find((other) => other.seat === seat);
  if (!award) awards.push((award = { seat, entries: [], paymentMicros: 0 }));
  award.entries.push(entry);
  award.paymentMicros += paymentMicros;
  return award;
}
