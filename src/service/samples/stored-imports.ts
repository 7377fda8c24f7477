/** Imports and their chunks as the database holds them. */
import { Problem } from '../../core/base/problem.js';
import { COLUMN, FEATURE_PREFIX, normalName, type SampleRows } from '../../core/samples/table.js';
import { PRICE } from '../../files/logs/columns.js';
import type { Reading } from '../../files/logs/report.js';
import type { Queries } from '../../platform/database/sql.js';
import { decodeChunk, decodeKeys, encodeChunk, type StoredChunk } from './chunk-codec.js';
import { type HeldChunk, HeldRows, type RowsOrigin } from './held-rows.js';

/** An import of 0.1.0 has only `columns` and `skippedLines`. */
export interface StoredReport extends Partial<Reading> {
  columns: Reading['columns'];
  skippedLines: number[];
  replaced?: number;
  hasDatedKeys?: boolean;
  /** A hash of the ASCII characters below the header. */
  textKey?: string;
  isAscii?: boolean;
  /** Tells apart two readings of one text. */
  readingKey?: string;
}

export interface StoredImport {
  id: string;
  pricing: string;

  /** In its file. */
  rowCount: number;
  lastKey: number | null;
  report: StoredReport;
}

export interface VisibleImport extends StoredImport {
  accepted: number;
  /** Changes whenever its rows do. */
  touchedAt: string;
  hasWholeChunks: boolean;
}

/** Thrown where a chunk is gone that was there a moment ago. */
export class ChunkGone extends Error {}

const CHUNKS_PER_READ = 4;

/** Oldest first. */
export function visibleImports(database: Queries, marketId: number): Promise<VisibleImport[]> {
  return database.query(
    `SELECT id, pricing, accepted, accepted + duplicates AS "rowCount", last_key AS "lastKey", report::json, touched_at::text AS "touchedAt",
       EXISTS (SELECT FROM whole_chunks WHERE import_id = imports.id) AS "hasWholeChunks"
     FROM imports WHERE market_id = $1 AND state = 'visible' ORDER BY started_at, id`,
    [marketId],
  );
}

export function originOf({ id, pricing, lastKey, rowCount, report }: StoredImport): RowsOrigin {
  const used = report.columns.filter(
    ({ readAs, empty = 0 }) => readAs !== 'ignored' && readAs !== COLUMN.auction && empty < rowCount,
  );
  const columns = used.map(({ readAs, header }) =>
    readAs === 'feature' ? FEATURE_PREFIX + normalName(header) : readAs,
  );
  const amounts = columns.includes(PRICE) ? [PRICE] : columns.filter((_, at) => used[at].type === 'amount');
  const bidColumns = [
    ...amounts,
    ...columns.filter((name) => name === COLUMN.bidder || name === COLUMN.time),
  ];
  return {
    id,
    pricing,
    columns,
    bidColumns,
    lastKey,
    hasDatedKeys: report.hasDatedKeys ?? false,
    textKey: report.isAscii ? report.textKey : undefined,
  };
}

/** The rows that count as samples, or with `isWhole` all that the file held. */
export async function heldRowsOf(
  database: Queries,
  stored: VisibleImport,
  isWhole = false,
): Promise<HeldRows> {
  const listed = await database.query<{ id: string; table: string }>(
    `SELECT DISTINCT ON (id) id, "table" FROM (
       SELECT id, 'sample_chunks' AS "table" FROM sample_chunks WHERE import_id = $1
       UNION ALL SELECT id, 'whole_chunks' FROM whole_chunks WHERE import_id = $1 AND $2
     ) chunks ORDER BY id, "table" DESC`,
    [stored.id, isWhole],
  );
  const chunks: HeldChunk[] = [];
  for (const table of ['sample_chunks', 'whole_chunks']) {
    const ids = listed.filter((chunk) => chunk.table === table).map(({ id }) => id);
    for (let from = 0; from < ids.length; from += CHUNKS_PER_READ) {
      const page = await database.query<{ id: string; keys: Buffer }>(
        `SELECT id, keys FROM ${table} WHERE id = ANY($1)`,
        [ids.slice(from, from + CHUNKS_PER_READ)],
      );
      chunks.push(...page.map(({ id, keys }) => heldChunk(database, id, decodeKeys(keys), table)));
    }
  }
  chunks.sort((one, other) => Number(one.id) - Number(other.id));
  return new HeldRows(originOf(stored), chunks);
}

export function heldChunk(
  database: Queries,
  id: string,
  keys: Float64Array,
  table = 'sample_chunks',
): HeldChunk {
  const read = async (): Promise<SampleRows> => {
    const [stored] = await database.query<StoredChunk>(`SELECT keys, cells FROM ${table} WHERE id = $1`, [
      id,
    ]);
    if (stored?.keys.byteLength !== keys.byteLength) throw new ChunkGone();
    return decodeChunk(stored);
  };
  return { id, keys, read, isWholeCopy: table === 'whole_chunks' };
}

/** Adds a chunk to an import that is still arriving, which shows that it is alive. */
export async function addChunk(database: Queries, importId: string, rows: SampleRows): Promise<string> {
  const { keys, cells } = encodeChunk(rows);
  const newestMs = rows.numbers.get(COLUMN.time)?.reduce((newest, time) => Math.max(newest, time)) ?? null;
  const [stored] = await database.query<{ id: string }>(
    `WITH alive AS (UPDATE imports SET touched_at = now() WHERE id = $1 AND state = 'arriving' RETURNING id)
     INSERT INTO sample_chunks (import_id, newest_ms, keys, cells) SELECT id, $2, $3, $4 FROM alive RETURNING id`,
    [importId, newestMs, keys, cells],
  );
  if (!stored) throw abandoned();
  return stored.id;
}

export function abandoned(): Problem {
  return new Problem('too-slow', 'the import stood still for too long and was cleared away; send it again');
}
