import { type Static, Type } from '@sinclair/typebox';
import { Closed, Id, Nullable, OneOf, Time } from '../../core/base/schema.js';
import { READ_OPTION_FIELDS } from '../../files/logs/options.js';
import { Reading } from '../../files/logs/report.js';
import type { Import } from '../../platform/database/generated/client.js';
import type { StoredReport } from './stored-imports.js';

export const ImportQuery = Closed({
  pricing: Type.Optional(
    Type.String({ description: "The rule that the bids were made under. By default the market's." }),
  ),
  name: Type.Optional(
    Type.Unsafe<string>({ ...Id, description: 'What the list of imports calls this file.' }),
  ),
  requestId: Type.Optional(
    Type.Unsafe<string>({
      ...Id,
      description:
        'Your own id for this upload. If it is sent again, it is answered as before and adds nothing.',
    }),
  ),
  dryRun: Type.Optional(
    OneOf(['true', 'false'], { description: 'Answer as an import would, and add nothing.' }),
  ),
  ...READ_OPTION_FIELDS,
});
export type ImportQuery = Static<typeof ImportQuery>;

export const ImportView = Type.Object({
  id: Type.String({ description: 'Empty in a dry run.' }),
  accepted: Type.Integer({ description: 'Rows that count as samples.' }),
  duplicates: Type.Integer({ description: 'Rows whose auction is counted elsewhere.' }),
  replaced: Type.Integer({ description: 'Rows of earlier imports whose place it took when it arrived.' }),
  ...Reading.properties,
  pricing: Type.String(),
  name: Nullable(Type.String()),
  importedBy: Type.String(),
  createdAt: Time,
});
export type ImportView = Static<typeof ImportView>;

export type ImportFacts = Pick<
  Import,
  'accepted' | 'duplicates' | 'report' | 'pricing' | 'name' | 'importedBy' | 'createdAt' | 'id'
>;

export function viewOf(facts: ImportFacts): ImportView {
  const { id, accepted, duplicates, pricing, name, importedBy, createdAt } = facts;
  const report = JSON.parse(facts.report!) as StoredReport;
  const {
    replaced = 0,
    format = 'csv',
    encoding,
    sheet,
    columns,
    skippedLines,
    rowsWithoutBid = 0,
    notes = [],
  } = report;
  const reading = { format, encoding, sheet, columns, skippedLines, rowsWithoutBid, notes };
  return {
    id,
    accepted,
    duplicates,
    replaced,
    ...reading,
    pricing,
    name,
    importedBy,
    createdAt: createdAt.toISOString(),
  };
}
