/** Why each offer of an awarded lot got what it did. Bids are named by their place in the request. */
import { addToGroup } from '../../../base/groups.js';
import type { Settlement } from './least-cost.js';
import { type LimitedLot, type LinkedLots, priceLimitMicros, tiersOfOffer } from './linked-lots.js';
import type { Lot, Offer } from './lots.js';
import { tiersWithin } from './terms.js';

export interface Fate {
  reason:
    | 'filled'
    | 'partly-filled'
    | 'outscored'
    | 'tied'
    | 'above-max-unit-price'
    | 'above-adjusted-cap'
    | 'package-lost'
    | 'supplier-limit'
    | 'share-limit'
    | 'dearer-overall';
  tiedWith?: string;
}

const reasonOfWinner = ({ quantity, capacity }: Offer): Fate['reason'] =>
  quantity === capacity ? 'filled' : 'partly-filled';

/** A network does not rank, so it has no ties. */
export function fatesByRank({ offers, capMicros }: Lot, hasTies: boolean): [number, Fate][] {
  const [winners, short] = [new Map<number, Offer[]>(), new Map<number, Offer[]>()];
  for (const offer of offers) {
    if (!hasTies || offer.priceMicros > capMicros) continue;
    if (offer.quantity > 0) addToGroup(winners, offer.scoreMicros, offer);
    if (offer.quantity < offer.capacity) addToGroup(short, offer.scoreMicros, offer);
  }
  return offers.map((offer) => {
    if (offer.priceMicros > capMicros) return [offer.bid, { reason: 'above-max-unit-price' }];
    const rivalIn = (equals: typeof winners): string | undefined =>
      equals.get(offer.scoreMicros)?.find(({ bidder }) => bidder !== offer.bidder)?.bidder;
    const tiedWith =
      (offer.quantity < offer.capacity && rivalIn(winners)) || (offer.quantity > 0 && rivalIn(short));
    const reason = offer.quantity > 0 ? reasonOfWinner(offer) : tiedWith ? 'tied' : 'outscored';
    return [offer.bid, { reason, ...(tiedWith && { tiedWith }) }];
  });
}

function unitsBySupplier(offers: Offer[]): Map<string, number> {
  const units = new Map<string, number>();
  for (const { bidder, quantity } of offers)
    if (quantity > 0) units.set(bidder, (units.get(bidder) ?? 0) + quantity);
  return units;
}

export function fatesWithTerms(linked: LinkedLots, { ties }: Settlement): [number, Fate][] {
  const offers = new Map(linked.lots.flatMap((lot) => lot.offers.map((offer) => [offer.bid, offer])));
  const rivals = new Map(
    ties.flatMap(([loser, winner]) => [
      [loser, winner],
      [winner, loser],
    ]),
  );
  const inTender = unitsBySupplier([...offers.values()]);

  const fatesIn = (lot: LimitedLot): [number, Fate][] => {
    const inLot = unitsBySupplier(lot.offers);
    const winners = lot.offers.filter(({ quantity }) => quantity > 0);
    const isFilled = winners.reduce((total, { quantity }) => total + quantity, 0) === lot.quantity;
    const worstMicros = isFilled ? Math.max(...winners.map(({ scoreMicros }) => scoreMicros)) : Infinity;
    const scopes = [
      [lot, inLot],
      [linked, inTender],
    ] as const;
    const reasonOfLoser = (offer: Offer): Fate['reason'] => {
      const tiers = tiersOfOffer(offer);
      if (tiersWithin(tiers, lot.capMicros).length === 0) return 'above-max-unit-price';
      const [smallest] = tiersWithin(tiers, priceLimitMicros(offer, lot, linked.paysThreshold));
      if (!smallest) return 'above-adjusted-cap';
      if (rivals.has(offer.bid)) return 'tied';
      if (offer.package) return 'package-lost';
      if (offer.scoreMicros > worstMicros) return 'outscored';
      if (scopes.some(([{ unitsMax }, units]) => (units.get(offer.bidder) ?? 0) + smallest.from > unitsMax))
        return 'share-limit';
      const isShutOut = scopes.some(
        ([{ suppliersMax }, units]) => !units.has(offer.bidder) && units.size >= suppliersMax,
      );
      return isShutOut ? 'supplier-limit' : 'dearer-overall';
    };
    return lot.offers.map((offer) => {
      const tiedWith = offers.get(rivals.get(offer.bid) ?? -1)?.bidder;
      const reason = offer.quantity > 0 ? reasonOfWinner(offer) : reasonOfLoser(offer);
      return [offer.bid, { reason, ...(tiedWith && { tiedWith }) }];
    });
  };
  return linked.lots.flatMap(fatesIn);
}
