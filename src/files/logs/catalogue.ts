/** Reads a catalogue, which has a row for each lot. */
import { LIMITS } from '../../core/base/limits.js';
import { fromMicros } from '../../core/base/money.js';
import { invalid, Problem } from '../../core/base/problem.js';
import type { Format } from '../../core/contracts/format.js';
import type { ColumnSpec, LogLayout } from '../../core/samples/layout.js';
import {
  COLUMN,
  FEATURE_PREFIX,
  featuresAt,
  normalName,
  numberAt,
  type SampleRows,
} from '../../core/samples/table.js';
import { SALE_HEADINGS } from './columns.js';
import { problemAt, shown } from './options.js';
import type { LogReport } from './reader.js';
import { isCalledOffAt, listOfLines } from './remarks.js';
import type { LogChunk } from './rows.js';

export const LOT_ID: ColumnSpec = {
  name: COLUMN.auction,
  kind: 'label',
  required: true,
  aliases: ['auction'],
};

export const RESERVE_HEADINGS = ['reserve', 'reserve price'];

/** A failed look-up's #N/A must not pass for a lot without a reserve. */
const LIMIT = { kind: 'amount', mayBeFree: true, refusesSpoiled: true } as const;
const COUNT = { kind: 'integer', minimum: 1, maximum: LIMITS.unitsMax } as const;

/** Each is named as the field of an auction that it gives. */
const LOT_COLUMNS: ColumnSpec[] = [
  { name: 'signal', kind: 'number' },
  { name: 'cost', ...LIMIT, aliases: ['seller cost', 'cost price'] },
  { name: 'floor', ...LIMIT, aliases: ['floor price', 'minimum', 'minimum price', 'min price'] },
  { name: 'reserve', ...LIMIT, aliases: RESERVE_HEADINGS },
  { name: 'slots', ...COUNT },
  { name: 'units', ...COUNT, aliases: ['supply', 'units on sale'] },
];

/** A row of a buyer's catalogue is a tender with one lot. */
const TENDER_COLUMNS: ColumnSpec[] = [
  { name: 'quantity', ...COUNT, required: true, aliases: ['qty'] },
  { name: 'maxUnitPrice', kind: 'amount' },
];

/** Those that the format's auctions have a field for. A reserve is a floor in a format that learns none. */
export function lotColumnsOf({ requestSchema: { properties } }: Format): ColumnSpec[] {
  if ('lots' in properties) return TENDER_COLUMNS;
  return LOT_COLUMNS.filter(({ name }) => name in properties).map((column) =>
    column.name === 'floor' && !('reserve' in properties)
      ? { ...column, aliases: [...column.aliases!, ...RESERVE_HEADINGS] }
      : column,
  );
}

export function catalogueLayout(format: Format): LogLayout {
  return { columns: [LOT_ID, ...lotColumnsOf(format)], otherColumns: 'features' };
}

/** Takes the estimate for the signal in a catalogue that has none. Returns a note of it. */
export function takeEstimate({ numbers }: SampleRows): string[] {
  const heading = SALE_HEADINGS.signal.find((name) => numbers.has(FEATURE_PREFIX + normalName(name)));
  if (!heading || numbers.has('signal')) return [];
  numbers.set('signal', numbers.get(FEATURE_PREFIX + normalName(heading))!);
  return [`The catalogue's ${heading} is taken for the signal.`];
}

/** A bid log has no column of costs, so a model that learned from one knows it as a feature. */
export function keepCostAsFeature({ numbers }: SampleRows): void {
  const costs = numbers.get('cost');
  if (costs) numbers.set(`${FEATURE_PREFIX}cost`, costs.map(fromMicros));
}

/** `valueOf` gives what the lot has in a column. */
export function lotFieldsOf(
  columns: ColumnSpec[],
  valueOf: (column: string) => number | undefined,
): Record<string, number> {
  const fields: Record<string, number> = {};
  for (const { name, kind } of columns) {
    const value = valueOf(name);
    if (value !== undefined) fields[name] = kind === 'amount' ? fromMicros(value) : value;
  }
  return fields;
}

export interface CatalogueLot {
  line: number;
  number: string;
  isWithdrawn: boolean;
  /** It has no bids, and its id is the prefix and then the lot's number. */
  auction: object;
}

export function checkLotCount(count: number): void {
  if (count > LIMITS.auctionsPerSaleMax)
    throw new Problem('too-large', `the catalogue has more than ${LIMITS.auctionsPerSaleMax} lots: split it`);
}

/** The sheet must have been read with `keepCells`. Its notes are complete once the last lot has been taken. */
export function* lotsOfCatalogue(
  format: Format,
  sheet: LogChunk & LogReport,
  prefix: string,
): Generator<CatalogueLot> {
  checkLotCount(sheet.rowCount);
  sheet.reading.notes.push(...takeEstimate(sheet));
  keepCostAsFeature(sheet);
  const columns = lotColumnsOf(format);
  const lines = new Map<string, number>();
  const withdrawn: number[] = [];
  for (const [row, number] of sheet.auctionIds.entries()) {
    if (lines.has(number))
      throw problemAt(sheet.lines[row], `lot ${shown(number)} is on line ${lines.get(number)} too`);
    lines.set(number, sheet.lines[row]);
    const fields = lotFieldsOf(columns, (column) => numberAt(sheet, column, row));
    const features = featuresAt(sheet, row);
    const auction = {
      id: prefix + number,
      ...(columns === TENDER_COLUMNS ? { lots: [{ id: number, ...fields }] } : fields),
      ...(Object.keys(features).length > 0 && { features }),
    };
    const [line, isWithdrawn] = [sheet.lines[row], isCalledOffAt(sheet, row)];
    if (isWithdrawn) withdrawn.push(line);
    yield { line, number, isWithdrawn, auction };
  }
  if (withdrawn.length === sheet.auctionIds.length)
    throw invalid('every lot of the catalogue is marked as withdrawn');
  if (withdrawn.length > 0)
    sheet.reading.notes.push(`Lots that are marked as withdrawn are not sold: ${listOfLines(withdrawn)}.`);
}
