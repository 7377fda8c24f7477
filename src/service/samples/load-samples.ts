import { setImmediate as nextTurn } from 'node:timers/promises';
import { wideHash } from '../../core/base/hash.js';
import { LIMITS } from '../../core/base/limits.js';
import { sum } from '../../core/base/statistics.js';
import { withoutUnpaidBids } from '../../core/billing/unpaid-bids.js';
import type { Format } from '../../core/contracts/format.js';
import type { BaseSettings } from '../../core/contracts/settings.js';
import { SampleBuilder } from '../../core/samples/builder.js';
import { COLUMN, fillLabel, filterRows, type Samples } from '../../core/samples/table.js';
import type { Queries } from '../../platform/database/sql.js';
import { readPaidShares } from '../events/win-ledger.js';
import { placedAuctionOf, type StoredAuction, storedAuctionOf } from '../journal/auction-records.js';
import { KIND } from '../journal/blocks.js';
import { commitRange, scanJournal, type Search } from '../journal/journal.js';
import { decodeChunk, type StoredChunk } from './chunk-codec.js';
import { addLiveRows } from './live-rows.js';
import { NewestRows } from './newest-rows.js';
import { Spread, SPREAD_MS } from './spread.js';
import type { StreamedRow } from './streamed.js';

interface StreamedPageRow {
  id: string;
  timeMs: number;
  /** In full, since a `Date` would drop the microseconds. */
  createdAt: string;
  place: number;
  rowCount: number;
  rows: string;
}

/** Where each source's pieces stand among those of equal time. */
const PLACE = { live: 2 ** 52, streamed: 2 ** 51 };
const PAGE = { auctions: 5000, bids: 50_000 };
/** A source's traffic starts after this share of the wanted rows, so that a few trials long ago do not stretch it. */
const STRAY_SHARE = 0.01;
const millisecondsOf = (column: string): string => `floor(extract(epoch FROM ${column}) * 1000)::float8`;

/**
 * A market's samples from every source, in whole auctions, oldest first, without bids that are not paid. If there are
 * too many, it takes the newest, or with `spreads` a sample of the recent weeks.
 */
export async function loadSamples(
  sql: Queries,
  marketId: number,
  format: Format,
  countMax: number = LIMITS.samplesPerRefitMax,
  { spreads = false } = {},
): Promise<Samples> {
  const newest = new NewestRows(countMax);
  const isBusy = spreads && (await sampleCount(sql, marketId)) > countMax;
  const spreadOf = async (startOf: typeof startOfAuctions): Promise<Spread | undefined> => {
    const sinceMs = isBusy ? await startOf(sql, marketId, Math.ceil(STRAY_SHARE * countMax)) : undefined;
    return sinceMs === undefined ? undefined : new Spread(countMax, sinceMs);
  };
  await readLiveAuctions(sql, marketId, format, newest, await spreadOf(startOfAuctions));
  await readStreamed(sql, marketId, newest, await spreadOf(startOfStreamed));
  await readImports(sql, marketId, newest, isBusy ? countMax : Infinity);
  return withoutUnpaidBids(newest.finish(), format.priceColumn);
}

async function sampleCount(sql: Queries, marketId: number): Promise<number> {
  const [{ count }] = await sql.query<{ count: number }>(
    'SELECT coalesce(sum(samples), 0)::float8 AS count FROM all_tallies WHERE market_id = $1',
    [marketId],
  );
  return count;
}

/** The time by which the oldest stored auctions come to so many rows, if they do. */
async function startOfAuctions(
  sql: Queries,
  marketId: number,
  rowCount: number,
): Promise<number | undefined> {
  for await (const { records } of scanJournal(sql, { marketId, kind: KIND.auctions })) {
    for (const { isTest, bidCount, atMs } of records.map(placedAuctionOf))
      if (!isTest && (rowCount -= Math.max(1, bidCount)) <= 0) return atMs;
  }
  return undefined;
}

async function startOfStreamed(
  sql: Queries,
  marketId: number,
  rowCount: number,
): Promise<number | undefined> {
  const [start] = await sql.query<{ timeMs: number }>(
    `SELECT ${millisecondsOf('created_at')} AS "timeMs" FROM (
       SELECT created_at, sum(row_count) OVER (ORDER BY created_at) AS rows_so_far FROM (
         SELECT created_at, row_count FROM streamed_samples WHERE market_id = $1 ORDER BY created_at LIMIT (SELECT $2::int)
       ) oldest
     ) counted WHERE rows_so_far >= $2 ORDER BY created_at LIMIT 1`,
    [marketId, rowCount],
  );
  return start?.timeMs;
}

/** Sources may use one id for different auctions, which must not merge. Live auctions keep their keys. */
function keyWithin(source: number, key: number): number {
  return Math.abs(key - source);
}

/** Like the other sources, it reads backwards in time until enough rows are newer than what is left. */
async function readLiveAuctions(
  sql: Queries,
  marketId: number,
  format: Format,
  newest: NewestRows,
  spread: Spread | undefined,
): Promise<void> {
  const versions = await sql.query<{ version: number; settings: BaseSettings }>(
    'SELECT version, settings FROM settings_versions WHERE market_id = $1',
    [marketId],
  );
  const settingsOf = new Map(versions.map(({ version, settings }) => [version, settings]));
  let [place, bidCount] = [PLACE.live, 0];
  let piece: StoredAuction[] = [];
  const addPiece = async (): Promise<void> => {
    const paidSharesOf = await readPaidShares(sql, piece);
    const builder = new SampleBuilder();
    for (const auction of piece.reverse()) {
      const settings = settingsOf.get(auction.settingsVersion);
      // It was cleared after this read began, or just as the empty market changed its format.
      if (auction.isTest || !settings || !format.names.includes(settings.format)) continue;
      addLiveRows(builder, format, auction, settings, paidSharesOf(auction));
    }
    newest.add(place--, builder.finishWithCommonFeatures());
    [piece, bidCount] = [[], 0];
  };
  for await (const auctions of auctionsBackwards(sql, marketId, spread)) {
    if (auctions.length > 0 && !newest.wants(auctions[0].atMs)) break;
    for (const auction of auctions) {
      piece.push(auction);
      bidCount += auction.bidCount;
    }
    if (piece.length >= PAGE.auctions || bidCount >= PAGE.bids) await addPiece();
  }
  await addPiece();
}

/** Block by block. Where it skips, it starts again at a block's end, so that it unpacks nothing in between. */
async function* auctionsBackwards(
  sql: Queries,
  marketId: number,
  spread: Spread | undefined,
): AsyncGenerator<StoredAuction[]> {
  let search: Search | undefined = { marketId, kind: KIND.auctions, withBodies: true, isNewestFirst: true };
  while (search) {
    const current: Search = search;
    search = undefined;
    for await (const { records, end } of scanJournal(sql, current)) {
      const auctions: StoredAuction[] = [];
      let skipToMs: number | undefined;
      for (let at = 0; at < records.length && skipToMs === undefined; at++) {
        const auction = (auctions[at] = storedAuctionOf(records[at]));
        if (!auction.isTest) skipToMs = spread?.skipAfter(Math.max(1, auction.bidCount), auction.atMs);
      }
      yield auctions;
      if (skipToMs === undefined) continue;
      const [firstSkipped] = await commitRange(sql, { ...current, fromMs: skipToMs });
      search = { ...current, after: end, lastCommit: firstSkipped - 1 };
      break;
    }
  }
}

async function readStreamed(
  sql: Queries,
  marketId: number,
  newest: NewestRows,
  spread: Spread | undefined,
): Promise<void> {
  const order = 'ORDER BY created_at DESC, place DESC, id DESC';
  // Shown the limit, a planner with stale statistics would sort all of a market's rows for each page.
  const pageBefore = (
    last: Pick<StreamedPageRow, 'createdAt' | 'place' | 'id'>,
  ): Promise<StreamedPageRow[]> =>
    sql.query(
      `SELECT id, place, row_count AS "rowCount", created_at::text AS "createdAt", ${millisecondsOf('created_at')} AS "timeMs", rows FROM (
         SELECT *, sum(row_count) OVER (${order} ROWS UNBOUNDED PRECEDING) - row_count AS bids_before FROM (
           SELECT * FROM streamed_samples WHERE market_id = $1 AND created_at <= $2 AND (created_at, place, id) < ($2, $3, $4)
           ${order} LIMIT (SELECT ${PAGE.auctions})
         ) page
       ) counted WHERE bids_before < ${PAGE.bids} ${order}`,
      [marketId, last.createdAt, last.place, last.id],
    );

  let page = await pageBefore({ createdAt: 'infinity', place: 0, id: '' });
  for (let place = PLACE.streamed; page.length > 0 && newest.wants(page[0].timeMs); place--) {
    const addPage = async (samples: StreamedPageRow[]): Promise<void> => {
      // Lets the next query leave first, so that the database works meanwhile.
      await nextTurn();
      const builder = new SampleBuilder();
      for (const sample of samples.toReversed()) addStreamed(sample, builder);
      newest.add(place, builder.finish());
    };
    let [count, skipToMs]: [number, number?] = [0];
    for (; count < page.length && skipToMs === undefined; count++)
      skipToMs = spread?.skipAfter(page[count].rowCount, page[count].timeMs);
    const last =
      skipToMs === undefined
        ? page[count - 1]
        : { createdAt: new Date(skipToMs).toISOString(), place: 0, id: '' };
    [page] = await Promise.all([pageBefore(last), addPage(page.slice(0, count))]);
  }
}

function addStreamed({ id, timeMs, rows }: StreamedPageRow, builder: SampleBuilder): void {
  const key = keyWithin(1, wideHash(id));
  for (const row of JSON.parse(rows) as StreamedRow[]) {
    builder.addRow();
    for (const name in row) {
      const value = row[name];
      if (typeof value === 'number') builder.setNumber(name, value);
      else builder.setLabel(name, value ?? undefined);
    }
    builder.setNumber(COLUMN.auction, key);
    builder.setNumber(COLUMN.traffic, 1);
    // A sender's clock cannot keep a sample among the newest.
    builder.setNumber(COLUMN.time, Math.min(timeMs, Number(row[COLUMN.time] ?? timeMs)));
  }
}

/** Thins the dated rows of the recent weeks to `spreadCount`. It goes by key, since an auction may span chunks. */
async function readImports(
  sql: Queries,
  marketId: number,
  newest: NewestRows,
  spreadCount: number,
): Promise<void> {
  const chunks = await sql.query<{
    id: string;
    source: number;
    pricing: string;
    importedMs: number;
    newestMs: number;
    datedCount: number;
  }>(
    `SELECT c.id, i.source, i.pricing, i.ms AS "importedMs", coalesce(c.newest_ms, i.ms) AS "newestMs",
       CASE WHEN c.newest_ms IS NULL THEN 0 ELSE octet_length(c.keys) / 8 END AS "datedCount"
     FROM sample_chunks c JOIN (
       SELECT id, pricing, ${millisecondsOf('created_at')} AS ms, 1 + row_number() OVER (ORDER BY started_at, id)::int AS source
       FROM imports WHERE market_id = $1 AND state = 'visible' AND accepted > 0
     ) i ON i.id = c.import_id
     ORDER BY "newestMs" DESC, c.id DESC`,
    [marketId],
  );
  const dated = chunks.filter(({ datedCount }) => datedCount > 0);
  const recent = dated.filter(({ newestMs }) => newestMs > dated[0].newestMs - SPREAD_MS);
  const keptShare = spreadCount / sum(recent.map(({ datedCount }) => datedCount));
  for (const { id, source, pricing, importedMs, newestMs, datedCount } of chunks) {
    if (!newest.wants(newestMs)) return;
    const [stored] = await sql.query<StoredChunk>('SELECT keys, cells FROM sample_chunks WHERE id = $1', [
      id,
    ]);
    // Its import has just been withdrawn.
    if (!stored) continue;
    const whole = decodeChunk(stored);
    const keys = whole.numbers.get(COLUMN.auction)!;
    const rows =
      datedCount > 0 ? filterRows(whole, (row) => keys[row] % 2 ** 20 < keptShare * 2 ** 20) : whole;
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
