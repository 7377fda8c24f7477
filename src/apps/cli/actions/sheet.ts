/** For commands that turn the rows of a file into auctions. */
import { numberAt } from '../../../core/samples/table.js';
import { problemAt } from '../../../files/logs/options.js';
import type { Block } from '../../../files/output/page.js';
import type { Reading } from '../../../files/logs/report.js';

interface Sheet {
  numbers: ReadonlyMap<string, Float64Array>;
  /** Of each row. */
  lines: ArrayLike<number>;
}

interface Annotated {
  reading: Reading;
  cells: string[][];
}

/** What some rows say in a column that belongs to their `owner`, such as a lot. Any of them may leave it empty. */
export function sharedValue(
  sheet: Sheet,
  rows: number[],
  owner: string,
  column: string,
  advice = '',
): number | undefined {
  const [first, ...others] = rows.filter((row) => numberAt(sheet, column, row) !== undefined);
  const other = others.find((row) => numberAt(sheet, column, row) !== numberAt(sheet, column, first));
  if (other === undefined) return numberAt(sheet, column, first);
  throw problemAt(
    sheet.lines[other],
    `the ${owner}'s ${column} differs from that on line ${sheet.lines[first]}${advice}`,
  );
}

export function ignoredHeadersOf({ columns }: Reading): string[] {
  return columns.filter(({ readAs, header }) => readAs === 'ignored' && header).map(({ header }) => header);
}

export const DATE = /^\d{1,4}[-/. ](\d\d?|\p{L}{3,9})[-/. ]\d{1,4}/u;
const WITHDRAWN = /^\W*(withdrawn|superseded|disqualified|cancell?ed|rejected|retracted|void(ed)?)\b/i;

/** What a row says in the columns that are not read, such as notes and dates. */
export function remarksAt({ reading, cells }: Annotated, row: number): string[] {
  return cells[row].filter((_, at) => reading.columns[at]?.readAs === 'ignored').map((cell) => cell.trim());
}

/** The word, if a remark starts by saying that the row no longer stands. */
export function withdrawalAt(sheet: Annotated, row: number): string | undefined {
  return remarksAt(sheet, row).flatMap((remark) => WITHDRAWN.exec(remark)?.[1].toLowerCase() ?? [])[0];
}

export function warnOfIgnored(headers: string[], advice: string): Block[] {
  return headers.length > 0
    ? [{ warning: `These columns played no part: ${headers.join(', ')}. ${advice}` }]
    : [];
}
