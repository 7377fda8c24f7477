import { COLUMN, labelAt, type Samples } from '../../../samples/table.js';
import type { Language } from './language.js';
import type { Bids } from './mechanism.js';
import { seatBidders } from './request.js';

/** Sampled auctions, with each bidder in a seat. */
export interface Profiles {
  count: number;
  /** Micros: auctions × seats × entries, with zeros in empty seats. */
  values: Float64Array;
  /** Auctions × seats. A bidder that the log does not name is '', and an empty seat is undefined. */
  names: (string | undefined)[];
}

/** An auction with more bidders than the market has seats keeps the first in its rows. */
export function profilesOf(
  samples: Samples,
  language: Language,
  namedSeats?: readonly (string | null)[],
): Profiles {
  const { bidders, entries } = language;
  const columns = entries.map(({ name }) => samples.numbers.get(name));
  const bidderColumn = samples.labels.get(COLUMN.bidder);
  const values = new Float64Array(samples.auctionCount * bidders * entries.length);
  const names: Profiles['names'] = [];
  for (let auction = 0; auction < samples.auctionCount; auction++) {
    const first = samples.starts[auction];
    const present: string[] = [];
    for (let row = first; row < Math.min(samples.starts[auction + 1], first + bidders); row++) {
      present.push(labelAt(bidderColumn, row) ?? '');
    }
    const seated: (string | undefined)[] = seatBidders(
      String(auction),
      [...new Set(present)],
      bidders,
      namedSeats,
    );
    for (const [at, name] of present.entries()) {
      const seat = seated.indexOf(present.indexOf(name) === at ? name : undefined);
      seated[seat] = name;
      const offset = (auction * bidders + seat) * entries.length;
      for (let entry = 0; entry < entries.length; entry++)
        values[offset + entry] = columns[entry]?.[first + at] || 0;
    }
    names.push(...seated);
  }
  return { count: samples.auctionCount, values, names };
}

export function bidsAt(
  { values, names }: Profiles,
  language: Language,
  auction: number,
  floorMicros: number,
): Bids {
  const size = language.bidders * language.entries.length;
  const copy: number[] = [];
  for (let at = auction * size; at < (auction + 1) * size; at++) copy.push(values[at]);
  return {
    names: names.slice(auction * language.bidders, (auction + 1) * language.bidders),
    values: copy,
    floorMicros,
  };
}
