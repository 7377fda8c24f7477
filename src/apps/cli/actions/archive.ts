import { createReadStream, createWriteStream, existsSync } from 'node:fs';
import { mkdtemp, rename, rm } from 'node:fs/promises';

import { pipeline as connectStreams } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { constants, createGunzip, createGzip } from 'node:zlib';
import split from 'split2';
import { type Config, readConfig } from '../../../platform/config/config.js';
import { messageOf, Problem } from '../../../core/base/problem.js';
import { sum } from '../../../core/base/statistics.js';
import { connect } from '../../../platform/database/connect.js';
import { embeddedDirectoryIn } from '../../../platform/database/embedded/embedded-postgres.js';
import { copyWhileServing, isServing } from '../../../platform/database/embedded/live-copy.js';
import { Sql } from '../../../platform/database/sql.js';
import { exportArchive, restoreArchive, type RowCounts } from '../../../platform/database/archive.js';
import { printResult, showProgress } from '../shared/output.js';

const UNZIPPED_CHUNK_BYTES = 1024 * 1024;

interface Flags {
  json?: boolean;
}

function onProgress(counts: RowCounts): void {
  showProgress(undefined, `${sum(Object.values(counts)).toLocaleString('en')} rows`);
}

async function withDatabase(
  config: Config,
  flags: Flags,
  work: (sql: Sql) => Promise<RowCounts>,
): Promise<void> {
  const database = await connect(config);
  const sql = new Sql(database.connection);
  try {
    const rows = await work(sql);
    printResult(flags, { rows }, [{ columns: ['table', 'rows'], rows: Object.entries(rows) }]);
  } finally {
    await sql.close();
    await database.release();
  }
}

/** A failed export must not replace a good one. The file holds the markets' secrets. */
async function writeArchive(sql: Sql, file: string): Promise<RowCounts> {
  const draft = `${file}.partial`;
  const gzip = createGzip({ level: constants.Z_BEST_SPEED });
  const written = pipeline(gzip, createWriteStream(draft, { mode: 0o600, flush: true }));
  const write = (line: string): Promise<void> =>
    new Promise((resolve, reject) => gzip.write(line, (error) => (error ? reject(error) : resolve())));
  try {
    const [counts] = await Promise.all([
      exportArchive(sql, write, onProgress).finally(() => gzip.end()),
      written,
    ]);
    await rename(draft, file);
    return counts;
  } finally {
    await rm(draft, { force: true });
  }
}

export async function exportTo(file: string, flags: Flags): Promise<void> {
  const config = readConfig(process.env);
  const { DATABASE_URL, DATA_DIR } = config;
  if (!DATABASE_URL && !existsSync(embeddedDirectoryIn(DATA_DIR))) {
    throw new Problem('not-found', `there is no database in ${DATA_DIR}: set DATA_DIR or DATABASE_URL`);
  }
  const write = (sql: Sql): Promise<RowCounts> => writeArchive(sql, file);
  if (DATABASE_URL || !isServing(DATA_DIR)) return withDatabase(config, flags, write);
  const copyDir = await mkdtemp(`${file}.copy-`);
  try {
    await copyWhileServing(DATA_DIR, copyDir);
    await withDatabase(readConfig({ ...process.env, DATA_DIR: copyDir }), flags, write);
  } finally {
    await rm(copyDir, { recursive: true, force: true });
  }
}

export function restoreFrom(file: string, flags: Flags): Promise<void> {
  async function* readLines(): AsyncGenerator<string> {
    try {
      // Errors reach the last stream, and so the lines. `readline` would read a thousand lines ahead, of megabytes each.
      const gunzip = createGunzip({ chunkSize: UNZIPPED_CHUNK_BYTES });
      yield* connectStreams(createReadStream(file), gunzip, split({ readableHighWaterMark: 1 }), () => {});
    } catch (error) {
      throw new Problem(
        'invalid-file',
        `${file} cannot be read as an archive (${messageOf(error)}), and nothing was restored`,
      );
    }
  }
  return withDatabase(readConfig(process.env), flags, (sql) => restoreArchive(sql, readLines, onProgress));
}
