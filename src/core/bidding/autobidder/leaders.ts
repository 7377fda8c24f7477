/**
 * Follow-the-leader for full feedback and upper confidence bounds (UCB) for bandit feedback. Each estimates every
 * cell's chance of winning, and plays the best bid for those chances. The tracking learners also follow a market
 * that moves. The constants were chosen on the markets of bench/autobidders.ts.
 */
import { forecastChances, newForecast } from './forecast.js';
import { type BidLearner, type Choice, gainScores, legalBids, type Situation, table } from './learner.js';
import { bestBid, drawBid } from './solver.js';
import { isVolatile, track, trackedChances, winRates } from './tracking.js';

/** In standard errors, times the root of log time. A wider bound explores more and pays more for it. */
const CONFIDENCE_WIDTH = 0.8;
/** Narrower, since every cell also learns from its neighbours. */
const POOLED_CONFIDENCE_WIDTH = 0.5;
/** Added to every run of cells, so that a little bad luck at a high price does not rule out all lower ones. */
const PSEUDO_WINS = 2;
/** The first rounds try four prices for each doubling of the price. More would take longer to explore. */
const FIRST_BITS = 3;
/** A bid that expects 1/35 of the first unit's value less is e times less likely. More noise would cost more. */
const INVERSE_TEMPERATURE = 35;

function expectedGains(
  { plan, valuesMicros, multiplier, terms }: Situation,
  winChances: Float64Array,
): Float64Array {
  const scores = gainScores(plan, valuesMicros, plan.alpha + multiplier, winChances);
  // Under a floor the price 0 wins nothing, whatever it did before.
  if (terms?.floorMicros) for (let cell = 0; cell < scores.length; cell += plan.levelCount) scores[cell] = 0;
  return scores;
}

function playBest(situation: Situation, winChances: Float64Array): Choice {
  const { plan, valuesMicros, availableMicros, terms } = situation;
  const scores = expectedGains(situation, winChances);
  return { levels: bestBid(legalBids(plan, valuesMicros, availableMicros, terms), scores).levels };
}

/** Rivals who react outbid a predictable ladder by a hair, so this draws among the bids that are nearly best. */
function playSoftmax(situation: Situation, winChances: Float64Array): Choice {
  const { plan, valuesMicros, availableMicros, terms, random } = situation;
  const inverseTemperature =
    (INVERSE_TEMPERATURE * plan.maxValueMicros) / Math.max(plan.stepMicros, valuesMicros[0]);
  const scores = expectedGains(situation, winChances).map((gain) => gain * inverseTemperature);
  return { levels: drawBid(legalBids(plan, valuesMicros, availableMicros, terms), scores, random) };
}

function upperBound(seen: number, won: number, exploration: number): number {
  const rate = (won + 0.5) / (seen + 1);
  return rate + Math.sqrt((exploration * rate * (1 - rate)) / (seen + 1));
}

/**
 * A cell wins no more often than those at higher prices, or than the unit before it. So any run of cells from it
 * upwards bounds its chance, and a fine grid is learned about as fast as a coarse one.
 */
function pooledUpperBounds(situation: Situation): Float64Array {
  const { levelCount } = situation.plan;
  const [seen, won] = [table(situation, 'heldSeen'), table(situation, 'heldWon')];
  const exploration = POOLED_CONFIDENCE_WIDTH ** 2 * Math.log(situation.time + 1);
  const bounds = new Float64Array(situation.valuesMicros.length * levelCount);
  const [seenAbove, wonAbove] = [new Float64Array(levelCount + 1), new Float64Array(levelCount + 1)];
  for (let row = 0; row < bounds.length; row += levelCount) {
    let bound = 1;
    for (let level = levelCount - 1; level >= 0; level--) {
      seenAbove[level] = seenAbove[level + 1] + seen[row + level];
      wonAbove[level] = wonAbove[level + 1] + won[row + level];
      for (let run = 1; level + run <= levelCount; run *= 2) {
        const [runSeen, runWon] = [
          seenAbove[level] - seenAbove[level + run],
          wonAbove[level] - wonAbove[level + run],
        ];
        bound = Math.min(bound, upperBound(runSeen + PSEUDO_WINS, runWon + PSEUDO_WINS, exploration));
      }
      if (row > 0) bound = Math.min(bound, bounds[row - levelCount + level]);
      bounds[row + level] = bound;
    }
  }
  return bounds;
}

/**
 * UCB climbs a grid one level at a time. So at first only levels with few significant bits are worth playing, and
 * one more bit is allowed for each eightfold of rounds. The others get the chance of the level below.
 */
function coarsened({ plan: { levelCount }, time }: Situation, chances: Float64Array): Float64Array {
  const bits = FIRST_BITS + Math.floor(Math.log2(time) / 3);
  for (let cell = 0; cell < chances.length; cell++) {
    const level = cell % levelCount;
    const stride = 1 << Math.max(0, 32 - Math.clz32(level) - bits);
    if (level < levelCount - 1) chances[cell] = chances[cell - (level % stride)];
  }
  return chances;
}

export const leader: BidLearner = {
  choose: (situation) =>
    playBest(situation, winRates(situation, table(situation, 'seen'), table(situation, 'won'))),
};

export const trackingLeader: BidLearner = {
  choose: (situation) =>
    (isVolatile(situation) ? playSoftmax : playBest)(situation, trackedChances(situation)),
  learn: track,
};

export const optimistic: BidLearner = {
  choose(situation) {
    const won = table(situation, 'won');
    const exploration = CONFIDENCE_WIDTH ** 2 * Math.log(situation.time + 1);
    return playBest(
      situation,
      table(situation, 'seen').map((seen, cell) => upperBound(seen, won[cell], exploration)),
    );
  },
};

export const trackingOptimistic: BidLearner = {
  choose(situation) {
    const { plan, tables, time, valuesMicros } = situation;
    const forecast = time === 1 ? newForecast(plan, valuesMicros[0]) : tables.forecast;
    return playBest(
      situation,
      forecast ? forecastChances(plan, forecast, true) : coarsened(situation, pooledUpperBounds(situation)),
    );
  },
  learn: track,
};
