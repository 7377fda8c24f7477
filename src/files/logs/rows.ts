import { LIMITS } from '../../core/base/limits.js';
import { Problem } from '../../core/base/problem.js';
import { SampleBuilder } from '../../core/samples/builder.js';
import type { SampleRows } from '../../core/samples/table.js';
import { CellReader, type ColumnReport, type FileStyle } from './cells.js';
import { BadCell, DoubtfulCell } from './convention.js';
import { cleanText, type Header } from './header.js';
import { NumberReader, spell } from './numbers.js';
import { problemAt, type ReadOptions, shown } from './options.js';
import type { Records } from './records.js';
import { TimeReader } from './times.js';

/** Rows of a file, in its order. The auction column holds the `wideHash` of each id. */
export interface LogChunk extends SampleRows {
  /** The line of each row. */
  lines: number[];
  /** The id of each row's auction; empty if the file has no such column. */
  auctionIds: string[];
  /** The cells of each row as written; empty unless `keepCells` is set. */
  cells: string[][];
}

/** A row that cannot be read until later ones show how the file writes numbers or dates. */
export interface Doubt {
  row: number;
  problem: Problem;
}

const TOTAL =
  /^\s*((grand |sub-? ?)?totals?|sum|summe|gesamt(summe)?|totale|totaal|somme|suma|合計|合计)\s*:?\s*$/i;

/** Turns the rows below a header into columns, passing over those that hold no data. */
export class RowReader {
  /** The lines of totals and repeated headers. */
  readonly skippedLines: number[] = [];
  rowCount = 0;
  /** With the empty ones, which may be as many again. */
  private splitRowCount = 0;
  private builder = new SampleBuilder();
  private extras: Omit<LogChunk, keyof SampleRows> = { lines: [], auctionIds: [], cells: [] };
  private readonly style: FileStyle;
  private readonly readers: CellReader[];
  private readonly usedColumns: number[];
  private readonly numericColumns: number[];
  private readonly auction: CellReader | undefined;
  /** Each column's sum so far, and where it stood at the last total. */
  private readonly sums: Float64Array;
  private sumsAtTotal: Float64Array;

  constructor(
    private readonly header: Header,
    options: ReadOptions,
    private readonly keepsCells: boolean,
  ) {
    const numbers = new NumberReader(options.decimal, header.delimiter === ',' && header.columns.length > 1);
    this.style = { numbers, times: new TimeReader(options.dates), currency: options.currency };
    this.readers = header.columns.map((column) => new CellReader(column, this.style));
    this.usedColumns = [...this.readers.keys()].filter((at) => header.columns[at].kind !== 'ignored');
    this.numericColumns = this.usedColumns.filter((at) => this.readers[at].isNumeric);
    this.auction = this.readers.find(({ column }) => column.kind === 'auction');
    this.sums = new Float64Array(this.readers.length);
    this.sumsAtTotal = this.sums.slice();
    for (const reader of this.readers) {
      try {
        reader.checkHeader();
      } catch (error) {
        if (!(error instanceof BadCell)) throw error;
        throw problemAt(header.line, `the column ${shown(reader.column.header)} ${error.message}`);
      }
    }
  }

  get heldRowCount(): number {
    return this.builder.rowCount;
  }

  /** If no number shows the decimal mark, a semicolon delimiter implies a comma, as it does in spreadsheets. */
  get hasDecimalCommas(): boolean {
    return (this.style.numbers.knownMark ?? (this.header.delimiter === ';' ? 'comma' : 'point')) === 'comma';
  }

  survey({ rows }: Records): void {
    for (const cells of rows) {
      if (cells.length < this.readers.length) continue;
      try {
        for (const at of this.usedColumns) this.readers[at].survey(cells[at]);
      } catch (error) {
        // A bad cell is reported later, with its line, when its row is read.
        if (!(error instanceof BadCell)) throw error;
      }
    }
  }

  /** Reads from a given row to the end, or to the first row in doubt. */
  read({ rows, lines }: Records, from: number): Doubt | undefined {
    for (let row = from; row < rows.length; row++) {
      const cells = rows[row];
      if (this.holdsNoData(cells, lines[row])) continue;
      if (cells.length !== this.readers.length) this.checkWidth(cells, lines[row]);
      const problem = this.readRow(cells, lines[row]);
      if (problem) return { row, problem };
    }
    this.splitRowCount += rows.length;
    if (Math.max(this.rowCount, this.splitRowCount / 2) > LIMITS.csvRowsMax) {
      throw new Problem('too-large', `the file has more than ${LIMITS.csvRowsMax} rows: split it`);
    }
    return undefined;
  }

  takeChunk(): LogChunk {
    const chunk = { ...this.builder.finish(), ...this.extras };
    this.builder = new SampleBuilder();
    this.extras = { lines: [], auctionIds: [], cells: [] };
    return chunk;
  }

  report(): ColumnReport[] {
    return this.readers.map((reader) => reader.report());
  }

  private readRow(cells: string[], line: number): Problem | undefined {
    const { builder, readers, extras } = this;
    builder.addRow();
    let at = 0;
    try {
      for (at of this.usedColumns) readers[at].read(cells[at], builder);
    } catch (error) {
      if (!(error instanceof BadCell)) throw error;
      const value = cells[at].trim() === '' ? '' : ` ${shown(cells[at])}`;
      const problem = problemAt(line, `${readers[at].column.header}${value} ${error.message}`);
      if (!(error instanceof DoubtfulCell)) throw problem;
      builder.rowCount--;
      return problem;
    }
    for (at of this.numericColumns) this.sums[at] += readers[at].value || 0;
    this.rowCount++;
    extras.lines.push(line);
    if (this.auction) extras.auctionIds.push(this.auction.auctionId);
    if (this.keepsCells) extras.cells.push(cells.slice(0, readers.length));
    return undefined;
  }

  private checkWidth(cells: string[], line: number): void {
    const width = this.readers.length;
    if (cells.length > width && cells.slice(width).every((cell) => cell.trim() === '')) return;
    const fix =
      cells.length > width
        ? `Put quotes around a value that holds ${shown(this.header.delimiter)}`
        : 'Add the missing cells, even if empty, or remove the row';
    const row = shown(cells.join(this.header.delimiter));
    throw problemAt(line, `${row} has ${cells.length} cells, but the header has ${width}. ${fix}`);
  }

  private holdsNoData(cells: string[], line: number): boolean {
    const code = cells[0].charCodeAt(0);
    if (code >= 48 && code <= 57) return false;
    const first = cells.findIndex((cell) => cell.trim() !== '');
    if (first < 0 || (cells.length === 1 && /^(```|\cZ|\(\d+ rows?\))$/.test(cells[0].trim()))) return true;
    const isTotal = TOTAL.test(cells[first])
      ? this.isTotal(cells, first)
      : first > 0 && this.isBareTotal(cells);
    if (isTotal) this.sumsAtTotal = this.sums.slice();
    else if (!this.isHeader(cells)) return false;
    if (this.skippedLines.length < 100) this.skippedLines.push(line);
    return true;
  }

  /** A bidder can be called Total too. Its row has other text, or numbers that are not the sums. */
  private isTotal(cells: string[], wordAt: number): boolean {
    const reader = this.readers[wordAt];
    if (!reader || reader.isNumeric || reader.column.kind === 'time') return true;
    if (cells.some((cell, at) => at !== wordAt && /\p{L}{4}/u.test(cell) && !this.readers[at]?.isNumeric))
      return false;
    const lacks = ({ column }: CellReader, at: number): boolean =>
      (column.required || column.kind === 'auction' || column.kind === 'time') && !cells[at]?.trim();
    return reader === this.auction || this.readers.some(lacks) || this.holdsASum(cells);
  }

  private isBareTotal(cells: string[]): boolean {
    const isBare = this.readers.every((reader, at) => reader.isNumeric || !cells[at]?.trim());
    return isBare && !this.readers[0].isNumeric && this.rowCount > 2 && this.holdsASum(cells);
  }

  private holdsASum(cells: string[]): boolean {
    return this.numericColumns.some((at) =>
      (['point', 'comma'] as const).some((mark) => {
        const value = spell(cells[at]?.trim() ?? '')?.[mark] ?? NaN;
        const isNear = (sum: number): boolean =>
          sum !== 0 && Math.abs(value - sum) <= Math.min(0.0051, Math.abs(sum) * 1e-3) + Math.abs(sum) * 1e-9;
        return this.rowCount > 1 && (isNear(this.sums[at]) || isNear(this.sums[at] - this.sumsAtTotal[at]));
      }),
    );
  }

  /** Files that were joined repeat their header. */
  private isHeader(cells: string[]): boolean {
    const { columns } = this.header;
    return (
      cells[0].includes(columns[0].header) &&
      columns.every(({ header }, at) => cleanText(cells[at] ?? '') === header)
    );
  }
}
