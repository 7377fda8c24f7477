// Turns expected gains into billed money, where a win is billed only on a click or an impression.
import { addToGroup } from '../../base/groups.js';
import { clamp, sum } from '../../base/statistics.js';
import { RATES_DIFFER_Z } from '../lift.js';
import type { Day } from './days.js';
import { addSums, noSums, sumOf, type Totals } from './totals.js';

/** The mean square of a charge over its squared mean, for amounts spread like an exponential. */
const CHARGE_SPREAD = 2;
/** One side may have been billed nothing at all. */
const RATIO_MAX = 1e6;

/** The share of a day's charges that has come, if delays are exponential. `ageDays` counts from the day's start. */
function shareArrived(ageDays: number, delayDays: number): number {
  if (delayDays === 0) return 1;
  const [oldest, youngest] = [Math.max(ageDays, 1e-3), Math.max(0, ageDays - 1)];
  return (
    1 - (delayDays * (Math.exp(-youngest / delayDays) - Math.exp(-oldest / delayDays))) / (oldest - youngest)
  );
}

/** Billed money for each unit that was billable, with the model over without it. */
interface RateRatio {
  ratio: number;
  /** Its standard error, or 0 where the two rates are taken to be the same. */
  error: number;
}

/** `due` is what it would have been billed at the same rate as the other side. */
const noSide = (): Record<'billed' | 'billable' | 'due', number> => ({ billed: 0, billable: 0, due: 0 });

/** Rates change from day to day by themselves, so each day's served auctions are set against its own holdout. */
function rateRatioOf(totals: Totals[]): RateRatio {
  const byDay = new Map<number, Totals[]>();
  for (const row of totals) addToGroup(byDay, row.day, row);
  const [served, held] = [noSide(), noSide()];
  const both = noSums();
  for (const rows of byDay.values()) {
    const all = sumOf(rows);
    if (all.billable <= 0 || !rows.some(({ isHoldout }) => isHoldout)) continue;
    addSums(both, all);
    for (const row of rows) {
      const side = row.strength > 0 ? served : held;
      side.billed += row.billed;
      side.billable += row.billable;
      side.due += (all.billed * row.billable) / all.billable;
    }
  }
  // Were the rates the same, each side would have its share of the charges.
  const oddsAgainstCharge = Math.max(0.01, 1 - both.charges / both.filled);
  const error = Math.sqrt(
    ((CHARGE_SPREAD * oddsAgainstCharge) / both.charges) *
      both.billable *
      (1 / served.billable + 1 / held.billable),
  );
  const [servedRate, heldRate] = [served.billed / served.due, held.billed / held.due];
  if (!(Math.abs(servedRate - heldRate) > RATES_DIFFER_Z * error)) return { ratio: 1, error: 0 };
  return { ratio: clamp(servedRate / heldRate, 1 / RATIO_MAX, RATIO_MAX), error };
}

/** What each day will have been billed once every charge has come. A buyer's costs are billed to nobody, and count as they are. */
export class Billing {
  readonly servedOverPlain: RateRatio;
  private readonly delayDays: number;
  private readonly usualRate: number;

  /** `now` is the day number with its fraction. */
  constructor(
    totals: Totals[],
    private readonly now: number,
  ) {
    const { billed, charges, chargeDelayDays } = sumOf(totals);
    this.delayDays = charges > 0 ? chargeDelayDays / charges : 0;
    const due = sum(totals.map(({ billable, day }) => billable * shareArrived(now - day, this.delayDays)));
    this.usualRate = due > 0 ? billed / due : 0;
    this.servedOverPlain = rateRatioOf(totals);
  }

  /** Less the seller's cost. */
  earnedOn(day: Day): number {
    return day.gain + (this.rateOn(day) - 1) * day.billable;
  }

  /** The same, had the day's own bids met no model. */
  earnedWithoutModelOn(day: Day): number {
    const cost = (day.billable - day.gain) / Math.max(0.1, 1 - day.pressure.lostSales);
    const billable = day.plainGain + cost;
    const servedPart = day.billable > 0 ? 1 - ((1 - day.servedShare) * billable) / day.billable : 0;
    const rate = this.rateOn(day) / (1 + servedPart * (this.servedOverPlain.ratio - 1));
    return day.plainGain + (rate - 1) * billable;
  }

  private rateOn({ day, billed, billable }: Day): number {
    if (billable <= 0) return 1;
    return billed / billable + this.usualRate * (1 - shareArrived(this.now - day, this.delayDays));
  }
}
