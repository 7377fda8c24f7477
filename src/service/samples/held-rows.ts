import { setImmediate as nextTurn } from 'node:timers/promises';
import { KeyIndex } from '../../core/samples/key-index.js';
import { COLUMN, filterRows, type SampleRows } from '../../core/samples/table.js';
import { datedKey } from '../../files/logs/days.js';

export interface HeldChunk {
  id: string;
  keys: Float64Array;
  /** 1 for each row that another source holds. Absent while there is none. */
  isRepeated?: Uint8Array;
  /** Whether it was read from the copy of a chunk that is stored with fewer rows. */
  isWholeCopy?: boolean;
  read(): Promise<SampleRows>;
}

/** What decides whether two sources can be compared, and on what. */
export interface RowsOrigin {
  /** The import's id. */
  id: string;
  pricing: string;
  /** The sample columns that hold any value, apart from the auction's. */
  columns: string[];
  /** Those of them that say who bid how much, and when. */
  bidColumns: string[];
  hasDatedKeys: boolean;
  /** The content key of its last row, if it has no auction ids. */
  lastKey: number | null;
  /** A hash of all the file's text below its header, if there is one. */
  textKey?: string;
}

/** The rows of an import, or of auctions that ran here, while they are compared with others. Only keys stay in memory. */
export class HeldRows {
  private datedKeys: Float64Array[] | undefined;
  private readonly indexes = new Map<Float64Array[], KeyIndex>();
  private readonly ownKeys: Float64Array[];

  constructor(
    readonly origin: RowsOrigin,
    readonly chunks: HeldChunk[],
  ) {
    this.ownKeys = chunks.map(({ keys }) => keys);
  }

  get rowCount(): number {
    return this.chunks.reduce((count, { keys }) => count + keys.length, 0);
  }

  get countedRowCount(): number {
    return this.chunks.reduce((count, chunk) => count + countedIn(chunk), 0);
  }

  /** Each chunk's keys, made as the other source makes them. */
  async keysLike(other: HeldRows): Promise<Float64Array[]> {
    const { hasDatedKeys, columns } = this.origin;
    if (hasDatedKeys || !other.origin.hasDatedKeys || !columns.includes(COLUMN.time)) return this.ownKeys;
    if (this.datedKeys) return this.datedKeys;
    const dated: Float64Array[] = [];
    for (const chunk of this.chunks) {
      const times = (await chunk.read()).numbers.get(COLUMN.time)!;
      dated.push(chunk.keys.map((key, row) => datedKey(key, times[row])));
    }
    return (this.datedKeys = dated);
  }

  /** Numbers the auctions, and tells `visit` the number of each row's when it first does so. */
  async indexOf(chunkKeys = this.ownKeys, visit?: (auction: number) => void): Promise<KeyIndex> {
    let index = this.indexes.get(chunkKeys);
    if (index) return index;
    index = new KeyIndex(this.rowCount);
    for (const keys of chunkKeys) {
      for (let row = 0; row < keys.length; row++) {
        const auction = index.add(keys[row]);
        visit?.(auction);
      }
      await nextTurn();
    }
    this.indexes.set(chunkKeys, index);
    return index;
  }

  /** Counts every row again. */
  reset(): void {
    for (const chunk of this.chunks) chunk.isRepeated = undefined;
  }
}

export function countedIn({ keys, isRepeated }: HeldChunk): number {
  return keys.length - (isRepeated?.reduce((count, flag) => count + flag, 0) ?? 0);
}

/** Reads the rows that no other source holds. */
export async function readCounted(chunk: HeldChunk): Promise<SampleRows> {
  return filterRows(await chunk.read(), (row) => !chunk.isRepeated?.[row]);
}
