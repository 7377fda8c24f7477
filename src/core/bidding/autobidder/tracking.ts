/**
 * What the tracking learners know of a market: counts of wins since it last changed, by CUSUM change detection, and a
 * forecast of prices for as long as that does better than the counts.
 */
import { forecastChances, forecastNoise, newForecast, updateForecast } from './forecast.js';
import { priceMicrosAt } from './grid.js';
import { count, type Situation, table, type Update } from './learner.js';

/** The weight, in rounds, of the belief that prices to beat are uniform. It decides only where data is silent. */
const PRIOR_ROUNDS = 0.01;
/** Recent win rates shrink to the held ones with the weight of this many rounds, as many cells are seldom seen. */
const SHRINK_ROUNDS = 2;
/** Recent counts fade over about this many rounds. Fewer would notice a change sooner, with noisier rates. */
const RECENT_ROUNDS = 30;
/** In rounds' worth of prediction error. A lower threshold reacts sooner, and more often throws good counts away. */
const CUSUM_THRESHOLD = 8;
/** Keeps a few surprises from counting as a change where prices are all but certain. */
const USUAL_ERROR_MIN = 0.25;
/** One or two changes may be a shift in prices. More, within about `VOLATILITY_ROUNDS`, suggest rivals who react. */
const VOLATILE_CHANGES = 2;
const VOLATILITY_ROUNDS = 4000;
/** A forecast runs for at least this many rounds. Fewer counts than that are too noisy to take its place. */
const FORECAST_ROUNDS_MIN = { full: 80, bandit: 40 };
/** The forecast's lead over the counts fades over about this many rounds. */
const CONTEST_ROUNDS = 50;
/** In rounds' worth of error. With a smaller lead the forecast is dropped, since counts assume no shape and cost less. */
const LEAD_MIN = 1;
/** Where less than this share of value is left after paying, counts would try low prices for hundreds of rounds. */
const THIN_MARGIN = 0.25;
/** A bandit also keeps its forecast where prices stray by less than this share, which coarse counts would miss. */
const WIDE_NOISE = 0.12;
/** That is, unless the forecast is clearly wrong. */
const BANDIT_LEAD_MIN = -25;
/** The log odds that the forecast is the better guide: at first, and added for each round's worth of lead. */
const TRUST = { first: 2, perLead: 0.5 };

type Knowledge = Pick<Situation, 'plan' | 'tables'>;

export function winRates(
  { plan: { levelCount } }: Knowledge,
  seen: Float64Array,
  won: Float64Array,
): Float64Array {
  const chances = new Float64Array(seen.length);
  for (let cell = 0; cell < seen.length; cell++) {
    const prior = ((cell % levelCount) + 0.5) / levelCount;
    chances[cell] = (won[cell] + PRIOR_ROUNDS * prior) / (seen[cell] + PRIOR_ROUNDS);
  }
  return chances;
}

/**
 * Keeps two sets of counts: those held since the market last changed, and recent ones. A cumulative sum of how much
 * better the recent ones predict each round detects a change, and they then replace the held ones.
 */
function trackCounts(update: Update, seen: Float64Array, won: Float64Array): boolean {
  const [heldSeen, heldWon] = [table(update, 'heldSeen'), table(update, 'heldWon')];
  const [recentSeen, recentWon] = [table(update, 'recentSeen'), table(update, 'recentWon')];
  let [heldError, recentError] = [0, 0];
  for (let cell = 0; cell < seen.length; cell++) {
    if (seen[cell] > 0 && heldSeen[cell] > 0) {
      const held = heldWon[cell] / heldSeen[cell];
      const recent = (recentWon[cell] + SHRINK_ROUNDS * held) / (recentSeen[cell] + SHRINK_ROUNDS);
      heldError += (won[cell] - held) ** 2;
      recentError += (won[cell] - recent) ** 2;
    }
    heldSeen[cell] += seen[cell];
    heldWon[cell] += won[cell];
    recentSeen[cell] = recentSeen[cell] * (1 - 1 / RECENT_ROUNDS) + seen[cell];
    recentWon[cell] = recentWon[cell] * (1 - 1 / RECENT_ROUNDS) + won[cell];
  }
  if (!detectChange(update, heldError, recentError)) return false;
  heldSeen.set(recentSeen);
  heldWon.set(recentWon);
  return true;
}

export function isVolatile(knowledge: Knowledge): boolean {
  return table(knowledge, 'watch', 4)[0] > VOLATILE_CHANGES;
}

function heldRates(knowledge: Knowledge): Float64Array {
  return winRates(knowledge, table(knowledge, 'heldSeen'), table(knowledge, 'heldWon'));
}

/** By how many rounds' worth of squared error the forecast has lately predicted wins better than the counts. */
function leadOf(knowledge: Knowledge): number {
  const [, forecastError, countError, rounds] = table(knowledge, 'contest', 4);
  return (rounds * (countError - forecastError)) / (Math.min(countError, forecastError) + 0.01);
}

/** The table `contest` holds the forecast's age, then fading sums of its error, of the counts' error, and of rounds. */
function scoreForecast(update: Update, seen: Float64Array, won: Float64Array): void {
  const contest = table(update, 'contest', 4);
  // In its first round a forecast is only a guess.
  if (contest[0]++ === 0) return;
  const errorOf = (chances: Float64Array): number =>
    chances.reduce((total, chance, cell) => total + seen[cell] * (won[cell] - chance) ** 2, 0);
  const scores = [
    errorOf(forecastChances(update.plan, update.tables.forecast)),
    errorOf(heldRates(update)),
    1,
  ];
  for (const [at, score] of scores.entries())
    contest[at + 1] = contest[at + 1] * (1 - 1 / CONTEST_ROUNDS) + score;
}

/** Adds to the value that has been won, and to what was left of it after paying. */
function recordMargin(update: Update): void {
  const [{ plan, feedback }, margin] = [update, table(update, 'margin', 2)];
  for (const [unit, valueMicros] of feedback.valuesMicros.slice(0, feedback.unitsWon).entries()) {
    margin[0] += valueMicros;
    margin[1] += valueMicros - plan.alpha * priceMicrosAt(plan, feedback.levels[unit]);
  }
}

function isForecastSpent(update: Update): boolean {
  const { plan, tables } = update;
  if (tables.contest[0] < FORECAST_ROUNDS_MIN[plan.feedback]) return false;
  if (plan.feedback === 'full') return leadOf(update) < LEAD_MIN;
  const [worthMicros, gainMicros] = tables.margin;
  if (gainMicros <= THIN_MARGIN * worthMicros) return false;
  return forecastNoise(plan, tables.forecast) > WIDE_NOISE || leadOf(update) < BANDIT_LEAD_MIN;
}

export function track(update: Update): void {
  const { plan, tables, feedback, time } = update;
  const [seen, won] = [0, 1].map(() => new Float64Array(plan.unitCount * plan.levelCount));
  count(plan, feedback, seen, won);
  if (time === 1) tables.forecast = newForecast(plan, feedback.valuesMicros[0]);
  if (tables.forecast) {
    scoreForecast(update, seen, won);
    recordMargin(update);
    updateForecast(plan, tables.forecast, feedback);
    if (isForecastSpent(update)) for (const name of ['forecast', 'contest', 'margin']) delete tables[name];
  }
  const changed = trackCounts(update, seen, won);
  // A bandit would pay for a new search, and rivals who react cannot be forecast.
  if (changed && plan.feedback === 'full' && !isVolatile(update))
    tables.forecast ??= newForecast(plan, feedback.valuesMicros[0]);
}

/** Each cell's chance of winning the next round, under full feedback: the forecast and the counts, by their records. */
export function trackedChances(knowledge: Knowledge): Float64Array {
  const { plan, tables } = knowledge;
  const rates = heldRates(knowledge);
  if (!tables.forecast || !tables.contest?.[0]) return rates;
  const share = 1 / (1 + Math.exp(-TRUST.first - TRUST.perLead * leadOf(knowledge)));
  return forecastChances(plan, tables.forecast).map(
    (chance, cell) => share * chance + (1 - share) * rates[cell],
  );
}

function detectChange(update: Update, heldError: number, recentError: number): boolean {
  const watch = table(update, 'watch', 4);
  const [volatility, lastChangeTime] = watch;
  const evidence = Math.max(0, watch[2] + heldError - recentError);
  const usualError = watch[3] + (recentError - watch[3]) / Math.min(update.time, 4 * RECENT_ROUNDS);
  const changed = evidence > CUSUM_THRESHOLD * Math.max(usualError, USUAL_ERROR_MIN);
  // One large change is detected several times over, while the recent counts turn over.
  const novelty = Math.min(1, (update.time - lastChangeTime) / (3 * RECENT_ROUNDS));
  if (changed) watch.set([volatility + novelty, update.time, 0, usualError]);
  else watch.set([volatility * (1 - 1 / VOLATILITY_ROUNDS), lastChangeTime, evidence, usualError]);
  return changed;
}
