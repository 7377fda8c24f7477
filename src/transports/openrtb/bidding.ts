import { toMicros } from '../../core/base/money.js';
import { priceStepMicrosOf } from '../../core/base/price-step.js';
import { singlePriceFormat } from '../../core/formats/single-price/format.js';
import type { TermsOf } from '../../service/markets/market-of.js';
import type { Terms } from '../../service/markets/market.js';
import type { Bidder } from './bidders/bidder.js';
import { AUCTION_TYPE, type BidRequest, withoutShopper } from './protocol/bid-request.js';
import type { Offer } from './protocol/bid-response.js';
import { type Deadline, within } from './protocol/deadline.js';
import { writeJson } from './protocol/long-integers.js';
import type { Converter } from './sale/currency.js';
import { withFloorsRaised } from './sale/floors.js';
import { type ImpAuction, pricingRuleOf, withFloorsTold } from './sale/imp-auctions.js';
import { type ExchangeMarket, floorsToTellMicros } from './told-floors.js';

/** One bid request on its way through the exchange. */
export interface ExchangeRequest {
  market: ExchangeMarket;
  request: BidRequest;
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
      const imps = impAuctions.map(({ imp }, impAuction) =>
        withFloorsRaised(
          withoutShopper(imp),
          own[impAuction],
          marketFloorMicros,
          converter,
          priceStepMicrosOf(market.settings),
        ),
      );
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
    impAuctions: impAuctions.map((impAuction, at) => withFloorsTold(impAuction, names, floors[at])),
    offers: answers.flatMap((found) => found ?? []),
    late: unanswered.map(({ offers }) => offers),
  };
}
