import { setImmediate as nextTurn } from 'node:timers/promises';
import { LIMITS } from '../../core/base/limits.js';

import type { LogLayout } from '../../core/samples/layout.js';
import { concatByColumn } from '../../core/samples/merge.js';
import type { SampleRows } from '../../core/samples/table.js';
import { type ByteSource, startingWith } from './bytes.js';
import { findHeader, type Header } from './header.js';
import { problemAt, type ReadOptions } from './options.js';
import { type Records, RecordSplitter } from './records.js';
import { type LogChunk, RowReader } from './rows.js';
import type { Reading } from './report.js';
import { checkSense } from './sense.js';
import { openSource, type Source } from './source.js';

export interface LogReport {
  rowCount: number;
  reading: Reading;
  hasDatedKeys: boolean;
  delimiter: string;
  hasDecimalCommas: boolean;
}

export type ReaderOptions = ReadOptions & {
  keepCells?: boolean;
  /** Sees the text below the header, piece by piece. */
  onText?: (text: string) => void;
};

/** A chunk ends at whichever comes first, so that encoding one takes a few milliseconds at most. */
const CHUNK = { rows: 16_000, characters: 768 * 1024 };
/** How far to look for a cell that settles what 1,234 or 01/02/2024 means. */
const LOOKAHEAD_CHARACTERS = 4 * 1024 * 1024;

/** Reads a file as it arrives, handing over one chunk at a time. A bad row throws a problem that names its line. */
export async function streamLog(
  source: ByteSource,
  layout: LogLayout,
  options: ReaderOptions,
  onChunk: (chunk: LogChunk) => void | Promise<void>,
): Promise<LogReport> {
  const { text, file } = openSource(source, layout, options);
  try {
    const { header, batches } = await openTable(text, file, layout, options);
    const reader = new RowReader(header, options, true);
    let isFirst = true;
    await readRows(batches, reader, (chunk) => {
      if (isFirst) checkSense(chunk, header.columns, options);
      isFirst = false;
      reader.keepsCells = options.keepCells ?? false;
      return onChunk(reader.keepsCells ? chunk : { ...chunk, cells: [] });
    });
    const { rowCount, hasDatedKeys, hasDecimalCommas } = reader;
    const reading = { ...file, ...reader.report() };
    if (rowCount === 0) {
      const lack = reading.rowsWithoutBid > 0 ? 'no row has a price' : 'there are no rows';
      throw problemAt(header.line, `${lack} below the header`);
    }
    return { rowCount, reading, hasDatedKeys, delimiter: header.delimiter, hasDecimalCommas };
  } finally {
    await text.return(undefined);
  }
}

/** Finds the header, and splits the text below it into rows as it arrives. */
export async function openTable(
  text: Source['text'],
  file: Source['file'],
  layout: LogLayout,
  options: ReaderOptions,
): Promise<{ header: Header; batches: AsyncGenerator<Records, void> }> {
  const lines = await readOpening(text);
  const firstLine = file.format === 'parquet' || file.format === 'json-lines' ? 0 : 1;
  const header = findHeader(lines.slice(0, LIMITS.csvTitleLinesMax + 1), layout, options, firstLine);
  const splitter = new RecordSplitter(header.delimiter, header.lastLine + 1);
  const body = startingWith(lines.slice(header.lastLine + 1 - firstLine).join('\n'), text);
  return { header, batches: recordsOf(body, splitter, options.onText) };
}

/** Reads a whole file into memory, in the file's order. */
export async function readLog(
  source: ByteSource,
  layout: LogLayout,
  { checkRowCount, ...options }: ReaderOptions & { checkRowCount?: (countSoFar: number) => void } = {},
): Promise<LogChunk & LogReport> {
  const chunks: LogChunk[] = [];
  let rowCount = 0;
  const report = await streamLog(source, layout, options, (chunk) => {
    rowCount += chunk.rowCount;
    checkRowCount?.(rowCount);
    chunks.push(chunk);
  });
  let rows!: SampleRows;
  for (rows of concatByColumn(chunks)) await nextTurn();
  return {
    ...report,
    ...rows,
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

  return opening.split('\n');
}

async function* recordsOf(
  text: AsyncIterable<string>,
  splitter: RecordSplitter,
  onText: ReaderOptions['onText'],
): AsyncGenerator<Records, void> {
  for await (const piece of text) {
    onText?.(piece);
    yield splitter.split(piece);
  }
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
