import { fromMicros } from '../../base/money.js';
import { priceStepMicrosOf } from '../../base/price-step.js';
import { allocate, type Allocation, floorMicrosOf, tieOrder } from './clear.js';
import { type Step, stepsOf } from './demand.js';
import type { MultiUnitRequest, MultiUnitSettings } from './request.js';

export interface MultiUnitFate {
  bidder: string;
  won: boolean;
  reason: 'no-demand' | 'filled' | 'below-floor' | 'supply-exhausted' | 'outbid';
  units: number;
  payment: number;
  /** For a loser, the lowest price that is sure to win a unit. */
  winsFrom?: number;
}

export interface MultiUnitExplanation {
  floor: number;
  /** Whether the seller's cost is above its floors, and so stands in their place. */
  floorIsCost: boolean;
  lastWinningPrice: number | null;
  /** The place of the bid that got the last unit, when all were sold. */
  lastWinner?: number;
  /** The place of the bid that set a uniform price. Without one, the floor did. */
  priceSetBy?: number;
  bids: MultiUnitFate[];
}

/** A bid's last step that won anything, and its first that did not win in full. They may be the same. */
interface Margin {
  served?: Step;
  stopped?: Step;
}

function marginsOf(steps: Step[], { units }: Allocation): Margin[] {
  const [margins, unitsLeft] = [units.map((): Margin => ({})), [...units]];
  for (const step of steps) {
    if (unitsLeft[step.bid] > 0) margins[step.bid].served = step;
    if ((unitsLeft[step.bid] -= step.quantity) < 0) margins[step.bid].stopped ??= step;
  }
  return margins;
}

function reasonOf(
  { served, stopped }: Margin,
  { floorMicros, marginMicros }: Allocation,
): MultiUnitFate['reason'] {
  if (!stopped) return served ? 'filled' : 'no-demand';
  if (stopped.priceMicros < floorMicros) return 'below-floor';
  return stopped.priceMicros === marginMicros ? 'supply-exhausted' : 'outbid';
}

export function explainAuction(request: MultiUnitRequest, settings: MultiUnitSettings): MultiUnitExplanation {
  const allocation = allocate(request, settings);
  const { floorMicros, marginMicros, unitPriceMicros } = allocation;
  const priceStepMicros = priceStepMicrosOf(settings);
  const margins = marginsOf(stepsOf(request.bids, priceStepMicros), allocation);
  const byHash = tieOrder(request);
  const order = (one: { bid: number }, other: { bid: number }): number =>
    byHash(one, other) || one.bid - other.bid;
  const stepsAt = (side: keyof Margin, priceMicros: number | undefined): Step[] =>
    margins.flatMap(({ [side]: step }) => (step && step.priceMicros === priceMicros ? step : [])).sort(order);
  const last = stepsAt('served', marginMicros).at(-1);
  const setter =
    settings.clearingPrice === 'lowest-winning' ? last : stepsAt('stopped', unitPriceMicros).at(0);
  const winsFromMicros = (bid: number): number => {
    if (!last) return floorMicros;
    // A share in proportion may round to nothing.
    const winsTie = settings.ties === 'hash' && order({ bid }, last) < 0;
    return last.priceMicros + (winsTie ? 0 : priceStepMicros);
  };
  return {
    floor: fromMicros(floorMicros),
    floorIsCost: floorMicros > floorMicrosOf({ ...request, cost: 0 }, settings),
    lastWinningPrice: marginMicros === undefined ? null : fromMicros(marginMicros),
    lastWinner: last?.bid,
    priceSetBy: (unitPriceMicros ?? 0) > floorMicros ? setter?.bid : undefined,
    bids: request.bids.map(({ bidder }, at) => ({
      bidder,
      won: allocation.units[at] > 0,
      reason: reasonOf(margins[at], allocation),
      units: allocation.units[at],
      payment: fromMicros(allocation.paymentsMicros[at]),
      winsFrom: allocation.units[at] > 0 ? undefined : fromMicros(winsFromMicros(at)),
    })),
  };
}
