/** A package is one supplier's bids for several lots, which are awarded all together or not at all, for one lump sum. */
import { addToGroup } from '../../../base/groups.js';
import { invalid } from '../../../base/problem.js';
import { clamp, sum } from '../../../base/statistics.js';
import type { Lot, Offer } from './lots.js';
import type { ProcurementBid } from './request.js';

/** The places in the request of each package's bids. */
export function packagesOf(bids: ProcurementBid[]): number[][] {
  const packages = new Map<string, number[]>();
  for (const [at, bid] of bids.entries())
    if (bid.package !== undefined) addToGroup(packages, JSON.stringify([bid.bidder, bid.package]), at);
  return [...packages.values()];
}

export function checkPackages(bids: ProcurementBid[]): void {
  for (const places of packagesOf(bids)) {
    const field = `bids[${places[0]}].package`;
    if (places.filter((at) => bids[at].lumpSum !== undefined).length !== 1)
      throw invalid(`${field} needs a lumpSum on exactly one of its bids, as the price of them all`);
    if (new Set(places.map((at) => bids[at].lot)).size < places.length)
      throw invalid(`${field} has two bids for one lot`);
  }
}

interface Part {
  lot: Lot;
  offer: Offer;
  /** The lowest price for a unit in its lot, among bids outside packages and within the cap. */
  rivalMicros: number | undefined;
}

/** In proportion to what the parts would cost from rivals, but within each lot's cap if the total allows it. */
function shareOut(parts: Part[]): void {
  const totalMicros = sum(parts.map(({ offer }) => offer.tiers![0].fixedMicros));
  const meanMicros = totalMicros / sum(parts.map(({ offer }) => offer.capacity));
  const weighed = parts
    .map(({ lot, offer, rivalMicros = Math.min(lot.capMicros, meanMicros) }) => ({
      offer,
      weight: Math.max(1, Math.round(rivalMicros * offer.capacity)),
      mostMicros: Math.min(totalMicros, lot.capMicros * offer.capacity),
    }))
    .sort((first, second) => first.mostMicros / first.weight - second.mostMicros / second.weight);
  let [leftMicros, weightLeft, roomMicros] = [
    totalMicros,
    sum(weighed.map(({ weight }) => weight)),
    sum(weighed.map(({ mostMicros }) => mostMicros)),
  ];
  const isWithinCaps = totalMicros <= roomMicros;
  for (const [at, { offer, weight, mostMicros }] of weighed.entries()) {
    let micros = Math.round(leftMicros * Math.min(1, weight / weightLeft));
    [weightLeft, roomMicros] = [weightLeft - weight, roomMicros - mostMicros];
    if (isWithinCaps) micros = clamp(micros, leftMicros - roomMicros, mostMicros);
    if (at === weighed.length - 1) micros = leftMicros;
    leftMicros -= micros;
    offer.tiers![0].fixedMicros = micros;
    offer.priceMicros = micros / offer.capacity;
  }
}

/** Ties each package's offers together, and gives each a share of the price. A package that lacks a part is taken out. */
export function joinPackages(lots: Lot[], bids: ProcurementBid[]): void {
  const packages = packagesOf(bids);
  if (packages.length === 0) return;
  const partsByBid = new Map<number, Part>();
  for (const lot of lots) {
    const prices = lot.offers
      .filter(({ bid, priceMicros }) => bids[bid].package === undefined && priceMicros <= lot.capMicros)
      .map(({ priceMicros }) => priceMicros);
    const rivalMicros = prices.length > 0 ? Math.min(...prices) : undefined;
    for (const offer of lot.offers) partsByBid.set(offer.bid, { lot, offer, rivalMicros });
  }
  for (const places of packages) {
    const parts = places.flatMap((at) => partsByBid.get(at) ?? []);
    if (parts.length < places.length) continue;
    parts.sort((first, second) => (first.lot.id < second.lot.id ? -1 : 1));
    const offers = parts.map(({ offer }) => offer);
    for (const offer of offers) offer.package = offers;
    shareOut(parts);
  }
  for (const lot of lots)
    lot.offers = lot.offers.filter((offer) => offer.package ?? bids[offer.bid].package === undefined);
}
