/**
 * Forecasts the next round's prices to beat. Counts of wins need hundreds of rounds and a market that stands still;
 * this needs a few, and follows a trend. Under full feedback each unit has a bank of filters. Under bandit feedback
 * the units share one, since a round tells so little.
 */
import { upToStep } from '../../base/price-step.js';
import { sum } from '../../base/statistics.js';
import { priceMicrosAt } from './grid.js';
import type { Feedback } from './learner.js';
import {
  believedNoise,
  chancesAtMost,
  FILTER_SIZE,
  type Model,
  observe,
  startFilters,
} from './price-filters.js';
import type { Plan } from './settings.js';

/**
 * Prices that stand still, follow a line, drift, take a random walk, or follow a curve, at each noise and spread. A stored
 * forecast has one filter for each model, in order. To change the models, give its table a new name.
 */
function modelsOf(
  noises: [noise: number, prior: number][],
  spreads: [spread: number, prior: number][],
): Model[] {
  const models = noises.flatMap(([noise, noisePrior]) => {
    const trend = 0.007 + 0.1 * noise;
    const still = { noise, levelShock: 0, trend: 0, trendShock: 0 };
    const motions = [
      { ...still, prior: 3 },
      { ...still, trend, trendShock: 0.005 * noise, prior: 2 },
      { ...still, noise: 0.8 * noise, levelShock: 0.35 * noise, prior: 1 },
      { ...still, noise: 0.3 * noise, levelShock: 0.9 * noise, trend: trend / 2, prior: 1 },
      { ...still, noise: 0.6 * noise, trend, trendShock: 0.2 * noise, prior: 0.5 },
    ];
    return motions.flatMap((motion) =>
      spreads.map(([spread, prior]) => ({ ...motion, spread, prior: prior * noisePrior * motion.prior })),
    );
  });
  const total = sum(models.map(({ prior }) => prior));
  return models.map((model) => ({ ...model, prior: model.prior / total }));
}

const SPREADS: [spread: number, prior: number][] = [
  [0, 8],
  [0.02, 2],
  [0.1, 1],
  [0.3, 1],
  [0.8, 1],
];

const MODELS: Record<Plan['feedback'], Model[]> = {
  full: modelsOf(
    Array.from({ length: 10 }, (_, at) => [0.002 * 1.9 ** at, 1]),
    [[0, 1]],
  ),
  bandit: modelsOf(
    Array.from({ length: 6 }, (_, at) => [0.006 * 2.4 ** at, 0.65 ** at]),
    SPREADS,
  ),
};

/** How far off the first guess at the log price may be. A known price overrules it at once, so there it is vaguer. */
const FIRST_DEVIATION = { full: 1, bandit: 0.22 };
/** The first guess, as a share of the first unit's value. */
const FIRST_SHARE = 0.85;
/** A noisy model's first guess is lower and vaguer by this many times its noise, so a cheap market is found quickly too. */
const FIRST_NOISES = 5;
/** Lets two equal bids differ in their luck, by this share of the noise. */
const TIE_MARGIN = 0.02;
/** How much less likely a known round makes the models that have another spread. */
const WRONG_SPREAD_FIT = 0.3;
/** In standard errors, from the first unit to the last. A ladder that fans out brackets the price, and risks its cheapest units. */
const OPTIMISM = { first: -0.5, last: 0.7 };

/** The shift keeps prices near 0 from looking far apart. */
function logOf(plan: Plan, priceMicros: number): number {
  return Math.log(priceMicros / plan.maxValueMicros + 0.02);
}

function placeOf(plan: Plan, unit: number): number {
  return unit / Math.max(1, plan.unitCount - 1);
}

function bankOf(plan: Plan, forecast: Float64Array, unit: number): Float64Array {
  const size = MODELS[plan.feedback].length * FILTER_SIZE;
  return plan.feedback === 'full' ? forecast.subarray(unit * size, (unit + 1) * size) : forecast;
}

export function newForecast(plan: Plan, valueMicros: number): Float64Array {
  const [models, bankCount] = [MODELS[plan.feedback], plan.feedback === 'full' ? plan.unitCount : 1];
  const forecast = new Float64Array(bankCount * models.length * FILTER_SIZE);
  const level = logOf(plan, Math.max(FIRST_SHARE * valueMicros, priceMicrosAt(plan, 1)));
  for (let unit = 0; unit < bankCount; unit++)
    startFilters(models, bankOf(plan, forecast, unit), ({ noise }) => [
      level - FIRST_NOISES * noise,
      FIRST_DEVIATION[plan.feedback] + FIRST_NOISES * noise,
    ]);
  return forecast;
}

/** Each cell's chance of winning the next round. A bandit that explores sees them through `OPTIMISM`. */
export function forecastChances(plan: Plan, forecast: Float64Array, explores = false): Float64Array {
  const { unitCount, levelCount } = plan;
  const logPrices = new Float64Array(levelCount).map((_, level) => logOf(plan, priceMicrosAt(plan, level)));
  const chances = new Float64Array(unitCount * levelCount);
  for (let unit = 0; unit < unitCount; unit++) {
    const place = placeOf(plan, unit);
    const rank = unitCount === 1 ? 0.5 : place;
    const optimism = explores ? OPTIMISM.first + rank * (OPTIMISM.last - OPTIMISM.first) : 0;
    const bank = bankOf(plan, forecast, unit);
    chances.set(
      chancesAtMost(MODELS[plan.feedback], bank, logPrices, { place, optimism }),
      unit * levelCount,
    );
    if (plan.skippedSteps > 0) chances[unit * levelCount] = 0;
  }
  return chances;
}

/** The interval of log prices that round up to the same step as a known price. At a floor it may be any lower. */
function intervalAround(plan: Plan, priceMicros: number): [number, number] {
  if (priceMicros === Infinity) return [logOf(plan, plan.maxValueMicros), Infinity];
  const topMicros = upToStep(priceMicros, plan.stepMicros);
  const isFloor = topMicros === 0 || (plan.skippedSteps > 0 && topMicros === priceMicrosAt(plan, 1));
  return [isFloor ? -Infinity : logOf(plan, topMicros - plan.stepMicros), logOf(plan, topMicros)];
}

export function updateForecast(plan: Plan, forecast: Float64Array, feedback: Feedback): void {
  const { levels, unitsWon, pricesToBeatMicros: prices } = feedback;
  const models = MODELS[plan.feedback];
  if (prices && plan.feedback === 'bandit') {
    const [first, last] = [prices[0], prices.findLast(Number.isFinite) ?? 0].map((price) =>
      logOf(plan, price),
    );
    const misses = SPREADS.map(([spread]) => Math.abs(last - first - spread));
    const nearest = SPREADS[misses.indexOf(Math.min(...misses))][0];
    const [low, high] = intervalAround(plan, prices[0]);
    return observe(models, forecast, ({ spread }) => [low, high, spread === nearest ? 1 : WRONG_SPREAD_FIT]);
  }
  if (prices) {
    for (const [unit, priceMicros] of prices.entries()) {
      const interval = intervalAround(plan, priceMicros);
      observe(models, bankOf(plan, forecast, unit), () => interval);
    }
    return;
  }
  // The last unit that won bounds the price from above, and the first that lost bounds it from below.
  const boundBy = (unit: number, { spread }: Model): number =>
    logOf(plan, priceMicrosAt(plan, levels[unit])) - spread * placeOf(plan, unit);
  observe(models, forecast, (model) => {
    const margin = unitsWon > 0 && unitsWon < levels.length ? TIE_MARGIN * model.noise : 0;
    return [
      unitsWon < levels.length ? boundBy(unitsWon, model) - margin : -Infinity,
      unitsWon > 0 ? boundBy(unitsWon - 1, model) + margin : Infinity,
    ];
  });
}

/** How far the first unit's log price strays in a round. */
export function forecastNoise(plan: Plan, forecast: Float64Array): number {
  return believedNoise(MODELS[plan.feedback], bankOf(plan, forecast, 0));
}
