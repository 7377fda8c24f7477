import { basename } from 'node:path';
import type { ReadOptions } from '../../../files/logs/options.js';
import { formatCell } from '../../../files/output/table.js';
import type { ImportView } from '../../../service/samples/imports.dto.js';
import { marketPath, ServerClient } from '../shared/client.js';
import { namingFile, openInput } from '../shared/files.js';
import type { MarketFlags } from '../shared/flags.js';
import { columnTable, printable, printResult } from '../shared/output.js';

type ImportFlags = MarketFlags & ReadOptions & { pricing?: string; create?: boolean };

export async function importLog(file: string, flags: ImportFlags): Promise<void> {
  const { market, pricing, column, ignore, decimal, dates, encoding } = flags;
  const client = new ServerClient(flags);
  const bytes = await openInput(file);
  // Asking first turns a wrong name or token away before a large file is sent.
  await (flags.create ? client.ensureMarket(market, {}) : client.call('GET', marketPath(market)));
  const name = file === '-' ? undefined : printable(basename(file));
  const query = new URLSearchParams(
    Object.entries({ name, pricing, column, ignore, decimal, dates, encoding }).flatMap(([key, values]) =>
      [values ?? []].flat().map((value): [string, string] => [key, value]),
    ),
  );
  const result = await client
    .uploadCsv<ImportView>(`${marketPath(market)}/samples?${query.toString()}`, bytes)
    .catch(namingFile(file));
  printResult(flags, result, [
    columnTable(result.columns),
    ...(result.skippedLines.length > 0
      ? [`Passed over as totals or headers: line ${result.skippedLines.join(', ')}.`]
      : []),
    `Import ${result.id}: ${formatCell(result.accepted)} rows stored as ${result.pricing} bids, ${formatCell(result.duplicates)} skipped as duplicates.`,
  ]);
}
