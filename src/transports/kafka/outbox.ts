import type { Queries } from '../../platform/database/sql.js';

const CLAIM_ROWS_MAX = 500;
const CLAIM_BYTES_MAX = 2 * 1024 * 1024;

/** A claim keeps replicas from sending the same rows, without holding a transaction open during the send. */
const CLAIM = `
  WITH free AS (
    SELECT id, octet_length(messages) AS bytes FROM outbox
    WHERE topic = $2 AND (claimed_until IS NULL OR claimed_until < now())
    ORDER BY id LIMIT ${CLAIM_ROWS_MAX} FOR UPDATE SKIP LOCKED
  ), claimed AS (
    UPDATE outbox SET claimed_until = now() + $1 * interval '1 ms' WHERE id = ANY (ARRAY(
      SELECT id FROM (SELECT id, sum(bytes) OVER (ORDER BY id) - bytes AS ahead FROM free) f WHERE ahead < ${CLAIM_BYTES_MAX}))
    RETURNING id, messages
  )
  SELECT * FROM claimed ORDER BY id`;

/** A topic's oldest rows, which no other replica is given for `claimMs`. */
export function claimRows(
  database: Queries,
  topic: string,
  claimMs: number,
): Promise<{ id: string; messages: string }[]> {
  return database.query(CLAIM, [claimMs, topic]);
}

export async function deleteRows(database: Queries, ids: string[]): Promise<void> {
  if (ids.length > 0) await database.query('DELETE FROM outbox WHERE id = ANY($1)', [ids]);
}

export async function releaseRows(database: Queries, ids: string[]): Promise<void> {
  if (ids.length > 0)
    await database.query('UPDATE outbox SET claimed_until = NULL WHERE id = ANY($1)', [ids]);
}

/** Leaves rows with what remains of them. The older one is, the longer it rests, so that newer rows get their turn. */
export async function postponeRows(database: Queries, remainsById: Map<string, string>): Promise<void> {
  if (remainsById.size === 0) return;
  await database.query(
    `UPDATE outbox SET messages = remains.messages,
       claimed_until = now() + least(interval '250 ms' + (now() - created_at) / 10, interval '30 s')
     FROM unnest($1::bigint[], $2::text[]) remains(id, messages) WHERE outbox.id = remains.id`,
    [[...remainsById.keys()], [...remainsById.values()]],
  );
}
