import type { PublisherTerms } from '../../core/billing/revenue-share.js';
import { singlePriceFormat } from '../../core/formats/single-price/format.js';
import type { TermsOf } from '../../service/markets/market-of.js';
import type { Terms } from '../../service/markets/market.js';
import type { Bidder } from './bidders/bidder.js';
import type { BidRequest } from './protocol/bid-request.js';
import type { Offer } from './protocol/bid-response.js';
import { type Deadline, within } from './protocol/deadline.js';
import { RequestBodies } from './request-bodies.js';
import type { Converter } from './sale/currency.js';
import { type ImpAuction, withFloorsTold } from './sale/imp-auctions.js';
import { type ExchangeMarket, floorsToTellMicros } from './told-floors.js';

/** One bid request on its way through the exchange. */
export interface ExchangeRequest {
  market: ExchangeMarket;
  /** With the floors that bidders must reach. */
  request: BidRequest;
  publisherTerms: PublisherTerms;
  impAuctions: ImpAuction[];

  converter: Converter;
  bidders: ReadonlyMap<string, Bidder>;
  deadline: Deadline;
}

export interface Bidding {
  /** The imps, with the floors that bidders were told. */
  impAuctions: ImpAuction[];
  offers: Offer[];
  /** Answers that missed the deadline, and may yet come. */
  late: Promise<Offer[]>[];
}

/** Asks every bidder at once, each with its own floors. `terms` go with the imps, one for one. */
export async function askBidders(
  { market, request, impAuctions, converter, bidders, deadline }: ExchangeRequest,
  terms: Terms[],
): Promise<Bidding> {
  const names = [...bidders.keys()];
  const floors = await Promise.all(
    impAuctions.map((impAuction, at) =>
      floorsToTellMicros(market, impAuction, terms[at] as TermsOf<typeof singlePriceFormat>, names),
    ),
  );
  const waitMs = deadline.bidsMs - performance.now();
  const bodies = new RequestBodies(request, market.settings, converter, names);
  const inquiries = [...bidders.values()].flatMap((bidder, place) => {
    const imps = bodies.impsOpenTo(bidder.registration).map((at) => ({ at, floorMicros: floors[at][place] }));
    if (imps.length === 0) return [];
    return bidder.ask(request.id, bodies.bodyFor(bidder.registration, imps, waitMs), waitMs) ?? [];
  });

  const answers: (Offer[] | undefined)[] = [];
  const arrivals = inquiries.map(({ offers }, place) => offers.then((found) => (answers[place] = found)));
  await within(deadline.bidsMs - performance.now(), Promise.all(arrivals));
  const unanswered = inquiries.filter((_, place) => !answers[place]);
  for (const inquiry of unanswered) inquiry.giveUp();
  return {
    impAuctions: impAuctions.map((impAuction, at) => withFloorsTold(impAuction, names, floors[at])),
    offers: answers.flatMap((found) => found ?? []),
    late: unanswered.map(({ offers }) => offers),
  };
}
