import TextTable from 'cli-table3';
import type { Reading } from '../../../files/logs/report.js';
import type { Block } from '../../../files/output/page.js';
import { formatCell, holdsFigures, present, type Table } from '../../../files/output/table.js';

/** Prints `result` under `--json`, and otherwise the blocks for people. Charts are left to the HTML page. */
export function printResult(
  { json }: { json?: boolean },
  result: unknown,
  blocks: (Block | false | undefined)[],
): void {
  clearProgress();
  const text = json
    ? JSON.stringify(result, null, 2)
    : present<Block>(blocks).flatMap(blockText).join('\n\n');
  process.stdout.write(`${text}\n`);
}

/** For a command whose standard output is a file. */
export function printNotes(notes: string[]): void {
  clearProgress();
  for (const note of notes) process.stderr.write(`Note: ${printable(note)}\n`);
}

function blockText(block: Block): string[] {
  if (typeof block === 'string') return [printable(block)];
  if ('heading' in block) return [printable(block.heading)];
  if ('warning' in block) return [`Note: ${printable(block.warning)}`];
  return 'rows' in block ? [tableText(block)] : [];
}

/** Keeps users' text from steering the terminal. */
export function printable(text: string): string {
  return text.replace(/(?!\n)\p{Cc}/gu, ' ');
}

const BORDERS = ['top', 'bottom', 'left', 'right', 'mid'].flatMap((side) =>
  ['', '-mid', '-left', '-right'].map((part) => [side + part, '']),
);
/** cli-table3 takes quadratic time in the number of rows. */
const ROWS_SHOWN_MAX = 500;

function tableText(table: Table): string {
  const text = new TextTable({
    head: table.columns.map(printable),
    colAligns: table.columns.map((_, column) => (holdsFigures(table, column) ? 'right' : 'left')),
    chars: { ...Object.fromEntries(BORDERS), middle: '  ' },
    style: { head: [], border: [], 'padding-left': 0, 'padding-right': 0 },
  });
  text.push(
    ...table.rows.slice(0, ROWS_SHOWN_MAX).map((row) => row.map((cell) => printable(formatCell(cell)))),
  );
  const hidden = table.rows.length - ROWS_SHOWN_MAX;
  return (
    text.toString().replace(/ +$/gm, '') + (hidden > 0 ? `\n… and ${hidden} more rows; --json gives all` : '')
  );
}

const FORMAT_NAMES = { csv: 'CSV', workbook: 'a workbook', parquet: 'Parquet', 'json-lines': 'JSON Lines' };

/** How a file was read. */
export function describeReading(reading: Reading): Block[] {
  const { format, encoding, sheet, columns } = reading;
  const detail = sheet === undefined ? encoding : `sheet ${sheet}`;
  const table = {
    columns: ['Column', 'Read as', 'Type', 'Empty'],
    rows: columns.map(({ header, readAs, type, unit, empty }) => [
      header,
      readAs,
      unit ? `${type} (${unit})` : (type ?? null),
      empty ?? null,
    ]),
  };
  return [
    `The file was read as ${FORMAT_NAMES[format]}${detail ? ` (${detail})` : ''}.`,
    table,
    ...notesOn(reading).map((warning) => ({ warning })),
  ];
}

export function notesOn({ skippedLines, rowsWithoutBid, notes }: Reading): string[] {
  return present<string>([
    skippedLines.length > 0 && `Passed over as totals or headers: line ${skippedLines.join(', ')}.`,
    rowsWithoutBid > 0 && `Rows passed over for having no bid: ${formatCell(rowsWithoutBid)}.`,
    ...notes,
  ]);
}

let shownAtMs = 0;

/** Says on standard error how long work is going: in place on a terminal, and every few seconds in a log. */
export function showProgress(share: number | undefined, stage: string): void {
  const { isTTY, columns } = process.stderr;
  if (share === 0 && !isTTY) return;
  if (performance.now() - shownAtMs < (isTTY ? 100 : 3000)) return;
  shownAtMs = performance.now();
  const line = printable(share === undefined ? stage : `${Math.floor(share * 100)}% ${stage}`);
  process.stderr.write(isTTY ? `\r\x1b[K${line.slice(0, (columns || 80) - 1)}` : `${line}\n`);
}

export function clearProgress(): void {
  if (process.stderr.isTTY) process.stderr.write('\r\x1b[K');
}
