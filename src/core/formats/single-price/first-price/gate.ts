/** Tests on the arms themselves, with no model of bidders: a stratified difference in means, and change detection. */
import { type Estimate, sum } from '../../../base/statistics.js';
import {
  type ArmTotals,
  type Baseline,
  emptyArm,
  soldVariance,
  type Evidence,
  type Lottery,
  pooled,
  binOf,
  totalsByBin,
} from './evidence.js';

/** Arms within about 19% of a floor stand for it. A wider range has more trials, of floors that are less alike. */
const NEAR_BINS = 3;
/** Enough for the largest arm, at 40%, to stand out from the next, at 20%. */
const LATEST_TRIALS = 200;
/** Smaller drops can come from error in the baseline. */
const MEETING_DROP_MIN = 0.2;
/** High, because many starting points are tested and a false alarm throws evidence away. */
const CHANGE_Z = 3.5;

/** A difference in mean revenue, as a share of the revenue without learned floors. */
interface Contrast extends Estimate {
  trialCount: number;
}

/**
 * What the arms at each segment's floor earned over the arms without one, lottery by lottery.
 * It assumes nothing about bidders. `weights` weigh the segments.
 */
export function liftOnArms(segments: Evidence[], floors: number[], weights: number[]): Contrast {
  let [total, totalWeight, variance, trialCount] = [0, 0, 0, 0];
  // The trials of one draw err together. This adds up the products of their errors, pair by pair.
  let covariance = 0;
  const errorsByDraw = new Map<number, number>();
  segments.forEach(({ baseline, lotteries }, segment) => {
    if (floors[segment] === 0 || weights[segment] <= 0) return;
    const floorBin = binOf(floors[segment]);
    const isFloored = ({ bin }: { bin: number }): boolean => Math.abs(bin - floorBin) <= NEAR_BINS;
    const isControl = ({ bin }: { bin: number }): boolean => bin === -Infinity;
    const sides = (arms: ArmTotals[]): ArmTotals[] => [
      pooled(arms.filter(isFloored)),
      pooled(arms.filter(isControl)),
    ];
    const overall = sides([...totalsByBin(lotteries).values()]);
    const [means, variances] = [overall.map(meanOf), overall.map(varianceOf)];
    for (const { arms, shared } of lotteries) {
      const [floored, control] = sides(arms);
      if (floored.count === 0 || control.count === 0) continue;
      const precision =
        baseline.sellRate ** 2 / (variances[0] / floored.count + variances[1] / control.count);
      const weight = weights[segment] * precision;
      total += (weight * (meanOf(floored) - meanOf(control))) / baseline.sellRate;
      totalWeight += weight;
      variance += weight ** 2 / precision;
      trialCount += floored.count + control.count;
      for (const trial of shared) {
        if (!isFloored(trial) && !isControl(trial)) continue;
        const deviation = isFloored(trial)
          ? (trial.revenue - means[0]) / floored.count
          : (means[1] - trial.revenue) / control.count;
        const [error, earlier] = [
          (weight * deviation) / baseline.sellRate,
          errorsByDraw.get(trial.draw) ?? 0,
        ];
        covariance += error * earlier;
        errorsByDraw.set(trial.draw, earlier + error);
      }
    }
  });
  if (totalWeight === 0) return { mean: 0, standardError: 0, trialCount };
  const standardError = Math.sqrt(variance + 2 * Math.max(0, covariance)) / totalWeight;
  return { mean: total / totalWeight, standardError, trialCount };
}

/** The floor of the largest arm in the latest lotteries, which is the one in service. */
export function floorInService({ lotteries }: Evidence): number {
  const latest: Lottery[] = [];
  let counted = 0;
  for (const lottery of lotteries.toReversed()) {
    if (counted >= LATEST_TRIALS) break;
    latest.push(lottery);
    counted += pooled(lottery.arms).count;
  }
  const [largest] = [...totalsByBin(latest).values()].sort((one, other) => other.count - one.count);
  return largest ? largest.floors / largest.count : 0;
}

/**
 * Bidders have changed if of late a floor has clearly lost to none, or if they meet floors far less often
 * than they once met higher ones. Returns the lotteries since the clearest such change.
 */
export function lotteriesSinceChange(evidence: Evidence, floor: number): Lottery[] {
  const { baseline, lotteries } = evidence;
  let clearest = { lotteries, errors: CHANGE_Z };
  for (let count = 1; count < lotteries.length; count = Math.ceil(count * 1.25)) {
    const recent = lotteries.slice(-count);
    const lift = liftOnArms([{ ...evidence, lotteries: recent }], [floor], [1]);
    const now = meetingOnArms(recent, baseline, -Infinity);
    const before = meetingOnArms(lotteries.slice(0, -count), baseline, now.bin - NEAR_BINS);
    const drop =
      (before.mean - now.mean - MEETING_DROP_MIN) / Math.hypot(now.standardError, before.standardError);
    for (const errors of [drop, -lift.mean / lift.standardError]) {
      if (errors > clearest.errors) clearest = { lotteries: recent, errors };
    }
  }
  return clearest.lotteries;
}

/** For floors above a bin: the share of the sales under them that bidders came up to keep, and their mean bin. */
function meetingOnArms(lotteries: Lottery[], baseline: Baseline, above: number): Estimate & { bin: number } {
  const totals = totalsByBin(lotteries);
  const control = totals.get(-Infinity) ?? emptyArm(-Infinity);
  const arms = [...totals.values()].filter(({ bin }) => bin > above);
  const floored = pooled(arms);
  const weights = arms.map(({ floors, count }) => count * baseline.shareUnder(floors / count));
  const under = sum(weights) / floored.count;
  return {
    mean: 1 + (floored.sold / floored.count - control.sold / control.count) / under,
    standardError:
      Math.sqrt(soldVariance(floored) / floored.count + soldVariance(control) / control.count) / under,
    bin: sum(arms.map(({ bin }, at) => bin * weights[at])) / sum(weights),
  };
}

function meanOf({ floors, sold, excess, count }: ArmTotals): number {
  return ((floors / count) * sold + excess) / count;
}

/** Two pseudo-observations keep a small arm from looking certain. */
function varianceOf(arm: ArmTotals): number {
  return (Math.max(0, arm.revenueSquares - arm.count * meanOf(arm) ** 2) + 2) / (arm.count + 2);
}
