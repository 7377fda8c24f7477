import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { Database } from '../../platform/database/database.js';
import { ThreadPool } from '../../platform/runtime/thread-pool.js';
import { Posting } from '../books/posting.js';
import { type JournalRecord, type Kind, KIND } from '../journal/blocks.js';
import { scanJournal } from '../journal/journal.js';
import { insertPacked, type NewPackedBlock, PACKED_BLOCK } from '../journal/packing.js';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../markets/calendar.js';
import { Market } from '../markets/market.js';

/** Most events come within this time, and find their auction quicker in a recent block. */
const PACK_AFTER_MS = HOUR_MS;
/** A quiet market waits up to this long for enough to fill a block. */
const PACK_BY_MS = DAY_MS;
const LOOK_INTERVAL_MS = 5 * MINUTE_MS;
/** An index this small is built again in a few milliseconds. */
const REINDEXED_TABLE_BYTES_MAX = 1024 * 1024;
const CHURNING_TABLES = ['recent_blocks', 'unposted_commits'];

class PackedElsewhere extends Error {}

/** Joins and compresses blocks once they are an hour old. */
@Injectable()
export class Packer implements OnApplicationShutdown {
  private readonly threads = new ThreadPool(new URL('../journal/packing.js', import.meta.url));
  private packedSinceReclaim = 0;

  constructor(
    private readonly database: Database,
    private readonly posting: Posting,
  ) {}

  /** Packs a block of each kind, if it is due. Returns how long until it is worth another look. */
  async packSome(market: Market): Promise<number> {
    const packed = await Promise.all(Object.values(KIND).map((kind) => this.packOne(market, kind)));
    if (packed.includes(true)) return 0;
    if (this.packedSinceReclaim >= PACKED_BLOCK.records) await this.reclaim();
    return LOOK_INTERVAL_MS;
  }

  encode(kind: Kind, records: JournalRecord[]): Promise<NewPackedBlock> {
    return this.threads.run('packRecords', { kind, records });
  }

  async onApplicationShutdown(): Promise<void> {
    await this.threads.close();
  }

  private async packOne(market: Market, kind: Kind): Promise<boolean> {
    const nowMs = market.nowMs();
    const records = await this.oldestRun(market, kind, nowMs);
    if (!records) return false;
    await this.posting.catchUp(market);
    const block = await this.encode(kind, records);
    const commits = new Set(records.map(({ commit }) => commit));
    try {
      await this.database.transaction(async (transaction) => {
        const deleted = await transaction.query(
          'DELETE FROM recent_blocks WHERE market_id = $1 AND kind = $2 AND number BETWEEN $3 AND $4 RETURNING 1',
          [market.id, kind, block.firstNumber, block.number],
        );
        if (deleted.length !== commits.size) throw new PackedElsewhere();
        await insertPacked(transaction, market.id, kind, block);
      });
    } catch (error) {
      if (!(error instanceof PackedElsewhere)) throw error;
    }
    this.packedSinceReclaim += records.length;
    return true;
  }

  /** The oldest recent records, if they are old enough and fill a block or have waited a day. */
  private async oldestRun(
    { id: marketId }: Market,
    kind: Kind,
    nowMs: number,
  ): Promise<JournalRecord[] | undefined> {
    const [{ first, atMs, bytes, count }] = await this.database.query<{
      first: number | null;
      atMs: number;
      bytes: number;
      count: number;
    }>(
      `SELECT min(number)::float8 AS first, extract(epoch FROM min(at))::float8 * 1000 AS "atMs", count(*)::int AS count,
         sum(octet_length(heads) + coalesce(octet_length(bodies), 0))::float8 AS bytes
       FROM (SELECT * FROM recent_blocks WHERE market_id = $1 AND kind = $2 AND at <= $3 ORDER BY at, number LIMIT ${PACKED_BLOCK.records}) old`,
      [marketId, kind, new Date(nowMs - PACK_AFTER_MS)],
    );
    const isFull = bytes >= PACKED_BLOCK.bytes || count === PACKED_BLOCK.records;
    if (first === null || (!isFull && atMs > nowMs - PACK_BY_MS)) return undefined;

    const [{ packedUpTo }] = await this.database.query<{ packedUpTo: number }>(
      'SELECT min(number)::float8 - 1 AS "packedUpTo" FROM recent_blocks WHERE market_id = $1 AND kind = $2',
      [marketId, kind],
    );
    const run: JournalRecord[] = [];
    let runBytes = 0;
    const after = { commit: packedUpTo, place: Infinity };
    for await (const { records } of scanJournal(this.database, { marketId, kind, withBodies: true, after })) {
      if (records.length === 0) continue;
      // Times and numbers are in the same order but for moments, so the first is taken even if it is a little young.
      if (run.length > 0 && records[0].atMs > nowMs - PACK_AFTER_MS) break;
      for (const record of records) runBytes += record.head.length + (record.body?.length ?? 0);
      if (run.push(...records) >= PACKED_BLOCK.records || runBytes >= PACKED_BLOCK.bytes) break;
    }
    return run.length > 0 ? run : undefined;
  }

  /** Under steady traffic the room is reused. After a burst the tables are nearly empty, and this gives it back. */
  private async reclaim(): Promise<void> {
    this.packedSinceReclaim = 0;
    await this.database.query(
      `VACUUM (SKIP_LOCKED, TRUNCATE) ${CHURNING_TABLES.join()}, tally_deltas, party_totals`,
    );
    for (const table of CHURNING_TABLES) {
      const reindex = `DO $$ BEGIN
        IF pg_relation_size('${table}') < ${REINDEXED_TABLE_BYTES_MAX} THEN
          LOCK ${table} NOWAIT;
          REINDEX TABLE ${table};
        END IF;
      EXCEPTION WHEN lock_not_available THEN NULL; END $$`;
      await this.database.query(reindex);
    }
  }
}
