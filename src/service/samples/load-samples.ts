import { setImmediate as nextTurn } from 'node:timers/promises';
import { wideHash } from '../../core/base/hash.js';
import { LIMITS } from '../../core/base/limits.js';
import type { Format } from '../../core/contracts/format.js';
import type { BaseSettings } from '../../core/contracts/settings.js';
import { SampleBuilder } from '../../core/samples/builder.js';
import { COLUMN, fillLabel, type Samples } from '../../core/samples/table.js';
import type { Queries } from '../../platform/database/sql.js';
import { pastAuctionOf, type PastAuctionRow } from '../auctions/past-auction.js';
import { decodeChunk, type StoredChunk } from './chunk-codec.js';
import { NewestRows } from './newest-rows.js';
import type { StreamedRow } from './streamed.js';

/** A table whose rows each hold one auction. */
interface AuctionTable<Row> {
  name: string;
  columns: string;
  condition: string;
  /** Orders the rows of one commit. */
  tieBreak: string;
  bidCount: string;
  /** Where its pages stand among pieces of equal time. */
  place: number;
  addRows(row: Row & PagedRow, builder: SampleBuilder): void;
}

interface PagedRow {
  id: string;
  timeMs: number;
  /** In full, since a `Date` would drop the microseconds. */
  createdAt: string;
  tieBreak: number;
}

type LiveRow = PastAuctionRow & { settingsVersion: number };

const PAGE = { auctions: 5000, bids: 50_000 };
const millisecondsOf = (column: string): string => `floor(extract(epoch FROM ${column}) * 1000)::float8`;

/** A market's newest samples from every source, in whole auctions, oldest first. */
export async function loadSamples(
  sql: Queries,
  marketId: number,
  format: Format,
  countMax: number = LIMITS.samplesPerRefitMax,
): Promise<Samples> {
  const newest = new NewestRows(countMax);
  await readPages(sql, marketId, await liveAuctions(sql, marketId, format), newest);
  await readPages(sql, marketId, STREAMED_SAMPLES, newest);
  await readImports(sql, marketId, newest);
  return newest.finish();
}

/** Sources may use one id for different auctions, which must not merge. Live auctions keep their keys. */
function keyWithin(source: number, key: number): number {
  return Math.abs(key - source);
}

async function liveAuctions(sql: Queries, marketId: number, format: Format): Promise<AuctionTable<LiveRow>> {
  const versions = await sql.query<{ version: number; settings: BaseSettings }>(
    'SELECT version, settings FROM settings_versions WHERE market_id = $1',
    [marketId],
  );
  const settingsOf = new Map(versions.map(({ version, settings }) => [version, settings]));
  return {
    name: 'auctions',
    columns: `settings_version AS "settingsVersion", arm, quoted_reserve_micros AS "quotedReserveMicros", request, trace`,
    condition: 'NOT test',
    tieBreak: '0::int',
    bidCount: 'bid_count',
    place: 2 ** 52,
    addRows(row, builder) {
      const { id, timeMs, settingsVersion } = row;
      const settings = settingsOf.get(settingsVersion);
      // It was cleared after this read began, or just as the empty market changed its format.
      if (!settings || !format.names.includes(settings.format)) return;
      const key = wideHash(id);
      format.addSamples(pastAuctionOf(row, settings), builder, (bidder) => {
        builder.addRow();
        builder.setNumber(COLUMN.auction, key);
        builder.setNumber(COLUMN.time, timeMs);
        builder.setLabel(COLUMN.bidder, bidder);
      });
    },
  };
}

const STREAMED_SAMPLES: AuctionTable<{ rows: string }> = {
  name: 'streamed_samples',
  columns: 'rows',
  condition: 'true',
  tieBreak: 'place',
  bidCount: 'row_count',
  place: 2 ** 51,
  addRows({ id, timeMs, rows }, builder) {
    const key = keyWithin(1, wideHash(id));
    for (const row of JSON.parse(rows) as StreamedRow[]) {
      builder.addRow();
      for (const name in row) {
        const value = row[name];
        if (typeof value === 'number') builder.setNumber(name, value);
        else builder.setLabel(name, value ?? undefined);
      }
      builder.setNumber(COLUMN.auction, key);
      // A sender's clock cannot keep a sample among the newest.
      builder.setNumber(COLUMN.time, Math.min(timeMs, Number(row[COLUMN.time] ?? timeMs)));
    }
  },
};

/** Reads backwards in time until enough rows are newer than the next page. */
async function readPages<Row>(
  sql: Queries,
  marketId: number,
  table: AuctionTable<Row>,
  newest: NewestRows,
): Promise<void> {
  const { name, columns, condition, tieBreak, bidCount } = table;
  const order = 'ORDER BY created_at DESC, "tieBreak" DESC, id DESC';
  // Shown the limit, a planner with stale statistics would sort all of a market's rows for each page.
  const pageBefore = (last: Omit<PagedRow, 'timeMs'>): Promise<(Row & PagedRow)[]> =>
    sql.query(
      `SELECT id, "tieBreak", created_at::text AS "createdAt", ${millisecondsOf('created_at')} AS "timeMs", ${columns}
       FROM (
         SELECT *, sum(${bidCount}) OVER (${order} ROWS UNBOUNDED PRECEDING) - ${bidCount} AS bids_before
         FROM (
           SELECT *, ${tieBreak} AS "tieBreak" FROM ${name}
           WHERE market_id = $1 AND ${condition} AND created_at <= $2 AND (created_at, ${tieBreak}, id) < ($2, $3, $4)
           ${order} LIMIT (SELECT ${PAGE.auctions})
         ) page
       ) counted WHERE bids_before < ${PAGE.bids} ${order}`,
      [marketId, last.createdAt, last.tieBreak, last.id],
    );
  let page = await pageBefore({ createdAt: 'infinity', tieBreak: 0, id: '' });
  for (let place = table.place; page.length > 0 && newest.wants(page[0].timeMs); place--) {
    const addPage = async (rows: (Row & PagedRow)[]): Promise<void> => {
      // Lets the next query leave first, so that the database works meanwhile.
      await nextTurn();
      const builder = new SampleBuilder();
      for (const row of rows.toReversed()) table.addRows(row, builder);
      newest.add(place, builder.finish());
    };
    [page] = await Promise.all([pageBefore(page.at(-1)!), addPage(page)]);
  }
}

async function readImports(sql: Queries, marketId: number, newest: NewestRows): Promise<void> {
  const chunks = await sql.query<{
    id: string;
    source: number;
    pricing: string;
    importedMs: number;
    newestMs: number;
  }>(
    `SELECT c.id, i.source, i.pricing, i.ms AS "importedMs", coalesce(c.newest_ms, i.ms) AS "newestMs"
     FROM sample_chunks c JOIN (
       SELECT id, pricing, ${millisecondsOf('created_at')} AS ms, 1 + row_number() OVER (ORDER BY started_at, id)::int AS source
       FROM imports WHERE market_id = $1 AND state = 'visible' AND accepted > 0
     ) i ON i.id = c.import_id
     ORDER BY "newestMs" DESC, c.id DESC`,
    [marketId],
  );
  for (const { id, source, pricing, importedMs, newestMs } of chunks) {
    if (!newest.wants(newestMs)) return;
    const [stored] = await sql.query<StoredChunk>('SELECT keys, cells FROM sample_chunks WHERE id = $1', [
      id,
    ]);
    // Its import has just been withdrawn.
    if (!stored) continue;
    const rows = decodeChunk(stored);
    rows.numbers.set(
      COLUMN.auction,
      rows.numbers.get(COLUMN.auction)!.map((key) => keyWithin(source, key)),
    );
    if (!rows.numbers.has(COLUMN.time))
      rows.numbers.set(COLUMN.time, new Float64Array(rows.rowCount).fill(importedMs));
    fillLabel(rows, COLUMN.pricing, pricing);
    newest.add(Number(id), rows);
  }
}
