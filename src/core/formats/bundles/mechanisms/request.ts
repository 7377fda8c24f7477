import { type Static, Type } from '@sinclair/typebox';
import { tieRank } from '../../../base/hash.js';
import { LIMITS } from '../../../base/limits.js';
import { AMOUNT_MAX_MICROS, toMicros } from '../../../base/money.js';
import { invalid, Problem } from '../../../base/problem.js';
import { Amount, AUCTION_FIELDS, Closed, CONTEXT_FIELDS, Described, Label } from '../../../base/schema.js';
import { entryNamed, type Language } from './language.js';
import type { Bids } from './mechanism.js';

const BundleBid = Closed({
  bidder: Label,
  id: Type.Optional(Label),
  ...CONTEXT_FIELDS,
  values: Type.Unsafe<Record<string, number>>({
    type: 'object',
    maxProperties: LIMITS.bundlesMax,
    additionalProperties: Amount,
    description: 'By item, or by bundle such as "a+b". What is left out is not bid for.',
  }),
});
type BundleBid = Static<typeof BundleBid>;

export const BundleRequest = Closed({
  ...AUCTION_FIELDS,
  ...CONTEXT_FIELDS,
  floor: Type.Optional(Described(Amount, 'For each item sold.')),
  cost: Type.Optional(Described(Amount, 'What keeping an item is worth to the seller.')),
  bids: Type.Array(BundleBid, { maxItems: LIMITS.bundleBiddersMax }),
});
export type BundleRequest = Static<typeof BundleRequest>;

const Winners = Type.Array(
  Closed({ bidder: Label, bid: Type.Optional(Label), items: Type.Array(Label), payment: Amount }),
);

export const BundleOutcome = Closed({
  winners: Winners,
  lottery: Type.Array(Closed({ probability: Type.Number(), winners: Winners })),
  draw: Type.Optional(
    Closed({ period: Type.String(), commitment: Type.String() }, 'The seed that `winners` was drawn from.'),
  ),
});
export type BundleOutcome = Static<typeof BundleOutcome>;

/** A bidder that the model names gets its own seat, and the rest are seated by a hash, so that no bid affects a seat. */
export function seatBidders(
  auctionId: string,
  bidders: string[],
  seatCount: number,
  namedSeats: readonly (string | null)[] = [],
): (string | undefined)[] {
  const names: (string | undefined)[] = [];
  for (let seat = 0; seat < seatCount; seat++) names.push(undefined);
  const others: { name: string; rank: number }[] = [];
  for (const name of bidders) {
    const seat = namedSeats.indexOf(name);
    if (seat >= 0) names[seat] = name;
    else others.push({ name, rank: tieRank(auctionId, name) });
  }
  others.sort((left, right) => left.rank - right.rank || (left.name < right.name ? -1 : 1));
  for (const { name } of others) names[names.indexOf(undefined)] = name;
  return names;
}

export function readBids(
  request: BundleRequest,
  language: Language,
  marketFloor: number,
  namedSeats?: readonly (string | null)[],
): Bids {
  if (request.bids.length > language.bidders) {
    throw invalid(
      `bids has ${request.bids.length} bids, but this market's bidders setting is ${language.bidders}`,
    );
  }
  const bidders = request.bids.map(({ bidder }) => bidder);
  const names = seatBidders(request.id, bidders, language.bidders, namedSeats);
  const width = language.entries.length;
  const values: number[] = [];
  for (let at = 0; at < language.bidders * width; at++) values.push(0);
  for (const [at, bid] of request.bids.entries()) {
    if (bidders.indexOf(bid.bidder) < at) {
      throw invalid(`bids[${at}].bidder has already bid: put all its values in one bid`);
    }
    readValues(bid, at, language, values, names.indexOf(bid.bidder) * width);
  }
  return {
    names,
    values,
    floorMicros: toMicros(Math.max(marketFloor, request.floor ?? 0, request.cost ?? 0)),
  };
}

function readValues(bid: BundleBid, at: number, language: Language, into: number[], offset: number): void {
  const refusal = (why: string): Problem => invalid(`bids[${at}].values${why}`);
  let totalMicros = 0;
  const named: boolean[] = [];
  for (const name in bid.values) {
    const entry = entryNamed(language, name);
    if (entry === undefined) {
      const offered = language.shape.valuation === 'combinatorial' ? 'a bundle on offer in' : 'an item of';
      throw refusal(`.${name.slice(0, 100)} is not ${offered} this ${language.shape.valuation} market`);
    }
    if (named[entry]) throw refusal(` names ${language.entries[entry].name} twice`);
    named[entry] = true;
    totalMicros += into[offset + entry] = toMicros(bid.values[name]);
  }
  if (language.additive && totalMicros > AMOUNT_MAX_MICROS) {
    throw refusal(` add up to more than ${LIMITS.amountMax}`);
  }
}
