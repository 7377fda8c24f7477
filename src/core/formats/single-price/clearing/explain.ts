import type { PastAuction } from '../../../contracts/format.js';
import { fromMicros, toMicros } from '../../../base/money.js';
import { downToStep, priceStepMicrosOf } from '../../../base/price-step.js';
import type { Trace } from './clear.js';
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

export interface BidFate {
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
  /** A winner's threshold. For a loser, the lowest price paid, or its reserve if that is higher. */
  minToWin: number;
}

type Past = Pick<PastAuction<Settings, Auction, Trace>, 'request' | 'trace' | 'settings'>;

export function explainAuction(past: Past): { pricing: PricingRule; bids: BidFate[] } {
  const { request, trace, settings } = past;
  const slotOf = new Map(trace.won.map((index, slot) => [index, slot]));
  const lowestPaidMicros = trace.paid.length > 0 ? Math.min(...trace.paid) : 0;
  const priceStepMicros = priceStepMicrosOf(settings);
  const whyLost = lossReasons(past);
  const bids = request.bids.map((bid, index): BidFate => {
    const slot = slotOf.get(index);
    const floor = sellerFloorMicros(bid, request, settings);
    const breakEven = breakEvenMicros(bid, toMicros(request.cost ?? 0), priceStepMicros);
    const learned = Array.isArray(trace.reserve) ? trace.reserve[index] : (trace.reserve ?? 0);
    const reserve = Math.max(floor, breakEven, bid.pricing ? 0 : learned);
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
      minToWin: fromMicros(
        slot === undefined ? Math.max(reserve, lowestPaidMicros) : (trace.thresholds ?? trace.paid)[slot],
      ),
    };
  });
  return { pricing: pricingOf(request, settings), bids };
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
