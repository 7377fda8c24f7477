import { countAtMost } from '../../../base/statistics.js';
import { filterAuctions, type SampleRows, type Samples } from '../../../samples/table.js';
import { evenDraw } from '../learning/bids.js';
import { type Cell, CellReader, rowRange } from '../model/cells.js';
import { quantiles } from '../model/encoding.js';

/** A whole number for each row's value. 0 is a missing value. */
export type Codes = Uint32Array;

/** Bounds the time that screening takes for each column. */
const SURVEY_ROWS = 60_000;
/** Numbers are cut into this many quantile ranges. Finer ranges would leave fewer rows to compare in each. */
const RANGES = 12;

/** Whole auctions from all over the log, few enough to examine closely. */
export function surveyOf(samples: Samples): Samples {
  return filterAuctions(samples, (_, auction) => evenDraw(auction) * samples.rowCount < SURVEY_ROWS);
}

export function cellsOf(samples: SampleRows, column: string): Cell[] {
  return new CellReader([column]).ofSamples(samples, rowRange(0, samples.rowCount));
}

export function codesOf(cells: readonly Cell[]): Codes {
  const codeOf = new Map<Cell, number>([[undefined, 0]]);
  return new Uint32Array(cells.length).map(
    (_, row) => codeOf.get(cells[row]) ?? codeOf.set(cells[row], codeOf.size).size - 1,
  );
}

/** Numbers that lie close together share a code. */
export function coarseCodesOf(cells: readonly Cell[]): Codes {
  const knots = quantiles(cells, RANGES);
  return codesOf(
    cells.map((cell) => (typeof cell === 'number' ? countAtMost(knots.slice(0, RANGES), cell) : cell)),
  );
}

export function jointCodes(first: Codes, second: Codes): Codes {
  return codesOf(Array.from(first, (code, row) => code * 2 ** 26 + second[row]));
}

/** For each row, the chance that another row with its key has its target too. NaN if there is no such row. */
export function agreements(keys: Codes, targets: Codes): Float64Array {
  const pairs = jointCodes(keys, targets);
  const [ofKey, ofPair] = [new Map<number, number>(), new Map<number, number>()];
  for (const [row, key] of keys.entries()) {
    if (key === 0 || targets[row] === 0) continue;
    ofKey.set(key, (ofKey.get(key) ?? 0) + 1);
    ofPair.set(pairs[row], (ofPair.get(pairs[row]) ?? 0) + 1);
  }
  return new Float64Array(keys.length).map(
    (_, row) => ((ofPair.get(pairs[row]) ?? NaN) - 1) / ((ofKey.get(keys[row]) ?? NaN) - 1),
  );
}

/** Fewer rows than this can agree by luck. */
const ROWS_COMPARED_MIN = 20;

/** 1 if the key settles the target, and about 0 if it says nothing of it (Cohen's kappa). */
export function determination(keys: Codes, targets: Codes): number {
  const withKey = agreements(keys, targets);
  const byChance = agreements(
    new Uint32Array(keys.length).map((_, row) => Number(!Number.isNaN(withKey[row]))),
    targets,
  );
  let [count, agreed, expected] = [0, 0, 0];
  for (const [row, agreement] of withKey.entries()) {
    if (Number.isNaN(agreement)) continue;
    count++;
    agreed += agreement;
    expected += byChance[row];
  }
  return count < ROWS_COMPARED_MIN || count - expected < 1 ? 0 : (agreed - expected) / (count - expected);
}
