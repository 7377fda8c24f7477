import Papa from 'papaparse';
import type { ResultRow } from '../../shared/sale-format.js';

const JSON_COLUMNS = [
  'reserve',
  'price',
  'payment',
  'units',
  'quantity',
  'capacity',
  'steps',
  'values',
  'items',
  'attributes',
];

/** The sheet puts an apostrophe before text that a spreadsheet would run as a formula. */
const FORMULA_GUARD = /^'(?=\s*[=+\-@＝＋－＠])/;

/** Reads the sheet that people download, so that the page can never say anything else. */
export function resultRowsOf(csv: string): ResultRow[] {
  return Papa.parse<Record<string, string>>(csv, {
    header: true,
    delimiter: ',',
    skipEmptyLines: true,
  }).data.map(
    (cells) =>
      Object.fromEntries(
        Object.entries(cells)
          .filter(([, cell]) => cell !== '')
          .map(([name, cell]) => [
            name,
            JSON_COLUMNS.includes(name) ? JSON.parse(cell) : cell.replace(FORMULA_GUARD, ''),
          ]),
      ) as ResultRow,
  );
}
