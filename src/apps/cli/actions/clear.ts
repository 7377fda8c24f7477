/** Clears a spreadsheet of sealed bids, with the core and the sheet of results that a server uses. */
import { randomBytes } from 'node:crypto';
import { addToGroup, getOrCreate } from '../../../core/base/groups.js';
import { invalid } from '../../../core/base/problem.js';
import type { Format } from '../../../core/contracts/format.js';
import type { BaseSettings } from '../../../core/contracts/settings.js';
import { checkedRequest, formatNamed } from '../../../core/formats/registry.js';
import { checkedLot, type Lot, naming } from '../../../core/sales/lots.js';
import { ResultSheet } from '../../../core/sales/results.js';
import type { ColumnSpec } from '../../../core/samples/layout.js';
import { COLUMN, labelAt } from '../../../core/samples/table.js';
import {
  catalogueLayout,
  LOT_ID,
  lotColumnsOf,
  lotFieldsOf,
  lotsOfCatalogue,
} from '../../../files/logs/catalogue.js';
import { USUAL_HEADINGS } from '../../../files/logs/columns.js';
import { problemAt, type ReadOptions, shown } from '../../../files/logs/options.js';
import { listOfLines, withdrawalAt } from '../../../files/logs/remarks.js';
import type { Reading } from '../../../files/logs/report.js';
import { toCsv } from '../../../files/output/csv.js';
import { present } from '../../../files/output/table.js';
import { checkedSettings } from '../../../service/markets/settings.js';
import { namingFile, readJsonFile, readLogFile, writeCsvFile } from '../shared/files.js';
import { notesOn, printNotes } from '../shared/output.js';
import { oneSpellingEach } from './bidder-names.js';
import { sharedValue } from './sheet.js';

interface ClearFlags extends ReadOptions {
  catalogue?: string;
  catalogueColumn?: string[];
  catalogueSheet?: string;
  format?: string;
  floor?: number;
  units?: number;
  settings?: string;
  prefix: string;
  rows: string;
  out?: string;
}

type Sheet = Awaited<ReturnType<typeof readLogFile>>;

/** A lot's own fields, and its rows in the file of bids. */
interface Listed {
  fields: Record<string, unknown>;
  rows: number[];
  isWithdrawn?: boolean;
}

const BIDDER: ColumnSpec = {
  name: COLUMN.bidder,
  kind: 'label',
  required: true,
  aliases: USUAL_HEADINGS[COLUMN.bidder],
};
/** The number of the one lot of a file that names none. */
const ONLY_LOT = '1';

/** Case, spacing and the word "Lot" are ignored, and so are the zeros that a spreadsheet drops from a number such as 007. */
function keyOf(lotNumber: string): string {
  return lotNumber
    .toLowerCase()
    .replace(/\s/g, '')
    .replace(/^(lot(no\.?)?#?|#)(?=\d)/, '')
    .replace(/^0+(?=\d+$)/, '');
}

function notesAbout(file: string, reading: Reading): string[] {
  const columns = reading.columns.map(({ header, readAs }) => `${header} (${readAs})`);
  return [`the columns are ${columns.join(', ')}.`, ...notesOn(reading)].map((note) => `${file}: ${note}`);
}

function notesOnBids(
  file: string,
  repeatLines: number[],
  withdrawnLines: number[],
  tiedIds: string[],
): string[] {
  return present<string>([
    repeatLines.length > 0 &&
      `${file}: a bidder bids again for a lot on ${listOfLines(repeatLines)}. Its highest bid counts, so write "withdrawn" in a column of notes beside any that no longer stands.`,
    withdrawnLines.length > 0 &&
      `${file}: bids that are marked as no longer standing are left out: ${listOfLines(withdrawnLines)}.`,
    tiedIds.length > 0 &&
      `Equal bids were settled by a hash of the lot and the bidder, not by which came first, in lot ${tiedIds.join(', ')}. To see them, add --rows bids.`,
  ]);
}

async function settingsOf(flags: ClearFlags): Promise<BaseSettings> {
  const given: Record<string, unknown> = flags.settings ? await readJsonFile(flags.settings) : {};
  const { format = given.format, floor = given.floor } = flags;
  if (format === undefined)
    throw invalid(
      'give --format: first-price if winners pay their bids, or second-price if the next highest',
    );
  return checkedSettings({ ...given, format, floor });
}

/** The lots of the catalogue in its order, or else those that have bids. */
function listLots(format: Format, bids: Sheet, catalogue: Sheet | undefined, prefix: string): Listed[] {
  const lots = new Map<string, Listed>();
  const idOf = (number: string): string => (number.startsWith(prefix) ? number : prefix + number);
  const keyFor = (number: string): string => keyOf(idOf(number).slice(prefix.length));
  for (const { number, auction, isWithdrawn } of catalogue ? lotsOfCatalogue(format, catalogue, '') : []) {
    if (lots.has(keyFor(number)))
      throw invalid(`the catalogue has lot ${shown(number)} twice, in two spellings`);
    lots.set(keyFor(number), { fields: { ...auction, id: idOf(number) }, rows: [], isWithdrawn });
  }
  if (bids.auctionIds.length === 0 && lots.size > 1)
    throw invalid('the bids have no column of lots. Head one Lot, or give --column auction_id=HEADER');
  for (const [row, line] of bids.lines.entries()) {
    const number = bids.auctionIds[row] ?? catalogue?.auctionIds[0] ?? ONLY_LOT;
    if (catalogue && !lots.has(keyFor(number)))
      throw problemAt(line, `lot ${shown(number)} is not in the catalogue`);
    getOrCreate(lots, keyFor(number), () => ({ fields: { id: idOf(number) }, rows: [] })).rows.push(row);
  }
  for (const { fields, rows } of lots.values()) {
    const own = lotFieldsOf(lotColumnsOf(format), (column) => sharedValue(bids, rows, 'lot', column));
    const clash = Object.keys(own).find((name) => (fields[name] ?? own[name]) !== own[name]);
    if (clash) throw problemAt(bids.lines[rows[0]], `the lot's ${clash} differs from that in the catalogue`);
    Object.assign(fields, own);
  }
  return [...lots.values()];
}

function readBids(file: string, format: Format, settings: BaseSettings, flags: ClearFlags): Promise<Sheet> {
  const { columns, anyOf } = format.logLayout(settings);
  // One lot is taken for granted only where bidders ask for quantities, or for items.
  const id = { ...LOT_ID, required: format.quoteMicros !== undefined };
  const byName = new Map(
    [...columns, ...lotColumnsOf(format), id, BIDDER].map((column) => [column.name, column]),
  );
  const layout = { columns: [...byName.values()], anyOf, otherColumns: 'ignored' as const };
  return readLogFile(file, layout, { auctions: 'id', case: 'ignore', ...flags, keepCells: true });
}

export async function clearSheet(file: string, flags: ClearFlags): Promise<void> {
  const settings = await settingsOf(flags);
  const format = formatNamed(settings.format);
  if (!format.sale.bidsOfRows) throw invalid('award a tender with outcry award');
  const bids = await readBids(file, format, settings, flags);
  const bidders = oneSpellingEach(bids.labels.get(COLUMN.bidder), bids.reading.notes);
  let catalogue: Sheet | undefined;
  if (flags.catalogue) {
    const { catalogueColumn: column, catalogueSheet: sheet, decimal, dates, encoding } = flags;
    const options = { column, sheet, decimal, dates, encoding, auctions: 'id' as const, keepCells: true };
    catalogue = await readLogFile(flags.catalogue, catalogueLayout(format), options);
  }
  const [listed, isWithdrawnAt] = await Promise.resolve()
    .then(
      () =>
        [
          listLots(format, bids, catalogue, flags.prefix),
          bids.lines.map((_, row) => !!withdrawalAt(bids, row)),
        ] as const,
    )
    .catch(namingFile(file));
  const notes = notesAbout(file, bids.reading);
  if (catalogue) notes.push(...notesAbout(flags.catalogue!, catalogue.reading));

  const sheet = new ResultSheet(format, flags.rows === 'bids');
  const context = { settings, model: null, secret: randomBytes(32).toString('hex'), nowMs: Date.now() };
  const [repeats, withdrawn]: number[][] = [[], []];
  const rows = listed.flatMap(({ fields, rows: own, isWithdrawn }) =>
    naming(`lot ${String(fields.id)}`, () => {
      if (isWithdrawn) return sheet.rowsWithout(String(fields.id), null, 'withdrawn');
      const lot: Lot = checkedLot(format, settings, {
        ...(flags.units && { units: flags.units }),
        ...fields,
      });
      const byBidder = new Map<string, number[]>();
      for (const row of own)
        if (isWithdrawnAt[row]) withdrawn.push(bids.lines[row]);
        else addToGroup(byBidder, labelAt(bidders, row)!, row);
      const placed = [...byBidder.keys()].sort().flatMap((bidder) => {
        const made = format.sale.bidsOfRows!(bids, byBidder.get(bidder)!, settings);
        if (made.length > 1) repeats.push(bids.lines[byBidder.get(bidder)![1]]);
        return made.map((bid) => ({ bidder, ...bid }));
      });
      const request = checkedRequest(format, { ...lot, bids: placed });
      const { outcome, trace } = format.clear(request, context);
      const past = { request, trace, settings, holdout: false, quotedReserveMicros: null };
      return sheet.rowsOf(lot.id, format.sale.ownReserveMicros(lot, settings), {
        past,
        winners: outcome.winners,
      });
    }),
  );
  printNotes([...notes, ...notesOnBids(file, repeats, withdrawn, sheet.tiedIds)]);
  const table = { columns: sheet.columns, rows };
  if (flags.out) await writeCsvFile(flags.out, table);
  process.stdout.write(
    flags.out ? `Wrote the results of ${listed.length} lots to ${flags.out}.\n` : toCsv(table),
  );
}
