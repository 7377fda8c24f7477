import { clearAuction } from '../../../src/core/formats/single-price/clearing/clear.js';
import { readBidRequest } from '../../../src/transports/openrtb/protocol/bid-request.js';
import { readBidResponse } from '../../../src/transports/openrtb/protocol/bid-response.js';
import { answerBidOf, macroValuesOf } from '../../../src/transports/openrtb/sale/answer.js';
import { asSold } from '../../../src/transports/openrtb/sale/as-sold.js';
import { Converter } from '../../../src/transports/openrtb/sale/currency.js';
import { impAuctionsOf } from '../../../src/transports/openrtb/sale/imp-auctions.js';
import { sellerTermsOf } from '../../../src/transports/openrtb/sale/screening.js';
import { settle } from '../../../src/transports/openrtb/sale/settle.js';

export const RATES = new Map([
  ['EUR', 1],
  ['USD', 1.1],
  ['JPY', 163.7],
]);

/** A response with one seat. Each bid is on imp 1 unless it says otherwise, and a number is a bid's price. */
export function bidding(bids, response = {}, seatBid = {}) {
  const bid = [bids].flat().map((one, at) => ({
    id: `b${at}`,
    impid: '1',
    adm: 'ad',
    ...(typeof one === 'number' ? { price: one } : one),
  }));
  return { id: 'r', seatbid: [{ bid, ...seatBid }], ...response };
}

/** Sells a request to responses by bidder, with no server. A response is short for `bidding(response)` unless it has a `seatbid`. */
export async function sell(fields, responses, marketFloor = 0, format = 'myerson') {
  const settings = { format, floor: marketFloor };
  const request = asSold(readBidRequest({ id: 'r', imp: [{ id: '1' }], ...fields }), settings);
  const converter = new Converter('USD', RATES);
  const terms = sellerTermsOf(request, converter, marketFloor * 1e6);
  const offers = Object.entries<any>(responses).flatMap(
    ([bidder, response]) =>
      readBidResponse(response?.seatbid ? response : bidding(response), bidder, request.id) ?? [],
  );
  const { results } = await settle(impAuctionsOf(request, converter, 0), offers, terms, {
    settings,
    clear: async (auction) => clearAuction(auction, settings, null),
    traceOf: ({ trace }) => trace,
  });
  const macros = results.map((result) => macroValuesOf(result, request, converter));
  const bids = results.flatMap((result, at) =>
    result.code === 0
      ? [
          answerBidOf(
            { result, macros: macros[at], auctionId: 'r', isNotified: true },
            terms.answerCurrency!,
            converter,
          ),
        ]
      : [],
  );
  return {
    codes: results.map(({ code }) => code),
    paid: bids.map((bid) => [bid.ext.bidder, bid.price]),
    results,
    macros,
    bids,
    cur: terms.answerCurrency,
  };
}
