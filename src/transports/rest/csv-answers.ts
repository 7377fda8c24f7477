import type { FastifyReply } from 'fastify';
import type { Cell, Table } from '../../files/output/table.js';
import type { FormatQuery } from '../../service/books/books.dto.js';

export function wantsCsv({ format }: FormatQuery, reply: FastifyReply): boolean {
  return format ? format === 'csv' : (reply.request.headers.accept?.startsWith('text/csv') ?? false);
}

/** `name` goes into a header as it is, so it must not hold a user's free text. */
export function markAsCsv(reply: FastifyReply, name: string): void {
  reply.type('text/csv; charset=utf-8').header('content-disposition', `attachment; filename="${name}.csv"`);
}

const cellOf = (value: Cell | boolean): Cell => (typeof value === 'boolean' ? String(value) : value);

/** A column for each field, named as in the JSON but in snake case. `common` is the same on every line. */
export function tableOfFields<Field extends string>(
  fields: readonly Field[],
  records: Partial<Record<NoInfer<Field>, Cell | boolean>>[],
  common: Partial<Record<NoInfer<Field>, Cell | boolean>>,
): Table {
  return {
    columns: fields.map((field) => field.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`)),
    rows: records.map((record) => fields.map((field) => cellOf(record[field] ?? common[field] ?? null))),
  };
}
