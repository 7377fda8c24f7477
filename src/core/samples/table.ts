/** A column of text. Code 0 is a missing value, and code k is `values[k - 1]`. */
export interface LabelColumn {
  codes: Uint32Array;
  values: string[];
}

/** Bids by column, one row a bid. A missing number is NaN, and a column that no row has is absent. */
export interface SampleRows {
  rowCount: number;
  numbers: Map<string, Float64Array>;
  labels: Map<string, LabelColumn>;
}

/** Rows whose auctions sit together, oldest first. Auction k has the rows from `starts[k]` to `starts[k + 1]`. */
export interface Samples extends SampleRows {
  auctionCount: number;
  starts: Uint32Array;
}

/** The columns that every format shares. Columns of money hold micros. */
export const COLUMN = {
  /** A number: `wideHash` of the auction's id. */
  auction: 'auction_id',
  /** A number: milliseconds since 1970. */
  time: 'timestamp',
  bidder: 'bidder_id',
  /** A label: the name of the format whose rule the bid was made under. */
  pricing: 'pricing',
  /** A number: 1 for an auction that ran here or was streamed, and missing for one from a file. */
  traffic: 'is:traffic',
} as const;

/** A feature's numeric values are in `numbers` and its others in `labels`, both under this prefix. */
export const FEATURE_PREFIX = 'feature:';

/** Headers and feature names ignore case, spaces and underscores. */
export function normalName(name: string): string {
  return name.toLowerCase().replace(/[\s_]/g, '');
}

const PLAIN_NUMBER = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

/** Makes 30 and "30" one value. Digits that a double would round, such as a long id, stay text. */
export function normalFeature(value: string | number): string | number {
  if (typeof value === 'number') return value;
  // A spreadsheet rewrites true as TRUE.
  if (!PLAIN_NUMBER.test(value)) return /^(true|false)$/i.test(value) ? value.toLowerCase() : value;
  const number = Number(value);
  return Math.abs(number) <= Number.MAX_SAFE_INTEGER || String(number) === value ? number : value;
}

export function labelAt(column: LabelColumn | undefined, row: number): string | undefined {
  return column?.values[column.codes[row] - 1];
}

export function numberAt(
  { numbers }: { numbers: ReadonlyMap<string, Float64Array> },
  column: string,
  row: number,
): number | undefined {
  const value = numbers.get(column)?.[row];
  return Number.isNaN(value) ? undefined : value;
}

/** The given rows, in the given order. */
export function pickRows(source: SampleRows, rows: Uint32Array): SampleRows {
  const pick = <Values extends Float64Array | Uint32Array>(from: Values, into: Values): Values => {
    for (let at = 0; at < rows.length; at++) into[at] = from[rows[at]];
    return into;
  };
  return {
    rowCount: rows.length,
    numbers: mapValues(source.numbers, (column) => pick(column, new Float64Array(rows.length))),
    labels: mapValues(source.labels, ({ codes, values }) => ({
      codes: pick(codes, new Uint32Array(rows.length)),
      values,
    })),
  };
}

/** The rows that pass a test, which is asked once for each, in order. */
export function filterRows(source: SampleRows, keeps: (row: number) => boolean): SampleRows {
  const rows = new Uint32Array(source.rowCount);
  let rowCount = 0;
  for (let row = 0; row < source.rowCount; row++) if (keeps(row)) rows[rowCount++] = row;
  return rowCount === source.rowCount ? source : pickRows(source, rows.subarray(0, rowCount));
}

/** Gives every row the same label. */
export function fillLabel(rows: SampleRows, name: string, value: string): void {
  rows.labels.set(name, { codes: new Uint32Array(rows.rowCount).fill(1), values: [value] });
}

/** The auctions from `from` up to `to`, sharing the source's memory. */
export function sliceAuctions(source: Samples, from: number, to = source.auctionCount): Samples {
  const [first, end] = [source.starts[from], source.starts[to]];
  return {
    rowCount: end - first,
    auctionCount: to - from,
    starts: source.starts.subarray(from, to + 1).map((start) => start - first),
    numbers: mapValues(source.numbers, (column) => column.subarray(first, end)),
    labels: mapValues(source.labels, ({ codes, values }) => ({ codes: codes.subarray(first, end), values })),
  };
}

/** The auctions that pass a test, which is given each one's first row and its index. */
export function filterAuctions(source: Samples, keeps: (row: number, auction: number) => boolean): Samples {
  const rows = new Uint32Array(source.rowCount);
  const starts = new Uint32Array(source.auctionCount + 1);
  let [rowCount, auctionCount] = [0, 0];
  for (let auction = 0; auction < source.auctionCount; auction++) {
    if (!keeps(source.starts[auction], auction)) continue;
    for (let row = source.starts[auction]; row < source.starts[auction + 1]; row++) rows[rowCount++] = row;
    starts[++auctionCount] = rowCount;
  }
  if (auctionCount === source.auctionCount) return source;
  return {
    ...pickRows(source, rows.subarray(0, rowCount)),
    auctionCount,
    starts: starts.subarray(0, auctionCount + 1),
  };
}

/** Starts a new auction wherever the auction column changes. Without that column, each row is one. */
export function splitIntoAuctions(rows: SampleRows): Samples {
  const keys = rows.numbers.get(COLUMN.auction);
  const starts = new Uint32Array(rows.rowCount + 1);
  let auctionCount = 0;
  for (let row = 0; row < rows.rowCount; row++) {
    if (row === 0 || !keys || keys[row] !== keys[row - 1]) starts[auctionCount++] = row;
  }
  starts[auctionCount] = rows.rowCount;
  return { ...rows, auctionCount, starts: starts.subarray(0, auctionCount + 1) };
}

export function mapValues<From, To>(source: Map<string, From>, change: (value: From) => To): Map<string, To> {
  return new Map([...source].map(([name, value]) => [name, change(value)]));
}

/** The features that a row has, without their prefix. */
export function featuresAt(
  rows: Pick<SampleRows, 'numbers' | 'labels'>,
  row: number,
): Record<string, string | number> {
  return Object.fromEntries(
    [...rows.numbers.keys(), ...rows.labels.keys()].flatMap((column) => {
      if (!column.startsWith(FEATURE_PREFIX)) return [];
      const value = labelAt(rows.labels.get(column), row) ?? numberAt(rows, column, row);
      return value === undefined ? [] : [[column.slice(FEATURE_PREFIX.length), value]];
    }),
  );
}
