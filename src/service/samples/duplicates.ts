import { setImmediate as nextTurn } from 'node:timers/promises';
import { LIMITS } from '../../core/base/limits.js';
import { Problem } from '../../core/base/problem.js';
import { KeyIndex } from '../../core/samples/key-index.js';
import type { Queries } from '../../platform/database/sql.js';
import { decodeKeys } from './chunk-codec.js';

export interface EarlierImport {
  id: string;
  /** The content key of its last row, if it had no auction ids. */
  lastKey: number | null;
}

/** Two short files can begin alike by chance. From this many rows on, the longer is the same log, grown. */
const SAME_BEGINNING_ROWS_MIN = 100;
const CHUNKS_PER_READ = 4;

/** Which auctions of an arriving file are already stored. */
export class Duplicates {
  private readonly isStored: Uint8Array;

  private constructor(
    private readonly index: KeyIndex,
    private readonly lastKey: number | null,
  ) {
    this.isStored = new Uint8Array(index.size);
  }

  static async among(chunkKeys: Float64Array[], lastKey: number | null): Promise<Duplicates> {
    const rowCount = chunkKeys.reduce((sum, keys) => sum + keys.length, 0);
    const index = new KeyIndex(rowCount);
    const bidCounts = new Uint16Array(rowCount);
    for (const keys of chunkKeys) {
      for (let row = 0; row < keys.length; row++) {
        if (++bidCounts[index.add(keys[row])] <= LIMITS.bidsPerAuctionMax) continue;
        throw new Problem(
          'too-large',
          `more than ${LIMITS.bidsPerAuctionMax} rows share one auction_id. Is that the right column?`,
        );
      }
      await nextTurn();
    }
    return new Duplicates(index, lastKey);
  }

  has(key: number): boolean {
    return this.isStored[this.index.indexOf(key)] === 1;
  }

  get any(): boolean {
    return this.isStored.includes(1);
  }

  mark(keys: Float64Array): void {
    for (let row = 0; row < keys.length; row++) {
      const auction = row > 0 && keys[row] === keys[row - 1] ? -1 : this.index.indexOf(keys[row]);
      if (auction >= 0) this.isStored[auction] = 1;
    }
  }

  async markFrom(database: Queries, imports: EarlierImport[]): Promise<void> {
    const ids = imports.filter((earlier) => this.mayRepeat(earlier)).map(({ id }) => id);
    if (ids.length === 0) return;
    const chunks = await database.query<{ id: string }>(
      'SELECT id FROM sample_chunks WHERE import_id = ANY($1)',
      [ids],
    );
    for (let from = 0; from < chunks.length; from += CHUNKS_PER_READ) {
      const page = await database.query<{ keys: Buffer }>(
        'SELECT keys FROM sample_chunks WHERE id = ANY($1)',
        [chunks.slice(from, from + CHUNKS_PER_READ).map(({ id }) => id)],
      );
      for (const { keys } of page) this.mark(decodeKeys(keys));
    }
  }

  private mayRepeat({ lastKey }: EarlierImport): boolean {
    if (lastKey === null || this.lastKey === null) return lastKey === this.lastKey;
    return lastKey === this.lastKey || this.index.indexOf(lastKey) + 1 >= SAME_BEGINNING_ROWS_MIN;
  }
}
