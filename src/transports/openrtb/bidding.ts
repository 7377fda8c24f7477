import { toMicros } from '../../core/base/money.js';
import type { Market, Terms } from '../../service/markets/market.js';
import type { Bidder } from './bidders/bidder.js';
import { floorsToTellMicros } from './clearing.js';
import { type Deadline, within } from './protocol/deadline.js';
import { AUCTION_TYPE, type BidRequest } from './protocol/bid-request.js';
import type { Offer } from './protocol/bid-response.js';
import { writeJson } from './protocol/long-integers.js';
import type { Converter } from './sale/currency.js';
import { withFloorsRaised } from './sale/floors.js';
import { type Lot, pricingRuleOf, withFloorsTold } from './sale/lots.js';

/** One bid request on its way through the exchange. `terms` go with `lots`, one for one. */
export interface Sale {
  market: Market;
  request: BidRequest;
  lots: Lot[];
  terms: Terms[];
  converter: Converter;
  bidders: ReadonlyMap<string, Bidder>;
  deadline: Deadline;
}

export interface Bidding {
  /** The sale's lots, with the floors that bidders were told. */
  lots: Lot[];
  offers: Offer[];
  /** Answers that missed the deadline, and may yet come. */
  late: Promise<Offer[]>[];
}

/** Asks every bidder at once, each with its own floors. */
export async function askBidders({
  market,
  request,
  lots,
  terms,
  converter,
  bidders,
  deadline,
}: Sale): Promise<Bidding> {
  const names = [...bidders.keys()];
  const floors = await Promise.all(lots.map((lot, at) => floorsToTellMicros(market, lot, terms[at], names)));
  const waitMs = deadline.bidsMs - performance.now();
  // An `at` that Outcry does not know is cleared at second price, and bidders must not be told otherwise.
  const at =
    typeof request.at === 'number' && pricingRuleOf(request) === 'second-price'
      ? AUCTION_TYPE.secondPrice
      : request.at;
  const shared = writeJson({
    ...request,
    at,
    tmax: Math.max(1, Math.floor(waitMs)),
    imp: undefined,
  }).slice(0, -1);
  const marketFloorMicros = toMicros(market.settings.floor);
  const bodies = new Map<string, Buffer>();
  const inquiries = names.flatMap((name, place) => {
    const own = floors.map((byBidder) => byBidder[place]);
    const key = own.join();
    if (!bodies.has(key)) {
      const imps = lots.map(({ imp }, lot) => withFloorsRaised(imp, own[lot], marketFloorMicros, converter));
      bodies.set(key, Buffer.from(`${shared},"imp":${writeJson(imps)}}`));
    }
    return bidders.get(name)!.ask(request.id, bodies.get(key)!, waitMs) ?? [];
  });

  const answers: (Offer[] | undefined)[] = [];
  const arrivals = inquiries.map(({ offers }, place) => offers.then((found) => (answers[place] = found)));
  await within(deadline.bidsMs - performance.now(), Promise.all(arrivals));
  const unanswered = inquiries.filter((_, place) => !answers[place]);
  for (const inquiry of unanswered) inquiry.giveUp();
  return {
    lots: lots.map((lot, at) => withFloorsTold(lot, names, floors[at])),
    offers: answers.flatMap((found) => found ?? []),
    late: unanswered.map(({ offers }) => offers),
  };
}
