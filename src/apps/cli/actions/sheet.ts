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

export function warnOfIgnored(headers: string[], advice: string): Block[] {
  return headers.length > 0
    ? [{ warning: `These columns played no part: ${headers.join(', ')}. ${advice}` }]
    : [];
}
