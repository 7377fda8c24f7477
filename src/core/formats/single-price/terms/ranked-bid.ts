import { tieRank } from '../../../base/hash.js';
import { AMOUNT_MAX_MICROS, toMicros } from '../../../base/money.js';
import { downToStep, priceStepMicrosOf, upToStep } from '../../../base/price-step.js';
import { clamp } from '../../../base/statistics.js';
import type { PriceRule } from './ranking.js';
import { type Bid, competitorOf, type Settings } from './request.js';

/** Weights are multiples of 1/65,536 of a micro, so that sums are exact and 0.1 × 3 ties with 0.3 × 1. */
export const WEIGHT_STEP = 1 / 65_536;

/** Bids that only `maxReserve` lets in are worth nothing to the model. This ranks them last, and by price. */
const TAIL_SLOPE = 2 ** -80;

export function roundWeight(weight: number): number {
  return Math.floor(weight / WEIGHT_STEP + 0.5) * WEIGHT_STEP;
}

/** A bid that takes part in the ranking. */
export interface RankedBid {
  /** Its place in the request. */
  index: number;
  bid: Bid;
  priceMicros: number;
  /** The lowest price at which it may win. Under it, the bid can only keep lower bids from winning. */
  reserveMicros: number;
  /** Null where the price itself is the score. */
  rule: PriceRule | null;
  /** Whether `TAIL_SLOPE` applies. It does not where weights must add up exactly. */
  hasTail: boolean;
  /** What its winning is worth to the seller. Never negative, and never falls as the price rises. */
  weight: number;
}

/** One of a winner's thresholds: under `weight` it loses `share` of what it won. */
export interface Step {
  weight: number;
  share: number;
  /** Whose weight it is, where winners are taken by rank. */
  rival?: RankedBid;
  /** The part of the share, from 0 to 1, that it keeps in a tie. Needed only where ironing gives many prices this weight. */
  keptOnTie(): number;
}

/** A winner with its thresholds. Any share that no step takes away is kept at every price down to the reserve. */
export interface Award {
  ranked: RankedBid;
  steps: Step[];
}

export function sellerFloorMicros(
  bid: { floor?: number },
  auction: { floor?: number },
  settings: Settings,
): number {
  const floorMicros = toMicros(Math.max(settings.floor, bid.floor ?? auction.floor ?? 0));
  return upToStep(floorMicros, priceStepMicrosOf(settings));
}

/** The price at which a bid, weighed by its quality, just covers the seller's cost. */
export function breakEvenMicros(bid: Bid, costMicros: number, priceStepMicros: number): number {
  if (costMicros === 0) return 0;
  return Math.min(
    upToStep(roundWeight(costMicros / (bid.quality ?? 1)), priceStepMicros),
    AMOUNT_MAX_MICROS + 1,
  );
}

export function weightAt({ bid, rule, hasTail }: RankedBid, priceMicros: number, costMicros: number): number {
  const quality = bid.quality ?? 1;
  if (rule === null) return Math.max(0, roundWeight(quality * priceMicros - costMicros));
  const worth = priceMicros < rule.reserveMicros ? 0 : quality * rule.score(priceMicros) - costMicros;
  if (worth >= WEIGHT_STEP) return roundWeight(worth);
  return hasTail ? TAIL_SLOPE * quality * priceMicros : 0;
}

export function areRivals({ bid: first }: RankedBid, { bid: second }: RankedBid): boolean {
  return first.bidder !== second.bidder || first.seat !== second.seat;
}

/** Negative if `first` ranks ahead. The order of the request decides only between bids that are alike. */
export function compareRanks(first: RankedBid, second: RankedBid, auctionId: string): number {
  return second.weight - first.weight || compareTied(first.bid, second.bid, auctionId);
}

export function compareTied(first: Bid, second: Bid, auctionId: string): number {
  const [one, other] = [competitorOf(first), competitorOf(second)];
  if (one === other) return identityOf(first) < identityOf(second) ? -1 : 1;
  return tieRank(auctionId, one) - tieRank(auctionId, other) || (one < other ? -1 : 1);
}

/** An ad's group depends on which other ads were kept, so it must not break a tie. */
function identityOf(bid: Bid): string {
  if (bid.campaign !== undefined) return `${bid.item}\n${bid.campaign}`;
  const { id, group, size, quality, signal, floor, pricing, price } = bid;
  return [id, group, size, quality, signal, floor, pricing, price].join('\n');
}

/** Myerson's payment rule: the mean of a winner's thresholds, each weighted by the share of clicks lost below it. */
export function thresholdMicros(
  { ranked, steps }: Award,
  costMicros: number,
  priceStepMicros: number,
): number {
  let aboveReserve = 0;
  for (const step of steps) {
    aboveReserve +=
      step.share * (lossPriceMicros(ranked, step, costMicros, priceStepMicros) - ranked.reserveMicros);
  }
  return Math.min(ranked.priceMicros, ranked.reserveMicros + Math.round(aboveReserve));
}

/**
 * A mean of several thresholds can fall between two price steps, and no fixed way of rounding it is truthful. Stochastic
 * rounding keeps the expected payment at the mean. The draw is a hash that, like a tie's, no price can change.
 */
export function drawnOntoStep(micros: number, priceStepMicros: number, auctionId: string, bid: Bid): number {
  const below = downToStep(micros, priceStepMicros);
  if (below === micros) return micros;
  const draw = tieRank(auctionId, `${competitorOf(bid)}\n\nprice step`) / 2 ** 32;
  return draw * priceStepMicros < micros - below ? below + priceStepMicros : below;
}

/** The price under which a winner loses a step's share. */
export function lossPriceMicros(
  ranked: RankedBid,
  step: Step,
  costMicros: number,
  priceStepMicros: number,
): number {
  const tying = upToStep(lowestPriceMicros(ranked, step.weight, false, costMicros), priceStepMicros);
  // Where one price alone ties, that price is the threshold whoever wins the tie.
  if (tying === ranked.priceMicros || weightAt(ranked, tying + priceStepMicros, costMicros) > step.weight)
    return tying;
  if (ranked.weight === step.weight) return tying;
  const beating = upToStep(lowestPriceMicros(ranked, step.weight, true, costMicros), priceStepMicros);
  return tying + (1 - step.keptOnTie()) * (beating - tying);
}

/** Binary search from the reserve to the bid. The rule's estimate is tried first, and misses only by rounding. */
function lowestPriceMicros(ranked: RankedBid, weight: number, strictly: boolean, costMicros: number): number {
  const score = (weight + costMicros) / (ranked.bid.quality ?? 1) || 0;
  const guess = ranked.rule ? ranked.rule.estimateMicros(score, strictly) : Math.ceil(score);
  let low = ranked.reserveMicros;
  let high = ranked.priceMicros;
  for (let probe = 0; low < high; probe++) {
    const middle = probe < 2 ? guess - probe : low + Math.floor((high - low) / 2);
    const price = clamp(middle, low, high - 1);
    const reached = weightAt(ranked, price, costMicros);
    if (strictly ? reached > weight : reached >= weight) high = price;
    else low = price + 1;
  }
  return low;
}
