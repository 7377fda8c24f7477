import { avalanche, hashText } from '../../core/base/hash.js';
import type { SampleRows } from '../../core/samples/table.js';

/**
 * Keys for a file without auction ids. A row's key hashes the parsed values of that row and of all before it, so
 * two files share a key just when they begin alike, however they were saved. Stored data depends on these values.
 */
export class ContentKeys {
  private high = 0;
  private low = 0;

  next(rows: SampleRows): Float64Array {
    const [highs, lows] = [hashRows(rows, 1), hashRows(rows, 2)];
    const keys = new Float64Array(rows.rowCount);
    for (let row = 0; row < keys.length; row++) {
      this.high = avalanche((this.high ^ highs[row]) + this.low + 1);
      this.low = avalanche((this.low ^ lows[row]) + this.high);
      keys[row] = (this.high >>> 11) * 2 ** 32 + this.low;
    }
    return keys;
  }
}

/** Sums over the cells, so that neither the order of columns nor an empty one matters. */
export function hashRows({ rowCount, numbers, labels }: SampleRows, seed: number): Uint32Array {
  const hashes = new Uint32Array(rowCount);
  for (const [name, column] of numbers) {
    const salt = hashText(name, seed);
    const words = new Uint32Array(column.buffer, column.byteOffset, 2 * rowCount);
    for (let row = 0; row < rowCount; row++) {
      if (!Number.isNaN(column[row]))
        hashes[row] += avalanche(avalanche(words[2 * row] ^ salt) + words[2 * row + 1]);
    }
  }
  for (const [name, { codes, values }] of labels) {
    const salt = hashText(name, seed);
    const valueHashes = Uint32Array.from([0, ...values.map((value) => hashText(value, salt))]);
    for (let row = 0; row < rowCount; row++) hashes[row] += valueHashes[codes[row]];
  }
  return hashes;
}
