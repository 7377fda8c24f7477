import { Problem } from '../../core/base/problem.js';
import { NAME_PATTERN } from '../../core/base/schema.js';
import type { Database } from '../../platform/database/database.js';
import type { Sale } from '../../platform/database/generated/client.js';
import type { Queries } from '../../platform/database/sql.js';
import type { Market } from '../markets/market.js';
import { ENTRY_SEPARATOR } from './seal.js';

const PAGE_AUCTIONS = 2_000;

export interface AuctionRow {
  place: number;
  id: string;
  arm: number;
  reserveMicros: number | null;
  /** JSON, as it was sent. */
  request: string;
  warning: string | null;
  bidCount: number;
  bidBytes: number;
  refusal: string | null;
}

export const AUCTION_ROW = `place, id, arm, reserve_micros::float8 AS "reserveMicros", request, warning,
  bid_count AS "bidCount", bid_bytes AS "bidBytes", refusal`;

/** Joins entries in a fixed order, so that every replica makes the same auction of them. */
export const SEALED_ENTRIES = `string_agg(sealed, '${ENTRY_SEPARATOR}' ORDER BY bidder)`;

export async function findSale(database: Database, { id }: Market, name: string): Promise<Sale | null> {
  if (!NAME_PATTERN.test(name)) return null;
  return database.prisma.sale.findUnique({ where: { marketId_name: { marketId: id, name } } });
}

export async function saleNamed(database: Database, market: Market, name: string): Promise<Sale> {
  const sale = await findSale(database, market, name);
  if (!sale) throw new Problem('not-found', `there is no sale ${name.slice(0, 100)}`);
  return sale;
}

export function notOpen({ name, status, closesAt }: Sale): Problem {
  const why = status === 'cancelled' ? 'was cancelled' : `closed at ${closesAt.toISOString()}`;
  return new Problem('wrong-state', `the sale ${name} ${why}`);
}

export async function auctionRowsOf(sql: Queries, { id, auctionCount }: Sale): Promise<AuctionRow[]> {
  const rows: AuctionRow[] = [];
  for (let first = 0; first < auctionCount; first += PAGE_AUCTIONS)
    rows.push(
      ...(await sql.query<AuctionRow>(
        `SELECT ${AUCTION_ROW} FROM sale_auctions WHERE sale_id = $1 AND place >= $2 AND place < $3 ORDER BY place`,
        [id, first, first + PAGE_AUCTIONS],
      )),
    );
  return rows;
}

/** Bounds on what is stored, cleared or read back at once, which keep each statement and each turn short. */
const RUN = { auctions: 250, bids: 2_500, bytes: 1024 * 1024 };

/** Splits a sale's auctions into runs of adjacent ones. */
export function runsOf<Row extends Pick<AuctionRow, 'request'> & Partial<AuctionRow>>(rows: Row[]): Row[][] {
  const runs: Row[][] = [];
  let [bids, bytes] = [Infinity, 0];
  for (const row of rows) {
    const { bidCount = 0, bidBytes = 0, request } = row;
    bids += bidCount;
    bytes += bidBytes + request.length;
    if (bids > RUN.bids || bytes > RUN.bytes || runs.at(-1)!.length === RUN.auctions) {
      runs.push([]);
      [bids, bytes] = [bidCount, bidBytes + request.length];
    }
    runs.at(-1)!.push(row);
  }
  return runs;
}
