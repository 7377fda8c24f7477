import { setTimeout as sleep } from 'node:timers/promises';
import { Problem } from '../../core/base/problem.js';
import type { Queries } from '../../platform/database/sql.js';

const POLL_INTERVAL_MS = 5;
const WAIT_MS_MAX = 5_000;

/** The transactions that hold the lock of `begin_commits`, among those in `$1` if it is given. */
const COMMITTING = `
  SELECT array_agg(virtualtransaction) AS open FROM pg_locks
  WHERE locktype = 'advisory' AND classid = 'commit_numbers'::regclass AND objid = 0 AND mode = 'ShareLock' AND granted
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
    AND ($1::text[] IS NULL OR virtualtransaction = ANY ($1))`;

/**
 * A commit number up to which the journal is complete. Commits may become visible out of order, so a reader that went
 * further could step over one for good. Unlike `await_commits`, this holds up no writer.
 */
export async function settledCommit(sql: Queries): Promise<number> {
  const [{ newest }] = await sql.query<{ newest: number }>(
    'SELECT (CASE WHEN is_called THEN last_value ELSE 0 END)::float8 AS newest FROM commit_numbers',
  );
  const giveUpAtMs = performance.now() + WAIT_MS_MAX;
  let open: string[] | null = null;
  for (;;) {
    [{ open }] = await sql.query<{ open: string[] | null }>(COMMITTING, [open]);
    if (open === null) return newest;
    if (performance.now() > giveUpAtMs)
      throw new Problem('database-unavailable', 'a commit is taking long; send the same request again');
    await sleep(POLL_INTERVAL_MS);
  }
}
