import { WEIGHT_STEP } from '../terms/ranked-bid.js';
import {
  BoundTable,
  COARSE_CELLS,
  fineTable,
  type Plan,
  type Task,
  type Relaxation,
  relaxationOf,
  valueOf,
} from './bounds.js';
import type { StepLimit } from './step-limit.js';
import type { ConflictGraph } from './conflict-graph.js';

/** A search starts with a bound that is quick to make, and pays for a tight one only if it runs long. */
const VISITS_BEFORE_RELAXATION = 2_000;
const BIDS_PER_STEP = 50;

/** The best way to finish from some state or, if not `exact`, a value that none exceeds. */
export interface Completion {
  value: number;
  exact: boolean;
  bid?: number;
  rest?: Completion;
}

const NOTHING: Completion = { value: 0, exact: true };

/**
 * Branch and bound that memoises the bound or value of each state, so the searches for thresholds reuse
 * the search for winners. Between sets of equal value it takes the one whose bids come first in the stages.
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
  private relaxation: Relaxation | undefined;
  /** The visit at which each multiplier was last added back. */
  private readonly addedBackAt: number[] = [];
  private visits = 0;
  private room: number;
  private used = 0;

  constructor(
    private readonly graph: ConflictGraph,
    private readonly plan: Plan,
    private readonly stepLimit: StepLimit,
  ) {
    const { stages, positions } = plan;
    this.slots = graph.slots < stages.length ? graph.slots : Infinity;
    if (positions) this.slots = Math.min(positions.length, stages.length);
    this.blocks = new Uint16Array(graph.sizes.length);
    this.quotaWins = new Uint16Array(graph.quotas.length);
    this.room = graph.capacity;
    this.task = { graph, plan, slots: this.slots, stepLimit };
    this.table = new BoundTable(this.task, COARSE_CELLS);
    const open = new Set<number>();
    this.openQuotas = stages
      .toReversed()
      .map((stage) => {
        for (const bid of stage) for (const quota of graph.quotasOf[bid]) open.add(quota);
        return [...open];
      })
      .reverse();
  }

  /** The best set without the `barred` bids. Room is kept for the `held`, whose slots the positions leave out. */
  best(barred: number[] = [], held: number[] = []): Completion {
    const apply = (sign: 1 | -1): void => {
      for (const bid of barred) this.blocks[bid] += sign;
      for (const bid of held) this.take(bid, sign);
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
    const relaxed = this.relaxation ? this.relaxedBound(stage, this.relaxation) : Infinity;
    if (relaxed < needed) return { value: relaxed, exact: false };
    const best: Completion = { value: 0, exact: false, bid: undefined, rest: undefined };
    for (let option = 0; option <= stages[stage].length; option++) {
      const bid: number | undefined = stages[stage][option];
      if (bid !== undefined && !this.admits(bid)) continue;
      const value = bid === undefined ? 0 : valueOf(this.plan, bid, this.used);
      const target = best.exact ? best.value + WEIGHT_STEP : needed;
      if (bid !== undefined) this.take(bid, 1);
      const rest = this.complete(stage + 1, target - value);
      if (bid !== undefined) this.take(bid, -1);
      const total = value + rest.value;
      if (rest.exact && total >= target && !(best.exact && total === best.value)) {
        Object.assign(best, { value: total, exact: true, bid, rest });
      } else if (!best.exact) best.value = Math.max(best.value, total);
    }
    this.proved.set(key, best);
    return best;
  }

  /** The state's memo key, made of all that affects later stages, and a bound from the best bid left in each. */
  private survey(from: number): { key: string; bound: number } {
    const { stages } = this.plan;
    this.stepLimit.count(Math.max(1, this.blocks.length / BIDS_PER_STEP));
    if (++this.visits === VISITS_BEFORE_RELAXATION)
      [this.table, this.relaxation] = [fineTable(this.task), relaxationOf(this.task)];
    const codes = [from, this.slots === Infinity ? 0 : this.used];
    let flags = 1;
    let bound = 0;
    let slot = this.used;
    for (let stage = from; stage < stages.length; stage++) {
      let top = -1;
      for (const bid of stages[stage]) {
        const admitted = this.admits(bid);
        if (admitted && top < 0) top = valueOf(this.plan, bid, slot++);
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

  private relaxedBound(
    from: number,
    { limits, multipliers, limitsOf, penalties, table }: Relaxation,
  ): number {
    const { stages } = this.plan;
    let [refunds, tops] = [0, 0];
    for (let stage = from; stage < stages.length; stage++) {
      let top = 0;
      for (const bid of stages[stage]) {
        if (!this.admits(bid)) continue;
        top = Math.max(top, valueOf(this.plan, bid, this.used) - penalties[bid]);
        for (const limit of limitsOf[bid]) {
          if (this.addedBackAt[limit] === this.visits) continue;
          this.addedBackAt[limit] = this.visits;
          refunds +=
            multipliers[limit] *
            (limits[limit].limit - (limit < this.quotaWins.length ? this.quotaWins[limit] : 0));
        }
      }
      tops += top;
    }
    return refunds + Math.min(tops, table.at(from, this.used, this.room));
  }

  private admits(bid: number): boolean {
    return this.blocks[bid] === 0 && this.graph.sizes[bid] <= this.room;
  }

  private take(bid: number, sign: 1 | -1): void {
    const { sizes, neighbours, quotas, quotasOf } = this.graph;
    this.room -= sign * sizes[bid];
    this.used += sign;
    for (const neighbour of neighbours[bid]) this.blocks[neighbour] += sign;
    for (const quota of quotasOf[bid]) {
      const { limit, members } = quotas[quota];
      const wins = (this.quotaWins[quota] += sign);
      if (wins === (sign > 0 ? limit : limit - 1)) for (const member of members) this.blocks[member] += sign;
    }
  }
}
