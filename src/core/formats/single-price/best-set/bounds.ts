import { sum } from '../../../base/statistics.js';
import { roundWeight } from '../terms/entry.js';
import type { Budget } from './budget.js';
import type { Field, Quota } from './field.js';

export const COARSE_CELLS = 128;
const FINE_TABLE_SIZE = 1_000_000;
/** Filling this many table cells takes about as long as a visit. */
const CELLS_PER_STEP = 400;
const TOLL_ROUNDS = 80;
const TOLL_CELLS = 600;

/** What is searched: at most one entry from each stage. With positions, the stages must fall in weight. */
export interface Plan {
  stages: number[][];
  weights: number[];
  positions?: number[];
}

export interface Task {
  field: Field;
  plan: Plan;
  /** Infinity where the slots cannot run out. */
  slots: number;
  budget: Budget;
}

/**
 * The best values of the same problem without clashes between stages or quotas, and with sizes rounded down.
 * Each entry's value is less its charge.
 */
export class BoundTable {
  private readonly slots: number;
  private readonly unit: number;
  private readonly cells: number;
  private readonly values: Float64Array;

  constructor(
    private readonly task: Task,
    cellsMax: number,
    private readonly charges?: number[],
  ) {
    const {
      field: { sizes, capacity },
      plan,
      budget,
    } = task;
    const slots = (this.slots = task.slots);
    const { stages } = plan;
    this.unit = Math.max(sizes.reduce(greatestCommonDivisor, 0), 1);
    if (capacity / this.unit > cellsMax) this.unit *= Math.ceil(capacity / this.unit / cellsMax);
    const cells = (this.cells = this.cellOf(capacity) + 1);
    const layers = slots === Infinity ? 1 : slots + 1;
    budget.spend((sizes.length * layers * (cells + 5)) / CELLS_PER_STEP);
    const values = (this.values = new Float64Array((stages.length + 1) * layers * cells));
    for (let stage = stages.length - 1; stage >= 0; stage--) {
      values.copyWithin(this.rowOf(stage, 0), this.rowOf(stage + 1, 0), this.rowOf(stage + 2, 0));
      for (const entry of stages[stage]) {
        const size = this.cellOf(sizes[entry]);
        for (let used = 0; used < (slots === Infinity ? 1 : slots); used++) {
          const value = valueOf(plan, entry, used) - (charges?.[entry] ?? 0);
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

  /** The entries that give the table's best value. */
  bestEntries(): Set<number> {
    const { field, plan } = this.task;
    const entries = new Set<number>();
    let cell = this.cells - 1;
    plan.stages.forEach((members, stage) => {
      const used = entries.size;
      if (used >= this.slots) return;
      const [value, after] = [this.values[this.rowOf(stage, used) + cell], this.rowOf(stage + 1, used + 1)];
      const best = members.find((entry) => {
        const left = cell - this.cellOf(field.sizes[entry]);
        const own = valueOf(plan, entry, used) - (this.charges?.[entry] ?? 0);
        return left >= 0 && own + this.values[after + left] === value;
      });
      if (best === undefined) return;
      entries.add(best);
      cell -= this.cellOf(field.sizes[best]);
    });
    return entries;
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

export function valueOf({ weights, positions }: Plan, entry: number, slot: number): number {
  return positions ? roundWeight((positions[slot] ?? 0) * weights[entry]) : weights[entry];
}

export function fineTable(task: Task, charges?: number[]): BoundTable {
  const rows = task.field.sizes.length * (task.slots === Infinity ? 1 : task.slots + 1);
  return new BoundTable(task, Math.max(COARSE_CELLS, FINE_TABLE_SIZE / rows), charges);
}

/**
 * A Lagrangian bound. Each limit that the table ignores charges its members a toll, and refunds that toll for
 * every win that it still allows. Any tolls give a true bound, and good ones a tight one.
 */
export interface Tolls {
  /** The field's quotas, and then the clashes. */
  limits: Quota[];
  tolls: number[];
  /** For each entry, the limits that charge it, and the sum of their tolls. */
  limitsOf: number[][];
  charges: number[];
  table: BoundTable;
}

export function tollsFor(task: Task): Tolls {
  const { field } = task;
  const limits = [...field.quotas, ...clashLimits(task)];
  const limitsOf = field.sizes.map((): number[] => []);
  limits.forEach(({ members }, limit) => members.forEach((entry) => limitsOf[entry].push(limit)));
  const chargesOf = (tolls: number[]): number[] =>
    limitsOf.map((own) => sum(own.map((limit) => tolls[limit])));
  let tolls = limits.map(() => 0);
  let best = { tolls, bound: Infinity };
  // A guess at the share of the bound that better tolls could remove.
  let gap = 0.1;
  for (let round = 0; round < TOLL_ROUNDS; round++) {
    task.budget.spend(limits.length / 10);
    const table = new BoundTable(task, TOLL_CELLS, chargesOf(tolls));
    const bound = table.at(0, 0, field.capacity) + sum(limits.map(({ limit }, at) => limit * tolls[at]));
    if (bound < best.bound) best = { tolls, bound };
    else gap *= 0.85;
    const chosen = table.bestEntries();
    const excesses = limits.map(({ members, limit }, at) => {
      const excess = members.filter((entry) => chosen.has(entry)).length - limit;
      return tolls[at] > 0 ? excess : Math.max(0, excess);
    });
    const squares = sum(excesses.map((excess) => excess ** 2));
    if (squares === 0) break;
    const step = (gap * best.bound) / squares;
    tolls = tolls.map((toll, at) => Math.max(0, roundWeight(toll + step * excesses[at])));
  }
  const charges = chargesOf(best.tolls);
  return {
    limits,
    tolls: best.tolls,
    limitsOf: limitsOf.map((own) => own.filter((limit) => best.tolls[limit] > 0)),
    charges,
    table: fineTable(task, charges),
  };
}

/** Covers the clashes between stages with groups in which all clash. */
function clashLimits({ field: { foes, clashes }, plan }: Task): Quota[] {
  const covered = clashes.map((row) => new Uint8Array(row.length));
  const cover = (members: number[]): void => {
    for (const one of members) for (const other of members) covered[one][other] = 1;
  };
  plan.stages.forEach(cover);
  const limits: Quota[] = [];
  foes.forEach((own, entry) => {
    for (const foe of own) {
      if (covered[entry][foe]) continue;
      const members = [entry, foe];
      for (const other of own) if (members.every((member) => clashes[other][member])) members.push(other);
      cover(members);
      limits.push({ members, limit: 1 });
    }
  });
  return limits;
}
