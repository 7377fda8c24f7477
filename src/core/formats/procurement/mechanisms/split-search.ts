/**
 * Branch and bound over which suppliers and packages are used. Once that is fixed, each lot takes its cheapest split among them, so
 * nothing else needs branching on.
 */
import { sum } from '../../../base/statistics.js';
import { type Award, groupedBy, type LinkedLots, type Quote } from './linked-lots.js';
import { Solver, type TimeLimit } from './solver.js';
import { type Choice, SplitProgram } from './split-program.js';
import { cheapestSplits, type Splits, SplitsFailed } from './splits.js';

const FIRST_COUNT = 16;
const GROWTH = 3;
/** Past any of these, `AwardProgram` is likely to be quicker. */
const STEPS_MAX = 10_000_000;
const SPLITS_MAX = 100_000;
const BRANCHES_MAX = 5_000;

/** What is ruled out, and what is switched on. */
interface Branch {
  out: Choice[];
  on: Choice[];
}

interface Tree {
  waiting: Branch[];
  award?: Award;
  cost: number;
}

export class SplitSearch {
  private readonly budget = { steps: STEPS_MAX, branches: BRANCHES_MAX };
  private readonly quotes: Quote[][];
  private readonly lots: Splits[];

  constructor(
    private readonly linked: LinkedLots,
    private readonly limit: TimeLimit,
  ) {
    this.quotes = [...groupedBy(linked.quotes, ({ lot }) => lot).values()];
    this.lots = this.quotes.map((_, lot) => this.list(lot, FIRST_COUNT));
  }

  /** The best award without each of these suppliers. Undefined stands for none. */
  optima(absentees: (string | undefined)[]): Award[] {
    const trees = absentees.map((bidder): Tree => ({
      waiting: [{ out: bidder === undefined ? [] : [bidder], on: [] }],
      cost: Infinity,
    }));
    while (trees.some(({ waiting }) => waiting.length > 0)) {
      if (sum(this.lots.map(({ listed }) => listed.length)) > SPLITS_MAX) throw new SplitsFailed();
      const program = new SplitProgram(this.linked, this.lots);
      const lacking = Solver.with(program, this.limit, (solver) =>
        trees.flatMap((tree) => this.explore(tree, program, solver)),
      );
      // Longer lists only raise the bounds, so the branches that were cut off stay so.
      for (const lot of new Set(lacking))
        this.lots[lot] = this.list(lot, GROWTH * this.lots[lot].listed.length);
    }
    return trees.map(({ award }) => {
      if (!award) throw new SplitsFailed();
      return award;
    });
  }

  /** Goes on until the tree is done, or returns the lots that need longer lists first. */
  private explore(tree: Tree, program: SplitProgram, solver: Solver): number[] {
    for (let branch; (branch = tree.waiting.pop());) {
      if (--this.budget.branches < 0) throw new SplitsFailed();
      const { out, on } = branch;
      const relaxed = solver.relaxed(program.columnsOf(out), program.switchesOf(on));
      if (!relaxed || relaxed.cost >= tree.cost - relaxed.slack) continue;
      const [undecided, lacking] = [program.undecided(relaxed.values), program.lotsLacking(relaxed.values)];
      if (lacking.length > 0 && (undecided === undefined || !tree.award)) {
        tree.waiting.push(branch);
        return lacking;
      }
      if (undecided === undefined) [tree.award, tree.cost] = [program.awardOf(relaxed.values), relaxed.cost];
      else tree.waiting.push({ out: [...out, undecided], on }, { out, on: [...on, undecided] });
    }
    return [];
  }

  private list(lot: number, count: number): Splits {
    const [quotes, { paysThreshold }] = [this.quotes[lot], this.linked];
    return cheapestSplits(quotes[0].lot, quotes, { count, paysThreshold, budget: this.budget });
  }
}
