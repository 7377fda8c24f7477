/** Dynamic programming over the graph of legal bids: the best path, a draw by weight, and marginals. */
import type { Random } from '../../base/random.js';

/**
 * The legal bids of one round, as paths. A bid is a level for each unit; levels never rise, and the first
 * `unit + 1` of them add up to at most `caps[unit]` unless the last is 0. A cell, `unit * levelCount + level`, has a score.
 *
 * No edge is ever listed. At the node (unit, level, sum so far) a path either takes that level or moves one level
 * down, so a backward pass that stores the chance of taking serves to draw, to maximise and to find marginals.
 */
export interface BidSpace {
  levelCount: number;
  caps: readonly number[];
  /** 1 for each level that may not be bid, which level 0 never is. */
  barred?: Uint8Array;
}

interface Layer {
  topLevel: number;
  /** The largest sum of the earlier units. The smallest, at a level, is `unit * level`. */
  sumMax: number;
  /** The node (level, sum) is at `rowStarts[level] + sum` in the table of chances. */
  rowStarts: number[];
}

/**
 * Weights overflow a double in long runs, and logarithms cost two slow calls a node. So a weight is kept as
 * mass * e^exponent with a whole exponent, and a sum of two needs one look-up here.
 */
const DECAY = Float64Array.from({ length: 700 }, (_, gap) => Math.exp(-gap));

const buffers: Float64Array[] = [];

/** Allocating would cost more than a small solve, so all solves share their tables. */
function buffer(slot: number, length: number): Float64Array {
  if (!buffers[slot] || buffers[slot].length < length) buffers[slot] = new Float64Array(length);
  return buffers[slot];
}

class Solution {
  /** The log of the total weight or, for a maximum, the best score. */
  readonly value: number;
  private readonly layers: Layer[] = [];
  private readonly chances: Float64Array;
  /** Rolling tables hold the node (level, sum) at `level * width + sum`. */
  private readonly width: number;
  private readonly rollingSize: number;

  constructor(
    private readonly space: BidSpace,
    scores: Float64Array,
    weighs: boolean,
  ) {
    let [topLevel, sumMax, nodeCount] = [space.levelCount - 1, 0, 0];
    for (const [unit, cap] of space.caps.entries()) {
      topLevel = Math.max(0, Math.min(topLevel, Math.floor(cap / (unit + 1))));
      const rowStarts = [];
      for (let level = 0; level <= topLevel; level++) {
        rowStarts.push(nodeCount - unit * level);
        nodeCount += sumMax - unit * level + 1;
      }
      this.layers.push({ topLevel, sumMax, rowStarts });
      sumMax = Math.max(sumMax, Math.min(cap, sumMax + topLevel));
    }
    this.width = this.layers[this.layers.length - 1].sumMax + 1;
    this.rollingSize = this.width * (this.layers[0].topLevel + 1);
    this.chances = buffer(0, nodeCount);
    for (let unit = this.layers.length - 1; unit >= 0; unit--) this.stepBack(unit, scores, weighs);
    const root = this.layers[0].topLevel * this.width;
    this.value = buffers[1][root] + (weighs ? Math.log(buffers[3][root]) : 0);
  }

  private stepBack(unit: number, scores: Float64Array, weighs: boolean): void {
    const { chances, width, rollingSize } = this;
    const { topLevel, sumMax, rowStarts } = this.layers[unit];
    const next = this.layers.at(unit + 1);
    const [own, other] = [unit % 2, 1 - (unit % 2)];
    const [exponents, nextExponents] = [buffer(1 + own, rollingSize), buffer(1 + other, rollingSize)];
    const [masses, nextMasses] = [buffer(3 + own, rollingSize), buffer(3 + other, rollingSize)];
    for (let level = 0; level <= topLevel; level++) {
      const score = scores[unit * this.space.levelCount + level];
      const cellExponent = weighs ? Math.floor(score) : score;
      const cellMass = weighs ? Math.exp(score - cellExponent) : 1;
      const nextRow = next ? Math.min(level, next.topLevel) * width + level : 0;
      const row = rowStarts[level];
      const cap = level === 0 ? sumMax : this.space.caps[unit];
      const lastLegalSum = this.space.barred?.[level] ? -1 : cap - level;
      for (let sum = unit * level, node = level * width + sum; sum <= sumMax; sum++, node++) {
        let taken = -Infinity;
        if (sum <= lastLegalSum) taken = cellExponent + (next ? nextExponents[nextRow + sum] : 0);
        const passed = level === 0 ? -Infinity : exponents[node - width];
        exponents[node] = taken > passed ? taken : passed;
        if (!weighs) {
          chances[row + sum] = taken > passed ? 1 : 0;
          continue;
        }
        const gap = Math.abs(taken - passed);
        if (gap < DECAY.length) {
          const decay = DECAY[gap | 0];
          const takenMass = cellMass * (next ? nextMasses[nextRow + sum] : 1) * (taken < passed ? decay : 1);
          masses[node] = takenMass + masses[node - width] * (taken < passed ? 1 : decay);
          chances[row + sum] = takenMass / masses[node];
        } else if (taken > passed) {
          masses[node] = cellMass * (next ? nextMasses[nextRow + sum] : 1);
          chances[row + sum] = 1;
        } else {
          masses[node] = masses[node - width];
          chances[row + sum] = 0;
        }
      }
    }
  }

  walk(random: Random): number[] {
    let [level, sum] = [Infinity, 0];
    return this.layers.map(({ topLevel, rowStarts }) => {
      level = Math.min(level, topLevel);
      while (random() >= this.chances[rowStarts[level] + sum]) level--;
      sum += level;
      return level;
    });
  }

  marginals(): Float64Array {
    const { chances, width, rollingSize, layers } = this;
    const marginals = new Float64Array(layers.length * this.space.levelCount);
    let [flows, nextFlows] = [buffer(1, rollingSize).fill(0, 0, rollingSize), buffer(2, rollingSize)];
    flows[layers[0].topLevel * width] = 1;
    for (const [unit, { topLevel, sumMax, rowStarts }] of layers.entries()) {
      const next = layers.at(unit + 1);
      nextFlows.fill(0, 0, rollingSize);
      for (let level = topLevel; level >= 0; level--) {
        const nextRow = next ? Math.min(level, next.topLevel) * width + level : 0;
        let total = 0;
        for (let sum = unit * level, node = level * width + sum; sum <= sumMax; sum++, node++) {
          const taken = flows[node] * chances[rowStarts[level] + sum];
          if (level > 0) flows[node - width] += flows[node] - taken;
          if (next && taken > 0) nextFlows[nextRow + sum] += taken;
          total += taken;
        }
        marginals[unit * this.space.levelCount + level] = total;
      }
      [flows, nextFlows] = [nextFlows, flows];
    }
    return marginals;
  }
}

/** The best bid whose levels never rise and each fit their own cap. Without running sums it takes one step a cell. */
function bestRelaxedBid(
  { levelCount, caps, barred }: BidSpace,
  scores: Float64Array,
): { levels: number[]; score: number } {
  const best = buffer(0, (caps.length + 1) * levelCount).fill(
    0,
    caps.length * levelCount,
    (caps.length + 1) * levelCount,
  );
  for (let unit = caps.length - 1; unit >= 0; unit--) {
    let top = -Infinity;
    for (let level = 0, cell = unit * levelCount; level < levelCount; level++, cell++) {
      if (level === 0 || (level * (unit + 1) <= caps[unit] && !barred?.[level]))
        top = Math.max(top, scores[cell] + best[cell + levelCount]);
      best[cell] = top;
    }
  }
  let level = levelCount - 1;
  const levels = caps.map((_, unit) => {
    while (level > 0 && best[unit * levelCount + level - 1] === best[unit * levelCount + level]) level--;
    return level;
  });
  return { levels, score: best[levelCount - 1] };
}

/** The legal bid with the highest score, and the lowest one among equals. */
export function bestBid(space: BidSpace, scores: Float64Array): { levels: number[]; score: number } {
  const relaxed = bestRelaxedBid(space, scores);
  let sum = 0;
  if (relaxed.levels.every((level, unit) => level === 0 || (sum += level) <= space.caps[unit]))
    return relaxed;
  const solution = new Solution(space, scores, false);
  return { levels: solution.walk(() => 0.5), score: solution.value };
}

/** Draws a legal bid with a chance in proportion to e^score. */
export function drawBid(space: BidSpace, scores: Float64Array, random: Random): number[] {
  return new Solution(space, scores, true).walk(random);
}

/** Draws as `drawBid` does, and also gives each cell's chance and the log of the total weight. */
export function weighBids(
  space: BidSpace,
  scores: Float64Array,
  random: Random,
): { levels: number[]; marginals: Float64Array; logTotal: number } {
  const solution = new Solution(space, scores, true);
  return { levels: solution.walk(random), marginals: solution.marginals(), logTotal: solution.value };
}

/** About how many nodes a solve visits at most. */
export function nodeCountMax(unitCount: number, levelCount: number): number {
  return unitCount * levelCount * (1 + ((unitCount - 1) * levelCount) / 4);
}
