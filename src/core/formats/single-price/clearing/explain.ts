import type { PastAuction } from '../../../contracts/format.js';
import { fromMicros, toMicros } from '../../../base/money.js';
import { downToStep, priceStepMicrosOf } from '../../../base/price-step.js';
import { type Loss, lossesIn, type Replay } from './causes.js';
import type { Learned, Trace } from './clear.js';
import { type Entry, loserEntries } from './loser-thresholds.js';
import { type PricePart, priceSettersIn } from './price-setters.js';
import { conflictTest, groupLimitOf } from '../terms/constraints.js';
import { breakEvenMicros, sellerFloorMicros } from '../terms/ranked-bid.js';
import {
  type Auction,
  type Bid,
  competitorOf,
  pricingOf,
  type PricingRule,
  type Settings,
} from '../terms/request.js';
import type { Ranking } from '../terms/ranking.js';
import { ReserveRule } from '../terms/rules.js';

type Reason =
  | 'won'
  | 'below-floor'
  | 'below-cost'
  | 'below-reserve'
  | 'bidder-limit'
  | 'group-limit'
  | 'conflict'
  | 'no-room'
  | 'outbid'
  | 'outranked';

/** The fields of a `Loss`, and the last two, are given only in detail. */
export interface BidFate extends Partial<Loss> {
  bidder: string;
  bid?: string;
  price: number;
  /** The step below the price, where the price lies between two steps. */
  countedAs?: number;
  won: boolean;
  reason: Reason;
  /** The seller's floor for this bid. */
  floor: number;
  /** The lowest price at which it could win alone: the highest of the floor, the cost and the learned reserve. */
  reserve: number;
  payment?: number;
  /** Its threshold. Absent for a loser that no price would have saved, or whose threshold was not worked out. */
  minToWin?: number;
  /** A winner's slot, counted from 1. */
  position?: number;
  priceParts?: PricePart[];
}

type Past = Pick<PastAuction<Settings, Auction, Trace>, 'request' | 'trace' | 'settings'>;

/** Gives each bid the reserve that it carries as its signal. */
const STORED_RESERVES: Ranking = { ruleFor: (reserveMicros) => new ReserveRule(reserveMicros) };

/** `learned` is the model's part in the auction, or null if it had none. Without it, losers get no threshold. */
export function explainAuction(
  past: Past,
  learned?: Learned | null,
  inDetail = false,
): { pricing: PricingRule; bids: BidFate[] } {
  const { request, trace, settings } = past;
  const slotOf = new Map(trace.won.map((index, slot) => [index, slot]));
  const stored = learned && asStored(past, learned);
  const entries = stored === undefined ? undefined : loserEntries(request, settings, stored, trace.won);
  const priceStepMicros = priceStepMicrosOf(settings);
  const whyLost = lossReasons(past);
  const bids = request.bids.map((bid, index): BidFate => {
    const slot = slotOf.get(index);
    const floor = sellerFloorMicros(bid, request, settings);
    const breakEven = breakEvenMicros(bid, toMicros(request.cost ?? 0), priceStepMicros);
    const reserve = Math.max(floor, breakEven, bid.pricing ? 0 : storedReserveMicros(trace, index));
    const threshold =
      slot === undefined ? entries?.get(index)?.thresholdMicros : (trace.thresholds ?? trace.paid)[slot];
    const givenMicros = toMicros(bid.price);
    const price = downToStep(givenMicros, priceStepMicros);
    let reason: Reason;
    if (slot !== undefined) reason = 'won';
    else if (price < floor) reason = 'below-floor';
    else if ((bid.pricing === 'fixed-price' ? floor : price) < breakEven) reason = 'below-cost';
    else reason = price < reserve ? 'below-reserve' : whyLost(bid);
    return {
      bidder: bid.bidder,
      bid: bid.id,
      price: fromMicros(givenMicros),
      countedAs: price === givenMicros ? undefined : fromMicros(price),
      won: slot !== undefined,
      reason,
      floor: fromMicros(floor),
      reserve: fromMicros(reserve),
      payment: slot === undefined ? undefined : fromMicros(trace.paid[slot]),
      minToWin: threshold && fromMicros(threshold),
    };
  });
  if (inDetail) addDetail(bids, { ...past, learned: stored }, entries);
  return { pricing: pricingOf(request, settings), bids };
}

function addDetail(fates: BidFate[], replay: Replay, entries: Map<number, Entry | null> | undefined): void {
  const [lossOf, priceSettersOf] = [lossesIn(replay, entries), priceSettersIn(replay)];
  for (const [slot, place] of replay.trace.won.entries()) {
    fates[place].position = slot + 1;
    fates[place].priceParts = priceSettersOf(slot, toMicros(fates[place].reserve));
  }
  for (const [place, { reason }] of fates.entries()) {
    if (reason === 'won') continue;
    Object.assign(
      fates[place],
      lossOf(place, reason === 'outbid' || reason === 'outranked' ? 'rank' : reason),
    );
  }
}

function storedReserveMicros({ reserve = 0 }: Trace, index: number): number {
  return Array.isArray(reserve) ? reserve[index] : reserve;
}

/** Where bids rank by price, the stored reserves are all that the model did. */
function asStored({ request, trace, settings }: Past, learned: Learned): Learned {
  if (pricingOf(request, settings) === 'myerson') return learned;
  const signals = Float64Array.from(request.bids, (_, index) => storedReserveMicros(trace, index));
  return { ranking: STORED_RESERVES, signals };
}

/** Returns what kept a bid that met its reserve from joining the winners. */
function lossReasons({ request, trace, settings }: Past): (bid: Bid) => Reason {
  const winners = trace.won.map((index) => request.bids[index]);
  const winsByBidder = countsOf(winners.map(competitorOf));
  const winsByGroup = countsOf(winners.map(({ group }) => group));
  const conflict = conflictTest(request);
  const usedMicros = winners.reduce((total, { size = 0 }) => total + toMicros(size), 0);
  const countedMicros = ({ price }: Bid): number => downToStep(toMicros(price), priceStepMicrosOf(settings));
  const lowestWinningMicros = Math.min(...winners.map(countedMicros));
  return (bid) => {
    if ((winsByBidder.get(competitorOf(bid)) ?? 0) >= (request.winsPerBidder ?? 1)) return 'bidder-limit';
    if ((winsByGroup.get(bid.group) ?? 0) >= groupLimitOf(bid, request)) return 'group-limit';
    if (request.conflicts && winners.some((winner) => conflict(bid, winner))) return 'conflict';
    if (usedMicros + toMicros(bid.size ?? 0) > toMicros(request.capacity ?? Infinity)) return 'no-room';
    return countedMicros(bid) > lowestWinningMicros ? 'outranked' : 'outbid';
  };
}

function countsOf(names: (string | undefined)[]): Map<string | undefined, number> {
  const counts = new Map<string | undefined, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return counts;
}
