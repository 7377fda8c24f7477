import { sum } from '../../../base/statistics.js';
import { RUNG } from './evidence.js';
import type { RevenueCurve } from './response.js';

/**
 * The weight of each arm: the chosen floor, the control without one, and the trial arms. A segment that
 * has no use for a trial arm gives it the chosen floor. The weights are common, because Prebid draws once a page,
 * and Prebid Server takes none above 100.
 */
export const ARM_WEIGHTS = [100, 3, 1, 2, 4, 8, 16, 26, 40, 50];
export const ARM_SHARES = ARM_WEIGHTS.map((weight) => weight / sum(ARM_WEIGHTS));
const FIRST_TRIAL_ARM = 2;
/** A floor that the curve prefers and the gate has not yet passed runs in this arm. */
const CONTENDER_SHARE = ARM_SHARES.at(-2);

/** What trial arms may cost at worst: this share of revenue, and this share of what floors seem to add. */
const BUDGET = { ofRevenue: 0.0042, ofLift: 0.05 };
/** Standard errors by which a floor must beat none, and those taken off when choosing between floors. */
const PROOF_ERRORS = 1;
const CAUTION_ERRORS = 0.25;
/** A floor is worth a trial if, at this many errors above its estimate, it beats the chosen one by this share. */
const HOPE = { errors: 2, share: 0.003 };
/** How far past the highest floor tried a chosen floor may go, and how far a trial arm. */
const REACH = { chosen: 1.13, trial: 4 };
/** Where all bids are alike, a floor must pass them to show anything. */
const FIRST_REACH = 1.5;
const ARM_GAP = 1.1;

/** The seller's guard rails. */
export interface Ceiling {
  floor: number;
  sellRate: number;
}

function floorsUpTo(reach: number, curve: RevenueCurve, ceiling: Ceiling): number[] {
  const highest = Math.min(reach, ceiling.floor);
  const floors: number[] = [];
  const lowest = Math.max(curve.baseline.quantile(0.02), 0.05);
  for (let rung = Math.ceil(Math.log(lowest) / RUNG); rung * RUNG <= Math.log(highest); rung++) {
    floors.push(Math.exp(rung * RUNG));
  }
  return floors.filter((floor) => curve.sellRate(floor) >= ceiling.sellRate);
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
export function chooseFloor(curve: RevenueCurve, ceiling: Ceiling): number {
  const proven = floorsUpTo(curve.highestTried * REACH.chosen, curve, ceiling).filter(
    (floor) => curve.lift(floor) > PROOF_ERRORS * curve.error(floor, 0),
  );
  return bestOf(proven, (floor) => curve.lift(floor) - CAUTION_ERRORS * curve.error(floor, 0), 0) ?? 0;
}

/** A floor for each arm. Small arms take the boldest floors that might beat the chosen one, as the budget allows. */
export function planArms(curve: RevenueCurve, chosen: number, contender: number, ceiling: Ceiling): number[] {
  const { baseline } = curve;
  const lift = curve.lift(chosen);
  const floors = floorsUpTo(
    Math.max(baseline.quantile(0.95), REACH.trial * chosen, FIRST_REACH),
    curve,
    ceiling,
  );
  const hope = (floor: number): number => curve.lift(floor) - lift + HOPE.errors * curve.error(floor, chosen);
  const revenue = baseline.sellRate + lift;
  const risk = (floor: number): number => {
    // The curve is smooth, but past the floors tried there may be a cliff.
    const offCliff = lift - revenue * Math.max(0, 1 - (REACH.chosen * curve.highestTried) / floor);
    const wary = Math.min(curve.lift(floor) - curve.error(floor, chosen), offCliff);
    return Math.max(0, lift - Math.max(curve.liftIfIgnored(floor), wary));
  };
  let budget = BUDGET.ofRevenue * revenue + BUDGET.ofLift * lift;
  const arms = [chosen, 0];
  for (const share of ARM_SHARES.slice(FIRST_TRIAL_ARM)) {
    const open = floors.filter((floor) =>
      arms.every((taken) => floor > taken * ARM_GAP || floor < taken / ARM_GAP),
    );
    const within = (allowance: number): number | undefined =>
      bestOf(
        open.filter((floor) => share * risk(floor) <= allowance),
        hope,
        HOPE.share * revenue,
      );
    const isContenders = share === CONTENDER_SHARE && contender !== chosen;
    const floor = isContenders ? contender : (within(budget / 2) ?? within(budget) ?? chosen);
    budget -= share * risk(floor);
    arms.push(floor);
  }
  return arms;
}
