/** A batched bandit: served floors by a lower confidence bound, and trial floors by an upper one, at a capped cost. */
import { sum } from '../../../base/statistics.js';
import { BIN_WIDTH } from './evidence.js';
import type { RevenueCurve } from './response.js';

/**
 * The weight of each arm: the chosen floor, the control without one, and the trial arms. A segment that
 * has no use for a trial arm gives it the chosen floor. The weights are common, because Prebid draws once a page,
 * and Prebid Server takes none above 100.
 */
export const ARM_WEIGHTS = [100, 3, 1, 2, 4, 8, 16, 26, 40, 50];
export const ARM_SHARES = ARM_WEIGHTS.map((weight) => weight / sum(ARM_WEIGHTS));
export const CONTROL_ARM = 1;
/** After the chosen floor and the control. */
const FIRST_TRIAL_ARM = 2;
/** A floor that the curve prefers and the gate has not yet passed runs in this arm. */
const CHALLENGER_SHARE = ARM_SHARES.at(-2);

/**
 * What trial arms may cost at worst: a share of revenue, and a share of what floors seem to add. The first keeps the
 * loss under 0.5% where floors cannot help. Larger shares would learn faster.
 */
const EXPLORATION_COST_MAX = { ofRevenue: 0.0042, ofLift: 0.05 };
/** Standard errors by which a segment's floor must beat none. Low, because the gate then tests all segments together. */
const SIGNIFICANCE_Z = 1;
/** Standard errors taken off when choosing between floors, so that the better known of two like floors wins. */
const LOWER_BOUND_Z = 0.25;
/**
 * A floor is worth a trial if, at this many standard errors above its estimate, it beats the chosen one by this
 * share of revenue. Without the share, trials would never end.
 */
const UCB = { errors: 2, share: 0.003 };
/**
 * A chosen floor may lie two bins past the highest one tried, and a trial floor at four times the chosen one. Going
 * further would climb faster, and risk passing the point at which bidders drop out.
 */
const EXTRAPOLATION = { chosen: 1.13, trial: 4 };
/** Trials may always reach this multiple of the mean price. Where all bids are alike, a lower floor shows nothing. */
const TRIAL_RANGE_MIN = 1.5;
/** Floors within 10% of each other would teach nearly the same thing. */
const ARM_GAP = 1.1;

/** The seller's guard rails. */
export interface GuardRails {
  floor: number;
  sellRate: number;
}

function floorsUpTo(limit: number, curve: RevenueCurve, guardRails: GuardRails): number[] {
  const highest = Math.min(limit, guardRails.floor);
  const floors: number[] = [];
  const lowest = Math.max(curve.baseline.quantile(0.02), 0.05);
  for (let bin = Math.ceil(Math.log(lowest) / BIN_WIDTH); bin * BIN_WIDTH <= Math.log(highest); bin++) {
    floors.push(Math.exp(bin * BIN_WIDTH));
  }
  return floors.filter((floor) => curve.sellRate(floor) >= guardRails.sellRate);
}

function bestOf(floors: number[], score: (floor: number) => number, toBeat: number): number | undefined {
  let best: number | undefined;
  let bestScore = toBeat;
  for (const floor of floors) {
    const value = score(floor);
    if (value > bestScore) [best, bestScore] = [floor, value];
  }
  return best;
}

/** The best floor among those that the experiment has reached and shown to beat none, or 0. */
export function chooseFloor(curve: RevenueCurve, guardRails: GuardRails): number {
  const significant = floorsUpTo(curve.highestTried * EXTRAPOLATION.chosen, curve, guardRails).filter(
    (floor) => curve.lift(floor) > SIGNIFICANCE_Z * curve.error(floor, 0),
  );
  return bestOf(significant, (floor) => curve.lift(floor) - LOWER_BOUND_Z * curve.error(floor, 0), 0) ?? 0;
}

/** A floor for each arm. Small arms come first, since they can afford the riskiest floors. */
export function planArms(
  curve: RevenueCurve,
  chosen: number,
  challenger: number,
  guardRails: GuardRails,
): number[] {
  const { baseline } = curve;
  const lift = curve.lift(chosen);
  const floors = floorsUpTo(
    Math.max(baseline.quantile(0.95), EXTRAPOLATION.trial * chosen, TRIAL_RANGE_MIN),
    curve,
    guardRails,
  );
  const upperBound = (floor: number): number =>
    curve.lift(floor) - lift + UCB.errors * curve.error(floor, chosen);
  const revenue = baseline.sellRate + lift;
  const risk = (floor: number): number => {
    // The curve is smooth, but past the floors tried there may be a cliff.
    const offCliff = lift - revenue * Math.max(0, 1 - (EXTRAPOLATION.chosen * curve.highestTried) / floor);
    const lowerBound = Math.min(curve.lift(floor) - curve.error(floor, chosen), offCliff);
    return Math.max(0, lift - Math.max(curve.liftIfIgnored(floor), lowerBound));
  };
  let costLeft = EXPLORATION_COST_MAX.ofRevenue * revenue + EXPLORATION_COST_MAX.ofLift * lift;
  const arms = [chosen, 0];
  for (const share of ARM_SHARES.slice(FIRST_TRIAL_ARM)) {
    const open = floors.filter((floor) =>
      arms.every((taken) => floor > taken * ARM_GAP || floor < taken / ARM_GAP),
    );
    const within = (allowance: number): number | undefined =>
      bestOf(
        open.filter((floor) => share * risk(floor) <= allowance),
        upperBound,
        UCB.share * revenue,
      );
    const isForChallenger = share === CHALLENGER_SHARE && challenger !== chosen;
    const floor = isForChallenger ? challenger : (within(costLeft / 2) ?? within(costLeft) ?? chosen);
    costLeft -= share * risk(floor);
    arms.push(floor);
  }
  return arms;
}
