import { beforeAll, expect, test } from 'vitest';
import { quotedTender } from '../../../../bench/procurement/quotes.js';
import { AwardProgram } from '../../../../src/core/formats/procurement/mechanisms/award-program.js';
import {
  costOfAward,
  linkedLotsOf,
  unitsOnOffer,
} from '../../../../src/core/formats/procurement/mechanisms/linked-lots.js';
import { lotsOf } from '../../../../src/core/formats/procurement/mechanisms/lots.js';
import { loadSolver, Solver } from '../../../../src/core/formats/procurement/mechanisms/solver.js';
import { SplitSearch } from '../../../../src/core/formats/procurement/mechanisms/split-search.js';

beforeAll(loadSolver);

// With so many suppliers and so few allowed to win, the first lists of splits are too short.
test.each([
  [false, 2],
  [true, 2],
  [false, undefined],
  [true, undefined],
])('splits and orders agree (thresholds: %s, at most %s suppliers)', (paysThreshold, maxSuppliers) => {
  const request = quotedTender(
    12,
    6,
    { supplierCharges: true, capacities: true, packages: !maxSuppliers, maxSuppliers },
    3,
  );
  const [linked] = linkedLotsOf(request, [lotsOf(request, { maxUnitPrice: 100 })], paysThreshold);
  const limit = { seconds: 100, usedSeconds: 0 };
  const search = new SplitSearch(linked, limit);
  const [winner] = search.optima([undefined])[0].keys();
  const absentees = [undefined, winner.offer.bidder];
  const program = new AwardProgram(linked, paysThreshold ? undefined : unitsOnOffer);
  const expected = Solver.with(program, limit, (solver) =>
    absentees.map((bidder) =>
      costOfAward(linked, program.awardOf(solver.minimum(program.columnsOf(bidder))!)),
    ),
  );
  expect(expected).not.toContain(undefined);
  expect(search.optima(absentees).map((award) => costOfAward(linked, award))).toEqual(expected);
});
