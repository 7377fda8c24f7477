// What the experiment learns from one auction: above all, what the same bids would have brought at every other strength.
import { getOrCreate } from '../../core/base/groups.js';
import { hashText } from '../../core/base/hash.js';
import { LIMITS } from '../../core/base/limits.js';
import { MICROS_PER_UNIT } from '../../core/base/money.js';
import { Problem } from '../../core/base/problem.js';
import { sum } from '../../core/base/statistics.js';
import {
  type BaseRequest,
  type Clearing,
  type ClearingContext,
  LongSearch,
} from '../../core/contracts/format.js';
import type { BaseSettings } from '../../core/contracts/settings.js';
import {
  bidSumsOf,
  type Observation,
  type Replay,
  type Sale,
  STRENGTHS,
} from '../../core/learning/experiments/totals.js';
import { MINUTE_MS } from '../markets/calendar.js';
import type { Market } from '../markets/market.js';

/** The bids that this replica has cleared under a model in the market's current minute. */
const loads = new WeakMap<Market, { minute: number; bids: number }>();

/** How many auctions this one stands for, or 0 if it is not replayed. The draw never looks at its own bids. */
function replayWeight(market: Market, { id, bids }: BaseRequest, nowMs: number): number {
  const minute = Math.floor(nowMs / MINUTE_MS);
  const load = getOrCreate(loads, market, () => ({ minute, bids: 0 }));
  if (load.minute !== minute) Object.assign(load, { minute, bids: 0 });
  const weight = Math.min(LIMITS.replayOneInMax, 1 + Math.floor(load.bids / LIMITS.replayedBidsPerMinute));
  load.bids += 1 + bids.length;
  return hashText(id, minute) % weight === 0 ? weight : 0;
}

/** Its gains are in micros of a price. Undefined for an auction that is not drawn, or that cannot be replayed. */
export function replayOf(
  market: Market,
  request: BaseRequest,
  context: ClearingContext<BaseSettings, unknown, unknown>,
  served: Clearing,
): Replay | undefined {
  const { format, settings } = market;
  if (context.model === null || !market.isExperimenting || format.bidsAnswerModel?.(request, settings))
    return undefined;
  const weight = replayWeight(market, request, context.nowMs);
  if (weight === 0) return undefined;
  const saleOf = ({ gainMicros, outcome }: Clearing): Sale => ({
    gain: gainMicros,
    filled: format.fill(request, outcome.winners, settings).filled,
  });
  try {
    const [actual, plain] = [
      served,
      format.clear(request, { ...context, model: null, inference: undefined }),
    ].map(saleOf);
    const sales = STRENGTHS.map((strength): Sale => {
      if (strength === 0) return plain;
      if (strength === context.strength) return actual;
      if (format.softens?.(settings)) return saleOf(format.clear(request, { ...context, strength }));
      return {
        gain: plain.gain + strength * (actual.gain - plain.gain),
        filled: plain.filled + strength * (actual.filled - plain.filled),
      };
    });
    return { weight, sales };
  } catch (error) {
    // A measurement must neither hold up an auction nor refuse one.
    if (error instanceof LongSearch || error instanceof Problem) return undefined;
    throw error;
  }
}

/** The cost of a slot counts by the weight of its position, as its payment does. */
export function sellerCostOf(
  { cost = 0, positions }: BaseRequest & { cost?: number },
  filled: number,
): number {
  return cost * (cost > 0 && positions ? sum(positions.slice(0, filled)) : filled);
}

/** `moneyPerPrice` is what a price of 1 comes to, which is not 1 where prices are by the thousand. */
export function observationOf(
  request: BaseRequest & { signal?: number },
  { gainMicros, filled, replay }: { gainMicros: number; filled: number; replay: Replay | undefined },
  moneyPerPrice: number,
): Observation {
  const scale = moneyPerPrice / MICROS_PER_UNIT;
  const gain = scale * gainMicros;
  const { bids, pricedBids, logPrices } = bidSumsOf(request.bids);
  return {
    bids,
    pricedBids,
    logPrices,
    // A bid's own signal is left out, since it comes and goes with the bidder.
    signal: request.signal,
    gain,
    filled,
    billable: gain + moneyPerPrice * sellerCostOf(request, filled),
    replay: replay && {
      weight: replay.weight,
      sales: replay.sales.map((sale) => ({ gain: scale * sale.gain, filled: sale.filled })),
    },
  };
}
