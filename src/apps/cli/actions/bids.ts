import { extname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { invalid } from '../../../core/base/problem.js';
import { FILE_FORMATS, type FileFormat } from '../../../files/output/file-formats.js';
import { download } from '../shared/client.js';
import { writeWholeFile } from '../shared/files.js';
import type { MarketFlags } from '../shared/flags.js';
import { clearProgress, showProgress } from '../shared/output.js';

interface BidsFlags extends MarketFlags {
  from?: string;
  to?: string;
  bidder?: string;
  publisher?: string;
  format?: FileFormat;
  out?: string;
}

export async function exportBids(flags: BidsFlags): Promise<void> {
  const { market, from, to, bidder, publisher } = flags;
  const out = flags.out === '-' ? undefined : flags.out;
  const format = flags.format ?? (out === undefined ? 'csv' : formatOfFile(out));
  if (out === undefined && format === 'parquet' && process.stdout.isTTY)
    throw invalid('Parquet is not text: give --out, or redirect the output');
  const path = `/v1/markets/${encodeURIComponent(market)}/bids`;
  const body = await download(flags, path, { from, to, bidder, publisher, format });
  if (out !== undefined) await writeWholeFile(out, withProgress(body));
  else {
    // A reader such as `head` has seen enough.
    process.stdout.on('error', (error: NodeJS.ErrnoException) => error.code === 'EPIPE' && process.exit(0));
    await pipeline(body, process.stdout);
  }
  clearProgress();
}

function formatOfFile(path: string): FileFormat {
  const ending = extname(path).slice(1).toLowerCase().replace('jsonl', 'ndjson');
  const format = FILE_FORMATS.find((name) => name === ending);
  if (!format) throw invalid(`give --format, or end the file's name in .${FILE_FORMATS.join(', .')}`);
  return format;
}

async function* withProgress(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let bytes = 0;
  for await (const chunk of chunks) {
    showProgress(undefined, `${Math.floor((bytes += chunk.length) / 1e6)} MB written`);
    yield chunk;
  }
}
