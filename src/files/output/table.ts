/** Null is an empty cell. */
export type Cell = string | number | null;

/** Shown alike in a terminal, a page and a spreadsheet. */
export interface Table {
  columns: string[];
  rows: Cell[][];
}

const WHOLE = new Intl.NumberFormat('en', { maximumFractionDigits: 2 });
const SMALL = new Intl.NumberFormat('en', { maximumSignificantDigits: 5 });

/** Rounds for reading. Give an amount that must show in full as a string. */
export function formatCell(cell: Cell): string {
  if (typeof cell !== 'number') return cell ?? '';
  return (Math.abs(cell) >= 100 ? WHOLE : SMALL).format(cell);
}

export function formatShare(share: number, { signed = false } = {}): string {
  return `${signed && share >= 0.0005 ? '+' : ''}${(Math.abs(share) < 0.0005 ? 0 : share * 100).toFixed(1)}%`;
}

/** Columns of figures are set flush right. */
export function holdsFigures({ rows }: Table, column: number): boolean {
  return rows.every((row) => /^([+-]?\d[\d.,]*%?( to .*)?)?$/.test(formatCell(row[column] ?? null)));
}

/** Leaves out the parts of a report whose condition did not hold. */
export function present<Part>(parts: (Part | false | null | undefined)[]): Part[] {
  return parts.filter((part): part is Part => part !== false && part !== null && part !== undefined);
}
