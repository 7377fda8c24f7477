/** Finds the auctions that two sources both hold, and leaves each to be counted in one. */
import { setImmediate as nextTurn } from 'node:timers/promises';
import { avalanche } from '../../core/base/hash.js';
import type { KeyIndex } from '../../core/samples/key-index.js';
import { COLUMN, type SampleRows } from '../../core/samples/table.js';
import { dayOf } from '../../files/logs/days.js';
import { hashRows } from './content-keys.js';
import type { HeldRows } from './held-rows.js';

/** Two short files can begin alike by chance. From this many rows on, the longer is the same log, grown. */
const SAME_BEGINNING_ROWS_MIN = 100;
/** How many times as often as auctions with different ids those with one id must agree. */
const ABOVE_CHANCE = 3;
/** It takes this many unlike auctions under shared ids to suspect that the like ones are alike by chance. */
const UNLIKE_AUCTIONS_MIN = 5;
const CHANCE_SHIFTS = 8;
const [KEPT_IN_BOTH, KEPT_IN_OLDER, KEPT_IN_NEWER] = [0, 1, 2];

/** One source, with the number of each counted row's auction, or -1 if the other source lacks that key. */
interface Side {
  rows: HeldRows;
  auctions: Int32Array[];
}

export interface Overlap {
  /** The older source's rows that the newer holds as it was last read. */
  replacedRowCount: number;
  /** Auctions that have an id in common, and other bids or another date. */
  namesakeCount: number;
}

export async function sharesKeys(one: HeldRows, other: HeldRows): Promise<boolean> {
  const index = await one.indexOf(await one.keysLike(other));
  return (await other.keysLike(one)).some((keys) => keys.some((key) => index.indexOf(key) >= 0));
}

/**
 * Marks what is repeated. An auction stays in the older source, unless the newer one describes it otherwise and may
 * replace it. `indexed` is whichever of the two takes part in more comparisons.
 */
export async function markRepeats(
  older: HeldRows,
  newer: HeldRows,
  { indexed = newer, mayReplace = true } = {},
): Promise<Overlap> {
  const overlap = { replacedRowCount: 0, namesakeCount: 0 };
  if (!(await areComparable(older, newer))) return overlap;
  const other = indexed === newer ? older : newer;
  const index = await indexed.indexOf(await indexed.keysLike(other));
  const inOther = new Uint8Array(index.size);
  const otherSide = await sideOf(other, indexed, index, inOther);
  if (!inOther.includes(1)) return overlap;
  const inIndexed = new Uint8Array(index.size);
  const indexedSide = await sideOf(indexed, other, index, inIndexed, inOther);
  const shared = new Uint32Array(index.size)
    .map((_, auction) => auction)
    .filter((auction) => inIndexed[auction]);
  const sides = indexed === newer ? [otherSide, indexedSide] : [indexedSide, otherSide];

  const fates = await fatesOf(sides, shared, index.size);
  if (!mayReplace) fates.forEach((fate, auction) => (fates[auction] = Math.min(fate, KEPT_IN_OLDER)));
  mark(sides[1], fates, KEPT_IN_OLDER);
  overlap.replacedRowCount = mark(sides[0], fates, KEPT_IN_NEWER);
  overlap.namesakeCount = shared.filter((auction) => fates[auction] === KEPT_IN_BOTH).length;
  return overlap;
}

/** Files without ids are the same log only if one is the whole beginning of the other. */
async function areComparable(older: HeldRows, newer: HeldRows): Promise<boolean> {
  const [oldKey, newKey] = [older.origin.lastKey, newer.origin.lastKey];
  if (oldKey === null || newKey === null || oldKey === newKey) return oldKey === newKey;
  if ((await newer.indexOf()).indexOf(oldKey) + 1 >= SAME_BEGINNING_ROWS_MIN) return true;
  return newer.rowCount >= SAME_BEGINNING_ROWS_MIN && older.chunks.some(({ keys }) => keys.includes(newKey));
}

async function sideOf(
  rows: HeldRows,
  other: HeldRows,
  index: KeyIndex,
  found: Uint8Array,
  wanted?: Uint8Array,
): Promise<Side> {
  const auctions: Int32Array[] = [];
  for (const [at, keys] of (await rows.keysLike(other)).entries()) {
    const { isRepeated } = rows.chunks[at];
    const numbers = new Int32Array(keys.length).fill(-1);
    for (let row = 0; row < keys.length; row++) {
      const auction = isRepeated?.[row] ? -1 : index.indexOf(keys[row]);
      if (auction < 0 || (wanted && !wanted[auction])) continue;
      numbers[row] = auction;
      found[auction] = 1;
    }
    auctions.push(numbers);
    await nextTurn();
  }
  return { rows, auctions };
}

async function fatesOf(sides: Side[], shared: Uint32Array, auctionCount: number): Promise<Uint8Array> {
  const [older, newer] = sides.map(({ rows }) => rows.origin);
  const common = older.columns.filter((name) => newer.columns.includes(name));
  const isReadAlike =
    older.pricing === newer.pricing &&
    [older, newer].every(({ columns }) => columns.length === common.length);
  const fateOfSame = isReadAlike ? KEPT_IN_OLDER : KEPT_IN_NEWER;
  const fates = new Uint8Array(auctionCount);
  const isSameText = newer.textKey !== undefined && newer.textKey === older.textKey;
  if (newer.lastKey !== null || isSameText) {
    for (const auction of shared) fates[auction] = fateOfSame;
    return fates;
  }
  const bidColumns = older.bidColumns.filter((name) => newer.bidColumns.includes(name));
  if (bidColumns.every((name) => name === COLUMN.time || name === COLUMN.bidder)) return fates;
  const [oldBids, oldAll] = await printsOf(sides[0], [bidColumns, common], auctionCount);
  const [newBids, newAll] = await printsOf(sides[1], [bidColumns, common], auctionCount);
  const bidsIdentify = agreeAboveChance(oldBids, newBids, shared);
  const allIdentifies =
    shared.filter((auction) => oldAll[auction] !== newAll[auction]).length < UNLIKE_AUCTIONS_MIN ||
    agreeAboveChance(oldAll, newAll, shared);
  for (const auction of shared) {
    if (oldAll[auction] === newAll[auction] && (allIdentifies || bidsIdentify)) fates[auction] = fateOfSame;
    else if (oldBids[auction] === newBids[auction] && bidsIdentify) fates[auction] = KEPT_IN_NEWER;
  }
  return fates;
}

/** Two exports that each count from 1 have some auctions alike by chance, as many as have unlike ids and are alike. */
function agreeAboveChance(older: Float64Array, newer: Float64Array, shared: Uint32Array): boolean {
  const agreeing = (shift: number): number =>
    shared.reduce(
      (count, auction, at) => count + Number(older[auction] === newer[shared[(at + shift) % shared.length]]),
      0,
    );
  const shiftCount = Math.min(CHANCE_SHIFTS, shared.length - 1);
  let byChance = 0;
  for (let shift = 1; shift <= shiftCount; shift++) byChance += agreeing(shift) / shiftCount;
  // Where most auctions are alike, what counts is how seldom those with one id differ.
  const [agreed, differed] = [agreeing(0), shared.length - agreeing(0)];
  return (
    agreed > ABOVE_CHANCE * byChance || shared.length - byChance > ABOVE_CHANCE ** 2 * differed + ABOVE_CHANCE
  );
}

/** For each set of columns, a hash of each auction's rows that does not depend on their order. */
async function printsOf(
  { rows, auctions }: Side,
  columnSets: string[][],
  auctionCount: number,
): Promise<Float64Array[]> {
  const prints = columnSets.map(() => new Float64Array(auctionCount));
  for (const [at, numbers] of auctions.entries()) {
    if (!numbers.some((auction) => auction >= 0)) continue;
    const chunk = await rows.chunks[at].read();
    for (const [set, columns] of columnSets.entries()) {
      const compared = narrowed(chunk, columns);
      const [highs, lows] = [hashRows(compared, 1), hashRows(compared, 2)];
      // The sum of an auction's 39-bit hashes stays exact in a double.
      for (let row = 0; row < numbers.length; row++) {
        if (numbers[row] >= 0)
          prints[set][numbers[row]] += (avalanche(highs[row]) >>> 25) * 2 ** 32 + avalanche(lows[row]);
      }
      await nextTurn();
    }
  }
  return prints;
}

/** Times are compared by their dates, since saving a file again can drop the seconds. */
function narrowed({ rowCount, numbers, labels }: SampleRows, columns: string[]): SampleRows {
  const kept = new Map([...numbers].filter(([name]) => columns.includes(name)));
  if (kept.has(COLUMN.time)) kept.set(COLUMN.time, kept.get(COLUMN.time)!.map(dayOf));
  return { rowCount, numbers: kept, labels: new Map([...labels].filter(([name]) => columns.includes(name))) };
}

function mark({ rows, auctions }: Side, fates: Uint8Array, fate: number): number {
  let count = 0;
  for (const [at, numbers] of auctions.entries()) {
    const chunk = rows.chunks[at];
    for (let row = 0; row < numbers.length; row++) {
      if (numbers[row] < 0 || fates[numbers[row]] !== fate) continue;
      (chunk.isRepeated ??= new Uint8Array(numbers.length))[row] = 1;
      count++;
    }
  }
  return count;
}
