import { LIMITS } from '../../base/limits.js';
import { sum } from '../../base/statistics.js';
import type { Game } from '../../contracts/game.js';
import { blackBoxOracle } from './black-box.js';
import { gradientOracle } from './gradient.js';
import { languageModelOracle, type Proposer } from './language-model.js';
import { policyOracle } from './policy.js';
import type { Oracle } from './search.js';

/** Reading one value into an auction takes about as long as this many steps of a search. */
const STEPS_PER_VALUE = 200;
/** Work is cut by a tenth at a time, so a plan ends close to the limit. */
const SHRINKAGE = 0.9;
/** Work is cut down to each of these in turn, so that neither the cases nor the searches dwindle alone. */
const REDUCTIONS = [
  { cases: 160, effort: 1 },
  { cases: 160, effort: 0.1 },
  { cases: 16, effort: 0.1 },
  { cases: 16, effort: 0.01 },
  { cases: 1, effort: 0.01 },
];

interface Plan {
  /** How many of the newest cases are tried. */
  cases: number;
  effort: number;
}

interface Oracles {
  trainedAgainst: Oracle[];
  heldOut: Oracle[];
  /** For each shifted distribution. */
  shifted: Oracle[];
}

/** A few steps uphill from the truth, which is all that a weakly trained network has met. */
export function weakOracle(): Oracle {
  return gradientOracle(2, 1);
}

export function oraclesAt(effort: number, proposer?: Proposer, isWeaklyTrained = false): Oracles {
  const scaled = (usual: number): number => Math.ceil(usual * effort);
  // Only an audit that was cut down has an effort below a tenth, and then its one climb is shortened.
  const steps = (usual: number): number => Math.min(usual, scaled(10 * usual));
  const heldOut = [
    gradientOracle(steps(40), scaled(6)),
    blackBoxOracle(scaled(60)),
    blackBoxOracle(scaled(600)),
  ];
  if (proposer) heldOut.push(languageModelOracle(proposer, scaled(6)));
  const curriculum = [gradientOracle(steps(25), 1), policyOracle(scaled(200), 16)];
  return {
    trainedAgainst: isWeaklyTrained ? [weakOracle()] : curriculum,
    heldOut: isWeaklyTrained ? [...curriculum, ...heldOut] : heldOut,
    shifted: [gradientOracle(steps(25), 1), blackBoxOracle(scaled(120))],
  };
}

/** As much of what is wanted as fits the limit. It counts steps and reads no clock, so that a sheet can be reproduced. */
export function affordablePlan(game: Game, wanted: Plan, shiftCount: number, proposer?: Proposer): Plan {
  const stepsPerTrial = STEPS_PER_VALUE * game.seatCount * game.entryNames.length + (game.searchSteps ?? 0);
  const isAffordable = ({ cases, effort }: Plan): boolean => {
    const { trainedAgainst, heldOut, shifted } = oraclesAt(effort, proposer);
    const trials = (oracles: Oracle[]): number => sum(oracles.map((oracle) => oracle.trials(game, cases)));
    return (
      stepsPerTrial * (trials([...trainedAgainst, ...heldOut]) + shiftCount * trials(shifted)) <=
      LIMITS.auditStepsMax
    );
  };
  const plan = { ...wanted };
  for (const least of REDUCTIONS) {
    while (plan.cases > least.cases && !isAffordable(plan)) {
      plan.cases = Math.max(least.cases, Math.floor(SHRINKAGE * plan.cases));
    }
    while (plan.effort > least.effort && !isAffordable(plan)) {
      plan.effort = Math.max(least.effort, Number((SHRINKAGE * plan.effort).toPrecision(2)));
    }
  }
  return plan;
}
