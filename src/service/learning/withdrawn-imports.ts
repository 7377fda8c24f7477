import type { Queries } from '../../platform/database/sql.js';

/** The imports whose samples a refit can read now. */
export async function visibleImports(sql: Queries, marketId: number): Promise<string[]> {
  const rows = await sql.query<{ id: string }>(
    `SELECT id FROM imports WHERE market_id = $1 AND state = 'visible' AND accepted > 0`,
    [marketId],
  );
  return rows.map(({ id }) => id);
}

/**
 * Whether a model was learned from an import that has since been withdrawn. A model's notes list its imports. For one
 * without that list, any withdrawal after it was made counts.
 */
const HAS_WITHDRAWN_SAMPLES = `
  SELECT EXISTS (
    SELECT FROM models m JOIN market_changes c USING (market_id)
    WHERE market_id = $1 AND version = $2 AND action = 'import-withdrawn'
      AND coalesce((notes->'imports')::jsonb ? (detail->>'import'), c.created_at >= m.created_at)
  ) AS "isTainted"`;

export async function hasWithdrawnSamples(
  sql: Queries,
  marketId: number,
  version: number | null,
): Promise<boolean> {
  if (version === null) return false;
  const [{ isTainted }] = await sql.query<{ isTainted: boolean }>(HAS_WITHDRAWN_SAMPLES, [marketId, version]);
  return isTainted;
}
