import { type Clearing, LongSearch } from '../../../contracts/format.js';
import { AMOUNT_MAX_MICROS, fromMicros, toMicros, totalOfPayments } from '../../../base/money.js';
import { downToStep, priceStepMicrosOf, upToStep } from '../../../base/price-step.js';
import { awardBestSet } from '../best-set/award.js';
import { checkConstraints, groupLimitOf, needsBestSet, slotsOf } from '../terms/constraints.js';
import {
  type Award,
  breakEvenMicros,
  drawnOntoStep,
  type RankedBid,
  sellerFloorMicros,
  thresholdMicros,
  weightAt,
} from '../terms/ranked-bid.js';
import { awardByRank } from './greedy.js';
import type { PriceRule, Ranking } from '../terms/ranking.js';
import { type Auction, pricingOf, type Settings, type Winner } from '../terms/request.js';
import { PublishedRule, reserveAtCostMicros } from '../terms/rules.js';

/** Stored with every auction. Amounts are micros, and all else about a bid's fate follows from the request. */
export interface Trace {
  /** The winners' places in the request, in slot order. */
  won: number[];
  paid: number[];
  /** The winners' thresholds, if any differs from its payment. */
  thresholds?: number[];
  /** The learned reserve, of each bid if they differ. */
  reserve?: number | number[];
  /** What a signal model made of each bid, or of all alike, where bids rank by it and some lost. Null is no signal. */
  signal?: number | null | (number | null)[];
  /** The lottery of the floor experiment that drew the reserve. */
  lottery?: number;
}

/** The model's part in one auction. */
export interface Learned {
  ranking: Ranking;
  /** A signal for each bid, in place of those in the request. */
  signals?: Float64Array;
  lottery?: number;
}

function learnedReserveMicros(
  rule: PriceRule,
  breakEven: number,
  settings: Settings,
  virtualValues?: PriceRule,
): number {
  const { maxReserve } = settings;
  const priceStepMicros = priceStepMicrosOf(settings);
  let reserve = rule.reserveMicros;
  if (rule instanceof PublishedRule) return upToStep(reserve, priceStepMicros);
  if (breakEven > 0)
    reserve = virtualValues
      ? reserveAtCostMicros(reserve, virtualValues, breakEven)
      : rule.lowestPriceMicros(breakEven, false);
  return Math.min(
    upToStep(reserve, priceStepMicros),
    maxReserve === undefined ? AMOUNT_MAX_MICROS + 1 : downToStep(toMicros(maxReserve), priceStepMicros),
  );
}

/** The floor that the experiment drew, which is the same for every bidder. */
export function drawnFloorMicros({ ranking }: Learned, settings: Settings): number {
  return learnedReserveMicros(ranking.ruleFor(NaN, ''), 0, settings);
}

/** The lowest price at which a bid of quality 1 could win, as a bidder may be told before it bids. */
export function reserveToTellMicros(
  auction: Omit<Auction, 'bids'>,
  bidder: string,
  settings: Settings,
  learned: Learned | null,
): number {
  const costMicros = toMicros(auction.cost ?? 0);
  const signal = learned?.signals?.[0] ?? auction.signal ?? NaN;
  const rule = learned?.ranking.ruleFor(signal, bidder);
  const virtualValues = costMicros > 0 ? learned?.ranking.virtualValues?.ruleFor(signal, bidder) : undefined;
  const reserveMicros = rule ? learnedReserveMicros(rule, costMicros, settings, virtualValues) : 0;
  return Math.min(
    upToStep(
      Math.max(reserveMicros, costMicros, sellerFloorMicros({}, auction, settings)),
      priceStepMicrosOf(settings),
    ),
    AMOUNT_MAX_MICROS,
  );
}

/** A few milliseconds. */
const HURRIED_STEPS_MAX = 50_000;

/** At worst each winner is passed by every other bid. Even for one slot, a bid costs some steps to admit. */
function stepsByRank(auction: Auction): number {
  const { length } = auction.bids;
  return length * (15 + Math.min(length, slotsOf(auction)));
}

export function clearAuction(
  auction: Auction,
  settings: Settings,
  learned: Learned | null,
  isHurried = false,
): Clearing<Trace> {
  checkConstraints(auction);
  if (isHurried && !needsBestSet(auction) && stepsByRank(auction) > HURRIED_STEPS_MAX) throw new LongSearch();
  const { rankedBids, reserve } = admit(auction, settings, learned);
  const awards = needsBestSet(auction)
    ? awardBestSet(rankedBids, auction, isHurried)
    : awardByRank(rankedBids, auction);
  const clearing = settle(awards, auction, settings);
  clearing.trace.reserve = reserve;
  const signals = awards.length < auction.bids.length ? learned?.signals : undefined;
  if (signals && pricingOf(auction, settings) === 'myerson')
    clearing.trace.signal = signals.every((one) => one === signals[0]) ? signals[0] : Array.from(signals);
  if (learned?.lottery !== undefined) {
    // The experiment needs the floor even if nobody bid.
    clearing.trace.reserve = drawnFloorMicros(learned, settings);
    clearing.trace.lottery = learned.lottery;
  }
  return clearing;
}

/** Gives each bid its reserve and weight, and leaves out those that can neither win nor keep another from winning. */
export function admit(
  auction: Auction,
  settings: Settings,
  learned: Learned | null,
): { rankedBids: RankedBid[]; reserve: Trace['reserve'] } {
  const { bids } = auction;
  const costMicros = toMicros(auction.cost ?? 0);
  const priceStepMicros = priceStepMicrosOf(settings);
  const ranksByModel = pricingOf(auction, settings) === 'myerson';
  // Where the highest bid must win, one that misses its own reserve still keeps lower bids from winning.
  const keepsMisses = !ranksByModel && !needsBestSet(auction);
  const hasTail = !needsBestSet(auction);
  const commonFloorMicros = sellerFloorMicros({}, auction, settings);
  const rankedBids: RankedBid[] = [];
  const reserves: number[] = [];
  let lowestReserve = Infinity;
  let highestReserve = 0;
  for (let index = 0; index < bids.length; index++) {
    const bid = bids[index];
    const breakEven = breakEvenMicros(bid, costMicros, priceStepMicros);
    const floorMicros =
      bid.floor === undefined ? commonFloorMicros : sellerFloorMicros(bid, auction, settings);
    let rule: PriceRule | null = null;
    let reserveMicros = 0;
    if (learned && bid.pricing === undefined) {
      const signal = learned.signals?.[index] ?? bid.signal ?? auction.signal ?? NaN;
      rule = learned.ranking.ruleFor(signal, bid.bidder);
      const virtualValues =
        costMicros > 0 ? learned.ranking.virtualValues?.ruleFor(signal, bid.bidder) : undefined;
      // The model is asked about the cost as it is, since rounding it first would raise the reserve twice.
      reserveMicros = learnedReserveMicros(
        rule,
        breakEvenMicros(bid, costMicros, 1),
        settings,
        virtualValues,
      );
      if (reserveMicros < lowestReserve) lowestReserve = reserveMicros;
      if (reserveMicros > highestReserve) highestReserve = reserveMicros;
    }
    if (learned) reserves.push(reserveMicros);
    let priceMicros = downToStep(toMicros(bid.price), priceStepMicros);
    if (bid.pricing === 'fixed-price') priceMicros = Math.min(priceMicros, floorMicros);
    if (priceMicros < floorMicros || priceMicros < breakEven || groupLimitOf(bid, auction) === 0) continue;
    if (priceMicros < reserveMicros && !keepsMisses) continue;
    reserveMicros = Math.max(reserveMicros, floorMicros, breakEven);
    const ranked = {
      index,
      bid,
      priceMicros,
      reserveMicros,
      rule: ranksByModel ? rule : null,
      hasTail,
      weight: 0.5,
    };
    ranked.weight = weightAt(ranked, priceMicros, costMicros);
    rankedBids.push(ranked);
  }
  if (highestReserve === 0) return { rankedBids, reserve: undefined };
  return {
    rankedBids: keepsMisses ? withinReach(rankedBids, lowestReserve) : rankedBids,
    reserve: lowestReserve === highestReserve ? highestReserve : reserves,
  };
}

/** A bid under every reserve of the auction is below every possible winner, unless it is a deal. */
function withinReach(rankedBids: RankedBid[], lowestReserve: number): RankedBid[] {
  return rankedBids.filter(
    ({ bid, priceMicros }) => priceMicros >= lowestReserve || bid.pricing !== undefined,
  );
}

function settle(awards: Award[], auction: Auction, settings: Settings): Clearing<Trace> {
  const costMicros = toMicros(auction.cost ?? 0);
  const pricing = pricingOf(auction, settings);
  const priceStepMicros = priceStepMicrosOf(settings);
  const winners: Winner[] = [];
  const thresholds: number[] = [];
  const trace: Trace = { won: [], paid: [], thresholds: undefined, reserve: undefined };
  let gainMicros = 0;
  for (let slot = 0; slot < awards.length; slot++) {
    const { index, bid, priceMicros } = awards[slot].ranked;
    const { bidder, id, campaign, item, quality = 1 } = bid;
    const meanMicros = thresholdMicros(awards[slot], costMicros, priceStepMicros);
    const threshold = drawnOntoStep(meanMicros, priceStepMicros, auction.id, bid);
    const paidMicros = (bid.pricing ?? pricing) === 'first-price' ? priceMicros : threshold;
    const payment = fromMicros(paidMicros);
    if (campaign !== undefined) winners.push({ bidder, campaign, item, payment });
    else winners.push(id === undefined ? { bidder, payment } : { bidder, bid: id, payment });
    thresholds.push(threshold);
    trace.won.push(index);
    trace.paid.push(paidMicros);
    if (threshold !== paidMicros) trace.thresholds = thresholds;
    gainMicros += (auction.positions?.[slot] ?? 1) * (quality * paidMicros - costMicros);
  }
  const revenueMicros = totalOfPayments(trace.paid);
  return { outcome: { winners }, trace, revenueMicros, gainMicros, signal: highestSignal(auction) };
}

function highestSignal({ bids, signal }: Auction): number | undefined {
  if (signal !== undefined) return signal;
  let highest = -Infinity;
  for (const bid of bids) if (bid.signal !== undefined && bid.signal > highest) highest = bid.signal;
  return highest === -Infinity ? undefined : highest;
}
