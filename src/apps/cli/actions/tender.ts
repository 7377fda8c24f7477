/** Turns a buyer's spreadsheet and flags into a procurement market and its auction. */
import { text } from 'node:stream/consumers';
import { addToGroup, getOrCreate } from '../../../core/base/groups.js';
import { fromMicros } from '../../../core/base/money.js';
import { invalid, messageOf } from '../../../core/base/problem.js';
import { checkerFor } from '../../../core/base/schema.js';
import { checkSettings } from '../../../core/formats/procurement/format.js';
import { logLayout } from '../../../core/formats/procurement/mechanisms/bid-log.js';
import { attributesOf } from '../../../core/formats/procurement/mechanisms/lots.js';
import {
  type ProcurementRequest,
  ProcurementRequestSchema,
  type ProcurementSettings,
  ProcurementSettingsSchema,
} from '../../../core/formats/procurement/mechanisms/request.js';
import { COLUMN, labelAt, type LabelColumn, numberAt } from '../../../core/samples/table.js';
import { problemAt, type ReadOptions, shown } from '../../../files/logs/options.js';
import type { Reading } from '../../../files/logs/report.js';
import { openInput, readLogFile } from '../shared/files.js';
import { sharedValue } from './sheet.js';

export interface TenderFlags extends ReadOptions {
  quantity?: string[];
  maxUnitPrice?: number;
  attribute?: string[];
  mechanism?: string;
  settings?: string;
  id: string;
}

export interface Tender {
  settings: ProcurementSettings;
  request: ProcurementRequest;
  /** Of each bid. */
  lines: number[];
  reading: Reading;
}

type Sheet = Awaited<ReturnType<typeof readLogFile>>;

const ONLY_LOT = 'all';

function parseAttribute(flag: string): [string, object] {
  const [, name, rules] = /^(.+):([^:]+)$/.exec(flag) ?? [];
  const pairs = rules?.split(',').map((pair) => pair.split('=').map((part) => part.trim()));
  if (!pairs?.every((pair) => pair.length === 2 && pair[1] !== ''))
    throw invalid(`--attribute ${shown(flag)} must look like days:target=5,weight=0.2, with decimal points`);
  return [
    name.trim(),
    Object.fromEntries(
      pairs.map(([key, value]) => [key, key === 'curve' ? value : Number(value.replace(/%$/, 'e-2'))]),
    ),
  ];
}

/** A cell of 95% is 0.95, so a rule that says 95 would pass or fail every bid. */
function checkPercentages({ columns }: Reading, attributeFlags: string[]): void {
  for (const [name, flag] of new Map(
    attributeFlags.map((written) => [parseAttribute(written)[0], written]),
  )) {
    const isPercentage = columns.some(({ readAs, unit }) => readAs === name && unit === '%');
    const plain = [...flag.matchAll(/[:,]\s*(target|min|max)\s*=\s*([\d.]+)\s*(?=,|$)/g)].find(
      ([, , value]) => Number(value) >= 1,
    );
    if (isPercentage && plain)
      throw invalid(
        `${name} holds percentages, so write ${plain[1]}=${plain[2]}% in --attribute. A weight is the cost of 100 points`,
      );
  }
}

async function readSettings(path: string): Promise<Partial<ProcurementSettings>> {
  const json = await text(await openInput(path));
  try {
    return { ...JSON.parse(json) };
  } catch (error) {
    throw invalid(`${path} is not JSON: ${messageOf(error)}`);
  }
}

async function settingsOf(flags: TenderFlags): Promise<ProcurementSettings> {
  const file = flags.settings ? await readSettings(flags.settings) : {};
  const maxUnitPrice = flags.maxUnitPrice ?? file.maxUnitPrice;
  if (maxUnitPrice === undefined)
    throw invalid('give --max-unit-price: the most that you would pay for a unit');
  const own = checkerFor(ProcurementSettingsSchema)({
    maxUnitPrice,
    attributes: { ...file.attributes, ...Object.fromEntries(flags.attribute?.map(parseAttribute) ?? []) },
    mechanism: flags.mechanism ?? file.mechanism,
    costs: file.costs,
  });
  const settings = { ...own, format: 'procurement', floor: 0 };
  checkSettings(settings);
  return settings;
}

function nameKey(name: string): string {
  return name.normalize('NFKC').toLowerCase().replace(/\s+/g, ' ').replace(/\.$/, '');
}

/** Reads "MILK" and "milk." as the first spelling of milk, or one lot would be bought twice and a supplier outbid itself. */
function firstSpellings(column: LabelColumn | undefined): LabelColumn | undefined {
  if (!column) return undefined;
  const first = new Map<string, string>();
  const values = column.values.map((value) => getOrCreate(first, nameKey(value), () => value));
  return { codes: column.codes, values };
}

function lotsOf(sheet: Sheet, lotIds: string[], quantityFlags: string[]): ProcurementRequest['lots'] {
  const rowsByLot = new Map<string, number[]>();
  lotIds.forEach((id, row) => addToGroup(rowsByLot, id, row));
  const quantities = new Map<string | undefined, number>();
  for (const flag of quantityFlags) {
    const [, name, count] = /^(?:(.+)=)?([1-9]\d*)$/.exec(flag) ?? [];
    const id = name && ([...rowsByLot.keys()].find((lot) => nameKey(lot) === nameKey(name)) ?? name);
    if (!count) throw invalid(`--quantity ${shown(flag)} must be a whole number, or LOT=NUMBER`);
    if (id !== undefined && !rowsByLot.has(id))
      throw invalid(`--quantity names ${shown(id)}, for which there is no bid`);
    quantities.set(id, Number(count));
  }
  return [...rowsByLot].map(([id, rows]) => {
    const written = sharedValue(
      sheet,
      rows,
      'lot',
      'quantity',
      '; if it is what each supplier offers, add --column capacity=quantity',
    );
    const quantity = quantities.get(id) ?? written ?? quantities.get(undefined);
    if (!quantities.has(id) && quantity !== (quantities.get(undefined) ?? quantity))
      sheet.reading.notes.push(
        `The file asks for ${quantity} units of ${shown(id)}, which counts. To override it, give --quantity ${id}=COUNT.`,
      );
    if (quantity === undefined)
      throw invalid(`say how many units of ${shown(id)} to buy, with --quantity or a quantity column`);
    const capMicros = sharedValue(sheet, rows, 'lot', 'max_unit_price');
    return { id, quantity, ...(capMicros !== undefined && { maxUnitPrice: fromMicros(capMicros) }) };
  });
}

export async function readTender(path: string, flags: TenderFlags): Promise<Tender> {
  const settings = await settingsOf(flags);
  const required: Record<string, boolean | undefined> = { [COLUMN.bidder]: true, quantity: false };
  const columns = logLayout(settings).columns.map((column) =>
    Object.hasOwn(required, column.name) ? { ...column, required: required[column.name] } : column,
  );
  const sheet = await readLogFile(
    path,
    { columns, otherColumns: 'ignored' },
    { auctions: 'id', ...flags, case: 'ignore' },
  );
  checkPercentages(sheet.reading, flags.attribute ?? []);
  const { lines, labels, auctionIds } = sheet;
  const second = auctionIds.findIndex((id) => id !== auctionIds[0]);
  if (second >= 0) throw problemAt(lines[second], 'a second tender starts here, and a file holds one');
  const [lotNames, suppliers] = ['lot', COLUMN.bidder].map((name) => firstSpellings(labels.get(name)));
  const bids = lines.map((line, row) => {
    const lot = lotNames ? labelAt(lotNames, row) : ONLY_LOT;
    if (lot === undefined)
      throw problemAt(line, 'lot is empty: write it on every row, also where cells were merged');
    return {
      bidder: labelAt(suppliers, row),
      lot,
      price: fromMicros(numberAt(sheet, 'price', row)!),
      capacity: numberAt(sheet, 'capacity', row),
      attributes: Object.fromEntries(
        attributesOf(settings).map(({ name }) => [name, numberAt(sheet, name, row)]),
      ),
    };
  });
  const lots = lotsOf(
    sheet,
    bids.map(({ lot }) => lot),
    flags.quantity ?? [],
  );
  return {
    settings,
    request: checkerFor(ProcurementRequestSchema)({ id: auctionIds[0] ?? flags.id, lots, bids }),
    lines,
    reading: sheet.reading,
  };
}
