import { type Static, Type } from '@sinclair/typebox';
import { Closed, Id, Nullable, OneOf, Time } from '../../core/base/schema.js';
import { READ_OPTION_FIELDS } from '../../files/logs/options.js';
import type { LogReport } from '../../files/logs/reader.js';
import type { Import } from '../../platform/database/generated/client.js';

export const ImportQuery = Closed({
  pricing: Type.Optional(
    Type.String({ description: "The rule that the bids were made under. By default the market's." }),
  ),
  name: Type.Optional(
    Type.Unsafe<string>({ ...Id, description: 'What the list of imports calls this file.' }),
  ),
  ...READ_OPTION_FIELDS,
});
export type ImportQuery = Static<typeof ImportQuery>;

export const ImportView = Type.Object({
  id: Type.String(),
  accepted: Type.Integer({ description: 'Rows stored.' }),
  duplicates: Type.Integer({ description: 'Rows skipped because their auction was already stored.' }),
  columns: Type.Array(
    Type.Object({
      header: Type.String(),
      readAs: Type.String({ description: 'The name of a known column, `feature` or `ignored`.' }),
      type: Type.Optional(OneOf(['amount', 'number', 'text', 'time', 'mixed'])),
      unit: Type.Optional(Type.String()),
      empty: Type.Optional(Type.Integer({ description: 'Rows that leave it empty.' })),
    }),
  ),
  skippedLines: Type.Array(Type.Integer(), {
    description: 'The first 100 lines of totals and repeated headers.',
  }),
  pricing: Type.String(),
  name: Nullable(Type.String()),
  importedBy: Type.String(),
  createdAt: Time,
});
export type ImportView = Static<typeof ImportView>;

export function viewOf({
  id,
  accepted,
  duplicates,
  report,
  pricing,
  name,
  importedBy,
  createdAt,
}: Import): ImportView {
  const { columns, skippedLines } = JSON.parse(report!) as LogReport;
  return {
    id,
    accepted,
    duplicates,
    columns,
    skippedLines,
    pricing,
    name,
    importedBy,
    createdAt: createdAt.toISOString(),
  };
}
