import { sum } from '../../../base/statistics.js';
import { roundWeight } from '../terms/ranked-bid.js';
import type { StepLimit } from './step-limit.js';
import type { ConflictGraph, Quota } from './conflict-graph.js';

export const COARSE_CELLS = 128;
const FINE_TABLE_SIZE = 1_000_000;
/** Filling this many table cells takes about as long as a visit. */
const CELLS_PER_STEP = 400;
const SUBGRADIENT_ROUNDS = 80;
const SUBGRADIENT_CELLS = 600;

/** What is searched: at most one bid from each stage. With positions, the stages must fall in weight. */
export interface Plan {
  stages: number[][];
  weights: number[];
  positions?: number[];
}

export interface Task {
  graph: ConflictGraph;
  plan: Plan;
  /** Infinity where the slots cannot run out. */
  slots: number;
  stepLimit: StepLimit;
}

/**
 * An upper bound from a multiple-choice knapsack, solved by dynamic programming. It ignores quotas and conflicts
 * between stages, rounds sizes down, and subtracts each bid's Lagrangian penalty from its value.
 */
export class BoundTable {
  private readonly slots: number;
  private readonly unit: number;
  private readonly cells: number;
  private readonly values: Float64Array;

  constructor(
    private readonly task: Task,
    cellsMax: number,
    private readonly penalties?: number[],
  ) {
    const {
      graph: { sizes, capacity },
      plan,
      stepLimit,
    } = task;
    const slots = (this.slots = task.slots);
    const { stages } = plan;
    this.unit = Math.max(sizes.reduce(greatestCommonDivisor, 0), 1);
    if (capacity / this.unit > cellsMax) this.unit *= Math.ceil(capacity / this.unit / cellsMax);
    const cells = (this.cells = this.cellOf(capacity) + 1);
    const layers = slots === Infinity ? 1 : slots + 1;
    stepLimit.count((sizes.length * layers * (cells + 5)) / CELLS_PER_STEP);
    const values = (this.values = new Float64Array((stages.length + 1) * layers * cells));
    for (let stage = stages.length - 1; stage >= 0; stage--) {
      values.copyWithin(this.rowOf(stage, 0), this.rowOf(stage + 1, 0), this.rowOf(stage + 2, 0));
      for (const bid of stages[stage]) {
        const size = this.cellOf(sizes[bid]);
        for (let used = 0; used < (slots === Infinity ? 1 : slots); used++) {
          const value = valueOf(plan, bid, used) - (penalties?.[bid] ?? 0);
          const row = this.rowOf(stage, used);
          const after = this.rowOf(stage + 1, used + 1) - size;
          for (let cell = size; cell < cells; cell++) {
            values[row + cell] = Math.max(values[row + cell], value + values[after + cell]);
          }
        }
      }
    }
  }

  at(stage: number, used: number, room: number): number {
    return this.values[this.rowOf(stage, used) + this.cellOf(room)];
  }

  /** The bids that give the table's best value. */
  bestBids(): Set<number> {
    const { graph, plan } = this.task;
    const bids = new Set<number>();
    let cell = this.cells - 1;
    plan.stages.forEach((members, stage) => {
      const used = bids.size;
      if (used >= this.slots) return;
      const [value, after] = [this.values[this.rowOf(stage, used) + cell], this.rowOf(stage + 1, used + 1)];
      const best = members.find((bid) => {
        const left = cell - this.cellOf(graph.sizes[bid]);
        const own = valueOf(plan, bid, used) - (this.penalties?.[bid] ?? 0);
        return left >= 0 && own + this.values[after + left] === value;
      });
      if (best === undefined) return;
      bids.add(best);
      cell -= this.cellOf(graph.sizes[best]);
    });
    return bids;
  }

  private rowOf(stage: number, used: number): number {
    return (this.slots === Infinity ? stage : stage * (this.slots + 1) + used) * this.cells;
  }

  private cellOf(size: number): number {
    return (size - (size % this.unit)) / this.unit;
  }
}

function greatestCommonDivisor(one: number, other: number): number {
  return other === 0 ? one : greatestCommonDivisor(other, one % other);
}

export function valueOf({ weights, positions }: Plan, bid: number, slot: number): number {
  return positions ? roundWeight((positions[slot] ?? 0) * weights[bid]) : weights[bid];
}

export function fineTable(task: Task, penalties?: number[]): BoundTable {
  const rows = task.graph.sizes.length * (task.slots === Infinity ? 1 : task.slots + 1);
  return new BoundTable(task, Math.max(COARSE_CELLS, FINE_TABLE_SIZE / rows), penalties);
}

/**
 * A Lagrangian relaxation of the limits that the table ignores. Each limit's multiplier is subtracted from its
 * members' values, and added back for every win that it still allows. Any multipliers give a true bound.
 */
export interface Relaxation {
  /** The quotas, and then the clashes. */
  limits: Quota[];
  multipliers: number[];
  /** For each bid, the limits that penalise it, and the sum of their multipliers. */
  limitsOf: number[][];
  penalties: number[];
  table: BoundTable;
}

/** Tightens the multipliers by subgradient descent, with Polyak's step size. */
export function relaxationOf(task: Task): Relaxation {
  const { graph } = task;
  const limits = [...graph.quotas, ...clashLimits(task)];
  const limitsOf = graph.sizes.map((): number[] => []);
  limits.forEach(({ members }, limit) => members.forEach((bid) => limitsOf[bid].push(limit)));
  const penaltiesOf = (multipliers: number[]): number[] =>
    limitsOf.map((own) => sum(own.map((limit) => multipliers[limit])));
  let multipliers = limits.map(() => 0);
  let best = { multipliers, bound: Infinity };
  // A guess at the share of the bound that better multipliers could remove.
  let gap = 0.1;
  for (let round = 0; round < SUBGRADIENT_ROUNDS; round++) {
    task.stepLimit.count(limits.length / 10);
    const table = new BoundTable(task, SUBGRADIENT_CELLS, penaltiesOf(multipliers));
    const bound =
      table.at(0, 0, graph.capacity) + sum(limits.map(({ limit }, at) => limit * multipliers[at]));
    if (bound < best.bound) best = { multipliers, bound };
    else gap *= 0.85;
    const chosen = table.bestBids();
    const excesses = limits.map(({ members, limit }, at) => {
      const excess = members.filter((bid) => chosen.has(bid)).length - limit;
      return multipliers[at] > 0 ? excess : Math.max(0, excess);
    });
    const squares = sum(excesses.map((excess) => excess ** 2));
    if (squares === 0) break;
    const step = (gap * best.bound) / squares;
    multipliers = multipliers.map((multiplier, at) =>
      Math.max(0, roundWeight(multiplier + step * excesses[at])),
    );
  }
  const penalties = penaltiesOf(best.multipliers);
  return {
    limits,
    multipliers: best.multipliers,
    limitsOf: limitsOf.map((own) => own.filter((limit) => best.multipliers[limit] > 0)),
    penalties,
    table: fineTable(task, penalties),
  };
}

/** A greedy clique cover of the conflicts between stages. */
function clashLimits({ graph: { neighbours, clashes }, plan }: Task): Quota[] {
  const covered = clashes.map((row) => new Uint8Array(row.length));
  const cover = (members: number[]): void => {
    for (const one of members) for (const other of members) covered[one][other] = 1;
  };
  plan.stages.forEach(cover);
  const limits: Quota[] = [];
  neighbours.forEach((own, bid) => {
    for (const neighbour of own) {
      if (covered[bid][neighbour]) continue;
      const members = [bid, neighbour];
      for (const other of own) if (members.every((member) => clashes[other][member])) members.push(other);
      cover(members);
      limits.push({ members, limit: 1 });
    }
  });
  return limits;
}
