import { type Static, Type } from '@sinclair/typebox';
import { OneOf } from '../../core/base/schema.js';

const FileReport = Type.Object({
  format: OneOf(['csv', 'workbook', 'parquet', 'json-lines']),
  encoding: Type.Optional(Type.String({ description: 'Of a text file.' })),
  sheet: Type.Optional(Type.String({ description: 'Of a workbook.' })),
});
export type FileReport = Static<typeof FileReport>;

const ColumnReport = Type.Object({
  header: Type.String(),
  readAs: Type.String({ description: 'The name of a known column, `feature` or `ignored`.' }),
  type: Type.Optional(OneOf(['amount', 'number', 'text', 'time', 'mixed'])),
  unit: Type.Optional(Type.String()),
  empty: Type.Optional(Type.Integer({ description: 'Rows that leave it empty.' })),
});
export type ColumnReport = Static<typeof ColumnReport>;

/** How a file was read, as every route and command shows it. */
export const Reading = Type.Object({
  ...FileReport.properties,
  columns: Type.Array(ColumnReport),
  skippedLines: Type.Array(Type.Integer(), {
    description: 'The first 100 lines of totals and repeated headers.',
  }),
  rowsWithoutBid: Type.Integer({ description: 'Rows passed over because they hold no bid.' }),
  notes: Type.Array(Type.String(), { description: 'What a person should check.' }),
});
export type Reading = Static<typeof Reading>;
