import { fromMicros, toMicros } from '../../../base/money.js';
import type { Settlement } from './least-cost.js';
import { groupsWithTerms, linkedLotsOf, tiersOfOffer } from './linked-lots.js';
import {
  attributeCostMicros,
  attributesOf,
  breaksLimit,
  type Lot,
  lotsOf,
  type NamedAttribute,
  type Offer,
  roundScore,
} from './lots.js';
import { type Points, type Scale, scaleOf } from './points.js';
import { type Fate, fatesByRank, fatesWithTerms } from './reasons.js';
import type { ProcurementBid, ProcurementRequest, ProcurementSettings } from './request.js';
import { quotedMicros, tierAt } from './terms.js';

/** Stored with each auction, since the model that cleared it is not at hand later. Bids are named by their place. */
export interface ProcurementTrace {
  mechanism: string;
  /** In micros, for a learned or stated curve, whose scores do not follow from the bids alone. */
  scores?: (number | null)[];
  /** In threes: a bid, its quantity, and its payment in micros. */
  awards: number[];
  /** In fours: a bid, some of its units, their price in micros, and the rival bid that set it or one of `SETTER`. */
  tranches: number[];
  /** One for each group of lots with terms. */
  settlements?: Settlement[];
}

/** The place in the request of each winner's bid. */
export function winningBids({ awards }: ProcurementTrace): number[] {
  return awards.filter((_, at) => at % 3 === 0);
}

export const SETTER = { cap: -1, severalRivals: -2 } as const;

export interface Tranche {
  quantity: number;
  unitPrice: number;
  setBy: 'rival' | 'several-rivals' | 'max-unit-price' | 'own-bid' | 'network' | 'award-without-it';
  rival?: string;
}

export interface ExplainedBid {
  bidder: string;
  lot: string;
  won: boolean;
  reason: Fate['reason'] | 'outside-limit' | 'no-capacity' | 'minimum-too-large';
  /** A rival with an equal score, where the tie decided who got units. */
  tiedWith?: string;
  /** The attribute whose hard limit the bid broke. */
  limit?: string;
  /** The sum of the parts. The lowest wins. */
  score: number | null;
  /** For a unit of the order awarded, or else of its largest. `charges` is its fixed charge, spread over that order. */
  parts: { price: number; charges?: number; informationRent: number; attributes: Record<string, number> };
  /** Where weights are percentages. The highest wins. */
  points?: Points;
  /** In a lot with terms: what the order awarded costs as quoted, without the supplier's charge. */
  quoted?: number;
  quantity: number;
  payment: number;
  paidFor: Tranche[];
}

const inCurrency = (micros: number): number => fromMicros(Math.round(micros)) + 0;

function tranchesByBid({ tranches }: ProcurementTrace, { bids }: ProcurementRequest): Tranche[][] {
  const byBid = bids.map((): Tranche[] => []);
  for (let at = 0; at < tranches.length; at += 4) {
    const [bid, quantity, priceMicros, setter] = tranches.slice(at, at + 4);
    const setBy = setter >= 0 ? 'rival' : setter === SETTER.cap ? 'max-unit-price' : 'several-rivals';
    byBid[bid].push({
      quantity,
      unitPrice: inCurrency(priceMicros),
      setBy,
      ...(setter >= 0 && { rival: bids[setter].bidder }),
    });
  }
  return byBid;
}

export interface TenderExplanation {
  mechanism: string;
  bids: ExplainedBid[];
  /** Present where some lots were awarded by the solver, and not by rank. */
  hasTerms?: boolean;
  /** For each group of lots with terms: how much more the best award without each winner costs. */
  savings?: { bidder: string; lots: string[]; saving: number }[];
}

interface Placed {
  offer: Offer;
  lot: Lot;
  scale: Scale | undefined;
  hasTerms: boolean;
}

function roundPoints({ total, price, attributes }: Points): Points {
  const round = (points: number): number => Number(points.toFixed(6));
  const rounded = Object.entries(attributes).map(([name, points]) => [name, round(points)]);
  return { total: round(total), price: round(price), attributes: Object.fromEntries(rounded) };
}

function costsOf(
  rules: NamedAttribute[],
  costMicrosOf: (rule: NamedAttribute) => number,
): Record<string, number> {
  return Object.fromEntries(rules.map((rule) => [rule.name, inCurrency(costMicrosOf(rule))]));
}

/** A bid that took no part. */
function excluded(bid: ProcurementBid, lot: string, rules: NamedAttribute[]): ExplainedBid {
  const { bidder, price = 0, capacity, attributes = {} } = bid;
  const reason =
    capacity === 0 ? 'no-capacity' : bid.package === undefined ? 'minimum-too-large' : 'package-lost';
  const limit = rules.find((rule) => breaksLimit(rule, attributes[rule.name]))?.name;
  const costs = costsOf(rules, (rule) => attributeCostMicros(rule, attributes[rule.name]));
  return {
    bidder,
    lot,
    won: false,
    reason: limit ? 'outside-limit' : reason,
    ...(limit && { limit }),
    score: null,
    parts: { price: inCurrency(toMicros(price)), informationRent: 0, attributes: costs },
    quantity: 0,
    payment: 0,
    paidFor: [],
  };
}

/** The order that a bid is judged on: the one awarded, or else its largest. */
function orderOf(offer: Offer): { totalMicros: number; unitMicros: number; chargesMicros: number } {
  const units = offer.quantity || offer.capacity;
  const tier = tierAt(tiersOfOffer(offer), units)!;
  const totalMicros = quotedMicros(tier, units);
  // A lump sum has no price of its own for a unit.
  const chargesMicros = tier.priceMicros === 0 ? 0 : tier.fixedMicros / units;
  return { totalMicros, unitMicros: totalMicros / units, chargesMicros };
}

function plainScoreMicros(offer: Offer, mechanism: string): number {
  return orderOf(offer).unitMicros + (mechanism === 'price-vcg' ? 0 : offer.qualityMicros);
}

function scored(
  { offer, lot, scale, hasTerms }: Placed,
  fate: Fate,
  rules: NamedAttribute[],
  mechanism: string,
): Omit<ExplainedBid, 'paidFor'> {
  const { bidder, quantity, attributes, scoreMicros } = offer;
  const { totalMicros, unitMicros, chargesMicros } = orderOf(offer);
  const points = scale?.pointsOf(offer);
  const costs = costsOf(rules, (rule) =>
    points
      ? ((rule.percent ?? 0) - points.attributes[rule.name]) * scale!.pointMicros
      : attributeCostMicros(rule, attributes[rule.name]),
  );
  return {
    bidder,
    lot: lot.id,
    won: quantity > 0,
    ...fate,
    score: fate.reason === 'above-max-unit-price' ? null : inCurrency(scoreMicros),
    parts: {
      price: inCurrency(unitMicros - chargesMicros),
      ...(chargesMicros > 0 && { charges: inCurrency(chargesMicros) }),
      informationRent: inCurrency(scoreMicros - plainScoreMicros(offer, mechanism)),
      attributes: costs,
    },
    ...(points && { points: roundPoints(points) }),
    ...(hasTerms && quantity > 0 && { quoted: inCurrency(totalMicros) }),
    quantity,
    payment: fromMicros(offer.paymentMicros),
  };
}

export function explain({
  request,
  trace,
  settings,
}: {
  request: ProcurementRequest;
  trace: ProcurementTrace;
  settings: ProcurementSettings;
}): TenderExplanation {
  const { mechanism, awards, settlements = [] } = trace;
  const lots = lotsOf(request, settings);
  const groups = groupsWithTerms(request, lots);
  const withTerms = new Set(groups.flat());
  const placed = new Map<number, Placed>();
  for (const lot of lots) {
    const [scale, hasTerms] = [scaleOf(lot.offers, lot.capMicros, settings), withTerms.has(lot)];
    for (const offer of lot.offers) placed.set(offer.bid, { offer, lot, scale, hasTerms });
  }
  for (let at = 0; at < awards.length; at += 3)
    Object.assign(placed.get(awards[at])!.offer, { quantity: awards[at + 1], paymentMicros: awards[at + 2] });
  for (const [at, { offer }] of placed)
    offer.scoreMicros = trace.scores?.[at] ?? roundScore(plainScoreMicros(offer, mechanism));

  const paysThreshold = mechanism !== 'first-best';
  const fates = new Map([
    ...lots.flatMap((lot) => (withTerms.has(lot) ? [] : fatesByRank(lot, mechanism !== 'network'))),
    ...linkedLotsOf(request, groups, paysThreshold).flatMap((linked, at) =>
      fatesWithTerms(linked, settlements[at]),
    ),
  ]);
  const [rules, tranches] = [attributesOf(settings), tranchesByBid(trace, request)];
  const setByCap = new Set(settlements.flatMap((settlement) => settlement.setByCap));
  const setterOf = (at: number): Tranche['setBy'] => {
    if (!paysThreshold) return 'own-bid';
    return mechanism === 'network' ? 'network' : setByCap.has(at) ? 'max-unit-price' : 'award-without-it';
  };
  const bids = request.bids.map((bid, at): ExplainedBid => {
    const place = placed.get(at);
    if (!place) return excluded(bid, bid.lot ?? request.lots[0].id, rules);
    const { quantity, paymentMicros } = place.offer;
    if (quantity > 0 && tranches[at].length === 0)
      tranches[at].push({ quantity, unitPrice: inCurrency(paymentMicros / quantity), setBy: setterOf(at) });
    return { ...scored(place, fates.get(at)!, rules, mechanism), paidFor: tranches[at] };
  });
  const savings = settlements.flatMap((settlement, at) =>
    settlement.savings.map(([bidder, micros]) => ({
      bidder,
      lots: groups[at]
        .filter(({ offers }) => offers.some((offer) => offer.quantity > 0 && offer.bidder === bidder))
        .map(({ id }) => id),
      saving: fromMicros(micros),
    })),
  );
  return {
    mechanism,
    bids,
    ...(groups.length > 0 && { hasTerms: true }),
    ...(savings.length > 0 && { savings }),
  };
}
