/** Turns the rows of a quote sheet into bids. Several rows of one supplier for one lot may be a volume discount. */
import { isDeepStrictEqual } from 'node:util';
import { fromMicros, toMicros } from '../../../core/base/money.js';
import type { ProcurementBid } from '../../../core/formats/procurement/mechanisms/request.js';
import { numberAt } from '../../../core/samples/table.js';
import { problemAt, shown } from '../../../files/logs/options.js';
import { remarksAt } from '../../../files/logs/remarks.js';
import {
  amountAt,
  bySupplierAndLot,
  groupsOf,
  type QuoteFlags,
  type QuoteRow,
  type Sheet,
} from './quote-sheet.js';
import { DATE } from './sheet.js';

export interface SheetBid {
  bid: ProcurementBid;
  lines: number[];
}

/** The price after the row's own discount, if it has one. */
function discountedPrice(sheet: Sheet, row: number, price = 0): number | undefined {
  const discount = numberAt(sheet, 'discount', row);
  // A sheet often fills its empty cells with 0, which is no discount and not a gift.
  if (!discount) return amountAt(sheet, 'discount_price', row) || undefined;
  const { header, unit } = sheet.reading.columns.find(({ readAs }) => readAs === 'discount')!;
  if (unit !== '%' && (!header.includes('%') || discount < 0.5))
    throw problemAt(
      sheet.lines[row],
      `${header} ${discount} could be money, a share or a percentage. Write it as in 5%`,
    );
  return fromMicros(Math.round(toMicros(price) * (1 - (unit === '%' ? discount : discount / 100))));
}

function bidOf(sheet: Sheet, { row, supplier, lot }: QuoteRow, attributeNames: string[]): ProcurementBid {
  const line = sheet.lines[row];
  const attributes = attributeNames.map((name) => {
    const value = numberAt(sheet, name, row);
    if (value === undefined) throw problemAt(line, `${name} is empty`);
    return [name, value];
  });
  const termAt = (read: typeof amountAt, name: string): number | undefined =>
    attributeNames.includes(name) ? undefined : read(sheet, name, row);
  const [price, fixedCharge] = [amountAt(sheet, 'price', row), termAt(amountAt, 'fixed_charge')];
  const total = price === undefined ? termAt(amountAt, 'total_price') : undefined;
  if (total !== undefined && fixedCharge)
    throw problemAt(
      line,
      'the total may or may not include the charge. Head it "Lump sum" if it does not, and --ignore the charge if it does',
    );
  const bid: ProcurementBid = {
    bidder: supplier,
    lot,
    price,
    lumpSum: termAt(amountAt, 'lump_sum') ?? total,
    capacity: numberAt(sheet, 'capacity', row),
    minQuantity: termAt(numberAt, 'min_quantity'),
    fixedCharge,
    supplierCharge: termAt(amountAt, 'supplier_charge'),
    attributes: Object.fromEntries(attributes),
  };
  const discounted = attributeNames.some((name) => /^discount$/i.test(name))
    ? undefined
    : discountedPrice(sheet, row, price);
  if (discounted === undefined) return bid;
  const from = numberAt(sheet, 'discount_from', row);
  if (from === undefined || price === undefined)
    throw problemAt(
      line,
      'a discount needs a unit price, and a "Discount from" column with the order at which it starts, which may be 1',
    );
  if (from <= Math.max(1, bid.minQuantity ?? 1)) return { ...bid, price: discounted };
  return { ...bid, discounts: [{ minQuantity: from, price: discounted }] };
}

/** The rows in order of size, if each larger one is cheaper. */
function asPriceList(rows: SheetBid[], sizeOf: (bid: ProcurementBid) => number): SheetBid[] | undefined {
  const sorted = rows.toSorted((first, second) => sizeOf(first.bid) - sizeOf(second.bid));
  const follows = ({ bid }: SheetBid, at: number): boolean =>
    bid.price !== undefined &&
    !bid.discounts &&
    (at === 0 || (sizeOf(bid) > sizeOf(sorted[at - 1].bid) && bid.price < sorted[at - 1].bid.price!));
  return sorted.every(follows) ? sorted : undefined;
}

/** One bid with discounts, or the rows as they are where they are separate offers. */
function withDiscounts(rows: SheetBid[], { tiers }: QuoteFlags, notes: string[]): SheetBid[] {
  if (rows.length === 1 || tiers === 'separate') return rows;
  const byMinimum = asPriceList(rows, ({ minQuantity }) => minQuantity || 1);
  const list = byMinimum ?? asPriceList(rows, ({ capacity = Infinity }) => capacity);
  if (!list) return rows;
  const [{ bid: first }, lines] = [list[0], rows.flatMap((row) => row.lines)];
  const whose = `${shown(first.bidder)}'s rows for ${shown(first.lot!)}`;
  if (list.some(({ bid }) => !isDeepStrictEqual(bid.attributes, first.attributes))) {
    if (byMinimum) return rows;
    throw problemAt(
      lines[0],
      `${whose} look like volume discounts, but their attributes differ. Give each its minimum order, or add --tiers separate`,
    );
  }
  // A cheap first batch and a small dear one beyond it look like a price list that is written backwards.
  if (!byMinimum && !tiers && list.some((row, at) => row !== rows[at]))
    throw problemAt(
      lines[0],
      `${whose} could be volume discounts, or offers that add up. Add --tiers discounts or --tiers separate`,
    );
  if (!byMinimum)
    notes.push(
      `${whose} are read as volume discounts, each price for orders up to its capacity. If they are offers that add up, give --tiers separate; if each price starts at its quantity, head that column "Min qty".`,
    );
  const discounts = list.slice(1).map(({ bid }, at) => ({
    minQuantity: byMinimum ? bid.minQuantity! : list[at].bid.capacity! + 1,
    price: bid.price!,
    ...(bid.fixedCharge !== undefined &&
      bid.fixedCharge !== first.fixedCharge && { fixedCharge: bid.fixedCharge }),
  }));
  const capacities = list.map(({ bid }) => bid.capacity);
  // A capacity that is written once, on a row that it does not end, is the supplier's.
  const capacity = capacities.at(-1) ?? capacities.find((units = 0) => units > discounts.at(-1)!.minQuantity);
  const supplierCharge = Math.max(...list.map(({ bid }) => bid.supplierCharge ?? 0)) || undefined;
  return [{ bid: { ...first, capacity, supplierCharge, discounts }, lines }];
}

const REVISION =
  /\b(revis|correct|amend|updat|re-?quot|re-?submi|replac|supersed|negotiat)|\b(final|bafo)\b/i;

/** Taken as offers that add up, a quote would still win after its supplier had raised it. */
function checkRevisions(sheet: Sheet, quotes: QuoteRow[], bids: SheetBid[]): void {
  const termsOf = ({ bid: { price, lumpSum, ...terms } }: SheetBid): string => JSON.stringify(terms);
  const open = bids.filter(({ bid }) => bid.capacity === undefined);
  const remarks = quotes.map(({ row }) => remarksAt(sheet, row));
  const dates = remarks.flatMap((own) => DATE.exec(own.find((remark) => DATE.test(remark)) ?? '')?.[0] ?? []);
  const isRevised =
    new Set(open.map(termsOf)).size < open.length ||
    new Set(dates).size > 1 ||
    new Set(remarks.map((own) => REVISION.test(own.join()))).size > 1;
  if (!isRevised) return;
  const [{ supplier, lot }, lines] = [quotes[0], bids.flatMap((bid) => bid.lines)];
  throw problemAt(
    lines[0],
    `${shown(supplier)} quotes for ${shown(lot)} on lines ${lines.slice(0, 20).join(', ')}, and one quote may replace another. Write "superseded" in a column of notes beside any that no longer stands, or add --tiers separate or --tiers discounts if all do`,
  );
}

function noteRepeatedCharges(sheet: Sheet, quotes: QuoteRow[]): void {
  const chargeOf = ({ row }: QuoteRow): number | undefined => numberAt(sheet, 'fixed_charge', row);
  const repeats = groupsOf(quotes, ({ supplier }) => supplier).some(
    ([first, ...others]) =>
      chargeOf(first) &&
      others.some((other) => other.lot !== first.lot && chargeOf(other) === chargeOf(first)),
  );
  if (!repeats) return;
  const { header } = sheet.reading.columns.find(({ readAs }) => readAs === 'fixed_charge')!;
  sheet.reading.notes.push(
    `${header} is paid for each lot won. If it is paid once to a supplier, add --column ${shown(`supplier_charge=${header}`)}.`,
  );
}

/** In the order of the file. */
export function bidsOf(
  sheet: Sheet,
  quotes: QuoteRow[],
  attributeNames: string[],
  flags: QuoteFlags,
): SheetBid[] {
  noteRepeatedCharges(sheet, quotes);
  return bySupplierAndLot(quotes)
    .flatMap((own) => {
      const rows = own.map((quote) => ({
        bid: bidOf(sheet, quote, attributeNames),
        lines: [sheet.lines[quote.row]],
      }));
      if (rows.length > 1 && !flags.tiers) checkRevisions(sheet, own, rows);
      return withDiscounts(rows, flags, sheet.reading.notes);
    })
    .sort((first, second) => first.lines[0] - second.lines[0]);
}
