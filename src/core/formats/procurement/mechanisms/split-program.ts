/**
 * The award of linked lots as a choice of one split for each lot. Its relaxation is much tighter than that of
 * `AwardProgram` where quotes cover only part of a lot. Only the cheapest splits are listed, and one more column stands
 * for all the others, at a cost that none of them beats. An optimum that uses no such column is therefore the true one.
 */
import { addToGroup } from '../../../base/groups.js';
import { sum } from '../../../base/statistics.js';
import { addSupplierSwitches } from './award-program.js';
import type { Award, LimitedLot, LinkedLots, Quote } from './linked-lots.js';
import { Program, type Term } from './solver.js';
import { type Splits, SplitsFailed } from './splits.js';

/** A smaller value in a relaxation is rounding. */
const NOISE = 1e-9;

/** A supplier, or a package of whole lots. */
export type Choice = string | Quote[];

/** Taken off all of a lot's columns, so that the solver's precision goes to their differences. */
function baseMicros({ listed: [cheapest] }: Splits): number {
  return cheapest?.isFull ? cheapest.costMicros : 0;
}

export class SplitProgram extends Program {
  private readonly switches: Map<Choice, number>;
  private readonly columnsByChoice = new Map<Choice, number[]>();
  /** The packages that cover each lot, as their suppliers and columns. */
  private readonly covers = new Map<LimitedLot, [bidder: string, column: number][]>();
  /** Each lot's columns follow one another, and the one for unlisted splits is last. */
  private readonly firstColumns: number[];

  constructor(
    private readonly linked: LinkedLots,
    private readonly lots: Splits[],
  ) {
    super();
    this.switches = addSupplierSwitches(this, linked);
    const bases = new Map(lots.map((splits) => [splits.lot, baseMicros(splits)]));
    for (const parts of linked.packages) {
      const costs = parts.map(
        ({ lot, offer, tiers }) =>
          tiers[0].fixedMicros + Math.round(offer.qualityMicros) * lot.quantity - bases.get(lot)!,
      );
      const column = this.addColumn(sum(costs), 1);
      this.switches.set(parts, column);
      for (const { lot, offer } of parts) addToGroup(this.covers, lot, [offer.bidder, column]);
    }
    this.firstColumns = lots.map((lot) => this.addLot(lot));
  }

  columnsOf(choices: Choice[]): number[] {
    return [
      ...choices.flatMap((choice) => this.columnsByChoice.get(choice) ?? []),
      ...this.switchesOf(choices),
    ];
  }

  switchesOf(choices: Choice[]): number[] {
    return choices.flatMap((choice) => this.switches.get(choice) ?? []);
  }

  /** The choice whose switch is furthest on without being wholly so. */
  undecided(values: Float64Array): Choice | undefined {
    const partial = [...this.switches].filter(([, on]) => values[on] > NOISE && values[on] < 1 - NOISE);
    return partial.sort(([, first], [, second]) => values[second] - values[first]).at(0)?.[0];
  }

  /** The lots that a relaxation gives any part of an unlisted split. */
  lotsLacking(values: Float64Array): number[] {
    return [...this.lots.keys()].filter((lot) => {
      const { listed, unlistedMicros } = this.lots[lot];
      return unlistedMicros < Infinity && values[this.firstColumns[lot] + listed.length] > NOISE;
    });
  }

  /** For a relaxation with nothing undecided and no lot lacking. It can mix only splits of equal cost. */
  awardOf(values: Float64Array): Award {
    const packages = this.linked.packages.filter((parts) => values[this.switches.get(parts)!] > 0.5);
    const splits = this.lots.flatMap(
      ({ listed }, lot) =>
        listed.find((_, at) => values[this.firstColumns[lot] + at] > 0.5 / listed.length) ?? [],
    );
    return new Map([
      ...packages.flat().map((part) => [part, part.lot.quantity] as const),
      ...splits.flatMap(({ units }) => units),
    ]);
  }

  private addLot(splits: Splits): number {
    const { lot, listed, unlistedMicros } = splits;
    const first = this.costs.length;
    const row: Term[] = [];
    const uses = new Map<string, Term[]>();
    const offer = (column: number, bidders: string[]): void => {
      row.push([column, 1]);
      for (const bidder of bidders) {
        addToGroup(uses, bidder, [column, 1]);
        addToGroup(this.columnsByChoice, bidder, column);
      }
    };
    const unlisted =
      unlistedMicros < Infinity ? [{ bidders: [], costMicros: unlistedMicros, isFull: false }] : [];
    for (const { bidders, costMicros, isFull } of [...listed, ...unlisted]) {
      const column = this.addColumn(costMicros - baseMicros(splits), 1);
      if (!isFull) this.penalties.push(column);
      offer(column, bidders);
    }
    for (const [bidder, column] of this.covers.get(lot) ?? []) offer(column, [bidder]);
    if (row.length === 0) throw new SplitsFailed();
    this.addRow(row, 1, 1);
    for (const [bidder, terms] of uses)
      for (const on of this.switchesOf([bidder])) this.addRow([...terms, [on, -1]], 0);
    return first;
  }
}
