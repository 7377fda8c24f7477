import Papa from 'papaparse';
import type { Table } from './table.js';

/** What a spreadsheet would run as a formula. A signed number is not. */
const FORMULA = /^(?![+-]\d[\d.,]*(e[+-]?\d+)?$)(\s*[=+\-@＝＋－＠]|[\t\r])/i;

/** Numbers are written in full, and text that looks like a formula gets a leading apostrophe. */
export function toCsv({ columns, rows }: Table, delimiter = ','): string {
  return `${Papa.unparse([columns, ...rows], { delimiter, escapeFormulae: FORMULA, newline: '\r\n' })}\r\n`;
}
