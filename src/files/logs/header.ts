import Papa from 'papaparse';
import { LIMITS } from '../../core/base/limits.js';
import { invalid, Problem } from '../../core/base/problem.js';
import type { ColumnSpec, LogLayout } from '../../core/samples/layout.js';
import { type Column, ColumnMatcher, isKnown, isNumeric } from './columns.js';
import { holdsNoBid, spell } from './numbers.js';
import type { ReadOptions } from './options.js';
import { holdsPricesPaid, pricesImpliedBy } from './prices-paid.js';

export interface Header {
  line: number;
  /** Later than `line` if a heading wraps, and earlier if the file has no header. */
  lastLine: number;
  delimiter: string;
  columns: Column[];
}

const DELIMITERS = [',', ';', '\t', '|'];

/** Finds the header among a file's first lines: the one that names the most known columns, under any delimiter. */
export function findHeader(lines: string[], layout: LogLayout, options: ReadOptions, firstLine = 1): Header {
  const find = (columns: ColumnSpec[]): [Header, ColumnMatcher] => {
    const matcher = new ColumnMatcher({ ...layout, columns }, options);
    return [(firstLine === 1 && numberedColumns(lines, matcher)) || likeliestHeader(lines, matcher), matcher];
  };
  const { columns, columnsOfSales } = layout;
  const prices = options.prices ?? pricesImpliedBy(options, layout);
  if (prices === 'paid' && !columnsOfSales)
    throw invalid('prices=paid is only for a log of second-price or ascending sales');
  let [found, matcher] = find(prices === 'paid' ? columnsOfSales! : columns);
  if (columnsOfSales && !prices) {
    const [sales, ofSales] = find(columnsOfSales);
    const rows = lines.slice(sales.lastLine).map((line) => cellsOf(line, sales.delimiter));
    if (holdsPricesPaid(found.columns, sales.columns, rows)) [found, matcher] = [sales, ofSales];
  }
  const header = { ...found, line: found.line + firstLine - 1, lastLine: found.lastLine + firstLine - 1 };
  matcher.check(header);
  return header;
}

/** A file has no header if options number its columns, and its first row has numbers where they belong. */
function numberedColumns(lines: string[], matcher: ColumnMatcher): Header | undefined {
  const index = lines.findIndex((line) => /[^\s,;|]/.test(line));
  if (index < 0 || !matcher.numbersItsColumns) return undefined;
  // Commas come last, since they may be decimal marks.
  const delimiter = DELIMITERS.findLast((one) => headerCells(lines[index], one).length > 1) ?? ',';
  const cells = cellsOf(lines[index], delimiter).slice(0, LIMITS.csvColumnsMax + 1);
  // Some programs head the columns with their numbers.
  if (cells.length > 1 && [0, 1].some((first) => cells.every((cell, at) => cell === String(first + at))))
    return undefined;
  const columns = matcher.match(cells.map((_, at) => String(at + 1)));
  const numeric = cells.filter((_, at) => isNumeric(columns[at]));
  const isRow =
    matcher.isComplete(columns) && numeric.some((cell) => spell(cell) || (cell !== '' && holdsNoBid(cell)));
  return isRow ? { line: index + 1, lastLine: index, delimiter, columns } : undefined;
}

/** Titles have few cells, so this many are the table's own. */
const SEARCHED_CELLS_MAX = 2 * LIMITS.csvColumnsMax;

function likeliestHeader(lines: string[], matcher: ColumnMatcher): Header {
  let best: (Header & { score: number }) | undefined;
  let cellCount = 0;
  for (let index = 0; index < lines.length; index++) {
    const lastLine = endOfRow(lines, index);
    const text = lines.slice(index, lastLine).join(' ');
    if (/^sep=.$/i.test(text.trim()) || text.trim() === '') continue;
    for (const delimiter of DELIMITERS) {
      const headers = headerCells(text, delimiter);
      if (headers.length === 0 || (delimiter !== ',' && !text.includes(delimiter))) continue;
      cellCount += headers.length;
      const columns = matcher.match(headers.slice(0, LIMITS.csvColumnsMax + 1));
      const score = scoreOf(columns, matcher, headerCells(lines[lastLine] ?? '', delimiter));
      if (!best || score > best.score) best = { line: index + 1, lastLine, delimiter, columns, score };
    }
    if (best && (best.score >= SURE_SCORE || cellCount > SEARCHED_CELLS_MAX)) break;
  }
  if (!best) throw new Problem('invalid-file', 'the file is empty');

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

function scoreOf(columns: Column[], matcher: ColumnMatcher, next: string[]): number {
  const names = new Set(columns.filter(isKnown).map(({ name }) => name));
  // Columns that are chosen by number fit a title as well as the header, but only the header has numbers below it.
  const fitsNext = (column: Column, at: number): boolean =>
    !isNumeric(column) || holdsNoBid(next[at] ?? '') || !!spell(next[at]);
  const isComplete = matcher.isComplete(columns) && (!matcher.numbersItsColumns || columns.every(fitsNext));
  const isTable = next.length > 0 && (columns.length > 1 || names.size > 0);
  const isWords = columns.every(({ header }) => !/^[\d.,+-]+$/.test(header));
  // Among equals the widest wins, since a title has fewer cells than the table below it.
  const width = isWords ? 1 - 1 / (1 + columns.filter(({ header }) => header !== '').length) : 0;
  return (isComplete ? 1000 : 0) + Math.min(names.size, 50) * 10 + (isTable ? 15 : 0) + width;
}

function cellsOf(line: string, delimiter: string): string[] {
  const text = line.replaceAll(`${delimiter} "`, `${delimiter}"`);
  return (Papa.parse<string[]>(text, { delimiter, newline: '\n' }).data[0] ?? []).map(cleanText);
}

function headerCells(line: string, delimiter: string): string[] {
  const cells = cellsOf(line, delimiter);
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
