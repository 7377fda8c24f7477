import { basename } from 'node:path';
import { invalid } from '../../../core/base/problem.js';
import type { ReadOptions } from '../../../files/logs/options.js';
import { formatCell } from '../../../files/output/table.js';
import { unwrap } from '../../client/index.js';
import { ensureMarket, readMarket, serverClient } from '../shared/client.js';
import { namingFile, openInput } from '../shared/files.js';
import type { MarketFlags } from '../shared/flags.js';
import { describeReading, printable, printResult } from '../shared/output.js';

type ImportFlags = MarketFlags & ReadOptions & { pricing?: string; create?: boolean; dryRun?: boolean };

export async function importLog(file: string, flags: ImportFlags): Promise<void> {
  const { market, pricing, column, ignore, decimal, dates, encoding, sheet, auctions, dryRun } = flags;
  const client = serverClient(flags);
  const bytes = await openInput(file);
  // Asking first turns a wrong name or token away before a large file is sent.
  const { currency } = flags;
  const view = await (flags.create ? ensureMarket(client, market, { currency }) : readMarket(client, market));
  if (currency !== undefined && currency !== view.currency)
    throw invalid(`the file is in ${currency}, but the market ${market} is in ${view.currency}`);
  const name = file === '-' ? undefined : printable(basename(file));
  const query = {
    name,
    pricing,
    column: [column ?? []].flat(),
    ignore: [ignore ?? []].flat(),
    decimal,
    dates,
    encoding,
    sheet,
    auctions,
    case: flags.case,
    dryRun: dryRun ? ('true' as const) : undefined,
  };
  const result = await unwrap(
    client.POST('/v1/markets/{market}/samples', {
      params: { path: { market }, query },
      headers: { 'content-type': 'text/csv' },
      // The OpenAPI file types the body as a string. The file is streamed in its place, and its content tells its format.
      body: '',
      bodySerializer: () => bytes,
      duplex: 'half',
    }),
  ).catch(namingFile(file));
  const [accepted, duplicates, replaced] = [result.accepted, result.duplicates, result.replaced].map(
    (count) => formatCell(count),
  );
  const replacing = result.replaced > 0 ? `, in place of ${replaced} earlier rows` : '';
  const counts = `as ${result.pricing} bids${replacing}, ${duplicates} skipped as duplicates`;
  printResult(flags, result, [
    ...describeReading(result),
    dryRun
      ? `Nothing was stored. ${accepted} rows would be stored ${counts}.`
      : `Import ${result.id}: ${accepted} rows stored ${counts}.`,
  ]);
}
