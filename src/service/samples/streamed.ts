import { int4Array, textArray } from '../../platform/database/binary-arrays.js';
import type { Queries } from '../../platform/database/sql.js';

/** One bid, by the name of each sample column. Money is in micros. */
export type StreamedRow = Record<string, string | number | undefined>;

/** The bids of one auction that ran elsewhere. */
export interface StreamedSample {
  id: string;
  rows: StreamedRow[];
}

/** Stores those whose id is new to the market, in one statement, and returns their ids. */
export async function storeStreamedSamples(
  database: Queries,
  marketId: number,
  samples: readonly StreamedSample[],
  firstPlace = 0,
): Promise<string[]> {
  if (samples.length === 0) return [];
  // Sorted ids keep two replicas from deadlocking; `place` keeps the order of arrival.
  const stored = await database.query<{ id: string }>(
    `WITH added AS (
       INSERT INTO streamed_samples (market_id, id, place, row_count, rows, created_at)
       SELECT $1::int, id, $5 + place, row_count, rows, (SELECT market_time($1))
       FROM unnest($2::text[], $3::int[], $4::text[]) WITH ORDINALITY AS sample (id, row_count, rows, place)
       ORDER BY id, place
       ON CONFLICT DO NOTHING RETURNING id, row_count
     ), counted AS (
       INSERT INTO tally_deltas (at, market_id, samples) SELECT to_timestamp(0), $1, sum(row_count) FROM added HAVING count(*) > 0
     )
     SELECT id FROM added`,
    [
      marketId,
      textArray(samples, ({ id }) => id),
      int4Array(samples, ({ rows }) => rows.length),
      textArray(samples, ({ rows }) => JSON.stringify(rows)),
      firstPlace,
    ],
  );
  return stored.map(({ id }) => id);
}
