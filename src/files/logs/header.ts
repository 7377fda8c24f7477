import Papa from 'papaparse';
import { LIMITS } from '../../core/base/limits.js';
import { invalid, Problem } from '../../core/base/problem.js';
import type { ColumnSpec, LogLayout } from '../../core/samples/layout.js';
import { COLUMN, FEATURE_PREFIX, normalName } from '../../core/samples/table.js';
import { problemAt, type ReadOptions, shown } from './options.js';

/** What one column of a file is read as. */
export interface Column extends Omit<ColumnSpec, 'kind'> {
  kind: ColumnSpec['kind'] | 'auction' | 'time' | 'feature' | 'ignored';
  header: string;
  /** What the header holds in brackets, as in "Price (EUR)". */
  headerUnit?: string;
}

export interface Header {
  line: number;
  /** Later than `line` if a heading wraps. */
  lastLine: number;
  delimiter: string;
  columns: Column[];
}

type KnownColumn = Omit<Column, 'header'>;

const DELIMITERS = [',', ';', '\t', '|'];
const BRACKETED = /^(.+?)\s*[([]([^()[\]]*)[)\]]$/;

/** Finds the header among a file's first lines: the one that names the most known columns, under any delimiter. */
export function findHeader(lines: string[], layout: LogLayout, options: ReadOptions): Header {
  const matcher = new ColumnMatcher(layout, options);
  let best: (Header & { score: number }) | undefined;
  for (let index = 0; index < lines.length; index++) {
    const lastLine = endOfRow(lines, index);
    const text = lines.slice(index, lastLine).join(' ');
    if (/^sep=.$/i.test(text.trim()) || text.trim() === '') continue;
    for (const delimiter of DELIMITERS) {
      const headers = headerCells(text, delimiter);
      if (headers.length === 0 || (delimiter !== ',' && !text.includes(delimiter))) continue;
      const columns = matcher.match(headers.slice(0, LIMITS.csvColumnsMax + 1));
      const score = scoreOf(columns, matcher, headerCells(lines[lastLine] ?? '', delimiter).length);
      if (!best || score > best.score) best = { line: index + 1, lastLine, delimiter, columns, score };
    }
    if (best && best.score >= SURE_SCORE) break;
  }
  if (!best) throw new Problem('invalid-file', 'the file is empty');
  matcher.check(best);
  return best;
}

const HEADER_LINES_MAX = 20;

/** A spreadsheet saves a wrapped heading as a quoted cell with a line end in it. */
function endOfRow(lines: string[], index: number): number {
  if (!/(^|[,;\t|])"[^",;\t|][^"]*$/.test(lines[index])) return index + 1;
  let quoteCount = 0;
  for (const [more, line] of lines.slice(index, index + HEADER_LINES_MAX).entries()) {
    quoteCount += line.split('"').length - 1;
    if (quoteCount % 2 === 0) return index + more + 1;
  }
  return index + 1;
}

/** A line is certainly the header if it has every required column, two known columns and a row below it. */
const SURE_SCORE = 1000 + 2 * 10 + 15;

function scoreOf(columns: Column[], matcher: ColumnMatcher, nextWidth: number): number {
  const names = new Set(columns.filter(isKnown).map(({ name }) => name));
  const isComplete = matcher.required.every((name) => names.has(name));
  const isTable = nextWidth > 0 && (columns.length > 1 || names.size > 0);
  const isWords = columns.every(({ header }) => !/^[\d.,+-]+$/.test(header));
  // Among equals the widest wins, since a title has fewer cells than the table below it.
  const width = isWords ? 1 - 1 / (1 + columns.filter(({ header }) => header !== '').length) : 0;
  return (isComplete ? 1000 : 0) + Math.min(names.size, 50) * 10 + (isTable ? 15 : 0) + width;
}

function isKnown({ kind }: Column): boolean {
  return kind !== 'feature' && kind !== 'ignored';
}

function headerCells(line: string, delimiter: string): string[] {
  const text = line.replaceAll(`${delimiter} "`, `${delimiter}"`);
  const cells = (Papa.parse<string[]>(text, { delimiter, newline: '\n' }).data[0] ?? []).map(cleanText);
  return cells.slice(0, cells.findLastIndex((cell) => cell !== '') + 1);
}

/** Normalises Unicode, so that text that looks the same compares equal. */
export function cleanText(cell: string): string {
  // Normalising a run of accents takes quadratic time, and text this long is refused anyway.
  if (cell.length > LIMITS.featureLengthMax || !/[^ -~]/.test(cell)) return cell.trim();
  return cell
    .replaceAll('\0', '')
    .replace(/[\u200b\ufeff]/g, '')
    .replace(/[\u00a0\u202f]/g, ' ')
    .normalize('NFC')
    .trim();
}

function looseName(header: string): string {
  return normalName(header.slice(0, LIMITS.idLengthMax).normalize('NFKC')).replace(/^#|[-.]|[:*]$/g, '');
}

class ColumnMatcher {
  readonly required: string[];
  private readonly known: KnownColumn[];
  /** From a column's name to the header that an option gives it. */
  private readonly renamed = new Map<string, string>();
  private readonly ignored: string[];

  constructor(
    private readonly layout: LogLayout,
    options: ReadOptions,
  ) {
    const own = (name: string): ColumnSpec | undefined => layout.columns.find((spec) => spec.name === name);
    const common: KnownColumn[] = [
      { aliases: ['auction'], ...own(COLUMN.auction), name: COLUMN.auction, kind: 'auction' },
      { aliases: ['bidder'], ...own(COLUMN.bidder), name: COLUMN.bidder, kind: 'label' },
      { ...own(COLUMN.time), name: COLUMN.time, kind: 'time' },
    ];
    this.known = [
      ...common,
      ...layout.columns.filter(({ name }) => !common.some((spec) => spec.name === name)),
    ];
    this.ignored = [options.ignore ?? []].flat();
    for (const pair of [options.column ?? []].flat()) {
      const [, name = '', header] = /^([^=]+)=(.+)$/.exec(pair) ?? [];
      const spec = this.known.find((column) => normalName(column.name) === normalName(name));
      if (!spec) {
        const names = this.known.map((column) => column.name).join(', ');
        throw invalid(`column ${shown(pair)} must be NAME=HEADER, with NAME one of ${names}`);
      }
      this.renamed.set(spec.name, header);
    }
    this.required = this.known
      .filter((spec) => spec.required || spec.expected || this.renamed.has(spec.name))
      .map(({ name }) => name);
  }

  /** Closer matches go first, so "Price (old)" is the price only in a file that has no "Price". */
  match(headers: string[]): Column[] {
    const ignored = new Set(['', ...this.ignored.map(normalName)]);
    const columns = headers.map((header): Column | undefined =>
      ignored.has(normalName(header)) ? { header, name: '', kind: 'ignored' } : undefined,
    );
    const unplaced = new Set(this.known);
    const place = (
      keyOf: (header: string) => string,
      namesOf: (spec: KnownColumn) => readonly string[],
      hasUnit = false,
    ): void => {
      const specs = new Map(
        [...unplaced].flatMap((spec) => namesOf(spec).map((name) => [keyOf(name), spec])),
      );
      for (const [at, header] of headers.entries()) {
        const [, name = header, headerUnit] =
          (hasUnit && header.length <= LIMITS.idLengthMax && BRACKETED.exec(header)) || [];
        const spec = columns[at] ? undefined : specs.get(keyOf(name));
        if (!spec) continue;
        columns[at] = { ...spec, header, headerUnit };
        unplaced.delete(spec);
      }
    };
    place(normalName, ({ name }) => [this.renamed.get(name) ?? []].flat());
    for (const spec of unplaced) if (this.renamed.has(spec.name)) unplaced.delete(spec);
    place(normalName, ({ name }) => [name]);
    place(looseName, ({ name, aliases = [] }) => [name, ...aliases]);
    place(looseName, ({ name, aliases = [] }) => [name, ...aliases], true);
    const kind = this.layout.otherColumns === 'features' ? 'feature' : 'ignored';
    return headers.map(
      (header, at) =>
        columns[at] ?? { header, kind, name: kind === 'feature' ? FEATURE_PREFIX + normalName(header) : '' },
    );
  }

  check({ line, columns }: Header): void {
    const found = columns
      .slice(0, 12)
      .map(({ header }) => shown(header))
      .join(', ');
    const missing = this.required.find((name) => !columns.some((column) => column.name === name));
    const wantedHeader = missing && this.renamed.get(missing);
    if (wantedHeader !== undefined) {
      throw problemAt(line, `no column is headed ${shown(wantedHeader)}; there are ${found}`);
    }
    if (missing) {
      throw problemAt(
        line,
        `there is no ${missing} column among ${found}. Head one so, or set the column option to ${missing}=HEADER`,
      );
    }
    const { anyOf } = this.layout;
    if (anyOf && !columns.some(({ name }) => anyOf.includes(name))) {
      const wanted = anyOf.slice(0, 12).map(shown).join(', ');
      throw problemAt(line, `there is no column of values, such as ${wanted}, among ${found}`);
    }
    const absent = this.ignored.find(
      (name) => !columns.some(({ header }) => normalName(header) === normalName(name)),
    );
    if (absent !== undefined)
      throw problemAt(line, `there is no column ${shown(absent)} to ignore; there are ${found}`);
    if (columns.length > LIMITS.csvColumnsMax)
      throw problemAt(line, `there are more than ${LIMITS.csvColumnsMax} columns`);
    if (columns.filter(({ kind }) => kind === 'feature').length > LIMITS.featuresPerBidMax) {
      throw problemAt(
        line,
        `there are more than ${LIMITS.featuresPerBidMax} features. Leave some out with the ignore option`,
      );
    }
    const headerOf = new Map<string, string>();
    for (const { name, header } of columns.filter(({ kind }) => kind !== 'ignored')) {
      if (header.length > LIMITS.idLengthMax)
        throw problemAt(line, `the header ${shown(header)} is too long`);
      const earlier = headerOf.get(name);
      if (earlier !== undefined) {
        throw problemAt(line, `${shown(earlier)} and ${shown(header)} name the same column. Rename one`);
      }
      headerOf.set(name, header);
    }
  }
}
