// The thread of one export. It answers each batch of records with the file's next bytes, and null with its last.
import { parentPort, workerData } from 'node:worker_threads';
import { AUCTION_COLUMNS, bidColumnsOf, bidRowsOf, shownColumns } from '../../core/formats/bid-rows.js';
import { formatNamed } from '../../core/formats/registry.js';
import type { FileFormat } from '../../files/output/file-formats.js';
import { ROW_WRITERS } from '../../files/output/row-writers.js';
import { pastAuctionOf } from '../auctions/past-auction.js';
import { storedAuctionOf } from '../journal/auction-records.js';
import type { JournalRecord } from '../journal/blocks.js';
import type { MarketSettings } from '../markets/settings.js';
import { type AuctionFilter, hasBidder, hasPublisher } from './auction-filter.js';
import { auctionCellsOf } from './auction-views.js';

export interface ExportTask {
  fileFormat: FileFormat;
  marketFormat: string;
  filter: AuctionFilter;
}

export interface Batch {
  records: JournalRecord[];
  bytes: number;
  /** The versions that no earlier batch needed. */
  settings: Map<number, MarketSettings>;
}

const { fileFormat, marketFormat, filter }: ExportTask = workerData;
const { side, bidders } = filter;
const auctionColumns = shownColumns(AUCTION_COLUMNS, side?.party);
const bidColumns = bidColumnsOf(formatNamed(marketFormat), side?.party);
const bidderAt = bidColumns.findIndex(({ name }) => name === 'bidder');
const writer = ROW_WRITERS[fileFormat]([...auctionColumns, ...bidColumns]);
const settingsByVersion = new Map<number, MarketSettings>();

function rowsOf(record: JournalRecord): unknown[][] {
  const auction = storedAuctionOf(record);
  if (!hasPublisher(filter, auction)) return [];
  const settings = settingsByVersion.get(auction.settingsVersion)!;
  const past = pastAuctionOf(auction, settings);
  if (!hasBidder(filter, past.request)) return [];
  const cells = auctionCellsOf(auction, settings);
  const start = auctionColumns.map(({ name }) => cells[name]);
  return bidRowsOf(formatNamed(settings.format), past, JSON.parse(auction.answer).winners, bidColumns, side)
    .filter((row) => bidders?.has(row[bidderAt] as string) ?? true)
    .map((row) => start.concat(row));
}

parentPort!.on('message', (batch: Batch | null) => {
  for (const [version, settings] of batch?.settings ?? []) settingsByVersion.set(version, settings);
  const bytes = batch ? writer.write(batch.records.flatMap(rowsOf), batch.bytes) : writer.finish();
  parentPort!.postMessage(bytes, [bytes.buffer as ArrayBuffer]);
});
