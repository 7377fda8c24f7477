/** Finds the best award of linked lots, with all suppliers or without one. */
import { sum } from '../../../base/statistics.js';
import { AwardProgram } from './award-program.js';
import { type Award, costOfAward, type LinkedLots, unitsOnOffer } from './linked-lots.js';
import { Solver, type TimeLimit, unproven } from './solver.js';
import { SplitSearch } from './split-search.js';
import { SplitsFailed } from './splits.js';

/** No solution is trusted until it has been checked and priced in whole numbers. */
export type Optimum = [award: Award, costMicros: bigint];

/** The best award without each of these suppliers. Undefined stands for none. */
type Optima = (absentees: (string | undefined)[]) => Optimum[];

function verified(linked: LinkedLots, program: AwardProgram, values: number[] | undefined): Optimum {
  const award = values && program.awardOf(values);
  const cost = award && costOfAward(linked, award);
  if (cost === undefined) throw unproven("the solver's answer does not hold in whole units");
  return [award!, cost];
}

/** Undefined where splits do not settle the matter. They leave out the limits on shares and on charges, so their optimum may break one. */
function bySplits<Result>(
  linked: LinkedLots,
  limit: TimeLimit,
  work: (optima: Optima) => Result,
): Result | undefined {
  const sharesLot = linked.packages.flat().some(({ offer, lot }) => offer.capacity < lot.quantity);
  if (linked.lots.length === 1 || sharesLot) return undefined;
  try {
    const search = new SplitSearch(linked, limit);
    return work((absentees) =>
      search.optima(absentees).map((award) => {
        const cost = costOfAward(linked, award);
        if (cost === undefined) throw new SplitsFailed();
        return [award, cost];
      }),
    );
  } catch (error) {
    if (error instanceof SplitsFailed) return undefined;
    throw error;
  }
}

/** For thresholds, where units may be left unfilled. `work` may be started twice. */
export function withOptima<Result>(
  linked: LinkedLots,
  limit: TimeLimit,
  work: (optima: Optima) => Result,
): Result {
  const result = bySplits(linked, limit, work);
  if (result !== undefined) return result;
  const program = new AwardProgram(linked);
  return Solver.with(program, limit, (solver) =>
    work((absentees) =>
      absentees.map((bidder) => verified(linked, program, solver.minimum(program.columnsOf(bidder)))),
    ),
  );
}

/** The cheapest of the awards that buy the most units. */
export function fullestAward(linked: LinkedLots, limit: TimeLimit): Award {
  const split = bySplits(linked, limit, (optima) => optima([undefined])[0]);
  if (split) return split[0];

  const solve = (program: AwardProgram): number[] | undefined =>
    Solver.with(program, limit, (solver) => solver.minimum());
  const full = new AwardProgram(linked, unitsOnOffer);
  const values = solve(full);
  if (values) return verified(linked, full, values)[0];

  const [most, cheapest] = [new AwardProgram(linked), new AwardProgram(linked)];
  const units = most.unitsOf(linked.quotes);
  most.costs.fill(0);
  for (const [column, count] of units) most.costs[column] = -count;
  cheapest.addRow(units, Infinity, sum([...verified(linked, most, solve(most))[0].values()]));
  return verified(linked, cheapest, solve(cheapest))[0];
}
