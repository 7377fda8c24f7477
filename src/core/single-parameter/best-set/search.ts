import { LIMITS } from '../../limits.js';
import { Problem } from '../../problem.js';
import { roundWeight, WEIGHT_STEP } from '../entry.js';
import type { Field } from './field.js';

/** A search starts with a table that is quick to fill, and pays for a fine one only if it runs long. */
const COARSE_CELLS = 128;
const FINE_TABLE_SIZE = 1_000_000;
const VISITS_BEFORE_FINE_TABLE = 5_000;
/** Filling this many table cells takes about as long as a visit. */
const CELLS_PER_STEP = 200;

/** The best way to finish from some state or, if not `exact`, a value that none exceeds. */
export interface Completion {
  value: number;
  exact: boolean;
  entry?: number;
  rest?: Completion;
}

const NOTHING: Completion = { value: 0, exact: true };

/** The work left for one auction. The problem is NP-hard, and a search must not hold up other auctions. */
export class Budget {
  private steps: number = LIMITS.bestSetStepsMax;

  spend(steps: number): void {
    this.steps -= steps;
    if (this.steps >= 0) return;
    throw new Problem(
      'too-large',
      `bids cannot be cleared exactly in ${LIMITS.bestSetStepsMax} steps: send fewer bids or conflicts, or rounder sizes`,
    );
  }
}

/** What is searched: at most one entry from each stage. With positions, the stages must fall in weight. */
export interface Plan {
  stages: number[][];
  weights: number[];
  positions?: number[];
}

/** The best values of the same problem without clashes between stages or quotas, and with sizes rounded down. */
class BoundTable {
  private readonly unit: number;
  private readonly cells: number;
  private readonly values: Float64Array;

  constructor(
    { sizes, capacity }: Field,
    plan: Plan,
    private readonly slots: number,
    cellsMax: number,
    budget: Budget,
  ) {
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
          const value = valueOf(plan, entry, used);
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

function valueOf({ weights, positions }: Plan, entry: number, slot: number): number {
  return positions ? roundWeight((positions[slot] ?? 0) * weights[entry]) : weights[entry];
}

/**
 * Branch and bound that remembers what it has proved of each state, so the searches for thresholds reuse
 * the search for winners. Between sets of equal value it takes the one whose entries come first in the stages.
 */
export class Search {
  private readonly slots: number;
  private readonly blocks: Uint16Array;
  private readonly quotaWins: Uint16Array;
  /** For each stage, the quotas that still have members to come. */
  private readonly openQuotas: number[][];
  private readonly proved = new Map<string, Completion>();
  private table: BoundTable;
  private visits = 0;
  private room: number;
  private used = 0;

  constructor(
    private readonly field: Field,
    private readonly plan: Plan,
    private readonly budget: Budget,
  ) {
    const { stages, positions } = plan;
    this.slots = field.slots < stages.length ? field.slots : Infinity;
    if (positions) this.slots = Math.min(positions.length, stages.length);
    this.blocks = new Uint16Array(field.sizes.length);
    this.quotaWins = new Uint16Array(field.quotas.length);
    this.room = field.capacity;
    this.table = new BoundTable(field, plan, this.slots, COARSE_CELLS, budget);
    const open = new Set<number>();
    this.openQuotas = stages
      .toReversed()
      .map((stage) => {
        for (const entry of stage) for (const quota of field.quotasOf[entry]) open.add(quota);
        return [...open];
      })
      .reverse();
  }

  /** The best set without the `barred` entries. Room is kept for the `held`, whose slots the positions leave out. */
  best(barred: number[] = [], held: number[] = []): Completion {
    const apply = (sign: 1 | -1): void => {
      for (const entry of barred) this.blocks[entry] += sign;
      for (const entry of held) this.take(entry, sign);
      if (this.plan.positions) this.used = 0;
    };
    apply(1);
    // Asking for nearly the bound prunes hardest, and each failure lowers the bound.
    let found = this.complete(0, Infinity);
    for (let slack = 0; !found.exact; slack = Math.max(2 * slack, 1 / 512)) {
      found = this.complete(0, found.value * (1 - slack));
    }
    apply(-1);
    return found;
  }

  /** Exact if the best completion is worth `needed` or more. */
  private complete(stage: number, needed: number): Completion {
    const { stages } = this.plan;
    if (stage === stages.length || this.used >= this.slots) return NOTHING;
    const tabled = this.table.at(stage, this.used, this.room);
    if (tabled < needed) return { value: tabled, exact: false };
    const { key, bound } = this.survey(stage);
    if (bound < needed) return { value: bound, exact: false };
    const known = this.proved.get(key);
    if (known && (known.exact || known.value < needed)) return known;
    const best: Completion = { value: 0, exact: false, entry: undefined, rest: undefined };
    for (let option = 0; option <= stages[stage].length; option++) {
      const entry: number | undefined = stages[stage][option];
      if (entry !== undefined && !this.admits(entry)) continue;
      const value = entry === undefined ? 0 : valueOf(this.plan, entry, this.used);
      const target = best.exact ? best.value + WEIGHT_STEP : needed;
      if (entry !== undefined) this.take(entry, 1);
      const rest = this.complete(stage + 1, target - value);
      if (entry !== undefined) this.take(entry, -1);
      const total = value + rest.value;
      if (rest.exact && total >= target && !(best.exact && total === best.value)) {
        Object.assign(best, { value: total, exact: true, entry, rest });
      } else if (!best.exact) best.value = Math.max(best.value, total);
    }
    this.proved.set(key, best);
    return best;
  }

  /** Names the state by all that bears on later stages, and bounds it by the best entry left in each. */
  private survey(from: number): { key: string; bound: number } {
    const { stages } = this.plan;
    this.budget.spend(1);
    if (++this.visits === VISITS_BEFORE_FINE_TABLE) {
      const rows = this.field.sizes.length * (this.slots === Infinity ? 1 : this.slots + 1);
      const cells = Math.max(COARSE_CELLS, FINE_TABLE_SIZE / rows);
      this.table = new BoundTable(this.field, this.plan, this.slots, cells, this.budget);
    }
    const codes = [from, this.slots === Infinity ? 0 : this.used];
    let flags = 1;
    let bound = 0;
    let slot = this.used;
    for (let stage = from; stage < stages.length; stage++) {
      let top = -1;
      for (const entry of stages[stage]) {
        const admitted = this.admits(entry);
        if (admitted && top < 0) top = valueOf(this.plan, entry, slot++);
        flags = 2 * flags + (admitted ? 1 : 0);
        if (flags < 0x8000) continue;
        codes.push(flags);
        flags = 1;
      }
      if (top > 0) bound += top;
    }
    for (const quota of this.openQuotas[from]) codes.push(this.quotaWins[quota]);
    codes.push(flags);
    for (let room = this.room; room > 0; room = Math.floor(room / 0x10000)) codes.push(room % 0x10000);
    return { key: String.fromCharCode(...codes), bound };
  }

  private admits(entry: number): boolean {
    return this.blocks[entry] === 0 && this.field.sizes[entry] <= this.room;
  }

  private take(entry: number, sign: 1 | -1): void {
    const { sizes, foes, quotas, quotasOf } = this.field;
    this.room -= sign * sizes[entry];
    this.used += sign;
    for (const foe of foes[entry]) this.blocks[foe] += sign;
    for (const quota of quotasOf[entry]) {
      const { limit, members } = quotas[quota];
      const wins = (this.quotaWins[quota] += sign);
      if (wins === (sign > 0 ? limit : limit - 1)) for (const member of members) this.blocks[member] += sign;
    }
  }
}
