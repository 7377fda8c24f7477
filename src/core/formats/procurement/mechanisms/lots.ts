import { LIMITS } from '../../../base/limits.js';
import { AMOUNT_MAX_MICROS, MICROS_PER_UNIT, toMicros } from '../../../base/money.js';
import { invalid } from '../../../base/problem.js';
import { joinPackages } from './packages.js';
import { scaleOf } from './points.js';
import type { Attribute, ProcurementBid, ProcurementRequest, ProcurementSettings } from './request.js';
import { hasTiers, quotedMicros, type Tier, tiersOf } from './terms.js';

/** A bid that meets every hard limit. Clearing fills in the last three fields. */
export interface Offer {
  /** Its place in the request. */
  bid: number;
  bidder: string;
  /** With terms, the mean price of its largest order. */
  priceMicros: number;
  /** Absent where it has one price for any number of units. */
  tiers?: Tier[];
  /** The offers that win or lose with this one, itself included. */
  package?: Offer[];
  /** At most the lot's quantity. */
  capacity: number;
  attributes: Record<string, number>;
  /** What its attributes add to the cost of a unit. */
  qualityMicros: number;
  scoreMicros: number;
  quantity: number;
  paymentMicros: number;
}

export interface Lot {
  auctionId: string;
  id: string;
  quantity: number;
  capMicros: number;
  offers: Offer[];
}

export type NamedAttribute = Attribute & { name: string };

const NO_ATTRIBUTES = {};
const listed = new WeakMap<object, NamedAttribute[]>();

export function attributesOf({ attributes = NO_ATTRIBUTES }: ProcurementSettings): NamedAttribute[] {
  let list = listed.get(attributes);
  if (!list)
    listed.set(attributes, (list = Object.entries(attributes).map(([name, rule]) => ({ ...rule, name }))));
  return list;
}

/** To a thousandth of a micro, so that scores which are equal on paper tie, whatever the order of the sum. */
export function roundScore(micros: number): number {
  return Math.round(micros * 1000) / 1000;
}

export function attributeCostMicros({ target, weight, curve }: Attribute, value: number): number {
  return (
    MICROS_PER_UNIT * weight * (curve === 'linear' ? value - target : Math.sqrt(Math.abs(value - target)))
  );
}

export function breaksLimit({ min, max }: Attribute, value: number): boolean {
  return (min !== undefined && value < min) || (max !== undefined && value > max);
}

/** Adds a bid to its lot, unless it has no capacity, breaks a hard limit, or has a minimum order that cannot be met. */
export function addOffer(lot: Lot, rules: NamedAttribute[], bid: number, stated: ProcurementBid): void {
  const { bidder, price = 0, capacity = lot.quantity } = stated;
  const attributes: Record<string, number> = stated.attributes ?? NO_ATTRIBUTES;
  let qualityMicros = 0;
  let allowed = capacity > 0;
  for (const rule of rules) {
    const value: unknown = attributes[rule.name];
    if (typeof value !== 'number') throw invalid(`bids[${bid}].attributes.${rule.name} is required`);
    qualityMicros += attributeCostMicros(rule, value);
    if (breaksLimit(rule, value)) allowed = false;
  }
  if (!allowed) return;
  const offer: Offer = {
    bid,
    bidder,
    priceMicros: toMicros(price),
    capacity: Math.min(capacity, lot.quantity),
    attributes,
    qualityMicros: roundScore(qualityMicros),
    scoreMicros: NaN,
    quantity: 0,
    paymentMicros: 0,
  };
  if (hasTiers(stated)) {
    const tiers = tiersOf(stated, offer.capacity);
    if (tiers.length === 0) return;
    offer.priceMicros = quotedMicros(tiers.at(-1)!, offer.capacity) / offer.capacity;
    // For a single unit, any terms come to a plain price.
    if (offer.capacity > 1 || stated.package !== undefined) offer.tiers = tiers;
  }
  lot.offers.push(offer);
}

/** Gives an offer other attributes, in the order of the rules. */
export function restate(offer: Offer, rules: NamedAttribute[], values: number[]): void {
  offer.attributes = Object.fromEntries(rules.map(({ name }, at) => [name, values[at]]));
  offer.qualityMicros = roundScore(
    rules.reduce((total, rule, at) => total + attributeCostMicros(rule, values[at]), 0),
  );
}

/** Where weights are percentages, what a bid's attributes cost is known only once its lot has all its offers. */
export function weighPoints({ offers, capMicros }: Lot, settings: ProcurementSettings): void {
  const scale = scaleOf(offers, capMicros, settings);
  if (scale) for (const offer of offers) offer.qualityMicros = roundScore(scale.qualityMicrosOf(offer));
}

export function lotsOf(request: ProcurementRequest, settings: ProcurementSettings): Lot[] {
  const lots = request.lots.map(({ id, quantity, maxUnitPrice = Infinity }): Lot => {
    const capMicros = toMicros(Math.min(maxUnitPrice, settings.maxUnitPrice));
    return { auctionId: request.id, id, quantity, capMicros, offers: [] };
  });
  const byId = lots.length === 1 ? undefined : new Map(lots.map((lot) => [lot.id, lot]));
  const repeated = byId && lots.find((lot) => byId.get(lot.id) !== lot);
  if (repeated) throw invalid(`lots names ${JSON.stringify(repeated.id)} twice`);
  const rules = attributesOf(settings);
  for (let at = 0; at < request.bids.length; at++) {
    const bid = request.bids[at];
    if (byId && bid.lot === undefined)
      throw invalid(`bids[${at}].lot is required when there are several lots`);
    const lot = byId && bid.lot !== undefined ? byId.get(bid.lot) : lots[0];
    if (!lot || (bid.lot !== undefined && bid.lot !== lot.id))
      throw invalid(`bids[${at}].lot ${JSON.stringify(bid.lot)} is not one of the lots`);
    addOffer(lot, rules, at, bid);
    let named = 0;
    for (const _ in bid.attributes) named++;
    if (named > rules.length) {
      const unknown = Object.keys(bid.attributes ?? {}).find(
        (name) => !rules.some((rule) => rule.name === name),
      );
      throw invalid(`bids[${at}].attributes.${unknown} is not an attribute of this market`);
    }
  }
  joinPackages(lots, request.bids);
  for (const lot of lots) {
    weighPoints(lot, settings);
    lot.offers.forEach(checkSize);
  }
  return lots;
}

function checkSize({ bid, priceMicros, qualityMicros, capacity, tiers }: Offer): void {
  if (
    priceMicros * capacity > AMOUNT_MAX_MICROS ||
    tiers?.some((tier) => quotedMicros(tier, tier.to) > AMOUNT_MAX_MICROS)
  )
    throw invalid(`bids[${bid}].price times its quantity is above ${LIMITS.amountMax}`);
  if (Math.abs(qualityMicros) * capacity > AMOUNT_MAX_MICROS)
    throw invalid(`bids[${bid}].attributes change its cost by more than ${LIMITS.amountMax}`);
}

/** Payments plus the cost of the attributes, once the lot is awarded. */
export function totalCostMicros({ offers }: Lot): number {
  let total = 0;
  for (const offer of offers) total += offer.paymentMicros + offer.quantity * offer.qualityMicros;
  return total;
}
