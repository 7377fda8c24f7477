/** Lots that cannot be awarded by rank, and the rules that an award of them must keep, in exact arithmetic. */
import { getOrCreate } from '../../../base/groups.js';
import { tieRank } from '../../../base/hash.js';
import { sum } from '../../../base/statistics.js';
import type { Lot, Offer } from './lots.js';
import type { ProcurementRequest } from './request.js';
import {
  limitsSuppliers,
  quotedMicros,
  supplierChargesOf,
  type Tier,
  tierAt,
  tiersWithin,
  unitsInShare,
} from './terms.js';

/** `unitsMax` is for any one supplier. */
interface SupplierLimits {
  suppliersMax: number;
  unitsMax: number;
}

export interface LimitedLot extends Lot, SupplierLimits {
  /** What a unit left unfilled is taken to cost, where thresholds are paid. Otherwise 0. */
  unfilledMicros: number;
}

/** An offer that could be awarded. */
export interface Quote {
  offer: Offer;
  lot: LimitedLot;
  /** Only the orders within the lot's cap and the limits on shares. */
  tiers: Tier[];
  /** What a unit adds to the cost of an award, beside its price. In whole micros. */
  offsetMicros: number;
}

/** Lots that are awarded together. */
export interface LinkedLots extends SupplierLimits {
  lots: LimitedLot[];
  /** In an order that does not depend on that of the request. */
  quotes: Quote[];
  chargesMicros: Map<string, number>;
  paysThreshold: boolean;
}

/** The units of each quote that gets any. */
export type Award = Map<Quote, number>;

/** Each lot with terms is a group of its own, unless a supplier's charge or a limit on the tender ties it to others. */
export function groupsWithTerms(request: ProcurementRequest, lots: Lot[]): Lot[][] {
  if (limitsSuppliers(request)) return [lots];
  const groups: Lot[][] = [];
  const charges = supplierChargesOf(request.bids);
  const charged: Lot[] = [];
  for (const [at, lot] of lots.entries()) {
    if (charges.size > 0 && lot.offers.some(({ bidder }) => charges.has(bidder))) charged.push(lot);
    else if (limitsSuppliers(request.lots[at]) || lot.offers.some(({ tiers }) => tiers)) groups.push([lot]);
  }
  return charged.length > 0 ? [charged, ...groups] : groups;
}

export function tiersOfOffer({ tiers, capacity, priceMicros }: Offer): Tier[] {
  return tiers ?? [{ from: 1, to: capacity, priceMicros, fixedMicros: 0 }];
}

const inOrder = (first: string, second: string): number => Number(first > second) - Number(first < second);

export function linkedLotsOf(
  request: ProcurementRequest,
  groups: Lot[][],
  paysThreshold: boolean,
): LinkedLots[] {
  const stated = new Map(request.lots.map((lot) => [lot.id, lot]));
  const chargesMicros = supplierChargesOf(request.bids);
  const unitsMax = unitsInShare(sum(request.lots.map(({ quantity }) => quantity)), request.maxShare);
  const limited = (lot: Lot): LimitedLot => {
    const { maxSuppliers = Infinity, maxShare } = stated.get(lot.id)!;
    // The cap is the price of the best attributes on offer. No VCG payment can then exceed it.
    const bestMicros = lot.offers.reduce(
      (best, { qualityMicros }) => Math.min(best, Math.round(qualityMicros)),
      Infinity,
    );
    return {
      ...lot,
      suppliersMax: maxSuppliers,
      unitsMax: Math.min(unitsMax, unitsInShare(lot.quantity, maxShare)),
      unfilledMicros: paysThreshold && lot.offers.length > 0 ? lot.capMicros + bestMicros : 0,
    };
  };
  const quotesOf = (lot: LimitedLot): Quote[] =>
    lot.offers
      .map((offer) => {
        const offsetMicros = Math.round(offer.qualityMicros) - lot.unfilledMicros;
        const tiers = tiersWithin(
          tiersOfOffer(offer),
          paysThreshold ? -offsetMicros : lot.capMicros,
          lot.unitsMax,
        );
        return { offer, lot, tiers, offsetMicros };
      })
      .filter(({ tiers }) => tiers.length > 0)
      .sort(
        (first, second) =>
          tieRank(request.id, first.offer.bidder) - tieRank(request.id, second.offer.bidder) ||
          inOrder(first.offer.bidder, second.offer.bidder) ||
          first.offsetMicros - second.offsetMicros ||
          inOrder(JSON.stringify(first.tiers), JSON.stringify(second.tiers)),
      );
  return groups.map((group) => {
    const lots = group.map(limited).sort((first, second) => inOrder(first.id, second.id));
    const suppliersMax = request.maxSuppliers ?? Infinity;
    return { lots, quotes: lots.flatMap(quotesOf), chargesMicros, suppliersMax, unitsMax, paysThreshold };
  });
}

/** Undefined for a quantity that the quote does not accept. */
export function costOfQuote({ tiers, offsetMicros }: Quote, quantity: number): bigint | undefined {
  const tier = tierAt(tiers, quantity);
  return tier && BigInt(quotedMicros(tier, quantity)) + BigInt(offsetMicros) * BigInt(quantity);
}

/** By how much an order stays under its lot's cap. */
export function headroomMicros({ tiers, lot }: Quote, quantity: number): bigint {
  return BigInt(lot.capMicros) * BigInt(quantity) - BigInt(quotedMicros(tierAt(tiers, quantity)!, quantity));
}

function keeps({ suppliersMax, unitsMax }: SupplierLimits, units: Map<string, number>): boolean {
  return units.size <= suppliersMax && [...units.values()].every((own) => own <= unitsMax);
}

/** What is minimised, in micros: quotes, charges and attributes, less what the units would cost unfilled. Undefined for an award that breaks a rule. */
export function costOfAward(linked: LinkedLots, award: Award): bigint | undefined {
  const units = new Map<string, number>();
  const unitsByLot = new Map<LimitedLot, Map<string, number>>();
  const headrooms = new Map<string, bigint>();
  let total = 0n;
  for (const [quote, quantity] of award) {
    const [cost, { bidder }] = [costOfQuote(quote, quantity), quote.offer];
    if (cost === undefined) return undefined;
    total += cost;
    for (const counts of [units, getOrCreate(unitsByLot, quote.lot, () => new Map())])
      counts.set(bidder, (counts.get(bidder) ?? 0) + quantity);
    headrooms.set(bidder, (headrooms.get(bidder) ?? 0n) + headroomMicros(quote, quantity));
  }
  for (const [lot, own] of unitsByLot)
    if (!keeps(lot, own) || sum([...own.values()]) > lot.quantity) return undefined;
  for (const [bidder, headroom] of headrooms) {
    const charge = BigInt(linked.chargesMicros.get(bidder) ?? 0);
    if (charge > headroom) return undefined;
    total += charge;
  }
  return keeps(linked, units) ? total : undefined;
}
