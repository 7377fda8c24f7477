import type { Game } from '../../../contracts/game.js';
import { toMicros } from '../../../base/money.js';
import type { Samples } from '../../../samples/table.js';
import { mean } from '../../../base/statistics.js';
import { gainsOf, sampledLots } from './bid-log.js';
import type { Lot } from './lots.js';
import { awardAll, type Mechanism, mechanismInForce } from './model.js';
import { seatsOf } from './network.js';
import type { ProcurementSettings } from './request.js';

const OFFERS_AT_ONCE = 50_000;

/** Each sampled lot is one auction, in which a supplier reports its cost. Its capacity and attributes are verified. */
export function procurementGame(
  samples: Samples,
  settings: ProcurementSettings,
  model: Mechanism | null,
): Game {
  const mechanism = mechanismInForce(settings, model);
  const lots = sampledLots(samples, settings).flat();
  const seatCount = seatsOf(lots);
  const seats = lots.flatMap(({ offers }) => Array.from({ length: seatCount }, (_, seat) => offers.at(seat)));
  const lotAt = (auction: number, values: Float64Array): Lot => ({
    ...lots[auction],
    offers: lots[auction].offers.map((offer, seat) => ({
      ...offer,
      priceMicros: values[auction * seatCount + seat],
    })),
  });
  return {
    description: `A buyer splits a lot among suppliers by the mechanism "${mechanism.name}". A supplier reports its cost for one unit, and earns its payment less its true cost of the units awarded.`,
    entryNames: ['price'],
    auctionCount: lots.length,
    seatCount,
    values: Float64Array.from(seats, (offer) => offer?.priceMicros ?? 0),
    bidders: seats.map((offer) => offer?.bidder),
    highestMicros: toMicros(settings.maxUnitPrice),
    unitsPerBidder: mean(lots.map(({ quantity, offers }) => quantity / Math.max(1, offers.length))),
    async utilities({ count, auctions, seats: reporters, reports, values }) {
      const utilities = new Float64Array(count);
      const size = Math.ceil(OFFERS_AT_ONCE / seatCount);
      for (let first = 0; first < count; first += size) {
        const tried = Array.from(auctions.subarray(first, Math.min(count, first + size)), (at) =>
          lotAt(at, values),
        );
        const offers = tried.map((lot, at) => lot.offers[reporters[first + at]]);
        const costsMicros = offers.map(({ priceMicros }) => priceMicros);
        offers.forEach((offer, at) => (offer.priceMicros = reports[first + at]));
        await awardAll(tried, mechanism);
        offers.forEach(
          (offer, at) => (utilities[first + at] = offer.paymentMicros - offer.quantity * costsMicros[at]),
        );
      }
      return utilities;
    },
    gains: (values) =>
      gainsOf(
        lots.map((_, auction) => [lotAt(auction, values)]),
        mechanism,
      ),
  };
}
