import type { Estimate } from '../statistics.js';
import { type ArmTotals, type Evidence, type Lottery, pooled, rungOf, totalsByRung } from './evidence.js';

/** Arms this many rungs from a floor stand for it. */
const NEAR_RUNGS = 3;
const LATEST_TRIALS = 200;
const REVERSAL_ERRORS = 3.5;

/** A difference in mean revenue, as a share of the revenue without learned floors. */
export interface Contrast extends Estimate {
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

/** If a floor has clearly lost to none of late, bidders have changed. Returns the lotteries since then. */
export function lotteriesStillTrue(evidence: Evidence, floor: number): Lottery[] {
  for (let count = 1; count < evidence.lotteries.length; count = Math.ceil(count * 1.5)) {
    const lotteries = evidence.lotteries.slice(-count);
    const { mean, standardError } = liftOnArms([{ ...evidence, lotteries }], [floor], [1]);
    if (mean < -REVERSAL_ERRORS * standardError) return lotteries;
  }
  return evidence.lotteries;
}

function meanOf({ floors, sold, excess, count }: ArmTotals): number {
  return ((floors / count) * sold + excess) / count;
}

/** Two imagined trials keep a small arm from looking certain. */
function varianceOf(arm: ArmTotals): number {
  return (Math.max(0, arm.revenueSquares - arm.count * meanOf(arm) ** 2) + 2) / (arm.count + 2);
}
