// The thread of one export. It answers each batch of records with pieces of the file and then null. A null batch
// asks for the file's end.
import { on } from 'node:events';
import { parentPort, workerData } from 'node:worker_threads';
import type { BaseRequest } from '../../core/contracts/format.js';
import { AUCTION_COLUMNS, bidColumnsOf, bidRowsOf, shownColumns } from '../../core/formats/bid-rows.js';
import { formatNamed } from '../../core/formats/registry.js';
import type { FileFormat } from '../../files/output/file-formats.js';
import { ROW_WRITERS } from '../../files/output/row-writers.js';
import { pastAuctionOf } from '../auctions/past-auction.js';
import { storedAuctionOf } from '../journal/auction-records.js';
import type { JournalRecord } from '../journal/blocks.js';
import type { LoadedModel } from '../markets/model-store.js';
import type { MarketSettings } from '../markets/settings.js';
import { type AuctionFilter, hasBidder, hasPublisher } from './auction-filter.js';
import { auctionCellsOf, cellFor } from './auction-views.js';
import { openPastModel, type PastModel } from './past-models.js';

export interface ExportTask {
  fileFormat: FileFormat;
  marketFormat: string;
  filter: AuctionFilter;
  /** Shared by both threads: the bytes that this one has posted and the other has not yet passed on. */
  backlog: Int32Array;
}

export interface Batch {
  records: JournalRecord[];
  /** The versions that no earlier batch needed. */
  settings: Map<number, MarketSettings>;
  /** The models that served these auctions. One that the batch before had too is not sent again. */
  models: Map<number, PastModel | undefined>;
}

const PIECE_BYTES = 512 * 1024;
const BACKLOG_BYTES_MAX = 8 * 1024 * 1024;

const { fileFormat, marketFormat, filter, backlog }: ExportTask = workerData;
const { side, bidders } = filter;
const auctionColumns = shownColumns(AUCTION_COLUMNS, side?.party);
const bidColumns = bidColumnsOf(formatNamed(marketFormat), side?.party);
const bidderAt = bidColumns.findIndex(({ name }) => name === 'bidder');
const writer = ROW_WRITERS[fileFormat]([...auctionColumns, ...bidColumns]);
const settingsByVersion = new Map<number, MarketSettings>();
const modelsByVersion = new Map<number, LoadedModel>();

/** `rowBytes` is about how large each is. They all repeat the auction's features, so they can far outweigh the record. */
function rowsOf(record: JournalRecord): { rows: unknown[][]; rowBytes: number } | undefined {
  const auction = storedAuctionOf(record);
  if (!hasPublisher(filter, auction)) return undefined;
  const settings = settingsByVersion.get(auction.settingsVersion)!;
  const past = pastAuctionOf(auction, settings, modelsByVersion.get(auction.model));
  if (!hasBidder(filter, past.request)) return undefined;
  const cells = auctionCellsOf(auction, settings);
  const start = auctionColumns.map(({ name }) => cells[name]);
  const rows = bidRowsOf(
    formatNamed(settings.format),
    past,
    JSON.parse(auction.answer).winners,
    bidColumns,
    side,
  )
    .filter((row) => bidders?.has(row[bidderAt] as string) ?? true)
    .map((row) =>
      start.concat(side ? row.map((cell, at) => cellFor(side, auction, bidColumns[at], cell)) : row),
    );
  const { features = {} }: BaseRequest & { features?: object } = past.request;
  return { rows, rowBytes: record.body!.length / rows.length + JSON.stringify(features).length };
}

function post(bytes: Uint8Array): void {
  for (let held; (held = Atomics.load(backlog, 0)) > BACKLOG_BYTES_MAX;) Atomics.wait(backlog, 0, held);
  Atomics.add(backlog, 0, bytes.length);
  parentPort!.postMessage(bytes, [bytes.buffer as ArrayBuffer]);
}

async function write({ records, settings, models }: Batch): Promise<void> {
  for (const version of modelsByVersion.keys()) if (!models.has(version)) modelsByVersion.delete(version);
  for (const [version, model] of models)
    if (model) modelsByVersion.set(version, await openPastModel(formatNamed(marketFormat), model));
  for (const [version, values] of settings) settingsByVersion.set(version, values);
  let [piece, pieceBytes] = [[] as unknown[][], 0];
  for (const record of records) {
    const { rows = [], rowBytes = 0 } = rowsOf(record) ?? {};
    for (const row of rows) {
      piece.push(row);
      if ((pieceBytes += rowBytes) < PIECE_BYTES) continue;
      post(writer.write(piece, pieceBytes));
      [piece, pieceBytes] = [[], 0];
    }
  }
  post(writer.write(piece, pieceBytes));
}

for await (const [batch] of on(parentPort!, 'message') as AsyncIterable<[Batch | null]>) {
  if (batch) await write(batch);
  else post(writer.finish());
  parentPort!.postMessage(null);
}
