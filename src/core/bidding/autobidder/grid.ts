/** The prices that an autobidder can bid. Level 0 is the price 0, level 1 the lowest price, and each further one a step more. */
import { downToStep } from '../../base/price-step.js';
import type { Plan } from './settings.js';

/** What one auction accepts. */
export interface Terms {
  floorMicros: number;
  /** The auction rounds prices down to a multiple of this. */
  priceStepMicros: number;
}

export function priceMicrosAt(plan: Plan, level: number): number {
  return level === 0 ? 0 : (level + plan.skippedSteps) * plan.stepMicros;
}

/** The lowest level at or above a price, or `levelCount` if there is none. */
export function levelReaching(plan: Plan, priceMicros: number): number {
  if (priceMicros <= 0) return 0;
  const level = Math.ceil(priceMicros / plan.stepMicros) - plan.skippedSteps;
  return Math.min(plan.levelCount, Math.max(1, level));
}

/** Whether an auction would turn a level away, or round it down to the same price as the level below. */
export function isPointless(plan: Plan, level: number, terms: Terms | undefined): boolean {
  if (!terms || level === 0) return false;
  const priceMicros = downToStep(priceMicrosAt(plan, level), terms.priceStepMicros);
  return priceMicros < terms.floorMicros || priceMicros <= priceMicrosAt(plan, level - 1);
}
