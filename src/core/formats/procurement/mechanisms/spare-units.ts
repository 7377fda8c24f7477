import { addToGroup } from '../../../base/groups.js';
import type { Offer } from './lots.js';

/** Running totals of spare units, and of their scores. Entry `k` covers the first `k` places. */
class Totals {
  readonly units = [0];
  readonly scores = [0];

  constructor(
    readonly places: number[],
    losers: Offer[],
  ) {
    for (const [at, place] of places.entries()) {
      const { capacity, quantity, scoreMicros } = losers[place];
      this.units.push(this.units[at] + capacity - quantity);
      this.scores.push(this.scores[at] + (capacity - quantity) * (scoreMicros - losers[0].scoreMicros));
    }
  }
}

/** The first whole number from `low` up to `high` that fails a test which all before it pass, or else `high`. */
export function firstFailing(low: number, high: number, passes: (at: number) => boolean): number {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Counts the units that a supplier's rivals have to spare, over any run of places, without walking through them. */
export class SpareUnits {
  private readonly all: Totals;
  private readonly byBidder = new Map<string, Totals>();

  /** `losers` are in order of rank, from the last winner, which may have units left. */
  constructor(readonly losers: Offer[]) {
    const places = new Map<string, number[]>();
    for (const [place, { bidder }] of losers.entries()) addToGroup(places, bidder, place);
    for (const [bidder, own] of places) this.byBidder.set(bidder, new Totals(own, losers));
    this.all = new Totals([...losers.keys()], losers);
  }

  unitsBefore(place: number, bidder: string): number {
    return this.before('units', place, bidder);
  }

  /** The mean score of the rivals' spare units in the places from `from` up to `to`. */
  meanScoreMicros(from: number, to: number, bidder: string): number {
    const total = (what: 'units' | 'scores'): number =>
      this.before(what, to, bidder) - this.before(what, from, bidder);
    return this.losers[0].scoreMicros + total('scores') / total('units');
  }

  private before(what: 'units' | 'scores', place: number, bidder: string): number {
    const own = this.byBidder.get(bidder);
    const ownTotal = own?.[what][firstFailing(0, own.places.length, (at) => own.places[at] < place)];
    return this.all[what][place] - (ownTotal ?? 0);
  }
}
