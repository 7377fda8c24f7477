// The embedded database has one session, and a long read in it would stop every market. So an export reads a copy,
// made as Postgres's base backups are: the tables first and then the log, whose replay mends what changed meanwhile.
import { copyFile, mkdir, readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Problem } from '../../../core/base/problem.js';
import { embeddedDirectoryIn } from './embedded-postgres.js';
import { lockNow, lockWithin } from './locks.js';

const CHECKPOINT_WAIT_MS = 60_000;
const LOG_FOLDER = 'pg_wal';

export function isServing(dataDir: string): boolean {
  const release = lockNow(dataDir, 'lock');
  release?.();
  return !release;
}

/** Temporary files come and go, and the replay needs none of them. */
function ignoreMissing(error: NodeJS.ErrnoException): void {
  if (error.code !== 'ENOENT') throw error;
}

async function copyFolder(from: string, to: string): Promise<void> {
  await mkdir(to, { recursive: true, mode: 0o700 });
  const entries = await readdir(from, { withFileTypes: true });
  for (const entry of entries.filter(({ name }) => name !== LOG_FOLDER)) {
    const copy = entry.isDirectory() ? copyFolder : copyFile;
    await copy(join(from, entry.name), join(to, entry.name)).catch(ignoreMissing);
  }
}

/** Makes a data folder that holds everything that was committed before the call. */
export async function copyWhileServing(dataDir: string, copyDir: string): Promise<void> {
  const [from, to] = [embeddedDirectoryIn(dataDir), embeddedDirectoryIn(copyDir)];
  const readControlFile = (): Promise<Buffer> => readFile(join(from, 'global', 'pg_control'));
  // A checkpoint would remove the part of the log that the copy starts from.
  const release = await lockWithin(dataDir, 'checkpoint-lock', CHECKPOINT_WAIT_MS);
  if (!release) throw new Problem('wrong-state', `another export is copying ${dataDir}: try again later`);
  try {
    const before = await readControlFile();
    await copyFolder(from, to);
    await copyFolder(join(from, LOG_FOLDER), join(to, LOG_FOLDER));
    if (!before.equals(await readControlFile()))
      throw new Problem(
        'wrong-state',
        'the database stopped or started while it was copied: export it again',
      );
  } finally {
    release();
  }
}
