// The operating system drops these locks when a process dies, so none is ever stale.
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { tryLock } from 'fs-native-extensions';

const RETRY_MS = 50;

/** `lock` is held by the process that has the database open, and `checkpoint-lock` by a checkpoint or a copy. */
type LockName = 'lock' | 'checkpoint-lock';
type Release = () => void;

/** Undefined if another process holds it. */
export function lockNow(dataDir: string, name: LockName): Release | undefined {
  const file = openSync(join(dataDir, name), 'a');
  if (tryLock(file)) return () => closeSync(file);
  closeSync(file);
  return undefined;
}

export async function lockWithin(
  dataDir: string,
  name: LockName,
  waitMs: number,
): Promise<Release | undefined> {
  for (let waitedMs = 0; ; waitedMs += RETRY_MS) {
    const release = lockNow(dataDir, name);
    if (release || waitedMs >= waitMs) return release;
    await sleep(RETRY_MS);
  }
}
