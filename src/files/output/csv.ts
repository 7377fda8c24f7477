import Papa from 'papaparse';
import type { Table } from './table.js';

/** What a spreadsheet would run as a formula. A signed number is not. */
const FORMULA = /^(?![+-]\d[\d.,]*(e[+-]?\d+)?$)(\s*[=+\-@＝＋－＠]|[\t\r])/i;

/** Numbers are written in full, and text that looks like a formula gets a leading apostrophe. */
export function toCsv({ columns, rows }: Table, delimiter = ','): string {
  return csvLines([columns, ...rows], delimiter);
}

/** More rows of a file that `toCsv` began. */
export function csvLines(rows: unknown[][], delimiter = ','): string {
  return `${Papa.unparse(rows, { delimiter, escapeFormulae: FORMULA, newline: '\r\n' })}\r\n`;
}
