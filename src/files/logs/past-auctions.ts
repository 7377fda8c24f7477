/** Reads a buyer's file of past auctions: a row for each bid, or for each auction's published result. */
import { addToGroup } from '../../core/base/groups.js';
import { LIMITS } from '../../core/base/limits.js';
import { fromMicros } from '../../core/base/money.js';
import { invalid, Problem } from '../../core/base/problem.js';
import type { PastAuction } from '../../core/bidding/autobidder/past-auctions.js';
import type { LogLayout } from '../../core/samples/layout.js';
import { COLUMN, labelAt, numberAt } from '../../core/samples/table.js';
import type { ByteSource } from './bytes.js';
import { isHeaded, PRICE, USUAL_HEADINGS } from './columns.js';
import { problemAt, type ReadOptions, shown } from './options.js';
import { streamLog } from './reader.js';
import { listOfLines, saysCalledOff } from './remarks.js';
import type { Reading } from './report.js';

export interface PastOptions extends ReadOptions {
  /** On sale in each auction whose rows do not say. */
  units?: number;
  /** The buyer's own name, whose bids were no rival's. */
  bidder?: string;
}

interface Row {
  line: number;
  priceMicros: number;
  quantity: number | undefined;
  units: number | undefined;
  timeMs: number | undefined;
  id: string | undefined;
  key: number | undefined;
  bidder: string | undefined;
}

const CUT_OFF_HEADINGS = [
  ...[
    'cut-off',
    'clearing',
    'auction clearing',
    'settlement',
    'auction',
    'marginal',
    'stop-out',
    'strike',
  ].map((kind) => `${kind} price`),
  ...['lowest', 'minimum'].flatMap((least) =>
    ['accepted', 'winning', 'successful'].flatMap((won) =>
      ['price', 'bid'].map((what) => `${least} ${won} ${what}`),
    ),
  ),
  'cut-off',
  'price to beat',
];

const OUTLIER_RATIO = 5;

const LAYOUT: LogLayout = {
  columns: [
    { name: PRICE, kind: 'amount', required: true, aliases: CUT_OFF_HEADINGS },
    {
      name: 'quantity',
      kind: 'number',
      minimum: 1e-6,
      maximum: LIMITS.unitsMax,
      aliases: ['qty', 'volume', 'bid quantity', 'bid volume'],
    },
    {
      name: 'units',
      kind: 'number',
      minimum: 1,
      maximum: LIMITS.unitsMax,
      aliases: [
        'supply',
        'offered',
        'on sale',
        'units on sale',
        'volume offered',
        'quantity offered',
        'auction volume',
      ],
    },
    { name: COLUMN.time, kind: 'number', aliases: USUAL_HEADINGS[COLUMN.time] },
  ],
  otherColumns: 'ignored',
};

/** The auctions come oldest first: by date, or else by number, or else as in the file. */
export async function readPastAuctions(
  source: ByteSource,
  options: PastOptions,
): Promise<{ auctions: PastAuction[]; reading: Reading }> {
  const rows: Row[] = [];
  const calledOff: number[] = [];
  const { reading } = await streamLog(source, LAYOUT, { ...options, keepCells: true }, (chunk) => {
    if (rows.length + calledOff.length + chunk.rowCount > LIMITS.pastRowsMax)
      throw new Problem(
        'too-large',
        `the file has more than ${LIMITS.pastRowsMax} rows: keep the latest auctions`,
      );
    for (const [row, line] of chunk.lines.entries()) {
      if (saysCalledOff(chunk.cells[row])) {
        calledOff.push(line);
        continue;
      }
      const [priceMicros, quantity, units, timeMs, key] = [
        PRICE,
        'quantity',
        'units',
        COLUMN.time,
        COLUMN.auction,
      ].map((name) => numberAt(chunk, name, row));
      const bidder = labelAt(chunk.labels.get(COLUMN.bidder), row);
      rows.push({
        line,
        priceMicros: priceMicros!,
        quantity,
        units,
        timeMs,
        key,
        id: chunk.auctionIds.at(row),
        bidder,
      });
    }
  });
  if (rows.length === 0) throw invalid('every row is marked as cancelled or withdrawn');
  if (calledOff.length > 0)
    reading.notes.push(
      `Rows that are marked as cancelled or withdrawn are left out: ${listOfLines(calledOff)}.`,
    );
  const price = reading.columns.find(({ readAs }) => readAs === PRICE)!;
  const namesCutOff = isHeaded(price, CUT_OFF_HEADINGS);
  const groups = auctionsOf(rows, namesCutOff || options.auctions === 'row');
  const isPublished = namesCutOff || (groups.length === rows.length && !rows.some(showsBid));
  if (!isPublished && rows[0].key === undefined && rows[0].timeMs === undefined && options.auctions !== 'row')
    throw problemAt(
      0,
      'these seem to be bids, but no auction_id or date says which auction each is in. Name one with the column option',
    );
  const auctions = isPublished
    ? groups.map((group) => cutOffOf(group, price.header))
    : groups.map((group) => bidsOf(group, options));
  const own = options.bidder;
  if (own !== undefined && !isPublished && !rows.some((row) => isBy(row, own)))
    throw invalid(`the file has no bid by ${shown(own)}`);
  if (isPublished)
    reading.notes.push(
      `${price.header} is read as each auction's lowest accepted price, which a bid had to beat.`,
      ...notesOnOutliers(rows),
    );
  return { auctions, reading };
}

/** A slipped decimal mark, or a 0 for an auction that failed, would be learned as a swing of the market. */
function notesOnOutliers(results: Row[]): string[] {
  const usualMicros = Float64Array.from(results, ({ priceMicros }) => priceMicros).sort()[
    results.length >> 1
  ];
  const lines = results
    .filter(
      ({ priceMicros }) =>
        priceMicros > OUTLIER_RATIO * usualMicros || OUTLIER_RATIO * priceMicros < usualMicros,
    )
    .map(({ line }) => line);
  return lines.length > 0
    ? [
        `Check the price on ${listOfLines(lines)}, which is far from the usual ${fromMicros(usualMicros)} and is learned from.`,
      ]
    : [];
}

/** A published result has no bidder, and a quantity only if that is all that was on sale. */
function showsBid({ bidder, quantity, units }: Row): boolean {
  return bidder !== undefined || (quantity !== undefined && units !== undefined);
}

function isBy({ bidder }: Row, name: string): boolean {
  return bidder?.toLowerCase() === name.trim().toLowerCase();
}

function auctionsOf(rows: Row[], isRowAnAuction: boolean): Row[][] {
  const byKey = new Map<number | string, Row[]>();
  // Two results of one day are two auctions, unless one only repeats the other.
  const byDate = ({ timeMs, priceMicros, line }: Row): number | string =>
    timeMs === undefined ? line : isRowAnAuction ? `${timeMs} ${priceMicros}` : timeMs;
  for (const row of rows) addToGroup(byKey, row.key ?? byDate(row), row);
  const groups = [...byKey.values()];
  const isNumbered = groups.every(([{ id }]) => id && Number.isFinite(Number(id)));
  const order = ([{ timeMs, id }]: Row[]): number => timeMs ?? (isNumbered ? Number(id) : 0);
  return groups.sort((one, other) => order(one) - order(other));
}

function cutOffOf([first, ...others]: Row[], header: string): PastAuction {
  const other = others.find(({ priceMicros }) => priceMicros !== first.priceMicros);
  if (other) throw problemAt(other.line, `the auction's ${header} differs from that on line ${first.line}`);
  return { cutOffMicros: first.priceMicros };
}

function bidsOf(rows: Row[], { units: usualUnits, bidder }: PastOptions): PastAuction {
  const [first, ...others] = rows.filter(({ units }) => units !== undefined);
  const other = others.find(({ units }) => units !== first.units);
  if (other)
    throw problemAt(
      other.line,
      `the auction's units differs from that on line ${first.line}; if it is what each bid asks for, set the column option to quantity=units`,
    );
  const units = first?.units ?? usualUnits;
  if (units === undefined)
    throw problemAt(
      rows[0].line,
      'nothing says how many units were on sale. Add a units column, or set the units option',
    );
  const rivals = bidder === undefined ? rows : rows.filter((row) => !isBy(row, bidder));
  return { units, steps: rivals.map(({ priceMicros, quantity = 1 }) => ({ priceMicros, quantity })) };
}
