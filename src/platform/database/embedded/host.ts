// The process that runs PGlite, whose calls block. It ends when its parent does, however that ends.
import { openSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { tryLock } from 'fs-native-extensions';
import { embeddedDirectoryIn } from './embedded-postgres.js';
import { crash, openDurably } from './pglite.js';
import { SharedSession } from './shared-session.js';

/** Long enough for the host of a service that was just killed to notice and leave. */
const LOCK_WAIT_MS = 3_000;
const TIDY_INTERVAL_MS = 10_000;
const TIDIES_PER_FULL_VACUUM = 360;

const [dataDir, socketPath] = process.argv.slice(2);

/** The operating system drops this lock when the process dies, so none is ever stale. */
async function lockDataDir(): Promise<boolean> {
  const lockFile = openSync(join(dataDir, 'lock'), 'a');
  for (let waitedMs = 0; !tryLock(lockFile); waitedMs += 50) {
    if (waitedMs >= LOCK_WAIT_MS) return false;
    await sleep(50);
  }
  return true;
}

// A terminal's Ctrl-C reaches this process too, while the service still has writes to finish.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});
process.on('disconnect', () => {
  rmSync(dirname(socketPath), { recursive: true, force: true });
  process.exit();
});

if (!(await lockDataDir())) {
  process.send!('locked');
} else {
  const database = await openDurably(embeddedDirectoryIn(dataDir)).catch(crash);
  const session = new SharedSession(database);
  let tidies = 0;
  // PGlite has neither autovacuum nor a checkpointer.
  setInterval(() => {
    if (!session.isIdle) return;
    session.execute(
      ++tidies % TIDIES_PER_FULL_VACUUM
        ? 'VACUUM tally_deltas, outbox, unposted_commits, party_totals, budgets, account_traffic, listing_news'
        : 'VACUUM ANALYZE',
    );
    session.execute('CHECKPOINT');
  }, TIDY_INTERVAL_MS);
  process.on('message', () => void database.close().finally(() => process.disconnect()));
  rmSync(socketPath, { force: true });
  createServer((client) => session.serve(client)).listen(socketPath, () => process.send!('ready'));
}
