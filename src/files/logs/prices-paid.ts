/** Tells a log of ascending sales, with the price paid for each lot, from a log of bids. */
import type { ColumnSpec, LogLayout } from '../../core/samples/layout.js';
import { COLUMN, normalName } from '../../core/samples/table.js';
import { type Column, isHeaded, PAID_HEADINGS, PAYMENT, PRICE } from './columns.js';
import { holdsNoBid } from './numbers.js';
import type { ReadOptions } from './options.js';

const UNSOLD = /^(un-?sold|not sold|no sale|passed( in)?|bought[ -]in|b\.?i\.?|reserve not met|rnm)\.?$/i;
/** Fewer lots that sold at their reserve may be chance. */
const AT_RESERVE_MIN = 3;

/** A lot that was withdrawn says nothing of what bidders would have paid. */
export function saysUnsold(text: string): boolean {
  return UNSOLD.test(text) || (holdsNoBid(text) && !/^withdrawn/i.test(text));
}

/** An option that names a column which only one kind of log has, such as `quality`, has made the choice. */
export function pricesImpliedBy(
  { column }: ReadOptions,
  { columns, columnsOfSales }: LogLayout,
): ReadOptions['prices'] {
  const named = [column ?? []].flat().map((pair) => normalName(pair.split('=')[0]));
  const namesOnlyIn = (own: ColumnSpec[], others: ColumnSpec[]): boolean =>
    own.some(
      ({ name }) =>
        name !== PRICE && named.includes(normalName(name)) && !others.some((spec) => spec.name === name),
    );
  if (!columnsOfSales || namesOnlyIn(columns, columnsOfSales)) return 'bids';
  return namesOnlyIn(columnsOfSales, columns) ? 'paid' : undefined;
}

/** Takes a file's columns under each reading, and its first rows. */
export function holdsPricesPaid(asBids: Column[], asPaid: Column[], rows: string[][]): boolean {
  const placeOf = (wanted: string, columns = asPaid): number =>
    columns.findIndex(({ name }) => name === wanted);
  const [paidAt, bidAt] = [placeOf(PAYMENT), placeOf(PRICE, asBids)];
  if (paidAt < 0 || (bidAt >= 0 && bidAt !== paidAt)) return false;
  const [idAt, floorAt, countAt] = [COLUMN.auction, 'floor_in_force', 'bid_count'].map((name) =>
    placeOf(name),
  );
  const followers = rows.filter((row, at) => idAt >= 0 && row[idAt] === rows[at - 1]?.[idAt]);
  if (bidAt >= 0 && followers.length > rows.length / 10) return false;
  if (bidAt < 0 || isHeaded(asPaid[paidAt], PAID_HEADINGS)) return true;

  // A sole bidder pays exactly the reserve, where its bid would lie above it.
  const isAtReserve = (row: string[]): boolean =>
    /[1-9]/.test(row[floorAt] ?? '') && row[paidAt] === row[floorAt];
  if (rows.filter(isAtReserve).length < AT_RESERVE_MIN) return false;
  if (countAt < 0) return rows.some((row) => paidAt in row && saysUnsold(row[paidAt]));
  const sole = rows.filter((row) => Number(row[countAt]) === 1 && /\d/.test(row[paidAt]));
  return sole.filter(isAtReserve).length > 0.9 * sole.length;
}
