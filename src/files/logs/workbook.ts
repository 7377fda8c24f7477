import readSheets, { type Sheet } from 'read-excel-file/node';
import { LIMITS } from '../../core/base/limits.js';
import { Problem, unlessRefused } from '../../core/base/problem.js';
import type { LogLayout } from '../../core/samples/layout.js';
import { isKnown } from './columns.js';
import { findHeader } from './header.js';
import { type ReadOptions, shown } from './options.js';
import { csvLine, type TypedTable } from './typed-cells.js';

export async function readWorkbook(
  bytes: Buffer,
  layout: LogLayout,
  options: ReadOptions,
): Promise<TypedTable> {
  const { sheet, data } = chooseSheet(await readSheets(bytes), layout, options);
  function* rows(): Generator<unknown[]> {
    for (const row of data) yield row.map(asShown);
  }
  return { sheet, batches: [rows()] };
}

/** The one that the option names, or else the only one with the columns that are needed. */
function chooseSheet(sheets: Sheet[], layout: LogLayout, options: ReadOptions): Sheet {
  const namesOf = (some: Sheet[]): string => some.map(({ sheet }) => shown(sheet)).join(', ');
  if (options.sheet !== undefined) {
    const wanted = options.sheet.toLowerCase();
    const named = sheets.find(({ sheet }) => sheet.toLowerCase() === wanted) ?? sheets[Number(wanted) - 1];
    if (named) return named;
    throw new Problem(
      'invalid-file',
      `there is no sheet ${shown(options.sheet)}; there are ${namesOf(sheets)}`,
    );
  }
  const filled = sheets.filter(({ data }) => data.length > 0);
  if (filled.length <= 1) return filled[0] ?? sheets[0];
  const fitting = filled.filter(({ data }) => {
    const lines = data.slice(0, LIMITS.csvTitleLinesMax + 1).map((row) => csvLine(row, options.decimal));
    return unlessRefused(() => findHeader(lines, layout, options))?.columns.some(isKnown);
  });
  if (fitting.length === 1) return fitting[0];
  const cause = fitting.length > 0 ? 'several sheets have' : 'no sheet has';
  throw new Problem(
    'invalid-file',
    `${cause} the columns that are needed. Set the sheet option to one of ${namesOf(fitting.length > 0 ? fitting : filled)}`,
  );
}

/** A spreadsheet shows 15 digits, and holds a time as a fraction of a day. The rest is noise from its arithmetic. */
function asShown(value: unknown): unknown {
  if (value instanceof Date) return new Date(Math.round(value.getTime() / 10) * 10);
  return typeof value === 'number' && !Number.isInteger(value) ? Number(value.toPrecision(15)) : value;
}
