import { existsSync, fsyncSync, renameSync, rmSync } from 'node:fs';
import { PGlite } from '@electric-sql/pglite';
import { log } from '../../runtime/log.js';

const SETTINGS = ['fsync=on', 'wal_sync_method=fsync', 'timezone=UTC'];
/** How PGlite's Postgres leaves its loop after an ordinary error. */
const ERROR_STATUS = 100;

interface Internals {
  NODEFS: { stream_ops: object };
  _PostgresMainLoopOnce(): void;
  _PostgresMainLongJmp(): void;
}

/** Opens or creates a database in which, as on a server, a success means that the write is on the disk. */
export async function openDurably(directory: string): Promise<PGlite> {
  if (!existsSync(directory)) {
    // Made aside, so that a first start that is cut short leaves no half of a database.
    const draft = `${directory}.new`;
    rmSync(draft, { recursive: true, force: true });
    await (await PGlite.create(draft)).close();
    renameSync(draft, directory);
  }
  const startParams = [
    ...PGlite.defaultStartParams.filter((parameter) => parameter !== '-F'),
    ...SETTINGS.flatMap((setting) => ['-c', setting]),
  ];
  const database = await PGlite.create(directory, { startParams });
  const internals = database.Module as unknown as Internals;
  syncToDisk(internals);
  exitOnCrash(internals);
  return database;
}

export function crash(err: unknown): never {
  log.fatal({ err }, 'the embedded database cannot go on');
  process.exit(1);
}

/** Emscripten's file system has no fsync of its own, and reports success. */
function syncToDisk({ NODEFS }: Internals): void {
  Object.assign(NODEFS.stream_ops, {
    fsync: ({ nfd }: { nfd?: number }): number => {
      if (nfd !== undefined) fsyncSync(nfd);
      return 0;
    },
  });
}

/**
 * PGlite swallows a panic, such as a log that cannot be written, and answers on from the wreck, even with success.
 * Leaving at once sends no answer, and the next start recovers from the log.
 */
function exitOnCrash(internals: Internals): void {
  for (const name of ['_PostgresMainLoopOnce', '_PostgresMainLongJmp'] as const) {
    const run = internals[name];
    internals[name] = (): void => {
      try {
        run();
      } catch (err) {
        if (name === '_PostgresMainLoopOnce' && (err as { status?: number }).status === ERROR_STATUS)
          throw err;
        crash(err);
      }
    };
  }
}
