/** Learners that estimate each cell's chance of winning, and play the best bid for those chances. */
import {
  type BidLearner,
  type Choice,
  count,
  gainScores,
  legalBids,
  type Lesson,
  type Situation,
  table,
} from './learner.js';
import { bestBid, drawBid } from './solver.js';

/** The weight, in rounds, of the belief that prices to beat are uniform. It decides only where data is silent. */
const PRIOR_ROUNDS = 0.01;
const OPTIMISM = 0.8;
const POOLED_OPTIMISM = 0.5;
/** Added to every run of cells, so that a little bad luck at a high price does not rule out all lower ones. */
const IMAGINED_WINS = 2;
const FIRST_BITS = 3;
/** Recent win rates lean on the held ones with the weight of this many rounds. */
const SHRINK_ROUNDS = 2;
/** Recent counts fade over about this many rounds. */
const RECENT_ROUNDS = 30;
/** How far recent counts must outpredict the held ones to replace them, in rounds' worth of error. */
const CHANGE_EVIDENCE = 8;
/** Keeps a few surprises from counting as a change where prices are all but certain. */
const USUAL_ERROR_MIN = 0.25;
/** A market is restless after this many separate changes, each fading over `UNREST_ROUNDS`. */
const RESTLESS_CHANGES = 2;
const UNREST_ROUNDS = 4000;
/** In a restless market, a bid that expects 1/this of the first unit's value less is e times less likely. */
const RESTLESS_SHARPNESS = 35;

function playBest(situation: Situation, winChances: Float64Array): Choice {
  const { plan, valuesMicros, multiplier, availableMicros } = situation;
  const scores = gainScores(plan, valuesMicros, plan.alpha + multiplier, winChances);
  return { levels: bestBid(legalBids(plan, valuesMicros, availableMicros), scores).levels };
}

/** Rivals who react outbid a predictable ladder by a hair, so this draws among the bids that are nearly best. */
function playUnpredictably(situation: Situation, winChances: Float64Array): Choice {
  const { plan, valuesMicros, multiplier, availableMicros, random } = situation;
  const sharpness = (RESTLESS_SHARPNESS * plan.maxValueMicros) / Math.max(plan.stepMicros, valuesMicros[0]);
  const scores = gainScores(plan, valuesMicros, plan.alpha + multiplier, winChances).map(
    (gain) => gain * sharpness,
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

function upperBound(seen: number, won: number, boldness: number): number {
  const rate = (won + 0.5) / (seen + 1);
  return rate + Math.sqrt((boldness * rate * (1 - rate)) / (seen + 1));
}

/**
 * A cell wins no more often than those at higher prices, or than the unit before it. So any run of cells from it
 * upwards bounds its chance, and a fine grid is learned about as fast as a coarse one.
 */
function pooledUpperBounds(situation: Situation): Float64Array {
  const { levelCount } = situation.plan;
  const [seen, won] = [table(situation, 'heldSeen'), table(situation, 'heldWon')];
  const boldness = POOLED_OPTIMISM ** 2 * Math.log(situation.time + 1);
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
        bound = Math.min(bound, upperBound(runSeen + IMAGINED_WINS, runWon + IMAGINED_WINS, boldness));
      }
      if (row > 0) bound = Math.min(bound, bounds[row - levelCount + level]);
      bounds[row + level] = bound;
    }
  }
  return bounds;
}

/**
 * Optimism climbs a grid one level at a time. So at first only levels with few significant bits are worth playing, and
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
function track(lesson: Lesson): void {
  const { plan, feedback } = lesson;
  const [heldSeen, heldWon] = [table(lesson, 'heldSeen'), table(lesson, 'heldWon')];
  const [recentSeen, recentWon] = [table(lesson, 'recentSeen'), table(lesson, 'recentWon')];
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
  if (!detectChange(lesson, heldError, recentError)) return;
  heldSeen.set(recentSeen);
  heldWon.set(recentWon);
}

function detectChange(lesson: Lesson, heldError: number, recentError: number): boolean {
  const watch = table(lesson, 'watch', 4);
  const [unrest, lastChangeTime] = watch;
  const evidence = Math.max(0, watch[2] + heldError - recentError);
  const usualError = watch[3] + (recentError - watch[3]) / Math.min(lesson.time, 4 * RECENT_ROUNDS);
  const changed = evidence > CHANGE_EVIDENCE * Math.max(usualError, USUAL_ERROR_MIN);
  // One large change is detected several times over, while the recent counts turn over.
  const novelty = Math.min(1, (lesson.time - lastChangeTime) / (3 * RECENT_ROUNDS));
  if (changed) watch.set([unrest + novelty, lesson.time, 0, usualError]);
  else watch.set([unrest * (1 - 1 / UNREST_ROUNDS), lastChangeTime, evidence, usualError]);
  return changed;
}

export const leader: BidLearner = {
  choose: (situation) =>
    playBest(situation, winRates(situation, table(situation, 'seen'), table(situation, 'won'))),
};

export const trackingLeader: BidLearner = {
  choose(situation) {
    const [unrest] = table(situation, 'watch', 4);
    const rates = winRates(situation, table(situation, 'heldSeen'), table(situation, 'heldWon'));
    return (unrest > RESTLESS_CHANGES ? playUnpredictably : playBest)(situation, rates);
  },
  learn: track,
};

export const optimistic: BidLearner = {
  choose(situation) {
    const won = table(situation, 'won');
    const boldness = OPTIMISM ** 2 * Math.log(situation.time + 1);
    return playBest(
      situation,
      table(situation, 'seen').map((seen, cell) => upperBound(seen, won[cell], boldness)),
    );
  },
};

export const trackingOptimistic: BidLearner = {
  choose: (situation) => playBest(situation, coarsened(situation, pooledUpperBounds(situation))),
  learn: track,
};
