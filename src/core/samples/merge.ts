import { KeyIndex } from './key-index.js';
import {
  COLUMN,
  type LabelColumn,
  pickRows,
  type SampleRows,
  type Samples,
  splitIntoAuctions,
} from './table.js';

/** One table after another. Columns come sorted by name, so that a file's column order never reaches a model. */
export function concatRows(parts: readonly SampleRows[]): SampleRows {
  return [...concatByColumn(parts)][0];
}

/** Yields the one table as it grows, at first and after each column, so that its caller can pause. */
export function* concatByColumn(parts: readonly SampleRows[]): Generator<SampleRows> {
  const rowCount = parts.reduce((sum, part) => sum + part.rowCount, 0);
  const namesOf = (kind: 'numbers' | 'labels'): string[] =>
    [...new Set(parts.flatMap((part) => [...part[kind].keys()]))].sort();
  const rows: SampleRows = { rowCount, numbers: new Map(), labels: new Map() };
  yield rows;
  for (const name of namesOf('numbers')) {
    rows.numbers.set(name, concatNumbers(parts, name, rowCount));
    yield rows;
  }
  for (const name of namesOf('labels')) {
    rows.labels.set(name, concatLabels(parts, name, rowCount));
    yield rows;
  }
}

function concatNumbers(parts: readonly SampleRows[], name: string, rowCount: number): Float64Array {
  const column = new Float64Array(rowCount);
  let start = 0;
  for (const part of parts) {
    const values = part.numbers.get(name);
    if (values) column.set(values, start);
    else column.fill(NaN, start, start + part.rowCount);
    start += part.rowCount;
  }
  return column;
}

/** Keeps only the values that some row has, coded in the order in which rows first have them. */
function concatLabels(parts: readonly SampleRows[], name: string, rowCount: number): LabelColumn {
  const codes = new Uint32Array(rowCount);
  const codeOf = new Map<string, number>();
  let start = 0;
  for (const part of parts) {
    const column = part.labels.get(name);
    const recoded = new Uint32Array((column?.values.length ?? 0) + 1);
    for (let row = 0; column && row < part.rowCount; row++) {
      const code = column.codes[row];
      if (code !== 0 && recoded[code] === 0) {
        const value = column.values[code - 1];
        recoded[code] = codeOf.get(value) ?? codeOf.set(value, codeOf.size + 1).size;
      }
      codes[start + row] = recoded[code];
    }
    start += part.rowCount;
  }
  return { codes, values: [...codeOf.keys()] };
}

/**
 * Brings each auction's rows together and puts the auctions oldest first, by their earliest rows.
 * Equal or missing times keep the given order. Without an auction column, each row is an auction.
 */
export function groupIntoAuctions(rows: SampleRows): Samples {
  const { rowCount } = rows;
  const [keys, times] = [rows.numbers.get(COLUMN.auction), rows.numbers.get(COLUMN.time)];
  const index = new KeyIndex(keys ? rowCount : 0);
  const auctionOf = new Uint32Array(rowCount);
  for (let row = 0; row < rowCount; row++) {
    auctionOf[row] = !keys
      ? row
      : row > 0 && keys[row] === keys[row - 1]
        ? auctionOf[row - 1]
        : index.add(keys[row]);
  }
  const auctionCount = keys ? index.size : rowCount;
  const earliest = new Float64Array(auctionCount).fill(Number.MAX_VALUE);
  const next = new Uint32Array(auctionCount);
  for (let row = 0; row < rowCount; row++) {
    next[auctionOf[row]]++;
    if (times && times[row] < earliest[auctionOf[row]]) earliest[auctionOf[row]] = times[row];
  }
  const order = new Uint32Array(auctionCount).map((_, auction) => auction);
  if (earliest.some((time, auction) => time < earliest[auction - 1])) {
    order.sort((one, other) => earliest[one] - earliest[other] || one - other);
  }
  let start = 0;
  for (const auction of order) {
    const size = next[auction];
    next[auction] = start;
    start += size;
  }
  const picked = new Uint32Array(rowCount);
  for (let row = 0; row < rowCount; row++) picked[next[auctionOf[row]]++] = row;
  const isInOrder = picked.every((row, at) => row === at);
  return splitIntoAuctions(
    isInOrder ? { rowCount, numbers: rows.numbers, labels: rows.labels } : pickRows(rows, picked),
  );
}
