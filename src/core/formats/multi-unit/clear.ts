import { tieRank } from '../../base/hash.js';
import { toMicros } from '../../base/money.js';
import { priceStepMicrosOf, upToStep } from '../../base/price-step.js';
import { sum } from '../../base/statistics.js';
import { type Step, stepOfUnit, stepsOf } from './demand.js';
import type { MultiUnitRequest, MultiUnitSettings } from './request.js';

/** The lists follow the order of the bids. */
export interface Allocation {
  units: number[];
  paymentsMicros: number[];
  floorMicros: number;
  /** The price of the last unit on sale, when all are sold. */
  marginMicros?: number;
  /** Set in a uniform-price market. */
  unitPriceMicros?: number;
}

export function floorMicrosOf(
  { floor = 0, cost = 0 }: MultiUnitRequest,
  settings: MultiUnitSettings,
): number {
  return upToStep(toMicros(Math.max(settings.floor, floor, cost)), priceStepMicrosOf(settings));
}

/** Gives the units to the highest prices at or above the floor. */
export function allocate(request: MultiUnitRequest, settings: MultiUnitSettings): Allocation {
  const floorMicros = floorMicrosOf(request, settings);
  const steps = stepsOf(request.bids, priceStepMicrosOf(settings)).filter(
    (step) => step.priceMicros >= floorMicros,
  );
  const marginMicros = stepOfUnit(steps, request.units)?.priceMicros;
  const units = request.bids.map(() => 0);
  const bidMicros = request.bids.map(() => 0);
  const tied: Step[] = [];
  let [unitsLeft, highestLosingMicros] = [request.units, floorMicros];
  const award = (step: Step, quantity: number): void => {
    units[step.bid] += quantity;
    bidMicros[step.bid] += quantity * step.priceMicros;
    unitsLeft -= quantity;
    if (quantity < step.quantity) highestLosingMicros = Math.max(highestLosingMicros, step.priceMicros);
  };
  for (const step of steps) {
    if (step.priceMicros === marginMicros) tied.push(step);
    else award(step, step.priceMicros > (marginMicros ?? -1) ? step.quantity : 0);
  }
  if (tied.length > 1) tied.sort(tieOrder(request));
  const shares = (settings.ties === 'pro-rata' ? shareProRata : shareInOrder)(tied, unitsLeft);
  tied.forEach((step, at) => award(step, shares[at]));

  if (settings.format === 'pay-as-bid')
    return { units, paymentsMicros: bidMicros, floorMicros, marginMicros };
  const unitPriceMicros =
    settings.clearingPrice === 'lowest-winning' ? (marginMicros ?? floorMicros) : highestLosingMicros;
  const paymentsMicros = units.map((count) => count * unitPriceMicros);
  return { units, paymentsMicros, floorMicros, marginMicros, unitPriceMicros };
}

export function tieOrder({
  id,
  bids,
}: MultiUnitRequest): (first: { bid: number }, second: { bid: number }) => number {
  const ranks: number[] = [];
  const rankOf = (bid: number): number => (ranks[bid] ??= tieRank(id, bids[bid].bidder));
  const byText = (first = '', second = ''): number => Number(first > second) - Number(first < second);
  return ({ bid: first }, { bid: second }) =>
    rankOf(first) - rankOf(second) ||
    byText(bids[first].bidder, bids[second].bidder) ||
    byText(bids[first].id, bids[second].id);
}

function shareInOrder(tied: Step[], supply: number): number[] {
  let left = supply;
  return tied.map(({ quantity }) => {
    const share = Math.min(quantity, left);
    left -= share;
    return share;
  });
}

/** Rounds each share down, and gives the odd units out in tie order. */
function shareProRata(tied: Step[], supply: number): number[] {
  const wanted = tied.reduce((total, step) => total + BigInt(step.quantity), 0n);
  const shares = tied.map(({ quantity }) => Number((BigInt(quantity) * BigInt(supply)) / wanted));
  const oddUnits = supply - sum(shares);
  return shares.map((share, at) => (at < oddUnits ? share + 1 : share));
}

/** The lowest price at which one bid would have won each of its first units, ties going by the hash. */
export function pricesToBeatMicros(
  request: MultiUnitRequest,
  settings: MultiUnitSettings,
  bid: number,
  unitCount: number,
): number[] {
  const floorMicros = floorMicrosOf(request, settings);
  const order = tieOrder(request);
  const priceStepMicros = priceStepMicrosOf(settings);
  const rivals = stepsOf(request.bids, priceStepMicros)
    .filter((step) => step.bid !== bid && step.priceMicros >= floorMicros)
    .sort((first, second) => second.priceMicros - first.priceMicros || order(first, second));
  const prices = Array.from({ length: unitCount }, (_, unit) =>
    unit < request.units ? floorMicros : Infinity,
  );
  let unitsLeft = request.units;
  for (const step of rivals) {
    if (unitsLeft <= 0) break;
    const priceMicros = step.priceMicros + (order(step, { bid }) < 0 ? priceStepMicros : 0);
    prices.fill(priceMicros, Math.max(0, unitsLeft - step.quantity), unitsLeft);
    unitsLeft -= step.quantity;
  }
  return prices;
}
