import type { Random } from '../../base/random.js';
import { isPointless, priceMicrosAt, type Terms } from './grid.js';
import type { Plan } from './settings.js';
import type { BidSpace } from './solver.js';

/** What a learner remembers. Its size depends on the grid alone, and its names and layout are stored. */
export type Tables = Record<string, Float64Array>;

export interface Situation {
  plan: Plan;
  tables: Tables;
  /** One more than the number of outcomes so far. */
  time: number;
  /** What a unit of money is worth beyond alpha, because the budget is short. */
  multiplier: number;
  valuesMicros: number[];
  /** The most that this round's ladder may add up to. */
  availableMicros: number;
  terms?: Terms;
  random: Random;
}

export interface Choice {
  levels: number[];
  /** For an estimator that needs it: the chance that each unit had of getting its level. */
  chances?: number[];
}

export interface Feedback extends Choice {
  valuesMicros: number[];
  unitsWon: number;
  /** Under full feedback. */
  pricesToBeatMicros?: number[];
  /** Under full feedback: the lowest level that would have won each unit, or `levelCount` if none. */
  levelsToBeat?: number[];
}

/** One round's outcome, with the state that it changes. */
export interface Update extends Pick<Situation, 'plan' | 'tables' | 'time' | 'multiplier'> {
  feedback: Feedback;
}

export interface BidLearner {
  choose(situation: Situation): Choice;
  /** Changes the tables in place. It never solves, so an outcome is always quick. */
  learn?(update: Update): void;
}

/** A table by name, which starts as zeros and has one entry a cell unless told otherwise. */
export function table(
  { plan, tables }: { plan: Plan; tables: Tables },
  name: string,
  length = plan.unitCount * plan.levelCount,
): Float64Array {
  return (tables[name] ??= new Float64Array(length));
}

/** The bids that never offer more for some units than they are worth, nor more than is available. */
export function legalBids(
  plan: Plan,
  valuesMicros: number[],
  availableMicros: number,
  terms?: Terms,
): BidSpace {
  let worthMicros = 0;
  const caps = valuesMicros.map((valueMicros, unit) => {
    worthMicros += valueMicros;
    return (
      Math.floor(Math.min(worthMicros, availableMicros) / plan.stepMicros) - (unit + 1) * plan.skippedSteps
    );
  });
  const barred =
    terms && new Uint8Array(plan.levelCount).map((_, level) => Number(isPointless(plan, level, terms)));
  return { levelCount: plan.levelCount, caps, barred };
}

/** Scores each cell by `weights` times the gain from winning it, as a share of `maxValue`. */
export function gainScores(
  plan: Plan,
  valuesMicros: number[],
  priceWeight: number,
  weights: Float64Array,
): Float64Array {
  const scores = new Float64Array(valuesMicros.length * plan.levelCount);
  const costPerMicro = priceWeight / plan.maxValueMicros;
  for (let unit = 0, cell = 0; unit < valuesMicros.length; unit++) {
    const value = valuesMicros[unit] / plan.maxValueMicros;
    for (let level = 0; level < plan.levelCount; level++, cell++)
      scores[cell] = weights[cell] * (value - costPerMicro * priceMicrosAt(plan, level));
  }
  return scores;
}

/** Adds a round to counts of how often each cell was seen, and how often it won. */
export function count(
  plan: Plan,
  feedback: Pick<Feedback, 'levels' | 'levelsToBeat' | 'unitsWon'>,
  seen: Float64Array,
  won: Float64Array,
): void {
  const { levels, levelsToBeat, unitsWon } = feedback;
  for (let unit = 0; unit < (levelsToBeat ?? levels).length; unit++) {
    const row = unit * plan.levelCount;
    if (levelsToBeat) {
      for (let level = 0; level < plan.levelCount; level++) seen[row + level]++;
      for (let level = levelsToBeat[unit]; level < plan.levelCount; level++) won[row + level]++;
    } else {
      seen[row + levels[unit]]++;
      if (unit < unitsWon) won[row + levels[unit]]++;
    }
  }
}
