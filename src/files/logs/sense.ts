/** Looks at a log's first rows for signs that its columns do not mean what they were read as. */
import { addToGroup } from '../../core/base/groups.js';
import { Problem } from '../../core/base/problem.js';
import { quantile } from '../../core/base/statistics.js';
import { COLUMN, labelAt } from '../../core/samples/table.js';
import { type Column, isHeaded, isKnown, LOT_HEADINGS, PAYMENT, PRICE, USUAL_HEADINGS } from './columns.js';
import { BadCell } from './convention.js';
import { dayOf } from './days.js';
import { type ReadOptions, shown } from './options.js';
import type { LogChunk } from './rows.js';
import { TimeReader } from './times.js';

/** The numbers of some rows. */
type Group = number[];

/** A pattern in fewer auctions than this may be chance. */
const EVIDENCE_MIN = 5;
/** Rows for each value of a column, on average, within which its values could be auctions. */
const AUCTION_ROWS = { least: 1.5, most: 100 };
const SHORT_RUN_ROWS_MAX = 20;
/** Hardly any auction takes bids for longer. */
const OPEN_DAYS_MAX = 45;
const BID_WORD = /bid(?!der|s|.?count)|offer|amount|quote/i;
const AUCTION_WORD = /auction|auktion|tender|listing|\blot|request|rf[pqx]|sale/i;
const ID_WORD = /(id|no\.?|nr\.?|number|ref|#|item)$/i;
/** Logs are often sorted by these, and none is an auction. */
const OTHER_WORD =
  /time|date|day|hour|week|month|year|minute|site|domain|publisher|placement|unit|slot|size|campaign|user|seller|categ|country|city|region/i;

/** Throws a problem with the cause and the choice. What an option has settled is not questioned. */
export function checkSense(chunk: LogChunk, columns: Column[], options: ReadOptions): void {
  if (!columns.some(({ kind }) => kind === 'amount')) return;
  const log = new Opening(chunk, columns);
  const groupingDoubts = log.id ? [tooManyRows, lotsInOneSale, idOnManyDates, idsStartAgain] : [unreadIds];
  for (const find of [...(options.auctions ? [] : groupingDoubts), onePricePerAuction, rowsForOneLot]) {
    const doubt = find(log);
    if (doubt) throw new Problem('invalid-file', doubt);
  }
}

class Opening {
  readonly rows: Group;
  readonly id: Column | undefined;
  readonly auctions: Group[];
  readonly contested: Group[];
  /** Features, and columns that play no part. */
  readonly others: Column[];

  constructor(
    readonly chunk: LogChunk,
    readonly columns: Column[],
  ) {
    this.rows = [...chunk.lines.keys()];
    this.id = this.column(COLUMN.auction);
    this.auctions = this.id ? groupsOf(this.rows, this.numbers(COLUMN.auction)) : [];
    this.contested = this.auctions.filter((rows) => rows.length > 1);
    this.others = columns.filter((column) => column.header && !isKnown(column) && !column.chosenBy);
  }

  column(name: string): Column | undefined {
    return this.columns.find((column) => column.name === name);
  }

  numbers(name: string): (row: number) => number {
    const values = this.chunk.numbers.get(name);
    return (row) => values?.[row] ?? NaN;
  }

  cells(column: Column): (row: number) => string {
    const at = this.columns.indexOf(column);
    return (row) => this.chunk.cells[row][at].trim();
  }

  /** Whether one bidder has two of these rows. Undefined if the log does not say who bid. */
  repeatsBidder(rows: Group): boolean | undefined {
    const bidders = this.chunk.labels.get(COLUMN.bidder);
    return bidders && new Set(rows.map((row) => labelAt(bidders, row))).size < rows.length;
  }

  nameOf([row]: Group): string {
    return `${this.id!.header} ${shown(this.chunk.auctionIds[row])}`;
  }
}

function groupsOf(rows: Group, keyOf: (row: number) => unknown): Group[] {
  const groups = new Map<unknown, Group>();
  for (const row of rows) addToGroup(groups, keyOf(row), row);
  return [...groups.values()];
}

function varies(rows: Group, valueOf: (row: number) => unknown): boolean {
  return rows.some((row) => !Object.is(valueOf(row), valueOf(rows[0])));
}

/** The first row of each stretch of adjacent rows. */
function startsOf(rows: Group): Group {
  return rows.filter((row, at) => at === 0 || row !== rows[at - 1] + 1);
}

function runCount(rows: Group): number {
  return startsOf(rows).length;
}

/** NaN for no items, which passes no threshold. */
function shareOf<Item>(items: Item[], passes: (item: Item) => unknown): number {
  return items.filter(passes).length / items.length;
}

function onePricePerAuction(log: Opening): string | undefined {
  const [column, price] = [log.column(PRICE), log.numbers(PRICE)];
  if (!column || column.chosenBy === 'option') return undefined;
  const priced = log.contested.filter(([row]) => !Number.isNaN(price(row)));
  if (!(shareOf(priced, (rows) => !varies(rows, price)) >= 0.98)) return undefined;
  const bid = log.others.find(
    (other) =>
      BID_WORD.test(other.header) &&
      shareOf(log.rows, (row) => /\d/.test(log.cells(other)(row))) > 0.5 &&
      shareOf(priced, (rows) => varies(rows, log.cells(other))) > 0.5,
  );
  // Equal bids can be real, where the log is short or nearly everyone bids one price.
  const bids = priced.flat();
  const hasUsualPrice = groupsOf(bids, price).some((rows) => rows.length > bids.length / 2);
  if (!bid && (priced.length < 2 * EVIDENCE_MIN || hasUsualPrice)) return undefined;
  return (
    `${shown(column.header)} is the same on every row of an auction, as in ${log.nameOf(priced[0])}, so it seems to be the price paid and not the bid. ` +
    `Set the column option to price=${bid?.header ?? 'HEADER'} and the ignore option to ${column.header}; or, if these are the bids, set the column option to price=${column.header}`
  );
}

function rowsForOneLot(log: Opening): string | undefined {
  const column = log.column(PAYMENT);
  if (!column?.required || log.contested.length <= log.auctions.length / 10) return undefined;
  return (
    `${shown(column.header)} is read as the price paid, but ${log.nameOf(log.contested[0])} has several rows. If they are bids, set the column option to price=HEADER and the prices option to bids. ` +
    'If each is a lot, set the auctions option to id-and-date or to row'
  );
}

function tooManyRows(log: Opening): string | undefined {
  if (log.id!.chosenBy !== 'custom' || log.rows.length <= AUCTION_ROWS.most * log.auctions.length)
    return undefined;
  return `${log.nameOf(log.auctions[0])} has ${log.auctions[0].length} rows, which is many for one auction. Set the auctions option to id if it is one, or to row if each row is an auction`;
}

function lotsInOneSale(log: Opening): string | undefined {
  // An auction with Outcry's own heading may well offer several lots.
  if (log.id!.chosenBy === 'option' || isHeaded(log.id!, [COLUMN.auction])) return undefined;
  const lot = log.others.find((other) => isHeaded(other, LOT_HEADINGS));
  const sale = lot && log.auctions.find((rows) => varies(rows, log.cells(lot)));
  if (!sale) return undefined;
  return `${log.nameOf(sale)} has several values of ${shown(lot.header)}. If each is an auction, set the column option to both auction_id=${log.id!.header} and auction_id=${lot.header}. If not, set the auctions option to id`;
}

/** Bids for one lot can arrive over days, so several dates alone prove nothing. */
function idOnManyDates(log: Opening): string | undefined {
  const time = log.column(COLUMN.time) ? log.numbers(COLUMN.time) : unreadTimes(log);
  if (!time) return undefined;
  const day = (row: number): number => dayOf(time(row));
  const spanOf = (rows: Group): number =>
    rows.reduce((last, row) => Math.max(last, day(row)), -Infinity) -
    rows.reduce((first, row) => Math.min(first, day(row)), Infinity);
  const spread = log.contested.filter((rows) => varies(rows, day));
  if (spread.length === 0 || spread.length < log.contested.length / 2) return undefined;
  const sittings = spread.map((rows) => groupsOf(rows, day).sort(([one], [other]) => day(one) - day(other)));
  const [signal, price] = [log.numbers('signal'), log.numbers(PRICE)];
  const top = (rows: Group): number => rows.reduce((most, row) => Math.max(most, price(row)), 0);
  const shared = sittings.flat().filter((rows) => rows.length > 1);
  const spanDays = quantile(Float64Array.from(spread, spanOf).sort(), 0.5);

  const isEachDayOneMoment = !(shareOf(shared, (rows) => varies(rows, time)) > 0.1);
  const standsApartByDay = shareOf(spread, (rows) => runCount(rows) > 1) > 0.9;
  const signalGoesByDay =
    shareOf(shared, (rows) => !varies(rows, signal)) > 0.95 &&
    shareOf(spread, (rows) => varies(rows, signal)) > 0.5;
  const topFalls =
    shareOf(sittings, (days) => days.some((rows, at) => at > 0 && top(rows) < top(days[at - 1]))) >= 0.25;
  const allRunThroughout = spanDays >= spanOf(log.rows) / 2;
  const isAnotherAuction =
    spanDays > OPEN_DAYS_MAX ||
    (allRunThroughout && standsApartByDay && (signalGoesByDay || (isEachDayOneMoment && topFalls)));
  if (!isAnotherAuction) return undefined;
  const [first, second] = sittings[0].map(
    ([row]) => `${new Date(time(row)).toISOString().slice(0, 10)} (line ${log.chunk.lines[row]})`,
  );
  return `${log.nameOf(spread[0])} is on both ${first} and ${second}, and most ids are on several dates. Set the auctions option to id-and-date if each sale numbers its auctions anew, or to id if one auction takes bids over days`;
}

/** The times in a column that was not read as the timestamp, if it holds nothing else. */
function unreadTimes(log: Opening): ((row: number) => number) | undefined {
  const column = log.others.find((other) => isHeaded(other, USUAL_HEADINGS[COLUMN.time]));
  if (!column) return undefined;
  for (const order of ['dmy', 'mdy'] as const) {
    const [reader, cell] = [new TimeReader(order), log.cells(column)];
    try {
      const times = log.rows.map((row) => reader.read(cell(row)));
      return (row) => times[row];
    } catch (error) {
      if (!(error instanceof BadCell)) throw error;
    }
  }
  return undefined;
}

/** Exports that were joined, each of which numbers its auctions from the start. */
function idsStartAgain(log: Opening): string | undefined {
  const key = log.numbers(COLUMN.auction);
  const returning = log.auctions.filter((rows) => runCount(rows) > 1);
  const runs = log.auctions.reduce((count, rows) => count + runCount(rows), 0);
  if (returning.length < EVIDENCE_MIN || log.rows.length < AUCTION_ROWS.least * runs) return undefined;

  const isInSameOrder = shareOf(returning, (rows) => !varies(startsOf(rows), (row) => key(row - 1))) >= 0.75;
  // Rows that are sorted by bidder also go through the ids again and again.
  if (!isInSameOrder || shareOf(returning, (rows) => log.repeatsBidder(rows) ?? true) < 0.5) return undefined;
  const lines = startsOf(returning[0]).map((row) => log.chunk.lines[row]);
  return `the ids start again: ${log.nameOf(returning[0])} is on line ${lines[0]} and again on line ${lines[1]}. If these are different auctions, send each part as its own file, or add the column that tells them apart as a second auction_id with the column option. If not, set the auctions option to id`;
}

function unreadIds(log: Opening): string | undefined {
  const column = log.others.find((other) => looksLikeIds(log, other));
  if (!column) return undefined;
  return `there is no auction_id column, but rows with the same ${shown(column.header)} seem to belong together. Set the column option to auction_id=${column.header}; or, if each row is an auction, set the auctions option to row`;
}

function looksLikeIds(log: Opening, column: Column): boolean {
  if (OTHER_WORD.test(column.header)) return false;
  const cell = log.cells(column);
  const groups = groupsOf(log.rows, cell);
  const size = log.rows.length / groups.length;
  if (groups.length < 2 || size < AUCTION_ROWS.least || size > AUCTION_ROWS.most) return false;
  const [namesAuction, namesId] = [AUCTION_WORD, ID_WORD].map((word) => word.test(column.header));
  if (namesAuction && namesId) return true;
  if (groups.length < EVIDENCE_MIN || shareOf(groups, (rows) => runCount(rows) === 1) < 0.9) return false;
  if (namesAuction) return true;
  // Any sorted column has runs. Those of ids are short and many, with new bidders in each, and are no measurements.
  if (shareOf(groups, (rows) => log.repeatsBidder(rows)) > 0.5) return false;
  const values = groups.map(([row]) => Number(cell(row)));
  const isTextOrCount =
    shareOf([...values.keys()], (at) => Number.isNaN(values[at]) || values[at] === values[at - 1] + 1) > 0.8;
  const isTelling =
    groups.length >= 10 * EVIDENCE_MIN
      ? namesId || isTextOrCount
      : namesId && log.column(COLUMN.bidder) !== undefined;
  return isTelling && size <= SHORT_RUN_ROWS_MAX;
}
