import { type Language, maskOf } from './language.js';

/** Chances are whole numbers of these parts, so that a lottery's probabilities add up to exactly 1. */
export const CHANCE_PARTS = 2 ** 20;

/** A feasible allocation, as slots `seat * entries + entry`, with its chance in parts. */
export interface Share {
  parts: number;
  slots: number[];
}

const allocationLists = new WeakMap<Language, number[][]>();

/** Every feasible allocation where a bidder wins one entry at most, the empty one first. Stored networks rely on the order. */
export function allocationsOf(language: Language): number[][] {
  let list = allocationLists.get(language);
  if (list) return list;
  const masks = language.entries.map(({ items }) => maskOf(items));
  let partial: { taken: number; slots: number[] }[] = [{ taken: 0, slots: [] }];
  for (let seat = 0; seat < language.bidders; seat++) {
    partial = partial.flatMap(({ taken, slots }) => [
      { taken, slots },
      ...masks.flatMap((mask, entry) =>
        taken & mask ? [] : [{ taken: taken | mask, slots: [...slots, seat * masks.length + entry] }],
      ),
    ]);
  }
  allocationLists.set(language, (list = partial.map(({ slots }) => slots)));
  return list;
}

/** A lottery from the parts of each of `allocationsOf`. What is left over sells nothing. */
export function lotteryOfAllocations(language: Language, parts: ArrayLike<number>): Share[] {
  const shares = allocationsOf(language).map((slots, at) => ({ parts: parts[at], slots }));
  shares[0].parts += shares.reduce((left, share) => left - share.parts, CHANCE_PARTS);
  return shares.filter((share) => share.parts > 0);
}

/** A lottery with the given parts for each slot, for additive bidders. One uniform draw decides every item, which keeps the lottery short. */
export function lotteryOfItems(language: Language, parts: ArrayLike<number>): Share[] {
  const width = language.entries.length;
  const left = Array.from(parts);
  const shares: Share[] = [];
  for (let remaining = CHANCE_PARTS; remaining > 0;) {
    const slots: number[] = [];
    for (let entry = 0; entry < width; entry++) {
      let slot = entry;
      while (slot < left.length && left[slot] === 0) slot += width;
      if (slot < left.length) slots.push(slot);
    }
    const taken = slots.reduce((least, slot) => Math.min(least, left[slot]), remaining);
    for (const slot of slots) left[slot] -= taken;
    remaining -= taken;
    shares.push({ parts: taken, slots });
  }
  return shares;
}

/** The same for unit-demand bidders: Birkhoff's decomposition, with slack for unserved seats and unsold items. */
export function lotteryOfMatchings(language: Language, parts: ArrayLike<number>): Share[] {
  const [seats, width] = [language.bidders, language.entries.length];
  const left = Array.from({ length: seats + width }, () => Array.from({ length: seats + width }, () => 0));
  for (let seat = 0; seat < seats; seat++) left[seat][width + seat] = CHANCE_PARTS;
  for (let entry = 0; entry < width; entry++) left[seats + entry][entry] = CHANCE_PARTS;
  for (let slot = 0; slot < seats * width; slot++) {
    const [seat, entry] = [Math.floor(slot / width), slot % width];
    left[seat][entry] = left[seats + entry][width + seat] = parts[slot];
    left[seat][width + seat] -= parts[slot];
    left[seats + entry][entry] -= parts[slot];
  }
  const shares: Share[] = [];
  for (let remaining = CHANCE_PARTS; remaining > 0;) {
    const rowOf = perfectMatching(left);
    const taken = Math.min(...rowOf.map((row, column) => left[row][column]));
    for (const [column, row] of rowOf.entries()) left[row][column] -= taken;
    remaining -= taken;
    const slots = rowOf.slice(0, width).flatMap((row, entry) => (row < seats ? [row * width + entry] : []));
    shares.push({ parts: taken, slots });
  }
  return shares;
}

/** A perfect matching on the positive cells, as each column's row. One exists when all rows and columns have equal sums. */
function perfectMatching(cells: number[][]): number[] {
  const rowOf = cells.map(() => -1);
  const place = (row: number, tried: Set<number>): boolean =>
    cells[row].some((cell, column) => {
      if (cell <= 0 || tried.has(column)) return false;
      tried.add(column);
      if (rowOf[column] >= 0 && !place(rowOf[column], tried)) return false;
      rowOf[column] = row;
      return true;
    });
  for (let row = 0; row < cells.length; row++) place(row, new Set());
  return rowOf;
}
