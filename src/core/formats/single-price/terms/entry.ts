import { tieRank } from '../../../base/hash.js';
import { AMOUNT_MAX_MICROS, toMicros } from '../../../base/money.js';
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
export interface Entry {
  /** Its place in the request. */
  index: number;
  bid: Bid;
  priceMicros: number;
  /** The lowest price at which it may win. Under it, an entry can only stand in the way of lower bids. */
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
  /** How much of the share, from 0 to 1, it keeps at just this weight. Asked only if a range of prices has it. */
  keptOnTie(): number;
}

/** A winner with its thresholds. What the steps' shares leave of 1 it keeps down to its reserve. */
export interface Award {
  entry: Entry;
  steps: Step[];
}

export function sellerFloorMicros(
  bid: { floor?: number },
  auction: { floor?: number },
  settings: Settings,
): number {
  return toMicros(Math.max(settings.floor, bid.floor ?? auction.floor ?? 0));
}

/** The price at which a bid, weighed by its quality, just covers the seller's cost. */
export function breakEvenMicros(bid: Bid, costMicros: number): number {
  if (costMicros === 0) return 0;
  return Math.min(Math.ceil(roundWeight(costMicros / (bid.quality ?? 1))), AMOUNT_MAX_MICROS + 1);
}

export function weightAt({ bid, rule, hasTail }: Entry, priceMicros: number, costMicros: number): number {
  const quality = bid.quality ?? 1;
  if (rule === null) return Math.max(0, roundWeight(quality * priceMicros - costMicros));
  const worth = priceMicros < rule.reserveMicros ? 0 : quality * rule.score(priceMicros) - costMicros;
  if (worth >= WEIGHT_STEP) return roundWeight(worth);
  return hasTail ? TAIL_SLOPE * quality * priceMicros : 0;
}

export function areRivals({ bid: first }: Entry, { bid: second }: Entry): boolean {
  return first.bidder !== second.bidder || first.seat !== second.seat;
}

/** Negative if `first` ranks ahead. The order of the request decides only between bids that are alike. */
export function compareEntries(first: Entry, second: Entry, auctionId: string): number {
  return second.weight - first.weight || compareTied(first.bid, second.bid, auctionId);
}

export function compareTied(first: Bid, second: Bid, auctionId: string): number {
  const [one, other] = [competitorOf(first), competitorOf(second)];
  if (one === other) return identityOf(first) < identityOf(second) ? -1 : 1;
  return tieRank(auctionId, one) - tieRank(auctionId, other) || (one < other ? -1 : 1);
}

function identityOf({ id, group, size, quality, signal, floor, pricing, price }: Bid): string {
  return [id, group, size, quality, signal, floor, pricing, price].join('\n');
}

/** The mean of a winner's thresholds, each weighed by the share of clicks that hangs on it. */
export function thresholdMicros({ entry, steps }: Award, costMicros: number): number {
  let aboveReserve = 0;
  for (const step of steps) {
    aboveReserve += step.share * (stepPriceMicros(entry, step, costMicros) - entry.reserveMicros);
  }
  return Math.min(entry.priceMicros, entry.reserveMicros + Math.round(aboveReserve));
}

function stepPriceMicros(entry: Entry, step: Step, costMicros: number): number {
  const tying = lowestPriceMicros(entry, step.weight, false, costMicros);
  // Where one price alone ties, that price is the threshold whoever wins the tie.
  if (tying === entry.priceMicros || weightAt(entry, tying + 1, costMicros) > step.weight) return tying;
  if (entry.weight === step.weight) return tying;
  return tying + (1 - step.keptOnTie()) * (lowestPriceMicros(entry, step.weight, true, costMicros) - tying);
}

/** Searches from the reserve to the bid. The rule's estimate is tried first, and misses only by rounding. */
function lowestPriceMicros(entry: Entry, weight: number, strictly: boolean, costMicros: number): number {
  const score = (weight + costMicros) / (entry.bid.quality ?? 1) || 0;
  const guess = entry.rule ? entry.rule.estimateMicros(score, strictly) : Math.ceil(score);
  let low = entry.reserveMicros;
  let high = entry.priceMicros;
  for (let probe = 0; low < high; probe++) {
    const middle = probe < 2 ? guess - probe : low + Math.floor((high - low) / 2);
    const price = clamp(middle, low, high - 1);
    const reached = weightAt(entry, price, costMicros);
    if (strictly ? reached > weight : reached >= weight) high = price;
    else low = price + 1;
  }
  return low;
}
