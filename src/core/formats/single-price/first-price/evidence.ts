import { LIMITS } from '../../../base/limits.js';
import { countAtMost, mean } from '../../../base/statistics.js';
import { HOLDOUT, type Trial } from './trials.js';

/** Floors within one rung count as the same floor. */
export const RUNG = Math.log(1.06);
const BASELINE_TRIALS_MAX = 4_000;
/** Revenue is cut off at this quantile: no floor moves the highest bids, and they are most of the noise. */
const CAP_QUANTILE = 0.99;
const SMOOTHING = [0.85, 0.93, 1, 1.075, 1.175];
/** Untrusted reports of a floor count once there are this many, which no single sender can reach. */
const UNTRUSTED_TRIALS_MIN = 30;

/** What a segment earns without a learned floor. All its amounts are multiples of `scaleMicros`, the mean sale. */
export class Baseline {
  readonly scaleMicros: number;
  readonly cap: number;
  /** Also the mean revenue. */
  readonly sellRate: number;
  private readonly sales: Float64Array;
  private readonly totals: Float64Array;
  private readonly count: number;

  constructor(trials: Trial[]) {
    const revenues = salesOf(trials);
    // The cap must stand below the highest reports, which could all come from one sender.
    const doubted = trials.some(({ trusted }) => !trusted) ? LIMITS.senderAuctionsPerRefitMax : 0;
    const capMicros = revenues[Math.floor(CAP_QUANTILE * (revenues.length - 1 - doubted))];
    const unfloored = trials.filter(({ floor }) => floor === 0);
    const oldest = unfloored.filter(({ revenue }) => revenue > 0).at(-BASELINE_TRIALS_MAX);
    const recent = unfloored.slice(oldest ? unfloored.indexOf(oldest) : 0);
    const sales = salesOf(recent).map((revenue) => Math.min(revenue, capMicros));
    this.scaleMicros = mean(sales);
    this.cap = capMicros / this.scaleMicros;
    this.sales = sales.map((revenue) => revenue / this.scaleMicros);
    this.count = recent.length;
    this.sellRate = sales.length / recent.length;
    this.totals = new Float64Array(sales.length + 1);
    this.sales.forEach((sale, at) => (this.totals[at + 1] = this.totals[at] + sale));
  }

  quantile(share: number): number {
    return this.sales[Math.floor(share * (this.sales.length - 1))];
  }

  /** The share of auctions that sell for less than a floor, smoothed. */
  shareUnder(floor: number): number {
    return mean(SMOOTHING.map((factor) => countAtMost(this.sales, floor * factor))) / this.count;
  }

  /** The mean amount by which revenue exceeds a floor. */
  excessOver(floor: number): number {
    const under = countAtMost(this.sales, floor);
    return (this.totals.at(-1)! - this.totals[under] - floor * (this.sales.length - under)) / this.count;
  }
}

export function salesOf(trials: Trial[]): Float64Array {
  return Float64Array.from(trials, ({ revenue }) => revenue)
    .filter((revenue) => revenue > 0)
    .sort();
}

/** The trials of one floor in one lottery. Amounts are multiples of the segment's scale. */
export interface ArmTotals {
  rung: number;
  count: number;
  floors: number;
  /** Those that sold at the floor or above. */
  sold: number;
  /** Revenue beyond the floor. */
  excess: number;
  excessSquares: number;
  revenueSquares: number;
}

/** Auctions that differ by nothing but the draw. */
export interface Lottery {
  arms: ArmTotals[];
  lastRow: number;
}

export interface Evidence {
  baseline: Baseline;
  trialCount: number;
  /** Oldest first. */
  lotteries: Lottery[];
}

export function rungOf(floor: number): number {
  return Math.round(Math.log(floor) / RUNG);
}

export function emptyArm(rung: number): ArmTotals {
  return { rung, count: 0, floors: 0, sold: 0, excess: 0, excessSquares: 0, revenueSquares: 0 };
}

/** Of whether one trial sells. One imagined sale and one imagined miss keep it above zero. */
export function soldVariance({ sold, count }: ArmTotals): number {
  return ((sold + 1) * (count - sold + 1)) / (count + 2) ** 2;
}

export function evidenceOf(trials: Trial[]): Evidence {
  const baseline = new Baseline(trials);
  const rungs = trials.map(({ floor }) => rungOf(floor / baseline.scaleMicros));
  const rungCounts = new Map<number, number>();
  for (const rung of rungs) rungCounts.set(rung, (rungCounts.get(rung) ?? 0) + 1);
  const lotteries = new Map<number, Lottery>();
  let latest: Lottery | undefined;
  trials.forEach((trial, at) => {
    const rung = rungs[at];
    if (Number.isNaN(trial.lottery) || (!trial.trusted && rungCounts.get(rung)! < UNTRUSTED_TRIALS_MIN))
      return;
    // The holdout joins the control arm of the lottery that was running in its segment.
    if (trial.lottery !== HOLDOUT) {
      latest = lotteries.get(trial.lottery);
      if (!latest) lotteries.set(trial.lottery, (latest = { arms: [], lastRow: 0 }));
    }
    if (!latest) return;
    latest.lastRow = trial.row;
    let arm = latest.arms.find((other) => other.rung === rung);
    if (!arm) latest.arms.push((arm = emptyArm(rung)));
    const floor = trial.floor / baseline.scaleMicros;
    const revenue = Math.min(trial.revenue / baseline.scaleMicros, Math.max(baseline.cap, floor));
    const sold = revenue > 0 && revenue >= floor ? 1 : 0;
    arm.count++;
    arm.floors += floor;
    arm.sold += sold;
    arm.excess += revenue - sold * floor;
    arm.excessSquares += (revenue - sold * floor) ** 2;
    arm.revenueSquares += revenue ** 2;
  });
  const compared = [...lotteries.values()].filter(({ arms }) => arms.length > 1);
  return {
    baseline,
    trialCount: trials.length,
    lotteries: compared.sort((one, other) => one.lastRow - other.lastRow),
  };
}

export function pooled(arms: ArmTotals[]): ArmTotals {
  const total = emptyArm(arms[0]?.rung ?? 0);
  for (const arm of arms) {
    for (const field of ['count', 'floors', 'sold', 'excess', 'excessSquares', 'revenueSquares'] as const) {
      total[field] += arm[field];
    }
  }
  return total;
}

/** Each floor's totals over all lotteries. */
export function totalsByRung(lotteries: Lottery[]): Map<number, ArmTotals> {
  const totals = new Map<number, ArmTotals>();
  for (const { arms } of lotteries) {
    for (const arm of arms) totals.set(arm.rung, pooled([arm, totals.get(arm.rung) ?? emptyArm(arm.rung)]));
  }
  return totals;
}
