import type { ReadOptions } from '../../../files/logs/options.js';
import { formatCell } from '../../../files/output/table.js';
import { unwrap } from '../../client/index.js';
import { download, readMarket, serverClient } from '../shared/client.js';
import { namingFile, openInput, writeCsvFile, writeWholeFile } from '../shared/files.js';
import type { MarketFlags } from '../shared/flags.js';
import { describeReading, printResult } from '../shared/output.js';

interface OpenFlags extends MarketFlags, ReadOptions {
  closesAt: string;
  prefix?: string;
  out?: string;
}

export async function openSale(sale: string, file: string, flags: OpenFlags): Promise<void> {
  const { market, closesAt, prefix, column = [], ignore = [], decimal, dates, encoding, sheet } = flags;
  const client = serverClient(flags);
  const bytes = await openInput(file);
  await readMarket(client, market);
  const query = { closesAt, prefix, decimal, dates, encoding, sheet, case: flags.case };
  const opened = await unwrap(
    client.PUT('/v1/markets/{market}/sales/{sale}/catalogue', {
      params: {
        path: { market, sale },
        query: { ...query, column: [column].flat(), ignore: [ignore].flat() },
      },
      headers: { 'content-type': 'text/csv' },
      // The file is streamed in place of the string that the OpenAPI file asks for.
      body: '',
      bodySerializer: () => bytes,
      duplex: 'half',
    }),
  ).catch(namingFile(file));
  const { auctions, reading } = opened;
  if (flags.out)
    await writeCsvFile(flags.out, {
      columns: ['auction', 'reserve'],
      rows: auctions.map(({ id, reserve }) => [id, reserve]),
    });
  const rows = auctions.map(({ id, reserve, warning, holdout }) => [
    id,
    reserve === null ? null : String(reserve),
    holdout ? 'in the holdout, so it has no learned reserve' : (warning ?? null),
  ]);
  printResult(flags, opened, [
    ...describeReading(reading!),
    { columns: ['Auction', 'Reserve', 'Warning'], rows },
    `The sale ${sale} has ${formatCell(auctions.length)} auctions, and takes bids until ${opened.closesAt}.`,
  ]);
}

export async function saveResults(
  sale: string,
  flags: MarketFlags & { rows: string; out?: string },
): Promise<void> {
  const path = `/v1/markets/${encodeURIComponent(flags.market)}/sales/${encodeURIComponent(sale)}/results`;
  const chunks = await download(flags, path, { rows: flags.rows });
  if (flags.out) await writeWholeFile(flags.out, chunks);
  else for await (const chunk of chunks) process.stdout.write(chunk);
}
