/** Sums a segment's trials by lottery and by floor. A lottery is a block of a randomised block design. */
import { addToGroup } from '../../../base/groups.js';
import { LIMITS } from '../../../base/limits.js';
import { countAtMost, mean, runningTotals, sum } from '../../../base/statistics.js';
import { HOLDOUT, type Trial } from './trials.js';

/** Floors are binned in steps of 6%. Revenue is flat near its peak, so finer bins would mostly thin the evidence. */
export const BIN_WIDTH = Math.log(1.06);
/** The baseline reads only this many of the newest prices. More would be steadier, and slower to follow the market. */
const BASELINE_TRIALS_MAX = 4_000;
/** Revenue is cut off at this quantile: no floor moves the highest bids, and they are most of the noise. */
const CAP_QUANTILE = 0.99;
/** A kernel of about ±16% around a floor, so that a cluster of equal prices does not put a step in the curve. */
const SMOOTHING = [0.85, 0.93, 1, 1.075, 1.175];
/** Untrusted reports of a floor count once there are this many more than a single sender could have made. */
const UNTRUSTED_MARGIN = 20;

/** How many of these trials could all be one untrusted sender's, since it is known for only a day at a time. */
function mostFromOneSender(trials: Trial[]): number {
  const counts = new Map<number, number>();
  for (const { day, trusted } of trials) if (!trusted) counts.set(day, (counts.get(day) ?? 0) + 1);
  return sum([...counts.values()].map((count) => Math.min(count, LIMITS.senderAuctionsPerRefitMax)));
}

/** What a segment earns without a learned floor. All its amounts are multiples of `scaleMicros`, the mean price. */
export class Baseline {
  readonly scaleMicros: number;
  readonly cap: number;
  /** Also the mean revenue. */
  readonly sellRate: number;
  private readonly prices: Float64Array;
  private readonly totals: Float64Array;
  private readonly count: number;

  constructor(trials: Trial[]) {
    const revenues = soldPricesOf(trials);
    // The cap must stand below the highest reports, which could all come from one sender.
    const untrusted = Math.min(mostFromOneSender(trials), Math.floor(revenues.length / 2));
    const capMicros = revenues[Math.floor(CAP_QUANTILE * (revenues.length - 1 - untrusted))];
    const unfloored = trials.filter(({ floor }) => floor === 0);
    const oldest = unfloored.filter(({ revenue }) => revenue > 0).at(-BASELINE_TRIALS_MAX);
    const recent = unfloored.slice(oldest ? unfloored.indexOf(oldest) : 0);
    const prices = soldPricesOf(recent).map((revenue) => Math.min(revenue, capMicros));
    this.scaleMicros = mean(prices);
    this.cap = capMicros / this.scaleMicros;
    this.prices = prices.map((revenue) => revenue / this.scaleMicros);
    this.count = recent.length;
    this.sellRate = prices.length / recent.length;
    this.totals = runningTotals(this.prices);
  }

  quantile(share: number): number {
    return this.prices[Math.floor(share * (this.prices.length - 1))];
  }

  /** The share of auctions that sell for less than a floor, smoothed. */
  shareUnder(floor: number): number {
    return mean(SMOOTHING.map((factor) => countAtMost(this.prices, floor * factor))) / this.count;
  }

  /** The mean amount by which revenue exceeds a floor. */
  excessOver(floor: number): number {
    const under = countAtMost(this.prices, floor);
    return (
      (this.totals[this.prices.length] - this.totals[under] - floor * (this.prices.length - under)) /
      this.count
    );
  }
}

export function soldPricesOf(trials: Trial[]): Float64Array {
  return Float64Array.from(trials, ({ revenue }) => revenue)
    .filter((revenue) => revenue > 0)
    .sort();
}

/** The trials of one floor in one lottery. Amounts are multiples of the segment's scale. */
export interface ArmTotals {
  bin: number;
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
  /** The trials that may share their draw with others, also in other lotteries. */
  shared: { draw: number; bin: number; revenue: number }[];
  lastRow: number;
}

export interface Evidence {
  baseline: Baseline;
  trialCount: number;
  /** Oldest first. */
  lotteries: Lottery[];
}

export function binOf(floor: number): number {
  return Math.round(Math.log(floor) / BIN_WIDTH);
}

export function emptyArm(bin: number): ArmTotals {
  return { bin, count: 0, floors: 0, sold: 0, excess: 0, excessSquares: 0, revenueSquares: 0 };
}

/** The variance of whether one trial sells, with Laplace's smoothing to keep it above zero. */
export function soldVariance({ sold, count }: ArmTotals): number {
  return ((sold + 1) * (count - sold + 1)) / (count + 2) ** 2;
}

export function evidenceOf(trials: Trial[]): Evidence {
  const baseline = new Baseline(trials);
  const bins = trials.map(({ floor }) => binOf(floor / baseline.scaleMicros));
  const byBin = new Map<number, Trial[]>();
  trials.forEach((trial, at) => addToGroup(byBin, bins[at], trial));
  const isVouched = new Map(
    [...byBin].map(([bin, own]) => [bin, own.length >= mostFromOneSender(own) + UNTRUSTED_MARGIN]),
  );
  const lotteries = new Map<number, Lottery>();
  let latest: Lottery | undefined;
  trials.forEach((trial, at) => {
    const bin = bins[at];
    if (Number.isNaN(trial.lottery) || (!trial.trusted && !isVouched.get(bin))) return;
    // The holdout joins the control arm of the lottery that was running in its segment.
    if (trial.lottery !== HOLDOUT) {
      latest = lotteries.get(trial.lottery);
      if (!latest) lotteries.set(trial.lottery, (latest = { arms: [], shared: [], lastRow: 0 }));
    }
    if (!latest) return;
    latest.lastRow = trial.row;
    let arm = latest.arms.find((other) => other.bin === bin);
    if (!arm) latest.arms.push((arm = emptyArm(bin)));
    const floor = trial.floor / baseline.scaleMicros;
    const revenue = Math.min(trial.revenue / baseline.scaleMicros, Math.max(baseline.cap, floor));
    const sold = revenue > 0 && revenue >= floor ? 1 : 0;
    if (trial.draw !== undefined) latest.shared.push({ draw: trial.draw, bin, revenue });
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
  const total = emptyArm(arms[0]?.bin ?? 0);
  for (const arm of arms) {
    for (const field of ['count', 'floors', 'sold', 'excess', 'excessSquares', 'revenueSquares'] as const) {
      total[field] += arm[field];
    }
  }
  return total;
}

/** Each floor's totals over all lotteries. */
export function totalsByBin(lotteries: Lottery[]): Map<number, ArmTotals> {
  const totals = new Map<number, ArmTotals>();
  for (const { arms } of lotteries) {
    for (const arm of arms) totals.set(arm.bin, pooled([arm, totals.get(arm.bin) ?? emptyArm(arm.bin)]));
  }
  return totals;
}
