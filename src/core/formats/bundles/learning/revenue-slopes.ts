/** The gradient of an affine maximiser's revenue, by the forward-backward algorithm on the trellis of allocations. */
import { bestEnd, pathTo, swapRow, type Trellis } from '../mechanisms/trellis.js';

/** An allocation this many temperatures below the best has e⁻⁹ of its weight, about 0.01%, and is left out. */
const GAP_MAX = 9;

/** An affine maximiser's parameters, or the slopes of its revenue in them. */
export interface AffineTerms {
  /** By kind. */
  logWeights: Float64Array;
  /** Kinds × entries. A slot's score is its weight × (value − reserve). */
  reserves: Float64Array;
  /** By pattern. */
  boosts: Float64Array;
}

/**
 * Sums the slopes of revenue over auctions. Payments move smoothly with the parameters while the allocation stays,
 * and jump when it changes. The jumps are seen by choosing the allocation with a softmax in place of the maximum.
 */
export class RevenueSlopes {
  private readonly scores: Float64Array;
  private readonly silentScores: Float64Array;
  /** What a slot adds to the winners' values, less its score. Between tied allocations revenue differs by these. */
  private readonly rewards: Float64Array;
  private readonly scoreSlopes: Float64Array;
  private readonly best: Float64Array;
  /** By node: its gap to the best, then the weight and weighted reward of the paths before it and after it. */
  private readonly gap: Float64Array;
  private readonly before: Float64Array;
  private readonly after: Float64Array;
  /** Edges on allocations near the best, last first, with their nodes and softmax factors. */
  private readonly near: { edges: Int32Array; nodes: Int32Array; factors: Float64Array };

  /** `floors` is by entry, and all amounts are in one unit. */
  constructor(
    private readonly trellis: Trellis,
    private readonly floors: number[],
    private readonly terms: AffineTerms,
    private readonly slopes: AffineTerms,
  ) {
    const [slots, nodes, edges] = [trellis.emptySlot + 1, trellis.nodeCount, trellis.from.length];
    this.scores = new Float64Array(slots);
    this.silentScores = new Float64Array(slots);
    this.rewards = new Float64Array(slots);
    this.scoreSlopes = new Float64Array(slots);
    this.best = new Float64Array(nodes);
    this.gap = new Float64Array(nodes);
    this.before = new Float64Array(2 * nodes);
    this.after = new Float64Array(2 * nodes);
    this.near = {
      edges: new Int32Array(edges),
      nodes: new Int32Array(edges),
      factors: new Float64Array(edges),
    };
  }

  /** Adds one auction's slopes, and returns its revenue. */
  add(kinds: Int8Array, values: Float64Array, temperature: number): number {
    const { trellis, terms, slopes, scores, scoreSlopes, rewards, best } = this;
    const width = this.floors.length;
    this.score(kinds, values);
    const end = bestEnd(trellis, scores, terms.boosts, best);
    const total = best[end] + terms.boosts[this.patternAt(end)];
    const path = pathTo(trellis, scores, best, end);
    this.addJumps(total, temperature);
    let revenue = 0;
    const winners: number[] = [];
    for (const slot of path) {
      const seat = Math.floor(slot / width);
      revenue += rewards[slot] + scores[slot];
      if (!winners.includes(seat)) winners.push(seat);
    }
    for (const seat of winners) {
      const share = Math.exp(-terms.logWeights[kinds[seat]]);
      const kept = share * (total - this.addWithout(seat, kinds, share));
      revenue -= kept;
      slopes.logWeights[kinds[seat]] += kept;
      slopes.boosts[this.patternAt(end)] -= share;
      for (const slot of path) scoreSlopes[slot] -= share;
    }
    for (let slot = 0; slot < trellis.emptySlot; slot++) {
      if (scoreSlopes[slot] !== 0) this.addSlot(slot, kinds, scoreSlopes[slot]);
    }
    return revenue;
  }

  private score(kinds: Int8Array, values: Float64Array): void {
    const { floors, terms, scores, silentScores, rewards } = this;
    for (let seat = 0, slot = 0; seat < kinds.length; seat++) {
      const weight = Math.exp(terms.logWeights[kinds[seat]]);
      for (let at = 0; at < floors.length; at++, slot++) {
        const surplus = values[slot] - floors[at];
        silentScores[slot] = -weight * (terms.reserves[kinds[seat] * floors.length + at] - floors[at]);
        scores[slot] = silentScores[slot] + (surplus > 0 ? weight * surplus : 0);
        rewards[slot] = (surplus >= 0 ? values[slot] : 0) - scores[slot];
        this.scoreSlopes[slot] = 0;
      }
    }
  }

  /** Returns the best total had a seat bid nothing, and adds that total's slopes times `share`. */
  private addWithout(seat: number, kinds: Int8Array, share: number): number {
    const { trellis, scores, silentScores, best, terms } = this;
    const width = this.floors.length;
    swapRow(scores, silentScores, seat * width, width);
    const end = bestEnd(trellis, scores, terms.boosts, best);
    for (const slot of pathTo(trellis, scores, best, end)) this.addSlot(slot, kinds, share);
    this.slopes.boosts[this.patternAt(end)] += share;
    swapRow(scores, silentScores, seat * width, width);
    return best[end] + terms.boosts[this.patternAt(end)];
  }

  private addSlot(slot: number, kinds: Int8Array, scoreSlope: number): void {
    const width = this.floors.length;
    const kind = kinds[Math.floor(slot / width)];
    this.slopes.reserves[kind * width + (slot % width)] -= scoreSlope * Math.exp(this.terms.logWeights[kind]);
    this.slopes.logWeights[kind] += scoreSlope * this.scores[slot];
  }

  /** The slope of the mean reward in a score is their covariance over the temperature: one pass each way finds all. */
  private addJumps(total: number, temperature: number): void {
    const { before, after, rewards, gap } = this;
    const { from, slot, firstEnd, nodeCount } = this.trellis;
    const { edges, nodes, factors } = this.near;
    const count = this.findNear(total, temperature);
    before[0] = 1;
    for (let at = count - 1; at >= 0; at--) {
      const [source, target] = [2 * from[edges[at]], 2 * nodes[at]];
      before[target] += factors[at] * before[source];
      before[target + 1] += factors[at] * (before[source + 1] + before[source] * rewards[slot[edges[at]]]);
    }
    let [mass, reward] = [0, 0];
    for (let node = firstEnd; node < nodeCount; node++) {
      if (gap[node] >= GAP_MAX) continue;
      after[2 * node] = Math.exp(-gap[node]);
      after[2 * node + 1] = -after[2 * node] * this.terms.boosts[this.patternAt(node)];
      mass += before[2 * node] * after[2 * node];
      reward += before[2 * node + 1] * after[2 * node] + before[2 * node] * after[2 * node + 1];
    }
    const covariance = (source: number, target: number, own: number): number =>
      (before[source + 1] * after[target] +
        before[source] * (after[target + 1] + after[target] * (own - reward / mass))) /
      (mass * temperature);
    for (let node = firstEnd; node < nodeCount; node++) {
      if (gap[node] < GAP_MAX) this.slopes.boosts[this.patternAt(node)] += covariance(2 * node, 2 * node, 0);
    }
    for (let at = 0; at < count; at++) {
      const [source, target, by] = [2 * from[edges[at]], 2 * nodes[at], slot[edges[at]]];
      this.scoreSlopes[by] += factors[at] * covariance(source, target, rewards[by]);
      after[source] += factors[at] * after[target];
      after[source + 1] += factors[at] * (after[target + 1] + after[target] * rewards[by]);
    }
  }

  private findNear(total: number, temperature: number): number {
    const { best, gap, scores, before, after } = this;
    const { firstEdge, from, slot, firstEnd, nodeCount } = this.trellis;
    const { edges, nodes, factors } = this.near;
    gap.fill(GAP_MAX);
    for (let node = firstEnd; node < nodeCount; node++) {
      gap[node] = (total - best[node] - this.terms.boosts[this.patternAt(node)]) / temperature;
    }
    let count = 0;
    for (let node = nodeCount - 1; node >= 0; node--) {
      if (gap[node] >= GAP_MAX) continue;
      before[2 * node] = before[2 * node + 1] = after[2 * node] = after[2 * node + 1] = 0;
      for (let edge = firstEdge[node]; edge < firstEdge[node + 1]; edge++) {
        const loss = (best[node] - (best[from[edge]] + scores[slot[edge]])) / temperature;
        if (gap[node] + loss >= GAP_MAX) continue;
        gap[from[edge]] = Math.min(gap[from[edge]], gap[node] + loss);
        edges[count] = edge;
        nodes[count] = node;
        factors[count++] = Math.exp(-loss);
      }
    }
    return count;
  }

  private patternAt(end: number): number {
    return this.trellis.endPattern[end - this.trellis.firstEnd];
  }
}
