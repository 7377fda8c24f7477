import type { Claims, Game, Trials } from '../../../contracts/game.js';
import { toMicros } from '../../../base/money.js';
import type { Samples } from '../../../samples/table.js';
import { mean } from '../../../base/statistics.js';
import { gainsOf, sampledLots } from './bid-log.js';
import { attributesOf, type Lot, type Offer, restate, weighPoints } from './lots.js';
import { awardAll, type Mechanism, mechanismInForce } from './model.js';
import { seatsOf } from './network.js';
import type { ProcurementSettings } from './request.js';

const OFFERS_AT_ONCE = 50_000;

/** `claim` changes the reporter's offer in a trial, and returns what that earns on each unit won. */
type Utilities = (
  trials: Trials,
  claim?: (trial: number, lot: Lot, offer: Offer) => number,
) => Promise<Float64Array>;

/** Equations 3, 4 and 8 of the paper, with a claim measured by what it would save the buyer if it were true. */
function claimsOf(lots: Lot[], settings: ProcurementSettings, utilities: Utilities): Claims | undefined {
  const offers = lots.flatMap((lot) => lot.offers);
  const rules = attributesOf(settings);
  if (offers.length === 0 || !rules.some(({ weight, percent }) => weight !== 0 || percent)) return undefined;
  const extreme = (name: string, pick: (first: number, second: number) => number): number =>
    offers.reduce((found, { attributes }) => pick(found, attributes[name]), offers[0].attributes[name]);
  return {
    attributes: rules.map(({ name }) => ({
      name,
      low: extreme(name, Math.min),
      high: extreme(name, Math.max),
    })),
    truthOf: (auction, seat) => rules.map(({ name }) => lots[auction].offers[seat].attributes[name]),
    utilities: (trials, claimed, weight) =>
      utilities(trials, (trial, lot, offer) => {
        const trueMicros = offer.qualityMicros;
        restate(offer, rules, claimed[trial]);
        weighPoints(lot, settings);
        return weight * Math.max(0, trueMicros - offer.qualityMicros);
      }),
  };
}

/** Each sampled lot is one auction, in which a supplier reports its cost. Its capacity is verified. */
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
  const utilities: Utilities = async ({ count, auctions, seats: reporters, reports, values }, claim) => {
    const found = new Float64Array(count);
    const size = Math.ceil(OFFERS_AT_ONCE / seatCount);
    for (let first = 0; first < count; first += size) {
      const tried = Array.from(auctions.subarray(first, Math.min(count, first + size)), (at) =>
        lotAt(at, values),
      );
      const offers = tried.map((lot, at) => lot.offers[reporters[first + at]]);
      const costsMicros = offers.map((offer, at) => {
        const costMicros = offer.priceMicros;
        offer.priceMicros = reports[first + at];
        weighPoints(tried[at], settings);
        return costMicros - (claim?.(first + at, tried[at], offer) ?? 0);
      });
      await awardAll(tried, mechanism);
      offers.forEach(
        (offer, at) => (found[first + at] = offer.paymentMicros - offer.quantity * costsMicros[at]),
      );
    }
    return found;
  };
  return {
    description: `A buyer splits a lot among suppliers by the mechanism "${mechanism.name}". A supplier reports its cost for one unit, and earns its payment less its true cost of the units awarded.`,
    entryNames: ['price'],
    auctionCount: lots.length,
    seatCount,
    values: Float64Array.from(seats, (offer) => offer?.priceMicros ?? 0),
    bidders: seats.map((offer) => offer?.bidder),
    highestMicros: toMicros(settings.maxUnitPrice),
    unitsPerBidder: mean(lots.map(({ quantity, offers }) => quantity / Math.max(1, offers.length))),
    utilities: (trials) => utilities(trials),
    claims: claimsOf(lots, settings, utilities),
    gains: (values) =>
      gainsOf(
        lots.map((_, auction) => {
          const lot = lotAt(auction, values);
          weighPoints(lot, settings);
          return [lot];
        }),
        mechanism,
      ),
  };
}
