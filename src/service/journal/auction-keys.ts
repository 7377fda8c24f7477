import { hash } from 'node:crypto';
import { hexInt8Array } from '../../platform/database/binary-arrays.js';
import { callFunction, type Queries } from '../../platform/database/sql.js';

/**
 * An auction's two keys, as 16 hex digits each. The second is used only when another id has the first. The market's
 * secret keeps markets apart, and keeps callers from choosing ids that collide.
 */
export function keysOf(secret: string, id: string): string {
  return hash('sha256', `auction key ${secret} ${id}`);
}

export const firstKey = (keys: string): string => keys.slice(0, 16);
export const spareKey = (keys: string): string => keys.slice(16, 32);

/** The commit under each key, or null. A negative one marks a key that two ids have. */
export function commitsUnder(sql: Queries, keys: string[]): Promise<(number | null)[]> {
  return callFunction(sql, 'commits_under', { keys: hexInt8Array(keys) });
}

/** Such a key is never deleted, so that the second id is always looked for under its spare. */
export async function markShared(sql: Queries, key: string, commit: number): Promise<boolean> {
  const marked = await sql.query(
    'UPDATE auction_keys SET commit = -abs(commit) WHERE key = ANY ($1::bigint[]) AND abs(commit) = $2 RETURNING 1',
    [hexInt8Array([key]), Math.abs(commit)],
  );
  return marked.length > 0;
}

/** Frees the ids of auctions in these commits. */
export async function deleteKeys(
  sql: Queries,
  keys: string[],
  firstCommit: number,
  lastCommit: number,
): Promise<void> {
  for (const keyOf of [firstKey, spareKey]) {
    const deleted = await sql.query(
      `DELETE FROM auction_keys WHERE ctid = ANY (ARRAY(
         SELECT (SELECT ctid FROM auction_keys WHERE key = k AND commit BETWEEN $2 AND $3) FROM unnest($1::bigint[]) k)) RETURNING 1`,
      [hexInt8Array(keys.map(keyOf)), firstCommit, lastCommit],
    );
    if (deleted.length === keys.length) return;
  }
}
