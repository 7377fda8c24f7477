import { LIMITS } from '../../../base/limits.js';
import { AMOUNT_MAX_MICROS, MICROS_PER_UNIT, toMicros } from '../../../base/money.js';
import { invalid } from '../../../base/problem.js';
import type { Attribute, ProcurementRequest, ProcurementSettings } from './request.js';

/** A bid that meets every hard limit. Clearing fills in the last three fields. */
export interface Offer {
  /** Its place in the request. */
  bid: number;
  bidder: string;
  priceMicros: number;
  /** At most the lot's quantity. */
  capacity: number;
  attributes: Record<string, number>;
  /** What its attributes add to the cost of a unit. */
  qualityMicros: number;
  scoreMicros: number;
  quantity: number;
  paymentMicros: number;
}

/** Lots are awarded apart from each other. */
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

/** Adds a bid to its lot, unless it has no capacity or breaks a hard limit. */
export function addOffer(
  lot: Lot,
  rules: NamedAttribute[],
  bid: number,
  { bidder, price, capacity = lot.quantity, attributes = NO_ATTRIBUTES }: ProcurementRequest['bids'][number],
): void {
  let qualityMicros = 0;
  let allowed = capacity > 0;
  for (const rule of rules) {
    const value: unknown = attributes[rule.name];
    if (typeof value !== 'number') throw invalid(`bids[${bid}].attributes.${rule.name} is required`);
    qualityMicros += attributeCostMicros(rule, value);
    if (breaksLimit(rule, value)) allowed = false;
  }
  if (!allowed) return;
  lot.offers.push({
    bid,
    bidder,
    priceMicros: toMicros(price),
    capacity: Math.min(capacity, lot.quantity),
    attributes,
    qualityMicros: roundScore(qualityMicros),
    scoreMicros: NaN,
    quantity: 0,
    paymentMicros: 0,
  });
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
  for (const lot of lots) lot.offers.forEach(checkSize);
  return lots;
}

function checkSize({ bid, priceMicros, qualityMicros, capacity }: Offer): void {
  if (priceMicros * capacity > AMOUNT_MAX_MICROS)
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
