import type { Random } from '../../base/random.js';
import { firstPlan, MEMORY_DAYS, nextPlan, type Plan } from './controller.js';
import { Findings } from './findings.js';
import {
  addAuction,
  bidSumsOf,
  type Sale,
  type Strength,
  STRENGTHS,
  type Sums,
  TotalsTable,
} from './totals.js';

/** The experiment of a market in memory, as a server runs it. */
export class OfflineExperiment {
  /** Undefined until a model serves. */
  plan: Plan | undefined;
  private readonly table = new TotalsTable();

  constructor(
    private readonly random: Random,
    private readonly holdout = 0.05,
    private readonly biddersRecur = true,
  ) {}

  /** Call it as each day begins. */
  beginDay(day: number, hasModel: boolean): void {
    if (!this.plan) this.plan = hasModel ? firstPlan(day) : undefined;
    else if (day >= this.plan.untilDay)
      this.plan = nextPlan(this.plan, this.findings(day, day - MEMORY_DAYS), this.random);
  }

  /** Clears one auction at the strength in force. Its charges are to be added to `sums`. */
  sell<Outcome extends Sale>(
    day: number,
    auction: { signal?: number; bids: readonly object[] },
    clearAt: (strength: Strength) => Outcome,
  ): { outcome: Outcome; sums: Sums } {
    const planned = this.plan?.strength ?? 0;
    const isHoldout = planned > 0 && this.random() < this.holdout;
    const strength = isHoldout ? 0 : planned;
    const outcome = clearAt(strength);
    const sales = strength > 0 && STRENGTHS.map((each) => (each === strength ? outcome : clearAt(each)));
    const sums = this.table.of(day, strength, isHoldout);
    const { gain, filled } = outcome;
    const { bids, pricedBids, logPrices } = bidSumsOf(auction.bids);
    const replay = sales ? { weight: 1, sales } : undefined;
    const { signal } = auction;
    addAuction(sums, { bids, pricedBids, logPrices, gain, filled, signal, billable: gain, replay }, strength);
    return { outcome, sums };
  }

  findings(now: number, fromDay = -Infinity): Findings {
    const totals = this.table.all().filter(({ day }) => day >= fromDay);
    return new Findings(totals, now, this.biddersRecur);
  }
}
