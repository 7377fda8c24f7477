import { avalanche } from '../../base/hash.js';
import { LIMITS } from '../../base/limits.js';
import { AMOUNT_MAX_MICROS, toMicros } from '../../base/money.js';
import { downToStep } from '../../base/price-step.js';
import { invalid } from '../../base/problem.js';
import type { MultiUnitBid } from './request.js';

/** Some units wanted at one price. */
export interface Step {
  /** The place of its bid in the request. */
  bid: number;
  priceMicros: number;
  quantity: number;
}

/** The steps of all bids in order, with prices rounded down to the price step, and a bid's equal prices joined. */
export function stepsOf(bids: readonly MultiUnitBid[], priceStepMicros = 1): Step[] {
  const steps: Step[] = [];
  for (let bid = 0; bid < bids.length; bid++) {
    const { ladder, steps: stated } = bids[bid];
    const given = ladder ?? stated;
    if (!given || (ladder && stated))
      throw invalid(`bids[${bid}] needs exactly one of ladder, steps and values`);
    const field = ladder ? 'ladder' : 'steps';
    let last: Step | undefined;
    let [totalMicros, ceilingMicros] = [0, Infinity];
    for (let at = 0; at < given.length; at++) {
      const step = given[at];
      const givenMicros = toMicros(typeof step === 'number' ? step : step.price);
      const priceMicros = downToStep(givenMicros, priceStepMicros);
      const quantity = typeof step === 'number' ? 1 : step.quantity;
      if (givenMicros > ceilingMicros)
        throw invalid(`bids[${bid}].${field}[${at}] is above the price before it`);
      ceilingMicros = givenMicros;
      if (last?.priceMicros === priceMicros) last.quantity += quantity;
      else steps.push((last = { bid, priceMicros, quantity }));
      totalMicros += givenMicros * quantity;
    }
    if (totalMicros > AMOUNT_MAX_MICROS)
      throw invalid(`bids[${bid}].${field} adds up to more than ${LIMITS.amountMax}`);
  }
  return steps;
}

/** The step that holds the `position`th highest unit, counted from 1. Weighted quickselect, in linear expected time. */
export function stepOfUnit(steps: readonly Step[], position: number): Step | undefined {
  let [candidates, remaining] = [steps, position];
  while (candidates.length > 0) {
    const pivot = candidates[avalanche(candidates.length + remaining) % candidates.length];
    const [higher, lower]: Step[][] = [[], []];
    let [unitsHigher, unitsEqual] = [0, 0];
    for (const step of candidates) {
      if (step.priceMicros < pivot.priceMicros) lower.push(step);
      else if (step.priceMicros === pivot.priceMicros) unitsEqual += step.quantity;
      else {
        higher.push(step);
        unitsHigher += step.quantity;
      }
    }
    if (remaining <= unitsHigher) candidates = higher;
    else if (remaining <= unitsHigher + unitsEqual) return pivot;
    else [candidates, remaining] = [lower, remaining - unitsHigher - unitsEqual];
  }
  return undefined;
}
