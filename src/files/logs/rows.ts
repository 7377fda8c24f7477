import { LIMITS } from '../../core/base/limits.js';
import { Problem } from '../../core/base/problem.js';
import { SampleBuilder } from '../../core/samples/builder.js';
import { COLUMN, type SampleRows } from '../../core/samples/table.js';
import { wideHash } from '../../core/base/hash.js';
import { CellReader, type FileStyle } from './cells.js';
import { type Column, isHeaded, PAYMENT, PRICE, SALE_DATE_HEADINGS } from './columns.js';
import { datedKey } from './days.js';
import type { Reading } from './report.js';
import { BadCell, DoubtfulCell } from './convention.js';
import { cleanText, type Header } from './header.js';
import { holdsNoBid, isCurrency, meansCurrency, NumberReader, spell } from './numbers.js';
import { problemAt, type ReadOptions, shown } from './options.js';
import { saysUnsold } from './prices-paid.js';
import type { Records } from './records.js';
import { TimeReader } from './times.js';

/** Rows of a file, in its order. The auction column holds the `wideHash` of each id, or its `datedKey`. */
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
  /^\s*((grand |sub-? ?)?totals?|averages?|sum|summe|gesamt(summe)?|totale|totaal|somme|suma|合計|合计)\s*:?\s*$/i;

/** Turns the rows below a header into columns, passing over those that hold no data. */
export class RowReader {
  /** The lines of totals and repeated headers. */
  private readonly skippedLines: number[] = [];
  private rowsWithoutBid = 0;
  private unsoldCount = 0;
  /** Whether an id on another date is another auction. */
  readonly hasDatedKeys: boolean;
  rowCount = 0;
  /** With the empty ones, which may be as many again. */
  private splitRowCount = 0;
  private builder = new SampleBuilder();
  private extras: Omit<LogChunk, keyof SampleRows> = { lines: [], auctionIds: [], cells: [] };
  private readonly style: FileStyle;
  private readonly readers: CellReader[];
  private readonly usedColumns: number[];
  private readonly numericColumns: number[];
  /** The columns that together are the auction's id. */
  private readonly idParts: CellReader[];
  private readonly time: CellReader | undefined;
  /** -1 unless a row needs a price. */
  private readonly priceAt: number;
  /** In a log of prices paid. */
  private readonly payment: Column | undefined;
  /** Each column's sum so far, and where it stood at the last total. */
  private readonly sums: Float64Array;
  private sumsAtTotal: Float64Array;

  constructor(
    private readonly header: Header,
    options: ReadOptions,
    /** Whether chunks hold their cells as written. */
    public keepsCells: boolean,
  ) {
    const numbers = new NumberReader(options.decimal, header.delimiter === ',' && header.columns.length > 1);
    const { dates, currency, nowMs, auctions } = options;
    this.style = {
      numbers,
      times: new TimeReader(dates),
      currency,
      nowMs,
      ignoresCase: options.case === 'ignore',
    };
    this.readers = header.columns.map((column) => new CellReader(column, this.style));
    this.usedColumns = [...this.readers.keys()].filter((at) => header.columns[at].kind !== 'ignored');
    this.numericColumns = this.usedColumns.filter((at) => this.readers[at].isNumeric);
    this.idParts = this.readers.filter(({ column }) => column.kind === 'auction');
    this.time = this.readers.find(({ column }) => column.kind === 'time');
    this.priceAt = header.columns.findIndex(
      ({ name, required }) => (name === PRICE || name === PAYMENT) && required,
    );
    this.payment = header.columns.find(({ name, required }) => name === PAYMENT && required);
    this.hasDatedKeys = auctions
      ? auctions === 'id-and-date'
      : this.idParts.length > 0 && !!this.time && isHeaded(this.time.column, SALE_DATE_HEADINGS);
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
      if (this.payment) this.markUnsold(cells);
      if (this.lacksBid(cells)) continue;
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
    for (const { column, spellings } of this.readers)
      for (const name of chunk.labels.get(column.name)?.values ?? []) spellings.of(name);
    this.builder = new SampleBuilder();
    this.extras = { lines: [], auctionIds: [], cells: [] };
    return chunk;
  }

  report(): Pick<Reading, 'columns' | 'skippedLines' | 'rowsWithoutBid' | 'notes'> {
    const { readers, skippedLines, rowsWithoutBid } = this;
    const notes = readers.flatMap(({ column, spellings: { clash } }) =>
      clash
        ? `${column.header} has both ${clash.map(shown).join(' and ')}, which count as two. To make them one, set the case option to ignore.`
        : [],
    );
    if (this.payment)
      notes.push(
        `${this.payment.header} is read as the price paid for each lot, and ${this.unsoldCount} lots without one as unsold. If it holds bids, set the prices option to bids.`,
      );
    if (this.hasDatedKeys)
      notes.push(`An id with another ${this.time!.column.header} is read as another auction.`);
    return { columns: readers.map((reader) => reader.report()), skippedLines, rowsWithoutBid, notes };
  }

  private lacksBid(cells: string[]): boolean {
    if (this.priceAt < 0 || hasDigitAt(cells[this.priceAt], 0) || !holdsNoBid(cells[this.priceAt].trim()))
      return false;
    this.rowsWithoutBid++;
    return true;
  }

  /** An unsold lot is evidence that no bid reached its reserve. It is kept, as having brought in nothing. */
  private markUnsold(cells: string[]): void {
    if (!saysUnsold(cells[this.priceAt].trim())) return;
    cells[this.priceAt] = '0';
    this.unsoldCount++;
  }

  private addAuction(): void {
    const { idParts } = this;
    const id =
      idParts.length === 1 ? idParts[0].auctionId : idParts.map(({ auctionId }) => auctionId).join(' / ');
    const key = idParts.length === 1 ? idParts[0].auctionKey : wideHash(id);
    this.builder.setNumber(COLUMN.auction, this.hasDatedKeys ? datedKey(key, this.time!.value) : key);
    this.extras.auctionIds.push(id);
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
    if (this.idParts.length > 0) this.addAuction();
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
    // Nearly every row starts with a number, or with an id such as a-17, and no total or header does.
    const endsInDigit = hasDigitAt(cells[0], cells[0].length - 1);
    if (hasDigitAt(cells[0], 0) || (endsInDigit && !cells[0].includes(this.header.columns[0].header)))
      return false;
    const first = cells.findIndex((cell) => cell.trim() !== '');
    if (first < 0 || (cells.length === 1 && /^(```|\cZ|\(\d+ rows?\))$/.test(cells[0].trim()))) return true;
    const isTotal = TOTAL.test(cells[first])
      ? this.isTotal(cells, first)
      : first > 0 && this.isBareTotal(cells);
    if (isTotal) this.sumsAtTotal = this.sums.slice();
    else if (!this.isHeader(cells) && !this.isUnits(cells)) return false;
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
    return reader.column.kind === 'auction' || this.readers.some(lacks) || this.holdsASum(cells);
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

  /** A row of units can follow the header. One that would rescale an amount, such as "cents", is refused as a row. */
  private isUnits(cells: string[]): boolean {
    const { currency } = this.style;
    return (
      this.rowCount === 0 &&
      this.readers.every(({ column, isNumeric }, at) => {
        const unit = (cells[at] ?? '').trim().replace(/^[([](.*)[)\]]$/, '$1');
        if (/^-?$/.test(unit) || column.kind === 'ignored') return !/\d/.test(unit);
        if (column.kind === 'amount') return isCurrency(unit) && (!currency || meansCurrency(unit, currency));
        return isNumeric && /^(kg|t|days|weeks|hours|pcs|units|[kmg]wh|\p{Sc})$/iu.test(unit);
      })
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

function hasDigitAt(cell: string, at: number): boolean {
  const code = cell.charCodeAt(at);
  return code >= 48 && code <= 57;
}
