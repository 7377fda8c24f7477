import type { SampleRows, Samples } from '../../../samples/table.js';
import { BID_COLUMN, cell } from '../terms/columns.js';

/** A price that under this share of bids reach is never a reserve, since a few bids or one bidder could have made it. */
export const RARE_SHARE = 0.07;

/** Bids as the estimators see them, with no trace of who made them or in which auction. */
export interface Bids {
  count: number;
  prices: Float64Array;
  /** NaN where there is none. */
  signals: Float64Array;
  /** The price under which the bid would not have been seen, or 0. */
  floors: Float64Array;
  /** Qualities, scaled to add up to Kish's effective sample size. */
  weights: Float64Array;
}

/** By row, in micros. It is NaN for a row without a bid. */
export function pricesOf({ numbers, rowCount }: SampleRows): Float64Array {
  return numbers.get(BID_COLUMN.price) ?? new Float64Array(rowCount).fill(NaN);
}

/** The same auctions and rows, with no price in the rows that are left out. */
export function withoutBids(samples: Samples, isLeftOut: (row: number) => boolean): Samples {
  const prices = pricesOf(samples);
  let kept: Float64Array | undefined;
  for (let row = 0; row < samples.rowCount; row++) if (isLeftOut(row)) (kept ??= prices.slice())[row] = NaN;
  return kept ? { ...samples, numbers: new Map(samples.numbers).set(BID_COLUMN.price, kept) } : samples;
}

/** A bid below its own floor shows that the floor silenced nobody. */
export function censoringFloor(floors: Float64Array | undefined, prices: Float64Array, row: number): number {
  const floor = cell(floors, row, 0);
  return floor <= prices[row] ? floor : 0;
}

/** Leaves out bids of zero: a virtual value depends only on the bids above it. */
export function bidsOf(samples: Samples, weightOf: (row: number) => number = () => 1): Bids {
  const column = (name: string): Float64Array | undefined => samples.numbers.get(name);
  const [prices, signals] = [pricesOf(samples), column(BID_COLUMN.signal)];
  const [floors, qualities] = [column(BID_COLUMN.floorInForce), column(BID_COLUMN.quality)];
  const rows = indicesWhere(
    samples.rowCount,
    (row) => prices[row] > 0 && cell(qualities, row, 1) > 0 && weightOf(row) > 0,
  );
  const weights = gather(rows, (row) => cell(qualities, row, 1) * weightOf(row));
  const heaviest = weights.reduce((most, weight) => Math.max(most, weight), 0);
  let [total, squares] = [0, 0];
  for (const weight of weights) {
    total += weight / heaviest;
    squares += (weight / heaviest) ** 2;
  }
  return {
    count: rows.length,
    prices: gather(rows, (row) => prices[row]),
    signals: gather(rows, (row) => cell(signals, row, NaN)),
    floors: gather(rows, (row) => censoringFloor(floors, prices, row)),
    weights: weights.map((weight) => (weight / heaviest) * (total / squares)),
  };
}

export function indicesWhere(count: number, holds: (index: number) => boolean): Uint32Array {
  const indices = new Uint32Array(count);
  let kept = 0;
  for (let index = 0; index < count; index++) if (holds(index)) indices[kept++] = index;
  return indices.subarray(0, kept);
}

export function gather(rows: Uint32Array, valueOf: (row: number) => number): Float64Array {
  const values = new Float64Array(rows.length);
  for (let at = 0; at < rows.length; at++) values[at] = valueOf(rows[at]);
  return values;
}

export function filterBids(bids: Bids, keeps: (row: number) => boolean): Bids {
  const rows = indicesWhere(bids.count, keeps);
  if (rows.length === bids.count) return bids;
  const pick = (column: Float64Array): Float64Array => gather(rows, (row) => column[row]);
  const { prices, signals, floors, weights } = bids;
  return {
    count: rows.length,
    prices: pick(prices),
    signals: pick(signals),
    floors: pick(floors),
    weights: pick(weights),
  };
}

const GOLDEN_RATIO = 0.618_033_988_749_895;

/** A low-discrepancy sequence. It fills [0, 1) evenly, and does not fall in step with cycles in the data. */
export function evenDraw(index: number): number {
  return ((index + 0.5) * GOLDEN_RATIO) % 1;
}

/** About `most` of the bids, taken evenly. */
export function thinBids(bids: Bids, most: number): Bids {
  return bids.count <= most ? bids : filterBids(bids, (row) => evenDraw(row) * bids.count < most);
}
