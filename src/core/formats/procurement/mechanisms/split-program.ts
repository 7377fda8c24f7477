/**
 * The award of linked lots as a choice of one split for each lot. Its relaxation is much tighter than that of
 * `AwardProgram` where quotes cover only part of a lot. Only the cheapest splits are listed, and one more column stands
 * for all the others, at a cost that none of them beats. An optimum that uses no such column is therefore the true one.
 */
import { addToGroup } from '../../../base/groups.js';
import { sum } from '../../../base/statistics.js';
import { type Award, groupedBy, type LinkedLots, type Quote } from './linked-lots.js';
import { Program, Solver, type Term, type TimeLimit } from './solver.js';
import { cheapestSplits, type Splits, SplitsFailed } from './splits.js';
import { addSupplierSwitches } from './award-program.js';

const FIRST_COUNT = 16;
const GROWTH = 3;
/** A few seconds of listing, and a program that the solver still takes in seconds. */
const STEPS_MAX = 10_000_000;
const SPLITS_MAX = 100_000;

class SplitProgram extends Program {
  private readonly suppliers: Map<string, number>;
  private readonly columnsByBidder = new Map<string, number[]>();
  /** Each lot's columns follow one another, and the one for unlisted splits is last. */
  private readonly firstColumns: number[];

  constructor(
    linked: LinkedLots,
    private readonly lots: Splits[],
  ) {
    super();
    this.suppliers = addSupplierSwitches(this, linked);
    this.firstColumns = lots.map((lot) => this.addLot(lot));
  }

  columnsOf(bidder: string | undefined): number[] {
    return bidder === undefined ? [] : (this.columnsByBidder.get(bidder) ?? []);
  }

  /** The lots that a solution, whole or not, gives an unlisted split. */
  lotsLacking(values: ArrayLike<number>): number[] {
    return [...this.lots.keys()].filter((lot) => {
      const { listed, unlistedMicros } = this.lots[lot];
      return unlistedMicros < Infinity && values[this.firstColumns[lot] + listed.length] > 1e-6;
    });
  }

  awardOf(values: number[]): Award {
    return new Map(
      this.lots.flatMap(
        ({ listed }, lot) => listed.find((_, at) => values[this.firstColumns[lot] + at])!.units,
      ),
    );
  }

  private addLot({ listed, unlistedMicros }: Splits): number {
    if (listed.length === 0) throw new SplitsFailed();
    const leastMicros = listed[0].costMicros;
    const uses = new Map<string, Term[]>();
    const choices = listed.map(({ bidders, costMicros, isFull }): Term => {
      const column = this.addColumn(costMicros - leastMicros, 1);
      if (!isFull) this.penalties.push(column);
      for (const bidder of bidders) {
        addToGroup(uses, bidder, [column, 1]);
        addToGroup(this.columnsByBidder, bidder, column);
      }
      return [column, 1];
    });
    if (unlistedMicros < Infinity) {
      const column = this.addColumn(unlistedMicros - leastMicros, 1);
      this.penalties.push(column);
      choices.push([column, 1]);
    }
    this.addRow(choices, 1, 1);
    for (const [bidder, terms] of uses) {
      const gate = this.suppliers.get(bidder);
      if (gate !== undefined) this.addRow([...terms, [gate, -1]], 0);
    }
    return choices[0][0];
  }
}

/** Lists more of a lot's splits whenever an optimum calls for them. It knows nothing of packages and shares. */
export class SplitSearch {
  private readonly budget = { steps: STEPS_MAX };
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
    const awards = new Map<string | undefined, Award>();
    while (awards.size < absentees.length) {
      if (sum(this.lots.map(({ listed }) => listed.length)) > SPLITS_MAX) throw new SplitsFailed();
      const program = new SplitProgram(this.linked, this.lots);
      const short = new Set<number>();
      Solver.with(program, this.limit, (solver) => {
        for (const absentee of absentees.filter((bidder) => !awards.has(bidder))) {
          const closed = program.columnsOf(absentee);
          // A relaxation shows most lists that are too short, at a fraction of the cost of a search.
          const relaxed = solver.relaxed(closed);
          if (!relaxed) throw new SplitsFailed();
          let lots = program.lotsLacking(relaxed);
          if (lots.length === 0) {
            const values = solver.minimum(closed);
            if (!values) throw new SplitsFailed();
            lots = program.lotsLacking(values);
            if (lots.length === 0) awards.set(absentee, program.awardOf(values));
          }
          for (const lot of lots) short.add(lot);
        }
      });
      for (const lot of short) this.lots[lot] = this.list(lot, GROWTH * this.lots[lot].listed.length);
    }
    return absentees.map((bidder) => awards.get(bidder)!);
  }

  private list(lot: number, count: number): Splits {
    const [quotes, { paysThreshold }] = [this.quotes[lot], this.linked];
    return cheapestSplits(quotes[0].lot, quotes, { count, paysThreshold, budget: this.budget });
  }
}
