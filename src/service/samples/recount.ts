import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';

import type { Queries, Sql } from '../../platform/database/sql.js';
import { markRepeats, type Overlap, sharesKeys } from './duplicates.js';
import { countedIn, type HeldRows, readCounted } from './held-rows.js';
import {
  abandoned,
  addChunk,
  ChunkGone,
  heldRowsOf,
  type VisibleImport,
  visibleImports,
} from './stored-imports.js';

/** An import that arrives, some that leave, or both. */
export interface Change {
  marketId: number;
  actor: string;
  arriving?: HeldRows;
  leaves: (stored: VisibleImport) => boolean;
}

/** Which rows count once a change is made. */
export interface Recount {
  before: VisibleImport[];
  leaving: VisibleImport[];
  /** The imports whose counted rows may differ from what is stored. */
  changed: HeldRows[];
  /** Of the arriving import with each earlier one. */
  overlaps: Map<string, Overlap>;
}

/** Works out a change, and stores nothing. */
export async function planRecount(database: Queries, change: Change): Promise<Recount> {
  for (;;) {
    const before = await visibleImports(database, change.marketId);
    try {
      return await compareAll(database, change, before);
    } catch (error) {
      await unlessOvertaken(database, change, before, error);
    }
  }
}

/**
 * Makes a change in one short commit, so that each auction is counted once before it and once after. New chunks are
 * written beforehand, out of sight. If another change to the market's imports commits meanwhile, this one starts again.
 */
export async function commitRecount(
  database: Sql,
  change: Change,
  alongside: (transaction: Queries, recount: Recount) => Promise<void>,
): Promise<Recount> {
  for (;;) {
    const recount = await planRecount(database, change);
    const swaps = new ChunkSwaps(database, change);
    try {
      for (const rows of recount.changed) await swaps.prepare(rows);
      const isDone = await database.transaction(async (transaction) => {
        await transaction.query('SELECT FROM markets WHERE id = $1 FOR NO KEY UPDATE', [change.marketId]);
        if (!(await isUnchanged(transaction, change, recount.before))) return false;
        await alongside(transaction, recount);
        await swaps.apply(transaction);
        await saveCounts(transaction, change, recount);
        return true;
      });
      if (isDone) return recount;
    } catch (error) {
      await unlessOvertaken(database, change, recount.before, error);
    } finally {
      await swaps.discard();
    }
  }
}

async function isUnchanged(
  database: Queries,
  { marketId }: Change,
  before: VisibleImport[],
): Promise<boolean> {
  const statesOf = (imports: VisibleImport[]): unknown => imports.map(({ id, touchedAt }) => [id, touchedAt]);
  return isDeepStrictEqual(statesOf(await visibleImports(database, marketId)), statesOf(before));
}

async function unlessOvertaken(
  database: Queries,
  change: Change,
  before: VisibleImport[],
  error: unknown,
): Promise<void> {
  if (!(error instanceof ChunkGone)) throw error;
  if (await isUnchanged(database, change, before)) throw abandoned();
}

async function compareAll(
  database: Queries,
  { arriving, leaves }: Change,
  before: VisibleImport[],
): Promise<Recount> {
  const leaving = before.filter(leaves);
  const staying = before.filter((stored) => !leaving.includes(stored));
  // Those whose duplicates may count again are compared afresh, with all that their files held.
  const open = new Map<string, HeldRows>();
  for (const gone of leaving.filter(({ accepted }) => accepted > 0)) {
    let goneRows: HeldRows | undefined;
    for (const stored of staying.filter(({ id, hasWholeChunks }) => hasWholeChunks && !open.has(id))) {
      const whole = await heldRowsOf(database, stored, true);
      if (await sharesKeys((goneRows ??= await heldRowsOf(database, gone)), whole))
        open.set(stored.id, whole);
    }
  }
  const changed = new Map(open);
  const compare = async (stored: VisibleImport, rows: HeldRows, isOlder: boolean): Promise<Overlap> => {
    const other = changed.get(stored.id) ?? (await heldRowsOf(database, stored));
    const overlap = await (isOlder ? markRepeats(other, rows) : markRepeats(rows, other, { indexed: rows }));
    if (other.chunks.some(({ isRepeated }) => isRepeated)) changed.set(stored.id, other);
    return overlap;
  };
  const compared = staying.filter(({ id, accepted }) => accepted > 0 || open.has(id));
  for (const [at, newer] of compared.entries()) {
    for (const older of compared.slice(0, at)) {
      if (open.has(newer.id)) await compare(older, open.get(newer.id)!, true);
      else if (open.has(older.id)) await compare(newer, open.get(older.id)!, false);
    }
  }
  const overlaps = new Map<string, Overlap>();
  if (arriving) {
    arriving.reset();
    for (const older of compared) overlaps.set(older.id, await compare(older, arriving, true));
    changed.set(arriving.origin.id, arriving);
  }
  return { before, leaving, changed: [...changed.values()], overlaps };
}

async function saveCounts(
  transaction: Queries,
  { marketId, actor }: Change,
  { before, leaving, changed }: Recount,
): Promise<void> {
  const acceptedOf = new Map(before.map(({ id, accepted }) => [id, accepted]));
  let added = 0;
  for (const { origin, countedRowCount } of changed) {
    added += countedRowCount - (acceptedOf.get(origin.id) ?? 0);
    await transaction.query(
      'UPDATE imports SET accepted = $2, duplicates = accepted + duplicates - $2, touched_at = now() WHERE id = $1',
      [origin.id, countedRowCount],
    );
  }
  for (const { id, accepted } of leaving) {
    added -= accepted;
    await transaction.query(
      `WITH hidden AS (UPDATE imports SET state = 'withdrawn', touched_at = now() WHERE id = $2)
       INSERT INTO market_changes (market_id, actor, action, detail, created_at)
       VALUES ($1, $3, 'import-withdrawn', json_build_object('import', $2::text, 'samples', $4::int), market_time($1))`,
      [marketId, id, actor, accepted],
    );
  }
  await transaction.query(
    'INSERT INTO tally_deltas (at, market_id, samples) VALUES (to_timestamp(0), $1, $2)',
    [marketId, added],
  );
}

/** New chunks wait under an import that never becomes visible, and the old ones take their place there to be swept. */
class ChunkSwaps {
  private holderId: string | undefined;
  private readonly swaps: { id: string; importId: string; waitingId: string | null }[] = [];

  constructor(
    private readonly database: Sql,
    private readonly change: Change,
  ) {}

  async prepare({ origin, chunks }: HeldRows): Promise<void> {
    for (const chunk of chunks.filter(({ isRepeated, isWholeCopy }) => isRepeated || isWholeCopy)) {
      const holderId = (this.holderId ??= await this.createHolder());
      await this.database.query(
        'INSERT INTO whole_chunks SELECT id, import_id, keys, cells FROM sample_chunks WHERE id = $1 ON CONFLICT DO NOTHING',
        [chunk.id],
      );
      const counted = countedIn(chunk) > 0 && (await readCounted(chunk));
      const waitingId = counted ? await addChunk(this.database, holderId, counted) : null;
      this.swaps.push({ id: chunk.id, importId: origin.id, waitingId });
    }
  }

  /** A chunk keeps its id, since that orders the rows of a file without times. */
  async apply(transaction: Queries): Promise<void> {
    if (this.swaps.length === 0) return;
    const [ids, importIds, waitingIds] = (['id', 'importId', 'waitingId'] as const).map((name) =>
      this.swaps.map((swap) => swap[name]),
    );
    await transaction.query('UPDATE sample_chunks SET id = DEFAULT, import_id = $2 WHERE id = ANY($1)', [
      ids,
      this.holderId,
    ]);
    await transaction.query(
      `UPDATE sample_chunks SET id = swap.id, import_id = swap.import_id
       FROM unnest($1::bigint[], $2::text[], $3::bigint[]) swap (id, import_id, waiting_id) WHERE sample_chunks.id = waiting_id`,
      [ids, importIds, waitingIds],
    );
  }

  /** Should this fail, the sweep finds the holder by its age. */
  async discard(): Promise<void> {
    if (this.holderId === undefined) return;
    await this.database
      .query(`UPDATE imports SET state = 'withdrawn' WHERE id = $1`, [this.holderId])
      .catch(() => {});
  }

  private async createHolder(): Promise<string> {
    const id = randomUUID();
    await this.database.query(
      `INSERT INTO imports (id, market_id, pricing, imported_by) VALUES ($1, $2, '', $3)`,
      [id, this.change.marketId, this.change.actor],
    );
    return id;
  }
}
