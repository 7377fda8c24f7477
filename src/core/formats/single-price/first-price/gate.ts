import { type Estimate, sum } from '../../../base/statistics.js';
import {
  type ArmTotals,
  type Baseline,
  emptyArm,
  soldVariance,
  type Evidence,
  type Lottery,
  pooled,
  rungOf,
  totalsByRung,
} from './evidence.js';

/** Arms this many rungs from a floor stand for it. */
const NEAR_RUNGS = 3;
const LATEST_TRIALS = 200;
/** Smaller drops can come from error in the baseline. */
const RESCUE_DROP_MIN = 0.2;
const REVERSAL_ERRORS = 3.5;

/** A difference in mean revenue, as a share of the revenue without learned floors. */
interface Contrast extends Estimate {
  trialCount: number;
}

/**
 * What the arms at each segment's floor earned over the arms without one, lottery by lottery.
 * It assumes nothing about bidders. `stakes` weigh the segments.
 */
export function liftOnArms(segments: Evidence[], floors: number[], stakes: number[]): Contrast {
  let [total, weights, spread, trialCount] = [0, 0, 0, 0];
  segments.forEach(({ baseline, lotteries }, segment) => {
    if (floors[segment] === 0 || stakes[segment] <= 0) return;
    const rung = rungOf(floors[segment]);
    const sides = (arms: ArmTotals[]): ArmTotals[] => [
      pooled(arms.filter((arm) => Math.abs(arm.rung - rung) <= NEAR_RUNGS)),
      pooled(arms.filter((arm) => arm.rung === -Infinity)),
    ];
    const variances = sides([...totalsByRung(lotteries).values()]).map(varianceOf);
    for (const { arms } of lotteries) {
      const [floored, control] = sides(arms);
      if (floored.count === 0 || control.count === 0) continue;
      const precision =
        baseline.sellRate ** 2 / (variances[0] / floored.count + variances[1] / control.count);
      const weight = stakes[segment] * precision;
      total += (weight * (meanOf(floored) - meanOf(control))) / baseline.sellRate;
      weights += weight;
      spread += weight ** 2 / precision;
      trialCount += floored.count + control.count;
    }
  });
  if (weights === 0) return { mean: 0, standardError: 0, trialCount };
  return { mean: total / weights, standardError: Math.sqrt(spread) / weights, trialCount };
}

/** The floor of the largest arm in the latest lotteries, which is the one in service. */
export function floorInService({ lotteries }: Evidence): number {
  const latest: Lottery[] = [];
  for (let counted = 0; counted < LATEST_TRIALS && latest.length < lotteries.length;) {
    latest.push(lotteries.at(-1 - latest.length)!);
    counted += pooled(latest.at(-1)!.arms).count;
  }
  const [largest] = [...totalsByRung(latest).values()].sort((one, other) => other.count - one.count);
  return largest ? largest.floors / largest.count : 0;
}

/**
 * Bidders have changed if of late a floor has clearly lost to none, or if they meet floors far less often
 * than they once met higher ones. Returns the lotteries since the clearest such change.
 */
export function lotteriesStillTrue(evidence: Evidence, floor: number): Lottery[] {
  const { baseline, lotteries } = evidence;
  let clearest = { lotteries, errors: REVERSAL_ERRORS };
  for (let count = 1; count < lotteries.length; count = Math.ceil(count * 1.25)) {
    const recent = lotteries.slice(-count);
    const lift = liftOnArms([{ ...evidence, lotteries: recent }], [floor], [1]);
    const now = rescueOnArms(recent, baseline, -Infinity);
    const before = rescueOnArms(lotteries.slice(0, -count), baseline, now.rung - NEAR_RUNGS);
    const drop =
      (before.mean - now.mean - RESCUE_DROP_MIN) / Math.hypot(now.standardError, before.standardError);
    for (const errors of [drop, -lift.mean / lift.standardError]) {
      if (errors > clearest.errors) clearest = { lotteries: recent, errors };
    }
  }
  return clearest.lotteries;
}

/** The share of the sales under floors above a rung that bidders came up to save, and those floors' mean rung. */
function rescueOnArms(lotteries: Lottery[], baseline: Baseline, above: number): Estimate & { rung: number } {
  const totals = totalsByRung(lotteries);
  const control = totals.get(-Infinity) ?? emptyArm(-Infinity);
  const arms = [...totals.values()].filter(({ rung }) => rung > above);
  const floored = pooled(arms);
  const stakes = arms.map(({ floors, count }) => count * baseline.shareUnder(floors / count));
  const under = sum(stakes) / floored.count;
  return {
    mean: 1 + (floored.sold / floored.count - control.sold / control.count) / under,
    standardError:
      Math.sqrt(soldVariance(floored) / floored.count + soldVariance(control) / control.count) / under,
    rung: sum(arms.map(({ rung }, at) => rung * stakes[at])) / sum(stakes),
  };
}

function meanOf({ floors, sold, excess, count }: ArmTotals): number {
  return ((floors / count) * sold + excess) / count;
}

/** Two imagined trials keep a small arm from looking certain. */
function varianceOf(arm: ArmTotals): number {
  return (Math.max(0, arm.revenueSquares - arm.count * meanOf(arm) ** 2) + 2) / (arm.count + 2);
}
