/** The bid graph with every edge listed, as Golrezaei and Sahoo state it: the baseline for the edge-free solver. */
import { legalBids } from '../../dist/core/bidding/autobidder/learner.js';
import { planOf } from '../../dist/core/bidding/autobidder/settings.js';
import type { BidSpace } from '../../dist/core/bidding/autobidder/solver.js';
import { toMicros } from '../../dist/core/base/money.js';
import { type Random, randomIndex, seededRandom } from '../../dist/core/base/random.js';
import { type Market, pricesToBeatMicros, regretMeter } from './market.js';

/** A node is (units bid for, last level, sum of levels). Its edges are in order of level, from `starts[node]`. */
export class ExplicitGraph {
  readonly starts: Int32Array;
  readonly heads: Int32Array;
  readonly cells: Int32Array;
  /** Names an edge alike in the graphs of all contexts. */
  readonly keys: number[] = [];
  private readonly logWeights: Float64Array;

  constructor(private readonly space: BidSpace) {
    const { levelCount, caps } = space;
    const nodes = [{ unit: 0, last: levelCount - 1, sum: 0, key: -1 }];
    const places = new Map<number, number>();
    const [starts, heads, cells]: number[][] = [[0], [], []];
    for (const { unit, last, sum, key } of nodes) {
      for (let level = 0; unit < caps.length && level <= last && sum + level <= caps[unit]; level++) {
        const headKey = ((sum + level) * levelCount + level) * caps.length + unit;
        if (!places.has(headKey))
          places.set(
            headKey,
            nodes.push({ unit: unit + 1, last: level, sum: sum + level, key: headKey }) - 1,
          );
        heads.push(places.get(headKey)!);
        cells.push(unit * levelCount + level);
        this.keys.push(key * levelCount + level);
      }
      starts.push(heads.length);
    }
    [this.starts, this.heads, this.cells] = [starts, heads, cells].map((list) => Int32Array.from(list));
    this.logWeights = new Float64Array(nodes.length);
  }

  /** The backward pass. Edge e has the score `scores[slots[e]]`. Returns the log of the total weight. */
  weigh(scores: Float64Array, slots: Int32Array): number {
    const { starts, heads, logWeights } = this;
    for (let node = logWeights.length - 1; node >= 0; node--) {
      const [first, end] = [starts[node], starts[node + 1]];
      if (first === end) continue;
      let [top, total] = [-Infinity, 0];
      for (let edge = first; edge < end; edge++)
        top = Math.max(top, scores[slots[edge]] + logWeights[heads[edge]]);
      for (let edge = first; edge < end; edge++)
        total += Math.exp(scores[slots[edge]] + logWeights[heads[edge]] - top);
      logWeights[node] = top + Math.log(total);
    }
    return logWeights[0];
  }

  private chance(node: number, edge: number, score: number): number {
    return Math.exp(score + this.logWeights[this.heads[edge]] - this.logWeights[node]);
  }

  /** The edges of a path drawn after `weigh`. */
  draw(scores: Float64Array, slots: Int32Array, random: Random): number[] {
    let node = 0;
    return this.space.caps.map(() => {
      let [edge, rest] = [this.starts[node], random()];
      while ((rest -= this.chance(node, edge, scores[slots[edge]])) > 0 && edge + 1 < this.starts[node + 1])
        edge++;
      node = this.heads[edge];
      return edge;
    });
  }

  /** Adds `weight` times each edge's chance, after `weigh`, to its slot. */
  addChances(scores: Float64Array, slots: Int32Array, weight: number, into: Float64Array): void {
    const flows = new Float64Array(this.logWeights.length).fill(weight, 0, 1);
    for (let node = 0; node < flows.length; node++) {
      for (let edge = this.starts[node]; edge < this.starts[node + 1]; edge++) {
        const flow = flows[node] * this.chance(node, edge, scores[slots[edge]]);
        flows[this.heads[edge]] += flow;
        into[slots[edge]] += flow;
      }
    }
  }
}

/** The regret of the paper's bandit learner for known contexts, with an estimate for each edge, at the base rate. */
export function perEdgeBanditRegret(market: Market, seed: number): number {
  const plan = planOf({ ...market.settings, feedback: 'bandit' });
  const { unitCount, levelCount, alpha, maxValueMicros, stepMicros } = plan;
  const graphOf = (valuesMicros: number[]) => new ExplicitGraph(legalBids(plan, valuesMicros, Infinity));
  const whole = graphOf(Array(unitCount).fill(maxValueMicros));
  const slotOf = new Map(whole.keys.map((key, slot) => [key, slot]));
  const contexts = market.contexts.map((values) => {
    const graph = graphOf(values.map(toMicros));
    const gains = Float64Array.from(whole.cells, (cell) => {
      const gainMicros =
        toMicros(values[Math.floor(cell / levelCount)]) - alpha * (cell % levelCount) * stepMicros;
      return gainMicros / maxValueMicros;
    });
    return { graph, gains, slots: Int32Array.from(graph.keys, (key) => slotOf.get(key)!) };
  });
  const [wins, plays, scores, chances] = Array.from({ length: 4 }, () => new Float64Array(slotOf.size));
  const [random, regretOf] = [seededRandom(seed), regretMeter(market)];
  const rivals = market.rivals(seededRandom(1000 + seed));
  let regret = 0;
  for (let time = 1; time <= plan.rounds; time++) {
    const rate = Math.sqrt(Math.log(levelCount - 1) / (slotOf.size * time)) / (1 + alpha);
    const current = randomIndex(random, contexts.length);
    let played: number[] = [];
    chances.fill(0);
    for (const [at, { graph, gains, slots }] of contexts.entries()) {
      for (const slot of slots) scores[slot] = rate * (wins[slot] * gains[slot] - plays[slot]);
      graph.weigh(scores, slots);
      graph.addChances(scores, slots, 1 / contexts.length, chances);
      if (at === current) played = graph.draw(scores, slots, random).map((edge) => slots[edge]);
    }
    const prices = pricesToBeatMicros(rivals.bid(time), unitCount);
    const levels = played.map((slot) => whole.cells[slot] % levelCount);
    for (const [unit, slot] of played.entries()) {
      if (levels[unit] * stepMicros >= prices[unit]) wins[slot] += 1 / chances[slot];
      plays[slot] += 1 / chances[slot];
    }
    regret += regretOf(current, levels);
  }
  return regret;
}
