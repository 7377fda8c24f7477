import { setImmediate as nextTurn } from 'node:timers/promises';
import { LIMITS } from '../../core/base/limits.js';
import { Problem } from '../../core/base/problem.js';
import type { LogLayout } from '../../core/samples/layout.js';
import { concatRows } from '../../core/samples/merge.js';
import type { ColumnReport } from './cells.js';
import { findHeader } from './header.js';
import { problemAt, type ReadOptions } from './options.js';
import { type Records, RecordSplitter } from './records.js';
import { type LogChunk, RowReader } from './rows.js';
import { type ByteSource, readText } from './text.js';

export interface LogReport {
  rowCount: number;
  columns: ColumnReport[];
  /** The first lines that were passed over as totals or repeated headers. */
  skippedLines: number[];
  delimiter: string;
  hasDecimalCommas: boolean;
}

export type ReaderOptions = ReadOptions & { keepCells?: boolean };

/** A chunk ends at whichever comes first, so that encoding one takes a few milliseconds at most. */
const CHUNK = { rows: 16_000, characters: 768 * 1024 };
/** How far to look for a cell that settles what 1,234 or 01/02/2024 means. */
const LOOKAHEAD_CHARACTERS = 4 * 1024 * 1024;

/** Reads a CSV file as it arrives, handing over one chunk at a time. A bad row throws a problem that names its line. */
export async function streamLog(
  source: ByteSource,
  layout: LogLayout,
  options: ReaderOptions,
  onChunk: (chunk: LogChunk) => void | Promise<void>,
): Promise<LogReport> {
  const text = readText(source, options.encoding);
  try {
    const lines = await readOpening(text);
    const header = findHeader(lines.slice(0, LIMITS.csvTitleLinesMax + 1), layout, options);
    const splitter = new RecordSplitter(
      header.delimiter,
      header.lastLine + 1,
      options.encoding === undefined,
    );
    const reader = new RowReader(header, options, options.keepCells ?? false);
    await readRows(recordsOf(lines.slice(header.lastLine).join('\n'), text, splitter), reader, onChunk);
    if (reader.rowCount === 0) throw problemAt(header.line, 'there are no rows below the header');
    const { rowCount, skippedLines, hasDecimalCommas } = reader;
    return {
      rowCount,
      columns: reader.report(),
      skippedLines,
      delimiter: header.delimiter,
      hasDecimalCommas,
    };
  } finally {
    await text.return(undefined);
  }
}

/** Reads a whole file into memory, in the file's order. */
export async function readLog(
  source: ByteSource,
  layout: LogLayout,
  options: ReaderOptions = {},
): Promise<LogChunk & LogReport> {
  const chunks: LogChunk[] = [];
  const report = await streamLog(source, layout, options, (chunk) => void chunks.push(chunk));
  return {
    ...report,
    ...concatRows(chunks),
    lines: chunks.flatMap(({ lines }) => lines),
    auctionIds: chunks.flatMap(({ auctionIds }) => auctionIds),
    cells: chunks.flatMap(({ cells }) => cells),
  };
}

/** Enough lines to hold the header. The last may be only the start of one. */
async function readOpening(text: AsyncIterator<string>): Promise<string[]> {
  let opening = '';
  while (opening.split('\n', LIMITS.csvTitleLinesMax + 2).length < LIMITS.csvTitleLinesMax + 2) {
    const { done, value } = await text.next();
    if (done) break;
    opening += value;
    if (opening.length > LIMITS.csvRowLengthMax) break;
  }
  if (/^\s*(\[?\s*\{|<)/.test(opening)) {
    throw new Problem('invalid-file', 'this looks like JSON or markup, and CSV is needed');
  }
  return opening.split('\n');
}

async function* recordsOf(
  first: string,
  rest: AsyncIterable<string>,
  splitter: RecordSplitter,
): AsyncGenerator<Records, void> {
  yield splitter.split(first);
  for await (const piece of rest) yield splitter.split(piece);
  yield splitter.split(undefined);
}

async function readRows(
  batches: AsyncIterator<Records, void>,
  reader: RowReader,
  onChunk: (chunk: LogChunk) => void | Promise<void>,
): Promise<void> {
  const ahead: Records[] = [];
  const lookAhead = async (): Promise<boolean> => {
    if (ahead.reduce((sum, { characterCount }) => sum + characterCount, 0) > LOOKAHEAD_CHARACTERS)
      return false;
    const { value } = await batches.next();
    if (!value) return false;
    reader.survey(value);
    ahead.push(value);
    return true;
  };
  // The second batch holds the last row of a short file that lacks a final line end.
  await lookAhead();
  await lookAhead();
  let heldCharacters = 0;
  for (let batch; (batch = ahead.shift() ?? (await batches.next()).value);) {
    let doubt = reader.read(batch, 0);
    if (doubt) reader.survey(batch);
    while (doubt && (doubt = reader.read(batch, doubt.row))) {
      if (!(await lookAhead())) throw doubt.problem;
    }
    heldCharacters += batch.characterCount;
    if (ahead.length > 0) await nextTurn();
    const isFull = reader.heldRowCount >= CHUNK.rows || heldCharacters >= CHUNK.characters;
    if (!isFull || reader.heldRowCount === 0) continue;
    heldCharacters = 0;
    await onChunk(reader.takeChunk());
  }
  const last = reader.takeChunk();
  if (last.rowCount > 0) await onChunk(last);
}
