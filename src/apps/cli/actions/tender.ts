/** Turns a buyer's spreadsheet and flags into a procurement market and its auction. */
import { LIMITS } from '../../../core/base/limits.js';
import { fromMicros } from '../../../core/base/money.js';
import { invalid } from '../../../core/base/problem.js';
import { checkerFor } from '../../../core/base/schema.js';
import { checkSettings } from '../../../core/formats/procurement/format.js';
import { pricePercentOf, priceScoreOf } from '../../../core/formats/procurement/mechanisms/points.js';
import {
  type ProcurementRequest,
  type ProcurementSettings,
  ProcurementSettingsSchema,
} from '../../../core/formats/procurement/mechanisms/request.js';
import { numberAt } from '../../../core/samples/table.js';
import { shown } from '../../../files/logs/options.js';
import type { Reading } from '../../../files/logs/report.js';
import type { LeftOut } from '../../../files/output/award-document.js';
import { readJsonFile } from '../shared/files.js';
import { bidsOf, type SheetBid } from './quote-bids.js';
import { packagesAmong, withPackages } from './quote-packages.js';
import {
  checkUnread,
  groupsOf,
  nameKey,
  type QuoteFlags,
  type QuoteRow,
  readQuoteSheet,
  type Sheet,
  sortRows,
} from './quote-sheet.js';
import { sharedValue } from './sheet.js';

export interface TenderFlags extends QuoteFlags {
  pricing?: 'quoted' | 'threshold';
  quantity?: string[];
  maxUnitPrice?: string[];
  maxSuppliers?: number;
  maxShare?: string;
  maxLotSuppliers?: string[];
  maxLotShare?: string[];
  attribute?: string[];
  priceScore?: string;
  mechanism?: string;
  settings?: string;
  id: string;
}

export interface Tender {
  settings: ProcurementSettings;
  /** Not yet checked against its schema. */
  request: ProcurementRequest;
  /** Of each bid. */
  lines: number[][];
  leftOut: LeftOut[];
  reading: Reading;
}

const MECHANISMS = { quoted: 'first-best', threshold: 'capped-scoring-vcg' };

const COUNT = { pattern: /^[1-9]\d*$/, words: 'a whole number' };
const PRICE = { pattern: /^(\d+\.?\d*|\.\d+)$/, words: 'a price with a decimal point' };
const SHARE = { pattern: /^(100|[1-9]\d?(\.\d+)?)%$|^(0?\.\d*[1-9]\d*|1)$/, words: 'a share, such as 60%' };

const numberOf = (written: string): number => Number(written.replace(/%$/, 'e-2'));

/** The values of a flag that may name a lot, by the lot's `nameKey`. The one for all lots has the key undefined. */
function valuesByLot(
  flag: string,
  given: string[] = [],
  { pattern, words } = COUNT,
): Map<string | undefined, number> {
  return new Map(
    given.map((written) => {
      const [, name, value] = /^(?:(.+)=)?(.*)$/s.exec(written)!;
      if (!pattern.test(value)) throw invalid(`${flag} ${shown(written)} must be ${words}`);
      return [name && nameKey(name), numberOf(value)];
    }),
  );
}

function parseAttribute(flag: string): [string, object] {
  const [, name, rules] = /^(.+):([^:]+)$/.exec(flag) ?? [];
  const pairs = rules?.split(',').map((pair) => pair.split('=').map((part) => part.trim()));
  if (!pairs?.every((pair) => pair.length === 2 && pair[1] !== ''))
    throw invalid(`--attribute ${shown(flag)} must look like days:target=5,weight=0.2, with decimal points`);
  return [
    name.trim(),
    Object.fromEntries(
      pairs.map(([key, value]) => {
        if (key === 'percent' || (key === 'weight' && value.endsWith('%')))
          return ['percent', Number(value.replace(/%$/, ''))];
        return [key, key === 'curve' || key === 'better' ? value : numberOf(value)];
      }),
    ),
  ];
}

/** A cell of 95% is 0.95, so a rule that says 95 would pass or fail every bid. */
function checkPercentages({ columns }: Reading, attributeFlags: string[]): void {
  for (const [name, flag] of new Map(
    attributeFlags.map((written) => [parseAttribute(written)[0], written]),
  )) {
    const isPercentage = columns.some(({ readAs, unit }) => readAs === name && unit === '%');
    const plain = [...flag.matchAll(/[:,]\s*(target|min|max|best|worst)\s*=\s*([\d.]+)\s*(?=,|$)/g)].find(
      ([, , value]) => Number(value) >= 1,
    );
    if (isPercentage && plain)
      throw invalid(
        `${name} holds percentages, so write ${plain[1]}=${plain[2]}% in --attribute. A weight is the cost of 100 points`,
      );
  }
}

async function settingsOf(flags: TenderFlags): Promise<ProcurementSettings> {
  const file: Partial<ProcurementSettings> = flags.settings ? await readJsonFile(flags.settings) : {};
  const mechanism = flags.mechanism ?? (flags.pricing && MECHANISMS[flags.pricing]) ?? file.mechanism;
  if (!mechanism)
    throw invalid(
      'say what suppliers were promised, since their quotes mean different things under each rule: --pricing quoted (a winner is paid its own price, as in most tenders) or --pricing threshold (it is paid the highest price at which it would still have won)',
    );
  const sharedCap = valuesByLot('--max-unit-price', flags.maxUnitPrice, PRICE).get(undefined);
  const own = checkerFor(ProcurementSettingsSchema)({
    maxUnitPrice: sharedCap ?? file.maxUnitPrice ?? LIMITS.amountMax,
    attributes: { ...file.attributes, ...Object.fromEntries(flags.attribute?.map(parseAttribute) ?? []) },
    mechanism,
    costs: file.costs,
    priceScore: flags.priceScore ?? file.priceScore,
  });
  const settings = { ...own, format: 'procurement', floor: 0 };
  checkSettings(settings);
  return settings;
}

/** Leaves out headings and footnotes, which have neither a supplier nor a quantity. */
function lotNamesOf(sheet: Sheet, named: QuoteRow[]): string[] {
  const rows = named.filter(({ row, supplier }) => supplier || numberAt(sheet, 'quantity', row));
  return [...new Set(rows.map(({ lot }) => lot))];
}

function lotsOf(
  sheet: Sheet,
  named: QuoteRow[],
  bids: SheetBid[],
  flags: TenderFlags,
): ProcurementRequest['lots'] {
  const lots = groupsOf(named, ({ lot }) => lot);
  const keys = new Set(lots.map(([{ lot }]) => nameKey(lot)));
  const checked = (...flag: Parameters<typeof valuesByLot>): ReturnType<typeof valuesByLot> => {
    const values = valuesByLot(...flag);
    const unknown = [...values.keys()].find((key) => key !== undefined && !keys.has(key));
    if (unknown) throw invalid(`${flag[0]} names ${shown(unknown)}, for which there is no bid`);
    return values;
  };
  const [quantities, caps] = [
    checked('--quantity', flags.quantity),
    checked('--max-unit-price', flags.maxUnitPrice, PRICE),
  ];
  const [counts, shares] = [
    checked('--max-lot-suppliers', flags.maxLotSuppliers),
    checked('--max-lot-share', flags.maxLotShare, SHARE),
  ];
  const quoted = new Set(bids.map(({ bid }) => bid.lot));
  const counted = new Set(
    bids.filter(({ bid }) => (bid.price ?? bid.capacity) !== undefined).map(({ bid }) => bid.lot),
  );
  return lots.flatMap((own) => {
    const [id, key, rows] = [own[0].lot, nameKey(own[0].lot), own.map(({ row }) => row)];
    const advice =
      '; if it is what each supplier offers, add --column capacity=quantity, and if a price starts at it, --column min_quantity=quantity';
    const written = sharedValue(sheet, rows, 'lot', 'quantity', advice);
    // A row with neither a price nor a quantity may be a heading or a footnote.
    if (!quoted.has(id) && (quantities.get(key) ?? written) === undefined) return [];
    const quantity =
      quantities.get(key) ?? written ?? quantities.get(undefined) ?? (counted.has(id) ? undefined : 1);
    if (!quantities.has(key) && quantity !== (quantities.get(undefined) ?? quantity))
      sheet.reading.notes.push(
        `The file asks for ${quantity} units of ${shown(id)}, which counts. To override it, give --quantity ${id}=COUNT.`,
      );
    if (quantity === undefined)
      throw invalid(`say how many units of ${shown(id)} to buy, with --quantity or a quantity column`);
    const capMicros = sharedValue(sheet, rows, 'lot', 'max_unit_price');
    return {
      id,
      quantity,
      maxUnitPrice: caps.get(key) ?? (capMicros && fromMicros(capMicros)),
      maxSuppliers: counts.get(key) ?? counts.get(undefined),
      maxShare: shares.get(key) ?? shares.get(undefined),
    };
  });
}

function checkCaps({ lots, bids }: ProcurementRequest, settings: ProcurementSettings): void {
  const scoresByCap = pricePercentOf(settings) < 100 && priceScoreOf(settings) === 'linear';
  if (settings.maxUnitPrice < LIMITS.amountMax || (settings.mechanism === 'first-best' && !scoresByCap))
    return;
  const quoted = new Set(bids.map(({ lot }) => lot));
  const open = lots.find(({ id, maxUnitPrice }) => maxUnitPrice === undefined && quoted.has(id));
  if (open)
    throw invalid(
      `give --max-unit-price ${lots.length > 1 ? shown(`${open.id}=PRICE`) : 'PRICE'}: the most that you would pay for a unit`,
    );
}

export async function readTender(path: string, flags: TenderFlags): Promise<Tender> {
  const settings = await settingsOf(flags);
  const sheet = await readQuoteSheet(path, settings, flags);
  checkPercentages(sheet.reading, flags.attribute ?? []);
  const { quotes, named, leftOut } = sortRows(sheet, flags);
  checkUnread(sheet, quotes, flags);
  const rows = bidsOf(sheet, quotes, Object.keys(settings.attributes ?? {}), flags);
  const packages = packagesAmong(lotNamesOf(sheet, named), rows);
  for (const [name, lots] of packages)
    sheet.reading.notes.push(
      `${shown(name)} is read as a package of ${lots.map((lot) => shown(lot)).join(', ')}.`,
    );
  const bids = withPackages(rows, packages);
  const lotRows = named.filter(({ lot }) => !packages.has(lot));
  if (flags.maxShare && !SHARE.pattern.test(flags.maxShare))
    throw invalid(`--max-share ${shown(flags.maxShare)} must be ${SHARE.words}`);
  const request = {
    id: sheet.auctionIds[0] ?? flags.id,
    lots: lotsOf(sheet, lotRows, bids, flags),
    bids: bids.map(({ bid }) => bid),
    maxSuppliers: flags.maxSuppliers,
    maxShare: flags.maxShare ? numberOf(flags.maxShare) : undefined,
  };
  checkCaps(request, settings);
  return { settings, request, lines: bids.map(({ lines }) => lines), leftOut, reading: sheet.reading };
}
