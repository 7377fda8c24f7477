// Writes a table of any length piece by piece, as Parquet, CSV or JSON Lines.
import { ByteWriter, ParquetWriter, type SchemaElement } from 'hyparquet-writer';
import type { ColumnType } from '../../core/contracts/bid-table.js';
import { csvLines } from './csv.js';
import type { FileFormat } from './file-formats.js';

export interface Column {
  name: string;
  type: ColumnType;
}

/** Each call returns the file's next bytes, which may be none. An empty cell is null. */
export interface RowWriter {
  /** `sourceBytes` is about how large the rows are. */
  write(rows: unknown[][], sourceBytes: number): Uint8Array;
  finish(): Uint8Array;
}

/** A row group is held in memory until it is full, and the footer, which is held to the end, describes each group. */
const ROW_GROUP = { rows: 65_536, sourceBytes: 16 * 1024 * 1024 };

const PARQUET_TYPES: Record<ColumnType, Omit<SchemaElement, 'name'>> = {
  text: { type: 'BYTE_ARRAY', converted_type: 'UTF8' },
  json: { type: 'BYTE_ARRAY', converted_type: 'JSON' },
  boolean: { type: 'BOOLEAN' },
  integer: { type: 'INT32' },
  number: { type: 'DOUBLE' },
  amount: { type: 'INT64', converted_type: 'DECIMAL', precision: 18, scale: 6 },
  time: {
    type: 'INT64',
    converted_type: 'TIMESTAMP_MILLIS',
    logical_type: { type: 'TIMESTAMP', isAdjustedToUTC: true, unit: 'MILLIS' },
  },
};

function parquetWriter(columns: readonly Column[]): RowWriter {
  const output = new ByteWriter();
  const fields = columns.map(({ name, type }): SchemaElement => ({
    name,
    repetition_type: 'OPTIONAL',
    ...PARQUET_TYPES[type],
  }));
  const file = new ParquetWriter({
    writer: output,
    schema: [{ name: 'root', num_children: fields.length }, ...fields],
  });
  // They are filled again for each group, since growing new ones keeps the collector busy.
  const cells = columns.map(() => Array.from<unknown>({ length: ROW_GROUP.rows }));
  let [groupRows, groupBytes] = [0, 0];
  // A ByteWriter has no flush, so the library's calls return no promise.
  const writeGroup = (): void => {
    const columnData = columns.map(({ name, type }, at) => ({
      name,
      data: groupRows === ROW_GROUP.rows ? cells[at] : cells[at].slice(0, groupRows),
      // Rows come in the order of time, so only its bounds let a reader skip a group.
      statistics: type === 'time',
    }));
    void file.write({ columnData, rowGroupSize: ROW_GROUP.rows });
    [groupRows, groupBytes] = [0, 0];
  };
  const takeBytes = (): Uint8Array => {
    const bytes = output.getBytes().slice();
    output.index = 0;
    return bytes;
  };
  return {
    write(rows, sourceBytes) {
      for (const row of rows) {
        for (let at = 0; at < row.length; at++) cells[at][groupRows] = row[at];
        if (++groupRows === ROW_GROUP.rows) writeGroup();
      }
      if ((groupBytes += sourceBytes) >= ROW_GROUP.sourceBytes) writeGroup();
      return takeBytes();
    },
    finish() {
      writeGroup();
      void file.finish();
      return takeBytes();
    },
  };
}

/** Rows that follow one another mostly share their time, so the last one is kept. */
function timeWriter(): (timeMs: unknown) => string {
  let last = { timeMs: NaN as unknown, text: '' };
  return (timeMs) => {
    if (timeMs !== last.timeMs) last = { timeMs, text: new Date(timeMs as number).toISOString() };
    return last.text;
  };
}

function textWriter(header: string, linesOf: (rows: unknown[][]) => string): RowWriter {
  const encoder = new TextEncoder();
  let unwritten = header;
  const write = (rows: unknown[][]): Uint8Array => {
    const text = unwritten + (rows.length > 0 ? linesOf(rows) : '');
    unwritten = '';
    return encoder.encode(text);
  };
  return { write, finish: () => write([]) };
}

function csvWriter(columns: readonly Column[]): RowWriter {
  const timeText = timeWriter();
  const cellOf = (cell: unknown, at: number): unknown => {
    if (cell === null) return null;
    const { type } = columns[at];
    return type === 'time' ? timeText(cell) : type === 'json' ? JSON.stringify(cell) : cell;
  };
  return textWriter(csvLines([columns.map(({ name }) => name)]), (rows) =>
    csvLines(rows.map((row) => row.map(cellOf))),
  );
}

function ndjsonWriter(columns: readonly Column[]): RowWriter {
  const timeText = timeWriter();
  const emptyRow: Record<string, unknown> = Object.fromEntries(columns.map(({ name }) => [name, null]));
  const lineOf = (row: unknown[]): string => {
    const fields = { ...emptyRow };
    for (let at = 0; at < row.length; at++)
      if (row[at] !== null)
        fields[columns[at].name] = columns[at].type === 'time' ? timeText(row[at]) : row[at];
    return `${JSON.stringify(fields)}\n`;
  };
  return textWriter('', (rows) => rows.map(lineOf).join(''));
}

export const ROW_WRITERS: Record<FileFormat, (columns: readonly Column[]) => RowWriter> = {
  parquet: parquetWriter,
  csv: csvWriter,
  ndjson: ndjsonWriter,
};
