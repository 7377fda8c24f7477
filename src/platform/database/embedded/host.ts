// The process that runs PGlite, whose calls block. It ends when its parent does, however that ends.
import { rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname } from 'node:path';

import { embeddedDirectoryIn } from './embedded-postgres.js';
import { lockNow, lockWithin } from './locks.js';
import { crash, openDurably } from './pglite.js';
import { SharedSession } from './shared-session.js';

/** Long enough for the host of a service that was just killed to notice and leave. */
const LOCK_WAIT_MS = 3_000;
const TIDY_INTERVAL_MS = 10_000;
const TIDIES_PER_FULL_VACUUM = 360;

const [dataDir, socketPath] = process.argv.slice(2);

// A terminal's Ctrl-C reaches this process too, while the service still has writes to finish.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});
process.on('disconnect', () => {
  rmSync(dirname(socketPath), { recursive: true, force: true });
  process.exit();
});

if (!(await lockWithin(dataDir, 'lock', LOCK_WAIT_MS))) {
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
    const release = lockNow(dataDir, 'checkpoint-lock');
    if (release) session.execute('CHECKPOINT');
    release?.();
  }, TIDY_INTERVAL_MS);
  process.on('message', () => void database.close().finally(() => process.disconnect()));
  rmSync(socketPath, { force: true });
  createServer((client) => session.serve(client)).listen(socketPath, () => process.send!('ready'));
}
