/**
 * Follow-the-leader for full feedback and upper confidence bounds (UCB) for bandit feedback. Each estimates every
 * cell's chance of winning, and plays the best bid for those chances. The tracking learners add CUSUM change
 * detection. The constants were chosen on the markets of bench/autobidders.ts.
 */
import {
  type BidLearner,
  type Choice,
  count,
  gainScores,
  legalBids,
  type Update,
  type Situation,
  table,
} from './learner.js';
import { bestBid, drawBid } from './solver.js';

/** The weight, in rounds, of the belief that prices to beat are uniform. It decides only where data is silent. */
const PRIOR_ROUNDS = 0.01;
/** In standard errors, times the root of log time. A wider bound explores more and pays more for it. */
const CONFIDENCE_WIDTH = 0.8;
/** Narrower, since every cell also learns from its neighbours. */
const POOLED_CONFIDENCE_WIDTH = 0.5;
/** Added to every run of cells, so that a little bad luck at a high price does not rule out all lower ones. */
const PSEUDO_WINS = 2;
/** The first rounds try four prices for each doubling of the price. More would take longer to explore. */
const FIRST_BITS = 3;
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
/** A bid that expects 1/35 of the first unit's value less is e times less likely. More noise would cost more. */
const INVERSE_TEMPERATURE = 35;

function playBest(situation: Situation, winChances: Float64Array): Choice {
  const { plan, valuesMicros, multiplier, availableMicros } = situation;
  const scores = gainScores(plan, valuesMicros, plan.alpha + multiplier, winChances);
  return { levels: bestBid(legalBids(plan, valuesMicros, availableMicros), scores).levels };
}

/** Rivals who react outbid a predictable ladder by a hair, so this draws among the bids that are nearly best. */
function playSoftmax(situation: Situation, winChances: Float64Array): Choice {
  const { plan, valuesMicros, multiplier, availableMicros, random } = situation;
  const inverseTemperature =
    (INVERSE_TEMPERATURE * plan.maxValueMicros) / Math.max(plan.stepMicros, valuesMicros[0]);
  const scores = gainScores(plan, valuesMicros, plan.alpha + multiplier, winChances).map(
    (gain) => gain * inverseTemperature,
  );
  return { levels: drawBid(legalBids(plan, valuesMicros, availableMicros), scores, random) };
}

function winRates({ plan: { levelCount } }: Situation, seen: Float64Array, won: Float64Array): Float64Array {
  const chances = new Float64Array(seen.length);
  for (let cell = 0; cell < seen.length; cell++) {
    const prior = ((cell % levelCount) + 0.5) / levelCount;
    chances[cell] = (won[cell] + PRIOR_ROUNDS * prior) / (seen[cell] + PRIOR_ROUNDS);
  }
  return chances;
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

/**
 * Keeps two sets of counts: those held since the market last changed, and recent ones. A cumulative sum of how much
 * better the recent ones predict each round detects a change, and they then replace the held ones.
 */
function track(update: Update): void {
  const { plan, feedback } = update;
  const [heldSeen, heldWon] = [table(update, 'heldSeen'), table(update, 'heldWon')];
  const [recentSeen, recentWon] = [table(update, 'recentSeen'), table(update, 'recentWon')];
  const [seen, won] = [new Float64Array(heldSeen.length), new Float64Array(heldSeen.length)];
  count(plan, feedback, seen, won);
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
  if (!detectChange(update, heldError, recentError)) return;
  heldSeen.set(recentSeen);
  heldWon.set(recentWon);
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

export const leader: BidLearner = {
  choose: (situation) =>
    playBest(situation, winRates(situation, table(situation, 'seen'), table(situation, 'won'))),
};

export const trackingLeader: BidLearner = {
  choose(situation) {
    const [volatility] = table(situation, 'watch', 4);
    const rates = winRates(situation, table(situation, 'heldSeen'), table(situation, 'heldWon'));
    return (volatility > VOLATILE_CHANGES ? playSoftmax : playBest)(situation, rates);
  },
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
  choose: (situation) => playBest(situation, coarsened(situation, pooledUpperBounds(situation))),
  learn: track,
};
