import { wideHash } from '../../core/base/hash.js';
import { LIMITS } from '../../core/base/limits.js';
import { toMicros } from '../../core/base/money.js';
import type { SampleBuilder } from '../../core/samples/builder.js';
import { normalFeature } from '../../core/samples/table.js';
import { BadCell } from './convention.js';
import { type Column, isNumeric } from './columns.js';
import { cleanText } from './header.js';
import { NameSpellings } from './spellings.js';
import type { ColumnReport } from './report.js';
import { holdsNoBid, isCurrency, meansCurrency, type NumberReader } from './numbers.js';
import type { TimeReader } from './times.js';

/** What the columns of one file share. */
export interface FileStyle {
  numbers: NumberReader;
  times: TimeReader;
  currency?: string;
  ignoresCase: boolean;
  nowMs?: number;
}

const TRUTH = new Map(Object.entries({ yes: 1, y: 1, true: 1, no: 0, n: 0, false: 0 }));
const FREE = /^(free( of charge)?|incl\.?|included|no charge|nil|foc|(no|without) (reserve|minimum))$/i;
/** A time without a zone is read as UTC, and so can seem most of a day ahead. */
const AHEAD_MS_MAX = 24 * 3_600_000;
const MULTIPLIER =
  /^(k|m|mm|mn|mio|b|bn|c|ct|p|¢|tsd|'?000s?|x)\.?$|cent\b|cents|pence|micro|thousands|illion/i;
const FORMULA_ERROR = /^#(N\/A|NV|N\/[BD]|SPILL!|DIV\/0!|\p{Lu}{3,9}[!?])$/u;
/** No letters, and something that plain digits lack. */
const MAY_BE_SPELLED = /^(?=[^a-z]{1,40}$).*[.,'’%− ０-９\p{Sc}]/iu;
const FEATURES_REMEMBERED_MAX = 20_000;
/** V8 stores a longer substring as a view of its parent, so caching one would keep a piece of the file in memory. */
const REMEMBERED_LENGTH_MAX = 12;

/** Turns the cells of one column into samples. */
export class CellReader {
  /** The number or time last read, before any conversion to micros; NaN after text or an empty cell. */
  value = NaN;
  /** The id last read, in the auction column. */
  auctionId = '';
  /** The hash of that id. */
  auctionKey = NaN;
  readonly spellings: NameSpellings;
  private hasPlainNumberAboveOne = false;
  /** Each spelling of the column's one unit. */
  private readonly units = new Set<string>();
  private emptyCount = 0;
  private hasNumbers = false;
  private hasText = false;
  private readonly features = new Map<string, string | number>();
  private readonly minimum: number;
  private readonly maximum: number;

  constructor(
    readonly column: Column,
    private readonly style: FileStyle,
  ) {
    const isAmount = column.kind === 'amount';
    this.spellings = new NameSpellings(style.ignoresCase);
    this.minimum = column.minimum ?? (isAmount ? 0 : -Number.MAX_VALUE);
    this.maximum = column.maximum ?? (isAmount ? LIMITS.amountMax : Number.MAX_VALUE);
  }

  private get unit(): string {
    return this.units.values().next().value ?? '';
  }

  get isNumeric(): boolean {
    return isNumeric(this.column);
  }

  read(cell: string, into: SampleBuilder): void {
    const { kind, name, refusesSpoiled } = this.column;
    if (refusesSpoiled) checkUnspoiled(cell.trim(), kind === 'label');
    switch (kind) {
      case 'feature':
        return this.readFeature(cell, into);
      case 'label':
        return into.setLabel(name, this.readName(cell));
      case 'auction':
        return this.readAuctionId(cell);
      case 'time':
        return into.setNumber(name, (this.value = this.readTime(cell.trim())));
      default:
        this.value = this.readNumber(cell);
        if (!Number.isNaN(this.value))
          into.setNumber(name, kind === 'amount' ? toMicros(this.value) : this.value);
    }
  }

  /** Learns how the file writes numbers and dates from a cell that is not yet due. */
  survey(cell: string): void {
    if (this.column.kind === 'time') this.style.times.survey(cell.trim());
    else if (this.isNumeric || this.column.kind === 'feature')
      this.style.numbers.survey(cell.trim(), !this.isNumeric);
  }

  /** A header may describe its column in brackets, but not rescale it or give it another currency. */
  checkHeader(): void {
    const { headerUnit, kind, name } = this.column;
    if (headerUnit === undefined || !this.isNumeric) return;
    if (
      MULTIPLIER.test(headerUnit.replace(/\p{Sc}(?<!¢)|^in |^[A-Z]{3} /gu, '').trim()) &&
      kind === 'amount'
    ) {
      throw new BadCell(
        `seems to be scaled. Give whole amounts, or set the column option to ${name}=HEADER to read it as it is`,
      );
    }
    if (isCurrency(headerUnit) || (headerUnit === '%' && this.column.share)) this.acceptUnit(headerUnit);
  }

  report(): ColumnReport {
    const { header, kind, name } = this.column;
    if (kind === 'ignored') return { header, readAs: kind };
    const featureType = this.hasNumbers ? (this.hasText ? 'mixed' : 'number') : 'text';
    const types = { feature: featureType, label: 'text', auction: 'text', integer: 'number' } as const;
    return {
      header,
      readAs: kind === 'feature' ? kind : name,
      type: kind === 'amount' || kind === 'number' || kind === 'time' ? kind : types[kind],
      ...(this.unit && { unit: this.unit }),
      ...(this.emptyCount > 0 && { empty: this.emptyCount }),
    };
  }

  private readTime(text: string): number {
    if (text === '') throw new BadCell('is empty. Give every row a time, or ignore the column');
    const { times, nowMs = Infinity } = this.style;
    const timeMs = times.read(text);
    if (timeMs <= nowMs + AHEAD_MS_MAX) return timeMs;
    const [date, today] = [timeMs, nowMs].map((ms) => new Date(ms).toISOString().slice(0, 10));
    throw new BadCell(
      `is in the future: it reads as ${date}, and today is ${today}. Correct it, or ignore the column`,
    );
  }

  private readNumber(cell: string): number {
    const { numbers } = this.style;
    const text = cell.trim();
    let value = numbers.read(text);
    if (Number.isNaN(value) && this.column.kind === 'number') value = TRUTH.get(text.toLowerCase()) ?? NaN;
    if (Number.isNaN(value)) {
      if (this.column.mayBeFree && FREE.test(text)) return 0;
      const isEmpty = holdsNoBid(text) || this.column.emptyWords?.includes(text.toLowerCase());
      if (!isEmpty || (this.column.required && text !== '')) throw new BadCell('is not a number');
      this.noteEmpty();
      return NaN;
    }
    if (numbers.unit !== '' && !this.units.has(numbers.unit)) this.acceptUnit(numbers.unit);
    if (numbers.unit === '%' || (this.column.share && this.column.headerUnit === '%'))
      value = Number((value / 100).toPrecision(15));
    else if (value > 1 && !this.column.share) this.hasPlainNumberAboveOne = true;
    if (this.hasPlainNumberAboveOne && this.units.size > 0 && this.units.has('%'))
      throw new BadCell('is in a column with both percentages and plain numbers. Write % on all or on none');
    if (value < this.minimum) throw new BadCell(`is below ${this.minimum}`);
    if (value > this.maximum) throw new BadCell(`is above ${this.maximum}`);
    if (this.column.kind === 'integer' && !Number.isInteger(value))
      throw new BadCell('is not a whole number');
    return value;
  }

  private acceptUnit(unit: string): void {
    const { currency } = this.style;
    const isAmount = this.column.kind === 'amount';
    if (unit === '%' && this.column.kind !== 'number')
      throw new BadCell('is a percentage. Write it as a plain number');
    const isWord = /^\p{L}[\p{L} /]*\.?$/u.test(unit) && !MULTIPLIER.test(unit) && !/^e$/i.test(unit);
    if (unit !== '%' && !isCurrency(unit) && (isAmount || !isWord)) {
      throw new BadCell('is not a plain number. Write it in full, with nothing beside it');
    }
    if (isAmount && currency) {
      if (!meansCurrency(unit, currency))
        throw new BadCell(
          `is not in ${currency}. Use a market in the file's currency, or convert the amounts`,
        );
    } else if (this.unit !== '' && !isSameUnit(unit, this.unit)) {
      throw new BadCell(`has another unit than the ${this.unit} above it. Use one unit`);
    }
    this.units.add(unit);
  }

  private readLabel(cell: string): string | undefined {
    const text = cleanText(cell);
    const lengthMax = this.column.maximum ?? LIMITS.idLengthMax;
    if (text.length > lengthMax) throw new BadCell(`is longer than ${lengthMax} characters`);
    // A table of floats writes the id 12 as 12.0.
    if (text !== '') return text.endsWith('.0') && /^\d+\.0$/.test(text) ? text.slice(0, -2) : text;
    this.noteEmpty();
    return undefined;
  }

  /** Where case counts, other columns are watched by each chunk's distinct values, which is quicker. */
  private respelled(name: string): string {
    return this.style.ignoresCase || this.column.kind === 'auction' ? this.spellings.of(name) : name;
  }

  private readName(cell: string): string | undefined {
    const name = this.readLabel(cell);
    return name && this.respelled(name);
  }

  private readAuctionId(cell: string): void {
    if (cell === this.auctionId && cell !== '') return;
    const id = this.readName(cell);
    if (id === undefined) throw new BadCell("is empty. Give every row its auction's id");
    checkUnrounded(id);
    this.auctionId = id;
    this.auctionKey = wideHash(id);
  }

  private readFeature(cell: string, into: SampleBuilder): void {
    let value = this.features.get(cell);
    if (value === undefined) {
      value = this.parseFeature(cleanText(cell));
      if (this.features.size < FEATURES_REMEMBERED_MAX && cell.length <= REMEMBERED_LENGTH_MAX)
        this.features.set(cell, value);
    }
    if (value === '') this.emptyCount++;
    else if (typeof value === 'number') into.setNumber(this.column.name, value);
    else into.setLabel(this.column.name, value);
  }

  private parseFeature(text: string): string | number {
    if (text.length > LIMITS.featureLengthMax) {
      throw new BadCell(
        `is longer than ${LIMITS.featureLengthMax} characters. Leave the column out with the ignore option`,
      );
    }
    const { numbers } = this.style;
    let value = normalFeature(text);
    const isSpelled =
      typeof value === 'string' ? MAY_BE_SPELLED.test(text) : !numbers.readsPoints && text.includes('.');
    const spelled = isSpelled ? numbers.readFeature(text) : NaN;
    if (Number.isFinite(spelled)) value = spelled;
    if (typeof value === 'number') this.hasNumbers = true;
    else if (value !== '') this.hasText = true;
    return typeof value === 'string' ? this.respelled(value) : value;
  }

  private noteEmpty(): void {
    if (this.column.required) throw new BadCell('is empty');
    this.emptyCount++;
  }
}

function checkUnrounded(id: string): void {
  if (id.includes('E+') && /^\d([.,]\d+)?E\+\d\d$/.test(id))
    throw new BadCell('is an id that a spreadsheet has rounded. Export the column as text');
}

function checkUnspoiled(text: string, isId: boolean): void {
  if (FORMULA_ERROR.test(text)) throw new BadCell("is a spreadsheet's error. Correct it, or empty the cell");
  if (isId) checkUnrounded(text);
}

function isSameUnit(one: string, other: string): boolean {
  const singular = (unit: string): string => unit.toLowerCase().replace(/s?\.?$/, '');
  const isSignFor = (sign: string, code: string): boolean =>
    /^[A-Z]{3}$/.test(code) && meansCurrency(sign, code);
  return singular(one) === singular(other) || isSignFor(one, other) || isSignFor(other, one);
}
