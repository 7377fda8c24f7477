/** Lots that cannot be awarded by rank, and the rules that an award of them must keep, in exact arithmetic. */
import { addToGroup, getOrCreate } from '../../../base/groups.js';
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
  /** The quotes of each package. */
  packages: Quote[][];
  chargesMicros: Map<string, number>;
  paysThreshold: boolean;
}

/** The units of each quote that gets any. */
export type Award = Map<Quote, number>;

function hasOwnTerms({ tiers, bidder }: Offer, chargesMicros: Map<string, number>): boolean {
  return tiers !== undefined || chargesMicros.has(bidder);
}

/** The lots that the solver awards. Those that a supplier's charge, a package or a limit on the tender ties are one group. */
export function groupsWithTerms(request: ProcurementRequest, lots: Lot[]): Lot[][] {
  if (limitsSuppliers(request)) return [lots];
  const charges = supplierChargesOf(request.bids);
  const groups = new Map<Lot, Lot[]>();
  const firstLots = new Map<string | Offer[], Lot>();
  const join = (lot: Lot, tie: string | Offer[]): void => {
    const [tied, its] = [groups.get(getOrCreate(firstLots, tie, () => lot))!, groups.get(lot)!];
    if (tied === its) return;
    // The smaller group moves, or a chain of lots would take quadratic time.
    const [into, own] = tied.length >= its.length ? [tied, its] : [its, tied];
    into.push(...own);
    for (const member of own) groups.set(member, into);
  };
  for (const [at, lot] of lots.entries()) {
    if (!limitsSuppliers(request.lots[at]) && !lot.offers.some((offer) => hasOwnTerms(offer, charges)))
      continue;
    groups.set(lot, [lot]);
    for (const offer of lot.offers) {
      if (charges.has(offer.bidder)) join(lot, offer.bidder);
      if (offer.package) join(lot, offer.package);
    }
  }
  return [...new Set(groups.values())];
}

export function tiersOfOffer({ tiers, capacity, priceMicros }: Offer): Tier[] {
  return tiers ?? [{ from: 1, to: capacity, priceMicros, fixedMicros: 0 }];
}

const inOrder = (first: string, second: string): number => Number(first > second) - Number(first < second);

/** The suppliers that have any order within a cap. The others cannot win, and so have no say in what rivals may ask. */
function contendersIn(lots: Lot[]): Set<string> {
  const within = lots.flatMap(({ offers, capMicros }) =>
    offers.filter((offer) => tiersWithin(tiersOfOffer(offer), capMicros).length > 0),
  );
  return new Set(within.map(({ bidder }) => bidder));
}

/**
 * The cost of the attributes that the cap is the price of. They are the best among the offers that `counts`, so that
 * no VCG payment to those can exceed the cap. Without such an offer they are the worst, and shut nobody out.
 */
function cappedQualityMicros(offers: Offer[], counts: (offer: Offer) => boolean): number {
  const counted = offers.filter(counts).map(({ qualityMicros }) => qualityMicros);
  return Math.round(
    counted.length > 0 ? Math.min(...counted) : Math.max(...offers.map(({ qualityMicros }) => qualityMicros)),
  );
}

/** The most that an offer may ask for a unit. A package is judged as a whole, so its parts meet only the cap. */
export function priceLimitMicros(offer: Offer, lot: LimitedLot, paysThreshold: boolean): number {
  if (!paysThreshold || offer.package) return lot.capMicros;
  return Math.min(lot.capMicros, lot.unfilledMicros - Math.round(offer.qualityMicros));
}

function quotesOf(lot: LimitedLot, paysThreshold: boolean): Quote[] {
  const rankOf = ({ offer }: Quote): number => tieRank(lot.auctionId, offer.bidder);
  return lot.offers
    .map((offer) => ({
      offer,
      lot,
      tiers: tiersWithin(tiersOfOffer(offer), priceLimitMicros(offer, lot, paysThreshold), lot.unitsMax),
      offsetMicros: Math.round(offer.qualityMicros) - lot.unfilledMicros,
    }))
    .filter(({ tiers }) => tiers.length > 0)
    .sort(
      (first, second) =>
        rankOf(first) - rankOf(second) ||
        inOrder(first.offer.bidder, second.offer.bidder) ||
        first.offsetMicros - second.offsetMicros ||
        inOrder(JSON.stringify(first.tiers), JSON.stringify(second.tiers)),
    );
}

/** Leaves out the packages that lack a part. */
export function withPackages(quotes: Quote[]): Pick<LinkedLots, 'quotes' | 'packages'> {
  const parts = groupedBy(quotes, ({ offer }) => offer.package);
  const isComplete = ({ offer }: Quote): boolean =>
    parts.get(offer.package)!.length === offer.package?.length;
  return {
    quotes: quotes.filter((quote) => !quote.offer.package || isComplete(quote)),
    packages: [...parts.values()].filter(([first]) => isComplete(first)),
  };
}

export function linkedLotsOf(
  request: ProcurementRequest,
  groups: Lot[][],
  paysThreshold: boolean,
): LinkedLots[] {
  const stated = new Map(request.lots.map((lot) => [lot.id, lot]));
  const chargesMicros = supplierChargesOf(request.bids);
  const unitsMax = unitsInShare(sum(request.lots.map(({ quantity }) => quantity)), request.maxShare);
  const limited = (lot: Lot, contenders: Set<string>): LimitedLot => {
    const { maxSuppliers = Infinity, maxShare } = stated.get(lot.id)!;
    const offers = lot.offers.filter(({ bidder }) => contenders.has(bidder));
    // Without a limit, the only supplier with terms must face the prices that it would in a lot filled by rank.
    const isLimited = [request, stated.get(lot.id)!].some(limitsSuppliers);
    const counts = (offer: Offer): boolean => isLimited || hasOwnTerms(offer, chargesMicros);
    return {
      ...lot,
      suppliersMax: maxSuppliers,
      unitsMax: Math.min(unitsMax, unitsInShare(lot.quantity, maxShare)),
      unfilledMicros:
        paysThreshold && offers.length > 0 ? lot.capMicros + cappedQualityMicros(offers, counts) : 0,
    };
  };
  return groups.map((group) => {
    const contenders = contendersIn(group);
    const lots = group
      .map((lot) => limited(lot, contenders))
      .sort((first, second) => inOrder(first.id, second.id));
    const quotes = withPackages(lots.flatMap((lot) => quotesOf(lot, paysThreshold)));
    const suppliersMax = request.maxSuppliers ?? Infinity;
    return { lots, ...quotes, chargesMicros, suppliersMax, unitsMax, paysThreshold };
  });
}

export function groupedBy<Key>(quotes: Iterable<Quote>, keyOf: (quote: Quote) => Key): Map<Key, Quote[]> {
  const groups = new Map<Key, Quote[]>();
  for (const quote of quotes) addToGroup(groups, keyOf(quote), quote);
  return groups;
}

export function unitsOnOffer(lot: LimitedLot, quotes: Quote[]): number {
  return Math.min(lot.quantity, sum(quotes.map(({ tiers }) => tiers.at(-1)!.to)));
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
  if (linked.packages.some((parts) => parts.some((part) => award.has(part) !== award.has(parts[0]))))
    return undefined;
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
