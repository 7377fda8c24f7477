import type { Clearing } from '../format.js';
import { AMOUNT_MAX_MICROS, fromMicros, toMicros } from '../money.js';
import { awardBestSet } from './best-set/award.js';
import { checkConstraints, groupLimitOf, needsBestSet } from './constraints.js';
import {
  type Award,
  breakEvenMicros,
  type Entry,
  sellerFloorMicros,
  TAIL_SLOPE,
  thresholdMicros,
  weightAt,
} from './entry.js';
import { awardByRank } from './greedy.js';
import type { PriceRule, Ranking } from './ranking.js';
import { type Auction, pricingOf, type Settings, type Winner } from './request.js';

/** Stored with every auction. Amounts are micros, and all else about a bid's fate follows from the request. */
export interface Trace {
  /** The winners' places in the request, in slot order. */
  won: number[];
  paid: number[];
  /** The winners' thresholds, if any differs from its payment. */
  thresholds?: number[];
  /** The learned reserve, of each bid if they differ. */
  reserve?: number | number[];
  /** The lottery of the floor experiment that drew the reserve. */
  lottery?: number;
}

/** The model's part in one auction. */
export interface Learned {
  ranking: Ranking;
  /** One a bid, in place of those in the request. */
  signals?: Float64Array;
  lottery?: number;
}

function learnedReserveMicros(rule: PriceRule, breakEven: number, { maxReserve }: Settings): number {
  const reserve = breakEven === 0 ? rule.reserveMicros : rule.lowestPriceMicros(breakEven, false);
  return Math.min(reserve, maxReserve === undefined ? AMOUNT_MAX_MICROS + 1 : toMicros(maxReserve));
}

/** The lowest price at which a bid of quality 1 could win, as a bidder may be told before it bids. */
export function reserveToTellMicros(
  auction: Omit<Auction, 'bids'>,
  bidder: string,
  settings: Settings,
  learned: Learned | null,
): number {
  const costMicros = toMicros(auction.cost ?? 0);
  const rule = learned?.ranking.ruleFor(learned.signals?.[0] ?? auction.signal ?? NaN, bidder);
  const reserveMicros = rule ? learnedReserveMicros(rule, costMicros, settings) : 0;
  return Math.min(
    Math.max(reserveMicros, costMicros, sellerFloorMicros({}, auction, settings)),
    AMOUNT_MAX_MICROS,
  );
}

export function clearAuction(auction: Auction, settings: Settings, learned: Learned | null): Clearing<Trace> {
  checkConstraints(auction);
  const { entries, reserve } = admit(auction, settings, learned);
  const award = needsBestSet(auction) ? awardBestSet : awardByRank;
  const clearing = settle(award(entries, auction), auction, settings);
  clearing.trace.reserve = reserve;
  if (learned?.lottery !== undefined) {
    // The experiment needs the floor even if nobody bid.
    clearing.trace.reserve = learnedReserveMicros(learned.ranking.ruleFor(NaN, ''), 0, settings);
    clearing.trace.lottery = learned.lottery;
  }
  return clearing;
}

/** Gives each bid its reserve and weight, and leaves out those that can neither win nor stand in the way. */
function admit(
  auction: Auction,
  settings: Settings,
  learned: Learned | null,
): { entries: Entry[]; reserve: Trace['reserve'] } {
  const { bids } = auction;
  const costMicros = toMicros(auction.cost ?? 0);
  const ranksByModel = pricingOf(auction, settings) === 'myerson';
  // Where the highest bid must win, one that misses its own reserve still keeps lower bids from winning.
  const keepsMisses = !ranksByModel && !needsBestSet(auction);
  const tailSlope = needsBestSet(auction) ? 0 : TAIL_SLOPE;
  const entries: Entry[] = [];
  const reserves: number[] = [];
  let lowestReserve = Infinity;
  let highestReserve = 0;
  for (let index = 0; index < bids.length; index++) {
    const bid = bids[index];
    const breakEven = breakEvenMicros(bid, costMicros);
    const floorMicros = sellerFloorMicros(bid, auction, settings);
    let rule: PriceRule | null = null;
    let reserveMicros = 0;
    if (learned && bid.pricing === undefined) {
      rule = learned.ranking.ruleFor(
        learned.signals?.[index] ?? bid.signal ?? auction.signal ?? NaN,
        bid.bidder,
      );
      reserveMicros = learnedReserveMicros(rule, breakEven, settings);
      lowestReserve = Math.min(lowestReserve, reserveMicros);
      highestReserve = Math.max(highestReserve, reserveMicros);
    }
    if (learned) reserves.push(reserveMicros);
    let priceMicros = toMicros(bid.price);
    if (bid.pricing === 'fixed-price') priceMicros = Math.min(priceMicros, floorMicros);
    if (priceMicros < floorMicros || priceMicros < breakEven || groupLimitOf(bid, auction) === 0) continue;
    if (priceMicros < reserveMicros && !keepsMisses) continue;
    reserveMicros = Math.max(reserveMicros, floorMicros, breakEven);
    const entry = { index, bid, priceMicros, reserveMicros, rule: ranksByModel ? rule : null, tailSlope, weight: 0.5 };
    entry.weight = weightAt(entry, priceMicros, costMicros);
    entries.push(entry);
  }
  if (highestReserve === 0) return { entries, reserve: undefined };
  const matters = ({ bid, priceMicros }: Entry): boolean => priceMicros >= lowestReserve || !!bid.pricing;
  return {
    entries: keepsMisses ? entries.filter(matters) : entries,
    reserve: lowestReserve === highestReserve ? highestReserve : reserves,
  };
}

function settle(awards: Award[], auction: Auction, settings: Settings): Clearing<Trace> {
  const costMicros = toMicros(auction.cost ?? 0);
  const winners: Winner[] = [];
  const thresholds: number[] = [];
  const trace: Trace = { won: [], paid: [], thresholds: undefined, reserve: undefined };
  let revenueMicros = 0n;
  let gainMicros = 0;
  for (const award of awards) {
    const { bid, index, priceMicros } = award.entry;
    const threshold = thresholdMicros(award, costMicros);
    const paidMicros =
      (bid.pricing ?? pricingOf(auction, settings)) === 'first-price' ? priceMicros : threshold;
    const { bidder, id } = bid;
    const payment = fromMicros(paidMicros);
    gainMicros += (auction.positions?.[winners.length] ?? 1) * ((bid.quality ?? 1) * paidMicros - costMicros);
    revenueMicros += BigInt(paidMicros);
    winners.push(id === undefined ? { bidder, payment } : { bidder, bid: id, payment });
    trace.won.push(index);
    trace.paid.push(paidMicros);
    thresholds.push(threshold);
    if (threshold !== paidMicros) trace.thresholds = thresholds;
  }
  return { outcome: { winners }, trace, revenueMicros, gainMicros, signal: highestSignal(auction) };
}

function highestSignal({ bids, signal }: Auction): number | undefined {
  if (signal !== undefined) return signal;
  let highest = -Infinity;
  for (const bid of bids) if (bid.signal !== undefined && bid.signal > highest) highest = bid.signal;
  return highest === -Infinity ? undefined : highest;
}
