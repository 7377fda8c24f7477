/**
 * Exponential weights over the paths of the bid graph, after Golrezaei and Sahoo, "Learning to Bid in
 * Discriminatory Auctions with Budget Constraints". Scores are linear in the values, so tables of estimated wins
 * by cell serve every context, seen or not.
 */
import { integersFrom } from '../../base/groups.js';
import { randomIndex } from '../../base/random.js';
import { sum } from '../../base/statistics.js';
import { isPointless, priceMicrosAt } from './grid.js';
import { type BidLearner, gainScores, legalBids, type Update, type Situation, table } from './learner.js';
import type { Plan } from './settings.js';
import { drawBid, weighBids } from './solver.js';

/** The paper's rate is for the worst case, and is slow against steady rivals, as bench/autobidders.ts shows. */
const DEFAULT_RATE_MULTIPLE = 8;
/** An estimate with less variance can take a higher rate. */
const RESIDUAL_RATE_MULTIPLE = 32;
/** Added to a cell's chance, over the root of the time, so that a rare cell's estimate cannot explode. */
const IMPLICIT_EXPLORATION = 8;

/** At least 1, so that a grid of one step still learns. */
function logLevels(plan: Plan): number {
  return Math.max(1, Math.log(plan.levelCount - 1));
}

/** `spread` is the variance term of the estimator's regret bound, which the base rate balances. */
function scoresOf(situation: Situation, spread: number, valuesMicros = situation.valuesMicros): Float64Array {
  const { plan, time, multiplier } = situation;
  const multiple =
    plan.rate ?? (plan.learner === 'residual' ? RESIDUAL_RATE_MULTIPLE : DEFAULT_RATE_MULTIPLE);
  const rate = (multiple * Math.sqrt(logLevels(plan) / (spread * time))) / (1 + plan.alpha);
  // The primal-dual method charges each past win the multiplier of its day; pacing charges today's.
  const plain = plan.pacing === 'plain';
  const scores = gainScores(
    plan,
    valuesMicros,
    plan.alpha + (plain ? 0 : multiplier),
    table(situation, 'wins'),
  );
  const { charges, losses } = situation.tables;
  for (let cell = 0; cell < scores.length; cell++) {
    if (charges)
      scores[cell] -= (charges[cell] * priceMicrosAt(plan, cell % plan.levelCount)) / plan.maxValueMicros;
    if (losses) scores[cell] -= losses[cell];
    scores[cell] *= rate;
  }
  return scores;
}

/** Returns a function that adds an estimate of a cell's win in this round. */
function winAdder(update: Update): (cell: number, win: number) => void {
  const wins = table(update, 'wins');
  const charges = update.plan.pacing === 'plain' ? table(update, 'charges') : undefined;
  return (cell, win) => {
    wins[cell] += win;
    if (charges) charges[cell] += update.multiplier * win;
  };
}

function weigh(situation: Situation, spread: number, valuesMicros: number[]): ReturnType<typeof weighBids> {
  const space = legalBids(situation.plan, valuesMicros, situation.availableMicros, situation.terms);
  return weighBids(space, scoresOf(situation, spread, valuesMicros), situation.random);
}

function cellCount(plan: Plan): number {
  return plan.unitCount * plan.levelCount;
}

function atLevels(plan: Plan, marginals: Float64Array, levels: number[]): number[] {
  return levels.map((level, unit) => marginals[unit * plan.levelCount + level] ?? 0);
}

/** Importance weighting, on losses: a cell that is played and does not win falls behind those not played. */
function learnFromPlayedCells(update: Update): void {
  const { levels, chances, unitsWon } = update.feedback;
  const [addWin, losses] = [winAdder(update), table(update, 'losses')];
  for (const [unit, level] of levels.entries()) {
    const cell = unit * update.plan.levelCount + level;
    if (unit < unitsWon) addWin(cell, 1 / chances![unit]);
    losses[cell] += 1 / chances![unit];
  }
}

export const exponentialWeights: BidLearner = {
  choose(situation) {
    const { plan, valuesMicros, availableMicros, terms, random } = situation;
    const space = legalBids(plan, valuesMicros, availableMicros, terms);
    return { levels: drawBid(space, scoresOf(situation, plan.unitCount), random) };
  },
  learn(update) {
    const { levelCount } = update.plan;
    const addWin = winAdder(update);
    for (const [unit, lowest] of update.feedback.levelsToBeat!.entries())
      for (let level = lowest; level < levelCount; level++) addWin(unit * levelCount + level, 1);
  },
};

/** Divides by a cell's chance over all contexts, so that a round teaches every context at once. */
export const knownContexts: BidLearner = {
  choose(situation) {
    const { plan, valuesMicros } = situation;
    const { levels } = weigh(situation, cellCount(plan), valuesMicros);
    const totalWeight = sum(plan.contexts.map(({ weight }) => weight));
    const chances = levels.map(() => 0);
    for (const context of plan.contexts) {
      const { marginals } = weigh(situation, cellCount(plan), context.valuesMicros);
      for (const [unit, chance] of atLevels(plan, marginals, levels).entries())
        chances[unit] += (chance * context.weight) / totalWeight;
    }
    return { levels, chances };
  },
  learn: learnFromPlayedCells,
};

/** Now and then plays a flat ladder, which may overbid. The flat ladders cover every cell. */
export const unknownContexts: BidLearner = {
  choose(situation) {
    const { plan, valuesMicros, availableMicros, terms, random } = situation;
    const share = Math.min(
      1,
      Math.cbrt((plan.levelCount * logLevels(plan)) / (plan.unitCount * plan.rounds)),
    );
    const flats = integersFrom(0, plan.levelCount).filter(
      (level) =>
        priceMicrosAt(plan, level) * valuesMicros.length <= availableMicros &&
        !isPointless(plan, level, terms),
    );
    const { levels, marginals } = weigh(situation, cellCount(plan) / share, valuesMicros);
    if (random() < share) levels.fill(flats[randomIndex(random, flats.length)]);
    const chances = atLevels(plan, marginals, levels).map(
      (chance, unit) => (1 - share) * chance + (flats.includes(levels[unit]) ? share / flats.length : 0),
    );
    return { levels, chances };
  },
  learn: learnFromPlayedCells,
};

/** A doubly robust estimate: every cell is credited with its win rate, and only the residual is importance-weighted. */
export const residual: BidLearner = {
  choose(situation) {
    const { plan, valuesMicros, time } = situation;
    const { levels, marginals } = weigh(situation, cellCount(plan), valuesMicros);
    const smoothing = IMPLICIT_EXPLORATION / Math.sqrt(time);
    return { levels, chances: atLevels(plan, marginals, levels).map((chance) => chance + smoothing) };
  },
  learn(update) {
    const { levels, chances, unitsWon } = update.feedback;
    const [addWin, seen, won] = [winAdder(update), table(update, 'seen'), table(update, 'won')];
    const rateOf = (cell: number): number => (won[cell] + 1) / (seen[cell] + 1);
    for (let cell = 0; cell < seen.length; cell++) addWin(cell, rateOf(cell));
    for (const [unit, level] of levels.entries()) {
      const cell = unit * update.plan.levelCount + level;
      addWin(cell, (Number(unit < unitsWon) - rateOf(cell)) / chances![unit]);
    }
  },
};
