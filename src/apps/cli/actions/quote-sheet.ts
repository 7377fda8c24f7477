/** Reads a spreadsheet with a row for each quote, and stops where a column that matters would be passed over. */
import { addToGroup, getOrCreate } from '../../../core/base/groups.js';
import { fromMicros } from '../../../core/base/money.js';
import { invalid } from '../../../core/base/problem.js';
import { logLayout } from '../../../core/formats/procurement/mechanisms/bid-log.js';
import type { ProcurementSettings } from '../../../core/formats/procurement/mechanisms/request.js';
import type { ColumnSpec } from '../../../core/samples/layout.js';
import { COLUMN, labelAt, type LabelColumn, normalName, numberAt } from '../../../core/samples/table.js';
import { problemAt, type ReadOptions, shown } from '../../../files/logs/options.js';
import { withdrawalAt } from '../../../files/logs/remarks.js';
import type { LeftOut } from '../../../files/output/award-document.js';
import { readLogFile } from '../shared/files.js';
import { bidderKey, oneSpellingEach } from './bidder-names.js';
import { DATE } from './sheet.js';

export type Sheet = Awaited<ReturnType<typeof readLogFile>>;

export interface QuoteFlags extends ReadOptions {
  exclude?: string[];
  include?: string[];
  tiers?: 'discounts' | 'separate';
}

/** A row's place in the sheet, and whose quote for what it is. */
export interface QuoteRow {
  row: number;
  supplier: string;
  lot: string;
}

const ONLY_LOT = 'all';

/** Beside those of a bid log. */
const HEADINGS: Record<string, string[]> = {
  [COLUMN.bidder]: [
    'firm',
    'company',
    'company name',
    'tenderer',
    'contractor',
    'vendor name',
    'bidder name',
  ],
  lot: [
    'lot no',
    'lot number',
    'lot name',
    'lot #',
    'item',
    'item name',
    'line item',
    'product',
    'article',
    'lane',
  ],
  quantity: [
    'qty',
    'qty required',
    'quantity required',
    'required qty',
    'required quantity',
    'qty needed',
    'quantity needed',
  ],
  price: ['unit rate', 'quoted price', 'price each', 'cost per unit', 'price/unit'],
  capacity: [
    'qty offered',
    'quantity offered',
    'offered qty',
    'offered quantity',
    'qty available',
    'quantity available',
    'available',
    'max qty',
    'max quantity',
    'maximum quantity',
    'max order',
    'up to',
    'to qty',
    'qty to',
  ],
  fixed_charge: ['carriage'],
  max_unit_price: ['cap', 'price cap', 'max price', 'maximum price', 'ceiling', 'ceiling price'],
};

const OWN_COLUMNS: ColumnSpec[] = [
  {
    name: COLUMN.auction,
    kind: 'label',
    aliases: ['auction', 'tender', 'tender id', 'tender no', 'rfq', 'rfq no'],
  },
  { name: 'lump_sum', kind: 'amount', aliases: ['lump sum price', 'package price'] },
  { name: 'total_price', kind: 'amount', aliases: ['total bid', 'tender sum', 'tender price'] },
  {
    name: 'discount',
    kind: 'number',
    minimum: 0,
    maximum: 100,
    aliases: ['discount %', 'volume discount', 'volume discount %'],
  },
  { name: 'discount_price', kind: 'amount', aliases: ['discounted price', 'bulk price'] },
];

const PRICES = ['price', 'lump_sum', 'total_price'];
const UNPRICED = [
  'poa',
  'price on application',
  'on request',
  'tbc',
  'tba',
  'tbd',
  'not available',
  'out of stock',
];
const ITEM_WORD = /\b(items?|products?|description|parts?|sku|materials?|goods|services?|packages?|lots?)\b/i;
const REMARK_WORD = /note|comment|remark|date|ref|tier|band|option/i;
const TERM_WORD =
  /deliver|freight|shipping|carriage|transport|charge|\bfees?\b|set.?up|discount|rebate|\bmin|moq|\bmax|capacity|\bfrom\b/i;
const NOT_MONEY_WORD = /time|date|day|week|month|hour|term|address|%\)?\s*on|score|rating/i;
const ESTIMATE =
  /\bestimate\b( ?\(.*\))?$|^estimated? (cost|price|value)$|^((our|internal|approved|project) )?(budget|benchmark|baseline|target|reserve|average|mean|median|lowest|highest|should.?cost|last years?)( (price|cost|bid|quote))?$|^(current|previous) (price|cost)$/;
const TOTAL = /^(grand |sub.?)?totals?:?$/;

export function nameKey(name: string): string {
  return name.normalize('NFKC').toLowerCase().replace(/\s+/g, ' ').replace(/\.$/, '');
}

export function amountAt(sheet: Sheet, column: string, row: number): number | undefined {
  const micros = numberAt(sheet, column, row);
  return micros && fromMicros(micros);
}

/** Reads "MILK" and "milk." as the first spelling of milk, or one lot would be bought twice. */
function firstSpellings(column: LabelColumn | undefined): LabelColumn | undefined {
  if (!column) return undefined;
  const first = new Map<string, string>();
  const values = column.values.map((value) => getOrCreate(first, nameKey(value), () => value));
  return { codes: column.codes, values };
}

/** No cell is required, so that a row without a price can be named in the award. */
export async function readQuoteSheet(
  path: string,
  settings: ProcurementSettings,
  flags: QuoteFlags,
): Promise<Sheet> {
  const attributes = Object.keys(settings.attributes ?? {});
  const taken = new Set(attributes.map(normalName));
  const columns = [
    ...OWN_COLUMNS.filter(({ name }) => !taken.has(normalName(name))),
    ...logLayout(settings).columns,
  ].map((column) => ({
    ...column,
    aliases: [
      ...(column.aliases ?? []),
      ...(taken.has(normalName(column.name)) ? [] : (HEADINGS[column.name] ?? [])),
    ],
    required: false,
    expected: column.name === COLUMN.bidder || attributes.includes(column.name),
    refusesSpoiled: column.kind !== 'label',
    emptyWords: PRICES.includes(column.name) ? UNPRICED : undefined,
  }));
  const sheet = await readLogFile(
    path,
    { columns, otherColumns: 'ignored' },
    { auctions: 'id', ...flags, case: 'ignore', keepCells: true },
  );
  const { lines, auctionIds, reading } = sheet;
  if (!reading.columns.some(({ readAs }) => PRICES.includes(readAs)))
    throw invalid(
      `there is no price among ${reading.columns
        .slice(0, 12)
        .map(({ header }) => shown(header))
        .join(', ')}. Add --column price=HEADER for a unit's price, or --column lump_sum=HEADER`,
    );
  const second = auctionIds.findIndex((id) => id !== auctionIds[0]);
  if (second >= 0) throw problemAt(lines[second], 'a second tender starts here, and a file holds one');
  return sheet;
}

/** `named` has the rows that name a lot, also those that are left out. */
export function sortRows(
  sheet: Sheet,
  flags: QuoteFlags,
): { quotes: QuoteRow[]; named: QuoteRow[]; leftOut: LeftOut[] } {
  const lots = firstSpellings(sheet.labels.get('lot'));
  const suppliers = oneSpellingEach(sheet.labels.get(COLUMN.bidder), sheet.reading.notes);
  const [excluded, included] = [flags.exclude, flags.include].map((names) => new Set(names?.map(bidderKey)));
  const unknown = [...excluded, ...included].find(
    (key) => !suppliers?.values.some((name) => bidderKey(name) === key),
  );
  if (unknown !== undefined) throw invalid(`there is no supplier ${shown(unknown)} to include or exclude`);
  const [quotes, named]: QuoteRow[][] = [[], []];
  const leftOut: LeftOut[] = [];
  const firstLines = new Map<string, number>();
  for (const [row, line] of sheet.lines.entries()) {
    const [supplier = '', lot = ''] = [labelAt(suppliers, row), lots ? labelAt(lots, row) : ONLY_LOT];
    const amounts = PRICES.flatMap((name) => amountAt(sheet, name, row) ?? []);
    const price = amounts.find(Boolean) ?? amounts.at(0) ?? null;
    const [key, firstLine] = [
      bidderKey(supplier),
      getOrCreate(firstLines, JSON.stringify(sheet.cells[row]), () => line),
    ];
    const withdrawal = price !== null && !excluded.has(key) && withdrawalAt(sheet, row);
    let why: string | undefined;
    if (price === null) why = 'no price';
    else if (withdrawal) why = `marked as ${withdrawal}`;
    else if (excluded.has(key)) why = 'excluded by the buyer';
    else if (ESTIMATE.test(key) && !included.has(key)) why = 'an estimate, and not a quote';
    else if (TOTAL.test(key) && !included.has(key)) why = 'a total, and not a quote';
    else if (price === 0 && !included.has(key)) why = 'a price of 0, taken as no quote';
    else if (firstLine !== line && flags.tiers !== 'separate') why = `a copy of line ${firstLine}`;
    else if (!supplier || !lot)
      throw problemAt(
        line,
        `${lot ? 'supplier' : 'lot'} is empty: write it on every row, also where cells were merged`,
      );
    if (price === null) sheet.reading.rowsWithoutBid++;
    if (lot) named.push({ row, supplier, lot });
    if (why) leftOut.push({ line, supplier, lot, price, why });
    else quotes.push({ row, supplier, lot });
  }
  if (quotes.length === 0) throw invalid('no row holds a quote with a price');
  return { quotes, named, leftOut };
}

export function groupsOf(rows: QuoteRow[], keyOf: (row: QuoteRow) => string): QuoteRow[][] {
  const groups = new Map<string, QuoteRow[]>();
  for (const row of rows) addToGroup(groups, keyOf(row), row);
  return [...groups.values()];
}

export const bySupplierAndLot = (rows: QuoteRow[]): QuoteRow[][] =>
  groupsOf(rows, ({ supplier, lot }) => JSON.stringify([supplier, lot]));

/** An unread column of items would merge lots, and one of terms would misprice them. */
export function checkUnread(sheet: Sheet, quotes: QuoteRow[], flags: QuoteFlags): void {
  const ignored = [flags.ignore ?? []].flat().map(normalName);
  const [hasLots, repeats] = [sheet.labels.has('lot'), bySupplierAndLot(quotes)];
  for (const [at, { header, readAs }] of sheet.reading.columns.entries()) {
    if (
      readAs !== 'ignored' ||
      !header ||
      ignored.includes(normalName(header)) ||
      ignored.includes(String(at + 1))
    )
      continue;
    const cellOf = ({ row }: QuoteRow): string => nameKey(sheet.cells[row][at].trim());
    const varies = (rows: QuoteRow[]): boolean => new Set(rows.map(cellOf).filter(Boolean)).size > 1;
    const isText = quotes.every((quote) => /\p{L}{2}/u.test(cellOf(quote)) && !DATE.test(cellOf(quote)));
    const words = header.replaceAll('_', ' ');
    const namesLots = ITEM_WORD.test(words)
      ? repeats.some(varies) || (!hasLots && isText && varies(quotes))
      : !hasLots && isText && !REMARK_WORD.test(words) && repeats.some(varies);
    const orIgnore = `or --ignore ${shown(header)} if it plays no part`;
    if (namesLots)
      throw invalid(
        `${shown(header)} seems to say what is quoted for. Add --column ${shown(`lot=${header}`)}, ${orIgnore}`,
      );
    const holdsFigures = quotes.some(
      (quote) => /[1-9]/.test(cellOf(quote)) && !NOT_MONEY_WORD.test(cellOf(quote)),
    );
    if (TERM_WORD.test(words) && !NOT_MONEY_WORD.test(words) && holdsFigures)
      throw invalid(
        `${shown(header)} seems to be a term of the quotes. Add --column ${shown(`NAME=${header}`)}, with NAME one of fixed_charge, supplier_charge, min_quantity, capacity, discount and discount_from; or --attribute to weigh it; ${orIgnore}`,
      );
  }
}
