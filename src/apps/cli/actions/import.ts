import { basename } from 'node:path';
import type { ReadOptions } from '../../../files/logs/options.js';
import { formatCell } from '../../../files/output/table.js';
import { unwrap } from '../../client/index.js';
import { ensureMarket, readMarket, serverClient } from '../shared/client.js';
import { namingFile, openInput } from '../shared/files.js';
import type { MarketFlags } from '../shared/flags.js';
import { columnTable, printable, printResult } from '../shared/output.js';

type ImportFlags = MarketFlags & ReadOptions & { pricing?: string; create?: boolean };

export async function importLog(file: string, flags: ImportFlags): Promise<void> {
  const { market, pricing, column, ignore, decimal, dates, encoding } = flags;
  const client = serverClient(flags);
  const bytes = await openInput(file);
  // Asking first turns a wrong name or token away before a large file is sent.
  await (flags.create ? ensureMarket(client, market, {}) : readMarket(client, market));
  const name = file === '-' ? undefined : printable(basename(file));
  const query = {
    name,
    pricing,
    column: [column ?? []].flat(),
    ignore: [ignore ?? []].flat(),
    decimal,
    dates,
    encoding,
  };
  const result = await unwrap(
    client.POST('/v1/markets/{market}/samples', {
      params: { path: { market }, query },
      headers: { 'content-type': 'text/csv' },
      // The OpenAPI file types CSV as a string. The file is streamed in its place.
      body: '',
      bodySerializer: () => bytes,
      duplex: 'half',
    }),
  ).catch(namingFile(file));
  printResult(flags, result, [
    columnTable(result.columns),
    result.skippedLines.length > 0 &&
      `Passed over as totals or headers: line ${result.skippedLines.join(', ')}.`,
    `Import ${result.id}: ${formatCell(result.accepted)} rows stored as ${result.pricing} bids, ${formatCell(result.duplicates)} skipped as duplicates.`,
  ]);
}
