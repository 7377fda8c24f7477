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
/** Other markets have their turn after this many. */
const BLOCKS_PER_TURN = 16;
const LOOK_INTERVAL_MS = 5 * MINUTE_MS;
/** An index this small is built again in a few milliseconds. */
const REINDEXED_TABLE_BYTES_MAX = 1024 * 1024;
const QUIET_BLOCKS_MAX = 10_000;
const CHURNING_TABLES = ['recent_blocks', 'unposted_commits'];

/** Joins and compresses blocks once they are an hour old. */
@Injectable()
export class Packer implements OnApplicationShutdown {
  private readonly threads = new ThreadPool(new URL('../journal/packing.js', import.meta.url));
  private packedSinceReclaim = 0;

  constructor(
    private readonly database: Database,
    private readonly posting: Posting,
  ) {}

  /** Packs some blocks of each kind, if any are due. Returns how long until it is worth another look. */
  async packSome(market: Market): Promise<number> {
    const packed = await Promise.all(Object.values(KIND).map((kind) => this.packKind(market, kind)));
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

  /** The next run is read and compressed while the last is written. Says whether it packed anything. */
  private async packKind(market: Market, kind: Kind): Promise<boolean> {
    let [blockCount, writing] = [0, Promise.resolve(true)];
    for await (const run of this.dueRuns(market, kind)) {
      if (blockCount++ === 0) await this.posting.catchUp(market);
      const before = writing;
      writing = Promise.all([this.encode(kind, run), before]).then(
        ([block, isOurs]) => isOurs && this.replace(market, kind, run, block),
      );
      // A failure is thrown where it is next awaited.
      writing.catch(() => {});
      if (!(await before) || blockCount === BLOCKS_PER_TURN) break;
    }
    await writing;
    return blockCount > 0;
  }

  /** False if another replica has packed any of them meanwhile. */
  private async replace(
    { id }: Market,
    kind: Kind,
    run: JournalRecord[],
    block: NewPackedBlock,
  ): Promise<boolean> {
    const commitCount = new Set(run.map(({ commit }) => commit)).size;
    const isDone = await this.database.attempt(async (transaction) => {
      const deleted = await transaction.query(
        'DELETE FROM recent_blocks WHERE market_id = $1 AND kind = $2 AND number BETWEEN $3 AND $4 RETURNING 1',
        [id, kind, block.firstNumber, block.number],
      );
      if (deleted.length !== commitCount) return false;
      await insertPacked(transaction, id, kind, block);
      return true;
    });
    this.packedSinceReclaim += run.length;
    return isDone;
  }

  /** Runs of the oldest recent records, each of which fills a block or has waited a day. */
  private async *dueRuns(market: Market, kind: Kind): AsyncGenerator<JournalRecord[]> {
    const [marketId, nowMs] = [market.id, market.nowMs()];
    const [oldest] = await this.database.query<{ commit: number; at: Date }>(
      'SELECT number::float8 AS commit, at FROM recent_blocks WHERE market_id = $1 AND kind = $2 ORDER BY number LIMIT 1',
      [marketId, kind],
    );
    if (!oldest || oldest.at.getTime() > nowMs - PACK_AFTER_MS) return;
    const hasWaited = oldest.at.getTime() <= nowMs - PACK_BY_MS;
    if (!hasWaited && !(await this.mayFillBlock(marketId, kind, nowMs))) return;

    let [run, bytes]: [JournalRecord[], number] = [[], 0];
    const after = { commit: oldest.commit, place: -1 };
    for await (const { records } of scanJournal(this.database, { marketId, kind, withBodies: true, after })) {
      if (records.length > 0 && records[0].atMs > nowMs - PACK_AFTER_MS) break;
      for (const record of records) {
        run.push(record);
        bytes += record.head.length + (record.body?.length ?? 0);
      }
      if (run.length < PACKED_BLOCK.records && bytes < PACKED_BLOCK.bytes) continue;
      yield run;
      [run, bytes] = [[], 0];
    }
    if (run.length > 0 && run[0].atMs <= nowMs - PACK_BY_MS) yield run;
  }

  /** Spares a quiet market from having the same few blocks read at every look. */
  private async mayFillBlock(marketId: number, kind: Kind, nowMs: number): Promise<boolean> {
    const [{ count, bytes }] = await this.database.query<{ count: number; bytes: number | null }>(
      `SELECT count(*)::int AS count, sum(octet_length(heads) + coalesce(octet_length(bodies), 0))::float8 AS bytes
       FROM (SELECT * FROM recent_blocks WHERE 2 * market_id + kind = 2 * $1 + $2 AND at <= $3 ORDER BY at LIMIT ${PACKED_BLOCK.records}) old`,
      [marketId, kind, new Date(nowMs - PACK_AFTER_MS)],
    );
    return count === PACKED_BLOCK.records || (bytes ?? 0) >= PACKED_BLOCK.bytes;
  }

  /** Under steady traffic the room is reused. After a burst the tables are nearly empty, and this gives it back. */
  private async reclaim(): Promise<void> {
    this.packedSinceReclaim = 0;
    const isBusy = await this.database.query(`SELECT FROM recent_blocks OFFSET ${QUIET_BLOCKS_MAX} LIMIT 1`);
    if (isBusy.length > 0) return;
    const tables = [...CHURNING_TABLES, 'tally_deltas'].map((table) => this.database.qualified(table));
    await this.database.query(`VACUUM (SKIP_LOCKED, TRUNCATE) ${tables.join()}`, [], HOUR_MS);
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
