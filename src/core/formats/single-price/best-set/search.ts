import { WEIGHT_STEP } from '../terms/entry.js';
import {
  BoundTable,
  COARSE_CELLS,
  fineTable,
  type Plan,
  type Task,
  type Tolls,
  tollsFor,
  valueOf,
} from './bounds.js';
import type { Budget } from './budget.js';
import type { Field } from './field.js';

/** A search starts with a bound that is quick to make, and pays for a tight one only if it runs long. */
const VISITS_BEFORE_TOLLS = 2_000;
const ENTRIES_PER_STEP = 50;

/** The best way to finish from some state or, if not `exact`, a value that none exceeds. */
export interface Completion {
  value: number;
  exact: boolean;
  entry?: number;
  rest?: Completion;
}

const NOTHING: Completion = { value: 0, exact: true };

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
  private readonly task: Task;
  private table: BoundTable;
  private tolls: Tolls | undefined;
  /** The visit at which each toll was last refunded. */
  private readonly refundedAt: number[] = [];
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
    this.task = { field, plan, slots: this.slots, budget };
    this.table = new BoundTable(this.task, COARSE_CELLS);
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
    const tolled = this.tolls ? this.tolledBound(stage, this.tolls) : Infinity;
    if (tolled < needed) return { value: tolled, exact: false };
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
    this.budget.spend(Math.max(1, this.blocks.length / ENTRIES_PER_STEP));
    if (++this.visits === VISITS_BEFORE_TOLLS)
      [this.table, this.tolls] = [fineTable(this.task), tollsFor(this.task)];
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

  private tolledBound(from: number, { limits, tolls, limitsOf, charges, table }: Tolls): number {
    const { stages } = this.plan;
    let [refunds, tops] = [0, 0];
    for (let stage = from; stage < stages.length; stage++) {
      let top = 0;
      for (const entry of stages[stage]) {
        if (!this.admits(entry)) continue;
        top = Math.max(top, valueOf(this.plan, entry, this.used) - charges[entry]);
        for (const limit of limitsOf[entry]) {
          if (this.refundedAt[limit] === this.visits) continue;
          this.refundedAt[limit] = this.visits;
          refunds +=
            tolls[limit] *
            (limits[limit].limit - (limit < this.quotaWins.length ? this.quotaWins[limit] : 0));
        }
      }
      tops += top;
    }
    return refunds + Math.min(tops, table.at(from, this.used, this.room));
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
