import { setImmediate as nextTurn } from 'node:timers/promises';
import { wideHash } from '../../core/base/hash.js';
import { Problem } from '../../core/base/problem.js';
import { COLUMN, filterRows, type SampleRows } from '../../core/samples/table.js';
import type { LogReport } from '../../files/logs/reader.js';
import type { LogChunk } from '../../files/logs/rows.js';
import type { Queries, Sql } from '../../platform/database/sql.js';
import { decodeChunk, encodeChunk, type StoredChunk } from './chunk-codec.js';
import { ContentKeys } from './content-keys.js';
import { Duplicates, type EarlierImport } from './duplicates.js';

interface WrittenChunk {
  id: string;
  keys: Float64Array;
  keptCount: number;
}

/** Writes one import in chunks that nothing reads, and then shows them all in one short commit. */
export class ImportWriter {
  private readonly chunks: WrittenChunk[] = [];
  private readonly liveKeys: Float64Array[] = [];
  private readonly contentKeys = new ContentKeys();
  private lastKey: number | null = null;
  /** One chunk is stored while the next is parsed. */
  private storing: Promise<void> = Promise.resolve();

  constructor(
    private readonly database: Sql,
    private readonly marketId: number,
    private readonly findLiveIds: (ids: string[]) => Promise<string[]>,
    private readonly importId: string,
  ) {}

  async add(chunk: LogChunk): Promise<void> {
    if (!chunk.numbers.has(COLUMN.auction)) {
      const keys = this.contentKeys.next(chunk);
      chunk.numbers.set(COLUMN.auction, keys);
      this.lastKey = keys.at(-1)!;
    }
    await this.storing;
    this.storing = this.store(chunk);
    // A failure is thrown where it is next awaited.
    this.storing.catch(() => {});
  }

  /** `lockMarket` runs first in the commit, and makes the imports of one market take turns. */
  async commit(report: LogReport, lockMarket: (transaction: Queries) => Promise<void>): Promise<void> {
    await this.storing;
    const duplicates = await Duplicates.among(
      this.chunks.map(({ keys }) => keys),
      this.lastKey,
    );
    for (const keys of this.liveKeys) duplicates.mark(keys);
    const compared = new Set<string>();
    // Another import may commit meanwhile. The commit then hands it back, to be compared too.
    let earlier = await this.visibleImports(this.database);
    do {
      await duplicates.markFrom(this.database, earlier);
      for (const { id } of earlier) compared.add(id);
      if (duplicates.any) await this.drop(duplicates);
      earlier = await this.database.transaction(async (transaction) => {
        await lockMarket(transaction);
        const missed = (await this.visibleImports(transaction)).filter(({ id }) => !compared.has(id));
        if (missed.length === 0) await this.show(transaction, report);
        return missed;
      });
    } while (earlier.length > 0);
  }

  private async store(chunk: LogChunk): Promise<void> {
    const { keys, cells } = encodeChunk(chunk);
    const [stored] = await this.database.query<{ id: string; hasAuctions: boolean }>(
      `WITH alive AS (UPDATE imports SET touched_at = now() WHERE id = $1 AND state = 'arriving' RETURNING id)
       INSERT INTO sample_chunks (import_id, newest_ms, keys, cells) SELECT id, $2, $3, $4 FROM alive
       RETURNING id, EXISTS (SELECT FROM recent_blocks WHERE market_id = $5 UNION ALL SELECT FROM packed_blocks WHERE market_id = $5) AS "hasAuctions"`,
      [this.importId, newestTime(chunk), keys, cells, this.marketId],
    );
    if (!stored) throw abandoned();
    this.chunks.push({
      id: stored.id,
      keys: chunk.numbers.get(COLUMN.auction)!.slice(),
      keptCount: chunk.rowCount,
    });
    if (stored.hasAuctions && chunk.auctionIds.length > 0) await this.findLive(chunk.auctionIds);
  }

  private async findLive(auctionIds: string[]): Promise<void> {
    const ids = auctionIds.filter((id, row) => id !== auctionIds[row - 1]);
    this.liveKeys.push(Float64Array.from(await this.findLiveIds(ids), (id) => wideHash(id)));
  }

  private visibleImports(database: Queries): Promise<EarlierImport[]> {
    return database.query(
      `SELECT id, last_key AS "lastKey" FROM imports WHERE market_id = $1 AND state = 'visible' AND accepted > 0`,
      [this.marketId],
    );
  }

  private async drop(duplicates: Duplicates): Promise<void> {
    for (const chunk of this.chunks) {
      const keptCount = chunk.keys.reduce((count, key) => count + (duplicates.has(key) ? 0 : 1), 0);
      if (keptCount === 0 && chunk.keptCount > 0) {
        await this.database.query('DELETE FROM sample_chunks WHERE id = $1', [chunk.id]);
      } else if (keptCount < chunk.keptCount) await this.rewrite(chunk.id, duplicates);
      else await nextTurn();
      chunk.keptCount = keptCount;
    }
  }

  private async rewrite(chunkId: string, duplicates: Duplicates): Promise<void> {
    const [stored] = await this.database.query<StoredChunk>(
      'SELECT keys, cells FROM sample_chunks WHERE id = $1',
      [chunkId],
    );
    if (!stored) throw abandoned();
    const rows = decodeChunk(stored);
    const keys = rows.numbers.get(COLUMN.auction)!;
    const kept = filterRows(rows, (row) => !duplicates.has(keys[row]));
    const encoded = encodeChunk(kept);
    await this.database.query(
      'UPDATE sample_chunks SET newest_ms = $2, keys = $3, cells = $4 WHERE id = $1',
      [chunkId, newestTime(kept), encoded.keys, encoded.cells],
    );
  }

  private async show(transaction: Queries, { rowCount, columns, skippedLines }: LogReport): Promise<void> {
    const accepted = this.chunks.reduce((sum, { keptCount }) => sum + keptCount, 0);
    const shown = await transaction.query(
      `UPDATE imports SET state = 'visible', touched_at = now(), accepted = $2, duplicates = $3, last_key = $4, report = $5
       WHERE id = $1 AND state = 'arriving' RETURNING id`,
      [this.importId, accepted, rowCount - accepted, this.lastKey, JSON.stringify({ columns, skippedLines })],
    );
    if (shown.length === 0) throw abandoned();
    await transaction.query(
      'INSERT INTO tally_deltas (at, market_id, samples) VALUES (to_timestamp(0), $1, $2)',
      [this.marketId, accepted],
    );
  }
}

function newestTime({ numbers }: SampleRows): number | null {
  return numbers.get(COLUMN.time)?.reduce((newest, time) => Math.max(newest, time)) ?? null;
}

function abandoned(): Problem {
  return new Problem('too-slow', 'the import stood still for too long and was cleared away; send it again');
}
