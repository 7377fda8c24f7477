import { Readable } from 'node:stream';
import type { FastifyReply } from 'fastify';
import { csvLines } from '../../files/output/csv.js';
import type { Cell, Table } from '../../files/output/table.js';
import { Turn } from '../../platform/runtime/turns.js';
import type { FormatQuery } from '../../service/books/books.dto.js';

const ROWS_PER_PIECE = 200;

export function wantsCsv({ format }: FormatQuery, reply: FastifyReply): boolean {
  return format ? format === 'csv' : (reply.request.headers.accept?.startsWith('text/csv') ?? false);
}

/** `name` goes into a header as it is, so it must not hold a user's free text. */
export function markAsCsv(reply: FastifyReply, name: string): void {
  reply.type('text/csv; charset=utf-8').header('content-disposition', `attachment; filename="${name}.csv"`);
}

const cellOf = (value: Cell | boolean): Cell => (typeof value === 'boolean' ? String(value) : value);

/** A table whose rows are made only as they are read. */
export interface LazyTable {
  columns: Table['columns'];
  rows: Iterable<Cell[]>;
}

/** A column for each field, named as in the JSON but in snake case. `common` is the same on every line. */
export function tableOfFields<Field extends string>(
  fields: readonly Field[],
  records: Iterable<Partial<Record<NoInfer<Field>, Cell | boolean>>>,
  common: Partial<Record<NoInfer<Field>, Cell | boolean>>,
): LazyTable {
  return {
    columns: fields.map((field) => field.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`)),
    rows: mapLazily(records, (record) =>
      fields.map((field) => cellOf(record[field] ?? common[field] ?? null)),
    ),
  };
}

export function* mapLazily<Item, Result>(
  items: Iterable<Item>,
  work: (item: Item) => Result,
): Generator<Result> {
  for (const item of items) yield work(item);
}

/** Writes the file in turns. `more` gives the rows that follow the table's own. */
export function csvAnswer(
  { columns, rows }: LazyTable,
  more: AsyncIterable<LazyTable['rows']> | [] = [],
): Readable {
  async function* pieces(): AsyncGenerator<string> {
    yield csvLines([columns]);
    yield* linesOf(rows);
    for await (const later of more) yield* linesOf(later);
  }
  return Readable.from(pieces(), { objectMode: false });
}

async function* linesOf(rows: LazyTable['rows']): AsyncGenerator<string> {
  const [piece, turn] = [[] as Cell[][], new Turn()];
  for (const row of rows) {
    if (piece.push(row) < ROWS_PER_PIECE) continue;
    yield csvLines(piece.splice(0));
    if (turn.isOver) await turn.next();
  }
  if (piece.length > 0) yield csvLines(piece);
}
