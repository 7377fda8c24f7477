/** Estimates regret against the best fixed policy in hindsight, which is bounded by Lagrangian duality. */
import { LIMITS } from '../../base/limits.js';
import { sum } from '../../base/statistics.js';
import { forecastChances } from './forecast.js';
import { levelReaching, priceMicrosAt, type Terms } from './grid.js';
import { count, type Feedback, gainScores, legalBids, table, type Tables } from './learner.js';
import type { Context, Plan } from './settings.js';
import { bestBid, nodeCountMax } from './solver.js';

/** Each costs one solve in every bisection. With fewer, unlike values are merged and the estimate is coarser. */
const REMEMBERED_CONTEXTS_MAX = 32;
/** They narrow the logarithm of the multiplier to 1/16,384 of its range. */
const BISECTIONS = 14;

/** Fewer on a large grid, where each costs a long solve. */
function contextSlots(plan: Plan): number {
  const affordable = Math.floor(LIMITS.autobidderNodesMax / nodeCountMax(plan.unitCount, plan.levelCount));
  return Math.min(REMEMBERED_CONTEXTS_MAX, affordable);
}

/** Keeps a fixed number of contexts, each a count and then its mean values. A further one joins the nearest. */
export function rememberContext(plan: Plan, tables: Tables, valuesMicros: number[]): void {
  const width = plan.unitCount + 1;
  const slots = table({ plan, tables }, 'contexts', contextSlots(plan) * width);
  let [nearest, nearestDistance] = [0, Infinity];
  for (let slot = 0; slot < slots.length && nearestDistance > 0; slot += width) {
    let distance = 0;
    for (let unit = 0; unit < plan.unitCount && slots[slot] > 0; unit++)
      distance += ((valuesMicros[unit] ?? 0) - slots[slot + 1 + unit]) ** 2;
    if (distance < nearestDistance) [nearest, nearestDistance] = [slot, distance];
  }
  slots[nearest]++;
  for (let unit = 0; unit < plan.unitCount; unit++)
    slots[nearest + 1 + unit] += ((valuesMicros[unit] ?? 0) - slots[nearest + 1 + unit]) / slots[nearest];
}

/**
 * The most utility that any policy can expect from these contexts, each met `weight` times, when cells win with
 * these chances. It is the least value of the Lagrangian dual of the budget.
 */
export function utilityBoundMicros(
  plan: Plan,
  contexts: Context[],
  winChances: Float64Array,
  budgetMicros: number,
): number {
  const dual = (multiplier: number): { boundMicros: number; overspends: boolean } => {
    let [boundMicros, spendMicros] = [multiplier === 0 ? 0 : multiplier * budgetMicros, 0];
    for (const { valuesMicros, weight } of contexts) {
      const scores = gainScores(plan, valuesMicros, plan.alpha + multiplier, winChances);
      const { levels, score } = bestBid(legalBids(plan, valuesMicros, Infinity), scores);
      boundMicros += weight * score * plan.maxValueMicros;
      for (const [unit, level] of levels.entries())
        spendMicros += weight * winChances[unit * plan.levelCount + level] * priceMicrosAt(plan, level);
    }
    return { boundMicros, overspends: spendMicros > budgetMicros };
  };
  const free = dual(0);
  let [low, high, least] = [0, Math.log(1 + plan.levelCount + plan.skippedSteps), free.boundMicros];
  for (let step = 0; free.overspends && step < BISECTIONS; step++) {
    const middle = (low + high) / 2;
    const { boundMicros, overspends } = dual(Math.expm1(middle));
    least = Math.min(least, boundMicros);
    [low, high] = overspends ? [middle, high] : [low, middle];
  }
  return least;
}

/** Rounds that were only watched count for learning, and not for regret. */
export function forgetForRegret(plan: Plan, tables: Tables): void {
  tables.watchedSeen = table({ plan, tables }, 'seen').slice();
  tables.watchedWon = table({ plan, tables }, 'won').slice();
}

/**
 * Records which cells would have won a bandit's round. That is known if the prices were reported. If not, the forecast
 * gives each cell's chance, given what the ladder won and lost.
 */
export function rememberWins(plan: Plan, tables: Tables, feedback: Feedback, terms?: Terms): void {
  const { levels, levelsToBeat, unitsWon } = feedback;
  if (!levelsToBeat && !tables.forecast) return;
  const [seen, won] = ['hindsightSeen', 'hindsightWon'].map((name) => table({ plan, tables }, name));
  if (levelsToBeat) return count(plan, feedback, seen, won);
  const chances = forecastChances(plan, tables.forecast);
  const lowest = levelReaching(plan, terms?.floorMicros ?? 0);
  for (let unit = 0; unit < levels.length; unit++) {
    const row = unit * plan.levelCount;
    const played = levels[unit < unitsWon ? unitsWon - 1 : unitsWon];
    const [low, high] = unit < unitsWon ? [0, chances[row + played]] : [chances[row + played], 1];
    for (let level = 0; level < plan.levelCount; level++) {
      seen[row + level]++;
      if (unit < unitsWon && level >= played) won[row + level]++;
      else if (high > low && level >= lowest && (unit < unitsWon || level > played))
        won[row + level] += Math.max(0, chances[row + level] - low) / (high - low);
    }
  }
}

/** The bound for the rounds so far, at the win rates that they showed. Regret is this less the utility. */
export function hindsightUtilityMicros(plan: Plan, tables: Tables, budgetMicros: number): number {
  const ownPart = (all: string, watched: string): Float64Array =>
    table({ plan, tables }, all).map((total, cell) => total - (tables[watched]?.[cell] ?? 0));
  const [seen, won] = [ownPart('seen', 'watchedSeen'), ownPart('won', 'watchedWon')];
  const rates = new Float64Array(seen.length);
  for (let cell = 0; cell < seen.length; cell++) {
    // Under bandit feedback the best of many rarely tried cells is mostly luck, so they are marked down.
    const rate = won[cell] / Math.max(1, seen[cell] + (plan.feedback === 'bandit' ? 2 : 0));
    rates[cell] = Math.max(rate, cell % plan.levelCount === 0 ? 0 : rates[cell - 1]);
  }
  for (let row = 0; tables.hindsightSeen && row < seen.length; row += plan.levelCount) {
    // The cells that were played stand in only for the rounds that `rememberWins` knew nothing of.
    const known = tables.hindsightSeen[row];
    const unknown = Math.max(0, sum(seen.subarray(row, row + plan.levelCount)) - known);
    for (let cell = row; cell < row + plan.levelCount; cell++)
      rates[cell] = (tables.hindsightWon[cell] + unknown * rates[cell]) / Math.max(1, known + unknown);
  }
  const contexts: Context[] = [];
  const slots = tables.contexts ?? new Float64Array();
  for (let slot = 0; slot < slots.length && slots[slot] > 0; slot += plan.unitCount + 1)
    contexts.push({
      weight: slots[slot],
      valuesMicros: Array.from(slots.subarray(slot + 1, slot + 1 + plan.unitCount)),
    });
  return Math.round(utilityBoundMicros(plan, contexts, rates, budgetMicros));
}
