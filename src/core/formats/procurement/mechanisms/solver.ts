/** Integer programs, solved to a proven optimum by HiGHS. */
import type { Highs, Model } from 'highs';
import { Problem } from '../../../base/problem.js';

let loaded: Highs | undefined;
let loading: Promise<Highs> | undefined;

/** HiGHS is WebAssembly that loads asynchronously, so this must have finished before a program is solved. */
export async function loadSolver(): Promise<void> {
  loaded = await (loading ??= import('highs').then(({ default: load }) =>
    (load as unknown as () => Promise<Highs>)(),
  ));
}

/** A column and its coefficient. */
export type Term = [column: number, coefficient: number];

/** Minimises the cost of whole numbers that each lie between 0 and an upper bound. */
export class Program {
  readonly costs: number[] = [];
  readonly uppers: number[] = [];
  /** Columns whose cost may be far above the others'. */
  readonly penalties: number[] = [];
  readonly rowLowers: number[] = [];
  readonly rowUppers: number[] = [];
  readonly matrix = { starts: [0], indices: [] as number[], values: [] as number[] };

  addColumn(cost: number, upper: number): number {
    this.costs.push(cost);
    return this.uppers.push(upper) - 1;
  }

  addRow(terms: Term[], upper: number, lower = -Infinity): void {
    const { starts, indices, values } = this.matrix;
    for (const [column, coefficient] of terms) {
      indices.push(column);
      values.push(coefficient);
    }
    starts.push(indices.length);
    this.rowLowers.push(lower);
    this.rowUppers.push(upper);
  }
}

/** Shared by all the programs of one tender. */
export interface TimeLimit {
  seconds: number;
  usedSeconds: number;
}

/** An optimum in which columns may be fractions. */
interface Relaxation {
  values: Float64Array;
  duals: Float64Array;
  cost: number;
  /** How far rounding may have moved the cost. */
  slack: number;
}

interface Bounds {
  lowers: number[];
  uppers: number[];
}

/** HiGHS's tolerances are absolute, so costs are scaled until the largest is this. */
const LARGEST_COST = 1e7;
const LARGEST_PENALTY = 1e11;
/** In scaled cost. It covers the rounding in a relaxation's value and reduced costs. */
const SLACK = 1e-3;

/** Of the columns that have a reduced cost, the share with the least, which a first and quick search may move. */
const FIRST_SHARE = 0.1;

/** That first search finds solutions sooner than these do. */
const WITHOUT_HEURISTICS = {
  mip_heuristic_run_feasibility_jump: false,
  mip_heuristic_run_rins: false,
  mip_heuristic_run_rens: false,
  mip_heuristic_run_root_reduced_cost: false,
};

const ADVICE = 'Split the tender, or loosen its limits on suppliers';

export function unproven(cause: string): Problem {
  return new Problem('too-large', `no award was made, since the best one could not be proven: ${cause}`);
}

function withClosed(values: number[], columns: number[]): number[] {
  const closed = [...values];
  for (const column of columns) closed[column] = 0;
  return closed;
}

/** Solves one program many times, with some columns closed. */
export class Solver {
  private readonly highs: Highs;
  private readonly costs: number[];
  private readonly scale: number;
  private readonly tolerance: number;
  private readonly relaxation: Model;

  /** Frees the solver's memory afterwards, which the garbage collector cannot. */
  static with<Result>(program: Program, limit: TimeLimit, work: (solver: Solver) => Result): Result {
    try {
      const solver = new Solver(program, limit);
      try {
        return work(solver);
      } finally {
        solver.relaxation.dispose();
      }
    } catch (error) {
      if (!(error instanceof Error && error.name === 'RuntimeError')) throw error;
      // WebAssembly aborts when its memory is full, and that instance cannot be used again.
      loaded = loading = undefined;
      throw unproven(`it takes more memory than the solver has. ${ADVICE}`);
    }
  }

  private constructor(
    private readonly program: Program,
    private readonly limit: TimeLimit,
  ) {
    if (!loaded) throw new Error('loadSolver has not been awaited');
    this.highs = loaded;
    const largest = (values: number[]): number =>
      values.reduce((most, value) => Math.max(most, Math.abs(value)), 1);
    this.scale = Math.min(
      LARGEST_COST / largest(withClosed(program.costs, program.penalties)),
      LARGEST_PENALTY / largest(program.costs),
    );
    this.costs = program.costs.map((cost) => cost * this.scale);
    // A switch that is nearly off must not let a whole unit through.
    this.tolerance = Math.max(1e-9, Math.min(1e-6, 0.1 / largest(program.matrix.values)));
    this.relaxation = this.modelOf({ lowers: program.uppers.map(() => 0), uppers: program.uppers }, false);
  }

  /** With the `closed` columns at 0 and the `opened` at 1. Undefined if there is no solution. */
  relaxed(closed: number[], opened: number[] = []): Relaxation | undefined {
    const uppers = withClosed(this.program.uppers, closed);
    const lowers = new Float64Array(uppers.length);
    for (const column of opened) lowers[column] = 1;
    this.relaxation.changeColsBounds({ kind: 'range', from: 0, to: uppers.length - 1 }, lowers, uppers);
    if (!this.run(this.relaxation)) return undefined;
    const { colValue: values, colDual: duals } = this.relaxation.getSolution();
    return {
      values,
      duals,
      cost: this.relaxation.getObjectiveValue() / this.scale,
      slack: SLACK / this.scale,
    };
  }

  /**
   * An optimum, or undefined if there is no solution. The relaxation is solved first, from its last basis. If that is
   * not whole, a search near it finds a good solution, and a second covers all that could still be better.
   */
  minimum(closed: number[] = []): number[] | undefined {
    const relaxed = this.relaxed(closed);
    if (!relaxed) return undefined;
    if (relaxed.values.every((value) => Math.abs(value - Math.round(value)) < 1e-10))
      return Array.from(relaxed.values, Math.round);
    const uppers = withClosed(this.program.uppers, closed);
    return this.byReducedCosts({ lowers: uppers.map(() => 0), uppers }, relaxed.duals);
  }

  /** In a solution within some gap of the relaxation, no column moves further than that gap over its reduced cost. */
  private byReducedCosts(bounds: Bounds, duals: Float64Array): number[] | undefined {
    const { uppers } = bounds;
    const bound = this.relaxation.getObjectiveValue();
    const within = (gap: number): Bounds => {
      const reach = (column: number): number => Math.floor((gap + SLACK) / Math.abs(duals[column]));
      return {
        lowers: uppers.map((upper, column) => (duals[column] < 0 ? Math.max(0, upper - reach(column)) : 0)),
        uppers: uppers.map((upper, column) => (duals[column] > 0 ? Math.min(upper, reach(column)) : upper)),
      };
    };
    const stakes = duals
      .map((dual, column) => Math.abs(dual) * uppers[column])
      .filter((stake) => stake > SLACK);
    const firstGap = stakes.sort()[Math.floor(FIRST_SHARE * stakes.length)] ?? 0;
    const near = this.search(within(firstGap));
    if (!near) return this.search(bounds);
    const gap = this.costOf(near) - bound;
    return gap <= firstGap ? near : this.search(within(gap), near);
  }

  private costOf(values: number[]): number {
    return values.reduce((total, value, column) => total + value * this.costs[column], 0);
  }

  private search(bounds: Bounds, start?: number[]): number[] | undefined {
    const model = this.modelOf(bounds, true);
    try {
      if (start) model.setSolution({ colValue: start });
      if (!this.run(model)) {
        if (start) throw unproven('the solver contradicted itself');
        return undefined;
      }
      const values = Array.from(model.getSolution().colValue, Math.round);
      // The solver may have saved a little by a value that is only nearly whole.
      if (this.costOf(values) - model.getObjectiveValue() > 100 * LARGEST_COST * this.tolerance)
        throw unproven('its solution does not hold in whole units');
      return values;
    } finally {
      model.dispose();
    }
  }

  private modelOf({ lowers, uppers }: Bounds, isInteger: boolean): Model {
    const { rowLowers, rowUppers, matrix } = this.program;
    const size = { numCols: uppers.length, numRows: rowUppers.length };
    const model = this.highs.createModel();
    model.options.set({
      ...WITHOUT_HEURISTICS,
      output_flag: false,
      mip_rel_gap: 0,
      mip_abs_gap: 0,
      mip_feasibility_tolerance: this.tolerance,
    });
    model.passModel({
      ...size,
      colCost: this.costs,
      colLower: lowers,
      colUpper: uppers,
      rowLower: rowLowers,
      rowUpper: rowUppers,
      matrix: { format: 'csr', ...size, ...matrix },
      ...(isInteger && {
        integrality: new Int32Array(uppers.length).fill(this.highs.constants.variableType.integer),
      }),
    });
    return model;
  }

  /** Whether there is a solution. Anything short of a proof, one way or the other, refuses the tender. */
  private run(model: Model): boolean {
    const { limit } = this;
    const statuses = this.highs.constants.modelStatus;
    const tooSlow = (): Problem => unproven(`it takes more than ${limit.seconds} seconds. ${ADVICE}`);
    if (limit.usedSeconds >= limit.seconds) throw tooSlow();
    model.zeroAllClocks();
    model.options.set('time_limit', limit.seconds - limit.usedSeconds);
    const { modelStatus } = model.run();
    limit.usedSeconds += model.getRunTime();
    if (modelStatus === statuses.optimal) return true;
    // Every column is bounded, so the program cannot be unbounded.
    if (modelStatus === statuses.infeasible || modelStatus === statuses.unboundedOrInfeasible) return false;
    throw modelStatus === statuses.timeLimit
      ? tooSlow()
      : unproven(`the solver ended with status ${modelStatus}`);
  }
}
