import { AUCTION_TYPE, type Deal, type Imp } from '../protocol/bid-request.js';
import type { Converter } from './currency.js';
import { dealFloor, type Floor, inMarketCurrency } from './floors.js';

const seatsByBidder = new WeakMap<object, ReadonlySet<string>>();

/** A bid that names no seat has its bidder's name as its seat. */
export function seatsOf(registration: { bidder: string; seats: string[] }): ReadonlySet<string> {
  let seats = seatsByBidder.get(registration);
  if (!seats)
    seatsByBidder.set(registration, (seats = new Set([registration.bidder, ...registration.seats])));
  return seats;
}

/** Whether a bidder with these seats may bid on a deal. */
export function isOpenTo({ wseat }: Pick<Deal, 'wseat'>, seats: ReadonlySet<string>): boolean {
  return !wseat?.length ? seats.size > 0 : wseat.some((seat) => seats.has(String(seat)));
}

/** A fixed price is an agreement, which Outcry may not raise. So one under the market's floor cannot be sold. */
export function isPricedOut(
  deal: Deal,
  price: Floor | undefined,
  floorMicros: number,
  converter: Converter,
): boolean {
  if (deal.at !== AUCTION_TYPE.fixedPrice || !price) return false;
  return (inMarketCurrency(price, converter) ?? floorMicros) < floorMicros;
}

/** The imp less the fixed prices that are under the market's floor. */
export function withSellableDeals(imp: Imp, floorMicros: number, converter: Converter): Imp {
  if (!imp.pmp?.deals || floorMicros === 0) return imp;
  const deals = imp.pmp.deals.flatMap((deal) => {
    const sellsAt = (bidfloor: Deal['bidfloor']): boolean =>
      !isPricedOut(deal, dealFloor({ ...deal, bidfloor }, undefined), floorMicros, converter);
    if (!deal.durfloors?.length) return deal.mincpmpersec || sellsAt(deal.bidfloor) ? [deal] : [];
    const durfloors = deal.durfloors.filter(({ bidfloor }) => sellsAt(bidfloor ?? 0));
    return durfloors.length > 0 ? [{ ...deal, durfloors }] : [];
  });
  return { ...imp, pmp: { ...imp.pmp, deals } };
}
