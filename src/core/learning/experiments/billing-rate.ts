// Turns expected gains into billed money, where a win is billed only on a click or an impression.
import { sum } from '../../base/statistics.js';
import { sumOf, type Totals } from './totals.js';

/** Billed money for each unit that was billable, once every charge has come. */
export interface BillingRates {
  served: number;
  plain: number;
  /** The standard error of their ratio, or 0 where they are taken to be the same. */
  ratioError: number;
}

/** Clicks are few, so the two rates are told apart only when they differ by this many standard errors. */
const DIFFERENCE_Z = 3;
/** The mean square of a charge over its squared mean, for amounts spread like an exponential. */
const CHARGE_SPREAD = 2;

/** The share of a day's charges that has come, if delays are exponential. `ageDays` counts from the day's start. */
function shareArrived(ageDays: number, delayDays: number): number {
  if (delayDays === 0) return 1;
  const [oldest, youngest] = [Math.max(ageDays, 1e-3), Math.max(0, ageDays - 1)];
  return (
    1 - (delayDays * (Math.exp(-youngest / delayDays) - Math.exp(-oldest / delayDays))) / (oldest - youngest)
  );
}

/** `now` is the day number with its fraction. A buyer's costs are not billed to anyone, and count as they are. */
export function billingRatesOf(totals: Totals[], now: number): BillingRates {
  const all = sumOf(totals);
  if (all.billable <= 0) return { served: 1, plain: 1, ratioError: 0 };
  const delayDays = all.charges > 0 ? all.chargeDelayDays / all.charges : 0;
  const rateOf = (rows: Totals[]): { rate: number; variance: number } => {
    const { billed, charges, filled } = sumOf(rows);
    const due = sum(rows.map(({ billable, day }) => billable * shareArrived(now - day, delayDays)));
    const variance = (CHARGE_SPREAD * Math.max(0.01, 1 - charges / filled)) / charges;
    return { rate: due > 0 ? billed / due : 0, variance };
  };
  const served = rateOf(totals.filter(({ strength }) => strength > 0));
  const plain = rateOf(totals.filter(({ strength }) => strength === 0));
  const ratioError = Math.sqrt(served.variance + plain.variance);
  if (
    Math.abs(Math.log(served.rate / plain.rate)) > DIFFERENCE_Z * ratioError &&
    served.rate * plain.rate > 0
  )
    return { served: served.rate, plain: plain.rate, ratioError };
  const { rate } = rateOf(totals);
  return { served: rate, plain: rate, ratioError: 0 };
}
