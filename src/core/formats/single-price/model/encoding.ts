import { type Static, Type } from '@sinclair/typebox';
import { LIMITS } from '../../../base/limits.js';
import { fromMicros } from '../../../base/money.js';
import { Closed } from '../../../base/schema.js';
import { clamp, countAtMost, mean } from '../../../base/statistics.js';
import { FEATURE_PREFIX, type Samples } from '../../../samples/table.js';
import { type Cell, CellReader, GIVEN_SIGNAL } from './cells.js';
import { TIME_COLUMN_PATTERN } from './local-time.js';

/** How one column reaches the network. It is stored with the model. */
export const ColumnEncoding = Closed({
  column: Type.String({ pattern: `^(${GIVEN_SIGNAL}$|${FEATURE_PREFIX}|${TIME_COLUMN_PATTERN})` }),
  /** The values that are categories of their own. */
  values: Type.Array(Type.Union([Type.String(), Type.Number()])),
  /** Ascending quantiles of its numbers. Empty for a column that is not numeric. */
  knots: Type.Array(Type.Number()),
  /** Whether bids tend to lie near it, as they do near an appraisal or a publisher's floor. */
  isAmount: Type.Boolean(),
});
export type ColumnEncoding = Static<typeof ColumnEncoding>;

export type EncodedRows = {
  /** Rows of the network's table: one for a column's category, and one for its number's range. */
  levels: Int32Array;
  /** The time, which is 1 for now. Then each number's place among its quantiles and its size, or 0 if missing. */
  numbers: Float32Array;
  /** The columns that are amounts, as they are, or 0 if missing. */
  amounts: Float32Array;
};

const RANGES = 12;
/** Over all columns. It bounds the size of a model and the cost of a training step. */
const CATEGORIES_MAX = 8_000;
const AMOUNTS_MAX = 2;
/** A column is an amount if this share of bids, beyond chance, lies within a fifth of it. */
const NEAR_SHARE_MIN = 0.03;
const SURVEY_ROWS_MAX = 200_000;
/** A number above those seen in training is extrapolated this many standard deviations, and then clipped. */
const EXTRAPOLATION = 1;

/** Evenly spaced rows, all of them if they are few. */
export function evenRows(rowCount: number, countMax: number): Uint32Array {
  const count = Math.min(rowCount, countMax);
  return new Uint32Array(count).map((_, at) => Math.floor((at * rowCount) / count));
}

/** The distinct quantiles at `ranges + 1` even steps, the extremes among them. */
export function quantiles(cells: Iterable<Cell>, ranges: number): number[] {
  const sorted = Float64Array.from([...cells].filter((cell) => typeof cell === 'number')).sort();
  const all = Array.from(
    { length: ranges + 1 },
    (_, k) => sorted[Math.round((k * (sorted.length - 1)) / ranges)],
  );
  return sorted.length === 0 ? [] : [...new Set(all)];
}

export function auctionsOfRows({ starts, rowCount, auctionCount }: Samples): Uint32Array {
  const auctions = new Uint32Array(rowCount);
  for (let auction = 0; auction < auctionCount; auction++)
    auctions.fill(auction, starts[auction], starts[auction + 1]);
  return auctions;
}

/** A column that can tell no two bids apart is left out. */
export function chooseEncoding(
  samples: Samples,
  pricesMicros: Float64Array,
  columns: readonly string[],
): ColumnEncoding[] {
  const rows = evenRows(samples.rowCount, SURVEY_ROWS_MAX);
  const auctionOf = auctionsOfRows(samples);
  const auctions = rows.map((row) => auctionOf[row]);
  const prices = Array.from(rows, (row) => fromMicros(pricesMicros[row]));
  const surveys = columns.map((column) => {
    const cells = new CellReader([column]).ofSamples(samples, rows);
    return { column, ...valuesAndKnots(cells, auctions), nearness: nearness(cells, prices) };
  });
  const common = new Set(
    surveys
      .flatMap(({ categories }) => categories)
      .sort((a, b) => b.auctions - a.auctions)
      .slice(0, CATEGORIES_MAX),
  );
  const amounts = surveys
    .filter((survey) => survey.nearness > NEAR_SHARE_MIN)
    .sort((a, b) => b.nearness - a.nearness)
    .slice(0, AMOUNTS_MAX);
  return surveys
    .map((survey) => ({
      column: survey.column,
      values: survey.categories.filter((category) => common.has(category)).map(({ value }) => value),
      knots: survey.knots,
      isAmount: amounts.includes(survey),
    }))
    .filter(({ values, knots }) => values.length + knots.length > 0);
}

interface Category {
  value: string | number;
  auctions: number;
}

/** A value is a category once two auctions have it. Numbers may be codes, measurements or both. */
function valuesAndKnots(cells: Cell[], auctions: Uint32Array): { categories: Category[]; knots: number[] } {
  const seen = new Map<Cell, Category & { last: number }>();
  for (const [at, value] of cells.entries()) {
    if (value === undefined) continue;
    const category = seen.get(value);
    if (!category) seen.set(value, { value, auctions: 1, last: auctions[at] });
    else if (category.last !== auctions[at])
      [category.auctions, category.last] = [category.auctions + 1, auctions[at]];
  }
  if (seen.size < 2 && !cells.includes(undefined)) return { categories: [], knots: [] };
  const isNumber = ({ value }: Category): boolean => typeof value === 'number';
  const numbers = [...seen.values()].filter(isNumber);
  const recurring = [...seen.values()].filter((category) => category.auctions > 1);
  // A numeric column counts as codes if its values repeat often, since measurements repeat only by chance.
  const areMeasured = recurring.filter(isNumber).length < numbers.length / 4;
  const knots = numbers.length > RANGES ? quantiles(cells, RANGES) : [];
  return {
    categories: recurring.filter((category) => !areMeasured || !isNumber(category)),
    knots: knots.length > 1 ? knots : [],
  };
}

function nearness(cells: Cell[], prices: number[]): number {
  const isNear = (cell: Cell, price: number): number =>
    Number(typeof cell === 'number' && Math.abs(price - cell) < cell / 5);
  const excess = cells.map(
    (cell, at) => isNear(cell, prices[at]) - isNear(cell, prices[(at + 37) % prices.length]),
  );
  return mean(excess);
}

/** Brings numbers of any scale to about -2 to 2: positive ones by their logarithm, so that ratios are differences. */
function sizeScale(knots: readonly number[]): (value: number) => number {
  const [median, tenth] = [knots[knots.length >> 1], Math.floor(knots.length / 6)];
  const [low, high] = [knots[tenth], knots[knots.length - 1 - tenth]];
  const halfWidth = high / 2 - low / 2 || 1;
  const shape =
    knots[0] > 0
      ? (value: number): number => (value > 0 ? Math.log(value) : -Infinity)
      : (value: number): number => Math.asinh(clamp((value - median) / halfWidth, -1e9, 1e9));
  const [centre, spread] = [shape(median), (shape(high) - shape(low)) / 2 || 1];
  const lowest = Math.max(-6, (shape(knots[0]) - centre) / spread - EXTRAPOLATION);
  const highest = Math.min(6, (shape(knots[knots.length - 1]) - centre) / spread + EXTRAPOLATION);
  return (value) => clamp((shape(value) - centre) / spread, lowest, highest);
}

export class Encoder {
  readonly reader: CellReader;
  readonly levelCount: number;
  readonly levelsPerRow: number;
  readonly numbersPerRow: number;
  readonly amountColumns: number[];
  private readonly categorical: { column: number; unknown: number; levelOf: Map<Cell, number> }[] = [];
  private readonly numeric: {
    column: number;
    unknown: number;
    knots: number[];
    size: (value: number) => number;
  }[] = [];

  constructor(readonly encoding: readonly ColumnEncoding[]) {
    let unknown = 0;
    for (const [column, { values, knots }] of encoding.entries()) {
      if (values.length > 0) {
        this.categorical.push({
          column,
          unknown,
          levelOf: new Map(values.map((value, at) => [value, unknown + 1 + at])),
        });
        unknown += values.length + 1;
      }
      if (knots.length > 0) {
        this.numeric.push({ column, unknown, knots, size: sizeScale(knots) });
        unknown += knots.length;
      }
    }
    this.reader = new CellReader(encoding.map(({ column }) => column));
    this.amountColumns = encoding.flatMap(({ isAmount }, column) => (isAmount ? [column] : []));
    this.levelCount = unknown;
    this.levelsPerRow = this.categorical.length + this.numeric.length;
    this.numbersPerRow = 1 + 2 * this.numeric.length;
  }

  encode(cells: readonly Cell[]): EncodedRows {
    const width = this.encoding.length;
    const levels = new Int32Array((cells.length / width) * this.levelsPerRow);
    const numbers = new Float32Array((cells.length / width) * this.numbersPerRow);
    const amounts = new Float32Array((cells.length / width) * this.amountColumns.length);
    let [level, number, amount] = [0, 0, 0];
    for (let start = 0; start < cells.length; start += width) {
      for (const { column, unknown, levelOf } of this.categorical)
        levels[level++] = levelOf.get(cells[start + column]) ?? unknown;
      for (const column of this.amountColumns) {
        const value = cells[start + column];
        amounts[amount++] = typeof value === 'number' && value > 0 ? Math.min(value, LIMITS.amountMax) : 0;
      }
      numbers[number++] = 1;
      for (const { column, unknown, knots, size } of this.numeric) {
        const value = cells[start + column];
        levels[level] = unknown;
        if (typeof value === 'number') {
          const range = clamp(countAtMost(knots, value), 1, knots.length - 1);
          const within = (value - knots[range - 1]) / (knots[range] - knots[range - 1]) || 0;
          levels[level] += range;
          numbers[number] = (3 * (range - 1 + clamp(within, 0, 1))) / (knots.length - 1) - 1.5;
          numbers[number + 1] = size(value);
        }
        level++;
        number += 2;
      }
    }
    return { levels, numbers, amounts };
  }
}
