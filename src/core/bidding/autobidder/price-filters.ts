/**
 * A bank of Kalman filters for the logarithm of a price, each with its own guess at how noisy the price is and how it
 * moves, weighted by Bayes' rule. An observation is an interval, so a known price and a mere win or loss are taken
 * alike, by matching moments (assumed-density filtering).
 */
import { clamp, countAtMost } from '../../base/statistics.js';

/** One filter's guess. All are standard deviations of the log price, in one round. */
export interface Model {
  noise: number;
  levelShock: number;
  /** Of the trend before any observation. */
  trend: number;
  trendShock: number;
  /** How much dearer the last unit is than the first. */
  spread: number;
  prior: number;
}

/** Each filter is stored as these numbers. The last is the chance that the latest price was a wild one. */
const [WEIGHT, LEVEL, TREND, LEVEL_VARIANCE, COVARIANCE, TREND_VARIANCE, WAS_WILD] = [0, 1, 2, 3, 4, 5, 6];
export const FILTER_SIZE = 7;

/** The chance in a round that the price jumps for good, and also that it strays for that round alone. */
const SURPRISE_CHANCE = 0.005;
/** The variance of either is this, plus that of three times the noise. */
const SURPRISE_VARIANCE = 0.12 ** 2;
/** The chance of a wild price, as from a crash or a mistyped figure, and its variance. */
const WILD_CHANCE = 0.004;
const WILD_VARIANCE = 4;
/** The chance in a round that the market begins to follow another model. */
const SWITCH_CHANCE = 0.01;
/** Filters with less weight are left out of a forecast, which then takes a fraction of the time. */
const WEIGHT_MIN = 0.002;
/** In standard deviations. Beyond this a chance counts as 0 or 1. */
const REACH = 4.5;

const density = (z: number): number => Math.exp(-0.5 * z * z) / Math.sqrt(2 * Math.PI);

/** The standard normal's chance of exceeding z, to 1e-7: formula 26.2.17 of Abramowitz and Stegun. */
function tail(z: number): number {
  if (z < 0) return 1 - tail(-z);
  const t = 1 / (1 + 0.2316419 * z);
  const series = 0.31938153 + t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429)));
  return density(z) * t * series;
}

/** A forecast needs the distribution function thousands of times, so it interpolates between these points. */
const POINTS_PER_DEVIATION = 64;
const NORMAL_CHANCES = Float64Array.from({ length: 2 * REACH * POINTS_PER_DEVIATION + 2 }, (_, at) =>
  tail(REACH - at / POINTS_PER_DEVIATION),
);

/** A standard normal's chance of lying in an interval, and its mean and variance there. */
export function truncatedNormal(
  low: number,
  high: number,
): { chance: number; mean: number; variance: number } {
  const [from, to] = [clamp(low, -30, 29), clamp(high, -29, 30)];
  const width = Math.max(0, to - from);
  if (width < 0.1) {
    const mean = (from + to) / 2;
    return { chance: density(mean) * width, mean, variance: width ** 2 / 12 };
  }
  const chance = from > 0 ? tail(from) - tail(to) : tail(-to) - tail(-from);
  const [atFrom, atTo] = [density(from) / chance, density(to) / chance];
  const mean = clamp(atFrom - atTo, from, to);
  return { chance, mean, variance: clamp(1 + from * atFrom - to * atTo - (atFrom - atTo) ** 2, 0, 1) };
}

const surpriseVariance = ({ noise }: Model): number => SURPRISE_VARIANCE + 9 * noise ** 2;

export function startFilters(
  models: Model[],
  bank: Float64Array,
  guessOf: (model: Model) => [level: number, deviation: number],
): void {
  for (const [at, model] of models.entries()) {
    const [level, deviation] = guessOf(model);
    bank.set(
      [model.prior, level - model.spread / 2, 0, deviation ** 2, 0, model.trend ** 2],
      at * FILTER_SIZE,
    );
  }
}

/**
 * Learns that this round's log price lay in an interval, which may depend on the model, and moves to the next round.
 * `fit` is the likelihood of whatever else was seen.
 */
export function observe(
  models: Model[],
  bank: Float64Array,
  intervalOf: (model: Model) => [low: number, high: number, fit?: number],
): void {
  let total = 0;
  for (const [index, model] of models.entries()) {
    const at = index * FILTER_SIZE;
    const [low, high, fit = 1] = intervalOf(model);
    total += bank[at + WEIGHT] *= fit * condition(model, bank, at, [low, high]);
    bank[at + LEVEL] += bank[at + TREND];
    bank[at + LEVEL_VARIANCE] +=
      2 * bank[at + COVARIANCE] + bank[at + TREND_VARIANCE] + model.levelShock ** 2;
    bank[at + COVARIANCE] += bank[at + TREND_VARIANCE];
    bank[at + TREND_VARIANCE] += model.trendShock ** 2;
  }
  for (const [index, { prior }] of models.entries()) {
    const at = index * FILTER_SIZE + WEIGHT;
    bank[at] = ((1 - SWITCH_CHANCE) * bank[at]) / total + SWITCH_CHANCE * prior;
  }
}

/** Merges the accounts of a round: a usual one, a jump, a stray price and a wild one. Returns the interval's chance. */
function condition(model: Model, bank: Float64Array, at: number, [low, high]: [number, number]): number {
  const [level, variance, covariance] = [bank[at + LEVEL], bank[at + LEVEL_VARIANCE], bank[at + COVARIANCE]];
  const surprise = surpriseVariance(model);
  let [total, levelMove, trendMove, levelSquare, product, trendSquare] = [1e-100, 0, 0, 0, 0, 0];
  const account = (prior: number, jump: number, stray: number): number => {
    const deviation = Math.sqrt(variance + jump + stray + model.noise ** 2);
    const seen = truncatedNormal((low - level) / deviation, (high - level) / deviation);
    const [levelGain, trendGain] = [(variance + jump) / deviation, covariance / deviation];
    const [weight, excess] = [prior * seen.chance, seen.mean ** 2 + seen.variance - 1];
    total += weight;
    levelMove += weight * levelGain * seen.mean;
    trendMove += weight * trendGain * seen.mean;
    levelSquare += weight * (jump + levelGain ** 2 * excess);
    product += weight * levelGain * trendGain * excess;
    trendSquare += weight * trendGain ** 2 * excess;
    return weight;
  };
  account(1 - 2 * SURPRISE_CHANCE, 0, 0);
  account(SURPRISE_CHANCE, surprise, 0);
  account(SURPRISE_CHANCE, 0, surprise);
  // Only a known price can be seen to be wild. A filter for a moving level follows it, and the others wait for a second.
  const wildJump = model.levelShock > 0 || bank[at + WAS_WILD] > 0.5 ? WILD_VARIANCE : 0;
  const wild = high - low < Infinity ? account(WILD_CHANCE, wildJump, WILD_VARIANCE - wildJump) : 0;
  bank[at + WAS_WILD] = wild / total;
  [levelMove, trendMove] = [levelMove / total, trendMove / total];
  bank[at + LEVEL] += levelMove;
  bank[at + TREND] += trendMove;
  bank[at + LEVEL_VARIANCE] = Math.max(0, variance + levelSquare / total - levelMove ** 2);
  bank[at + COVARIANCE] += product / total - levelMove * trendMove;
  bank[at + TREND_VARIANCE] = Math.max(0, bank[at + TREND_VARIANCE] + trendSquare / total - trendMove ** 2);
  return total;
}

/**
 * The chance that the next log price is at most each of some rising ones. `place` runs from 0 for the first unit to 1
 * for the last. `optimism` lowers each filter's level by that many of its standard errors.
 */
export function chancesAtMost(
  models: Model[],
  bank: Float64Array,
  logPrices: Float64Array,
  { place, optimism }: { place: number; optimism: number },
): Float64Array {
  const chances = new Float64Array(logPrices.length);
  const certainFrom = new Float64Array(logPrices.length + 1);
  const add = (weight: number, mean: number, variance: number): void => {
    const deviation = Math.sqrt(variance);
    const [low, scale] = [mean - REACH * deviation, POINTS_PER_DEVIATION / deviation];
    const end = countAtMost(logPrices, mean + REACH * deviation);
    for (let at = countAtMost(logPrices, low); at < end; at++) {
      const position = (logPrices[at] - low) * scale;
      const point = position | 0;
      const below = NORMAL_CHANCES[point];
      chances[at] += weight * (below + (position - point) * (NORMAL_CHANCES[point + 1] - below));
    }
    certainFrom[end] += weight;
  };
  let [total, means, variances] = [0, 0, 0];
  for (const [index, model] of models.entries()) {
    const at = index * FILTER_SIZE;
    const [weight, levelVariance] = [bank[at + WEIGHT], bank[at + LEVEL_VARIANCE]];
    if (weight < WEIGHT_MIN) continue;
    const mean = bank[at + LEVEL] + place * model.spread - optimism * Math.sqrt(levelVariance);
    add(weight * (1 - 2 * SURPRISE_CHANCE), mean, levelVariance + model.noise ** 2);
    total += weight;
    means += weight * mean;
    variances += weight * (levelVariance + model.noise ** 2 + surpriseVariance(model));
  }
  add(total * 2 * SURPRISE_CHANCE, means / total, variances / total);
  for (let at = 0, certain = 0; at < chances.length; at++)
    chances[at] = Math.min(1, (chances[at] + (certain += certainFrom[at])) / total);
  return chances;
}

/** The noise that the filters believe in, as a geometric mean. */
export function believedNoise(models: Model[], bank: Float64Array): number {
  return Math.exp(
    models.reduce((total, { noise }, at) => total + bank[at * FILTER_SIZE + WEIGHT] * Math.log(noise), 0),
  );
}
