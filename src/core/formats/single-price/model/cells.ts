import {
  COLUMN,
  FEATURE_PREFIX,
  labelAt,
  normalFeature,
  normalName,
  type SampleRows,
} from '../../../samples/table.js';
import { timeReaderOf } from './local-time.js';

/** The name under which the given signal is read, like any feature. */
export const GIVEN_SIGNAL = 'signal';

export type Cell = string | number | undefined;

/** What the seller knew of a bid, or of an auction for all its bids. There is no price here, by design. */
export interface Described {
  signal?: number;
  /** When its reserves are set. */
  atMs?: number;
  features?: Record<string, string | number>;
}

/** Names that callers spell in ever new ways must not fill memory. */
const SPELLINGS_MAX = 10_000;

/** Reads named columns into cells, row after row, alike from samples and from requests. */
export class CellReader {
  private readonly columnOfSpelling = new Map<string, number>();
  private readonly signalColumn: number;
  private readonly timeReaders: ReturnType<typeof timeReaderOf>[];
  readonly readsTime: boolean;

  /** `columns` are named as in the samples. */
  constructor(readonly columns: readonly string[]) {
    this.signalColumn = columns.indexOf(GIVEN_SIGNAL);
    this.timeReaders = columns.map(timeReaderOf);
    this.readsTime = this.timeReaders.some(Boolean);
  }

  ofSamples(samples: SampleRows, rows: ArrayLike<number>): Cell[] {
    const width = this.columns.length;
    const cells = Array<Cell>(rows.length * width);
    for (const [column, name] of this.columns.entries()) {
      const ofTime = this.timeReaders[column];
      const [numbers, labels] = [samples.numbers.get(ofTime ? COLUMN.time : name), samples.labels.get(name)];
      for (let at = 0; at < rows.length; at++) {
        const number = numbers ? numbers[rows[at]] : NaN;
        cells[at * width + column] = Number.isNaN(number)
          ? labelAt(labels, rows[at])
          : (ofTime?.(number) ?? number);
      }
    }
    return cells;
  }

  /** Adds a row to `cells`: the described values, over those of the `inherited` row. */
  append(cells: Cell[], { signal, features, atMs }: Described, inherited?: readonly Cell[]): void {
    const start = cells.length;
    for (let column = 0; column < this.columns.length; column++)
      cells.push(inherited?.[column] ?? this.timeReaders[column]?.(atMs));
    if (signal !== undefined && this.signalColumn >= 0) cells[start + this.signalColumn] = signal;
    for (const spelling in features) {
      const column = this.columnOf(spelling);
      if (column >= 0) cells[start + column] = normalFeature(features[spelling]);
    }
  }

  private columnOf(spelling: string): number {
    let column = this.columnOfSpelling.get(spelling);
    if (column === undefined) {
      column = this.columns.indexOf(FEATURE_PREFIX + normalName(spelling));
      if (this.columnOfSpelling.size < SPELLINGS_MAX) this.columnOfSpelling.set(spelling, column);
    }
    return column;
  }
}

export function featureColumns(samples: SampleRows): string[] {
  const names = new Set([...samples.numbers.keys(), ...samples.labels.keys()]);
  return [...names].filter((name) => name.startsWith(FEATURE_PREFIX)).sort();
}

export function rowRange(from: number, to: number): Uint32Array {
  return new Uint32Array(to - from).map((_, at) => from + at);
}
