import { Injectable } from '@nestjs/common';
import type { Static } from '@sinclair/typebox';
import { LRUCache } from 'lru-cache';
import { LIMITS } from '../../core/base/limits.js';
import { Problem } from '../../core/base/problem.js';
import { checkerFor, Closed, Id } from '../../core/base/schema.js';
import { checkedEntry, type Entry, withEntries } from '../../core/sales/entries.js';
import { type Lot, trialContext, underReserve } from '../../core/sales/lots.js';
import type { Caller } from '../../platform/auth/caller.js';
import { int4Array } from '../../platform/database/binary-arrays.js';
import { Database } from '../../platform/database/database.js';
import type { Sale } from '../../platform/database/generated/client.js';
import { callFunction } from '../../platform/database/sql.js';
import { Batcher } from '../../platform/runtime/batcher.js';
import type { Waiter } from '../../platform/runtime/thread-pool.js';
import { clearWithoutStalling } from '../auctions/long-search.js';
import { isServed } from '../markets/arms.js';
import type { Market } from '../markets/market.js';
import { pastMarketOf } from '../markets/past-market.js';
import { AUCTION_ROW, type AuctionRow, notOpen, SEALED_ENTRIES, saleNamed } from './sale-rows.js';
import type { Receipt } from './sales.dto.js';
import { Seal } from './seal.js';

/** What is cached never changes. Only retention frees a sale's name, a day or more after it has ended. */
const CACHE = { ttl: 60_000, sales: 1_000, auctionBytes: 16 * 1024 * 1024, rowBytes: 200 };

export interface BidPath {
  sale: string;
  auction: string;
  bidder: string;
}

interface OpenedSale {
  sale: Sale;
  /** As it was when the sale opened. */
  market: Market;
  seal: Seal;
}

interface Write {
  saleId: number;
  place: number;
  bidder: string;
  bidCount: number;
  countMax: number;
  /** Null withdraws. */
  sealed: string | null;
}

type Written = number | 'closed' | 'full';

const checkIds = checkerFor(Closed({ auction: Id, bidder: Id }));

function tooLargeEntry(): Problem {
  return new Problem('too-large', `one bidder's bids take more than ${LIMITS.saleBytesPerBidderMax} bytes`);
}

/** Takes and withdraws bids. No answer or refusal from here holds a price. */
@Injectable()
export class SaleBids {
  private readonly writes = new Batcher((writes: Write[]) => this.write(writes));
  private readonly reads = new Batcher((keys: [saleId: number, id: string][]) => this.read(keys));
  private readonly sales = new LRUCache<string, OpenedSale>({ max: CACHE.sales, ttl: CACHE.ttl });
  private readonly auctions = new LRUCache<string, AuctionRow>({
    maxSize: CACHE.auctionBytes,
    sizeCalculation: ({ request }) => request.length + CACHE.rowBytes,
  });

  constructor(private readonly database: Database) {}

  async place(
    today: Market,
    path: BidPath,
    body: unknown,
    bodyBytes: number,
    caller: Caller,
    waiter: Waiter,
  ): Promise<Static<typeof Receipt>> {
    const { auction, bidder } = path;
    const [opened, row] = await this.find(today, path, caller);
    const { format, settings } = opened.market;
    const lot = underReserve(format, JSON.parse(row.request), row.reserveMicros, isServed(row.arm));
    if (bodyBytes > LIMITS.saleBytesPerBidderMax) throw tooLargeEntry();
    const isFromSeller = !caller.party && caller.has('auction');
    const entry = checkedEntry(format, settings, lot, { bidder, body, isFromSeller });
    const sealed = opened.seal.close(entry);
    if (sealed.length > LIMITS.saleBytesPerBidderMax) throw tooLargeEntry();
    await this.tryClearing(opened, row, lot, bidder, entry, waiter);
    const countMax = format.sale.bidLimits(lot, settings).perAuction;
    const write = { bidder, bidCount: entry.bids.length, countMax, sealed };
    const placedAtMs = await this.commit(today, opened.sale, row, write);
    return { auction, bidder, placedAt: new Date(placedAtMs).toISOString() };
  }

  async withdraw(today: Market, path: BidPath, caller: Caller): Promise<void> {
    const [{ sale }, row] = await this.find(today, path, caller);
    const write = { bidder: path.bidder, bidCount: 0, countMax: LIMITS.bidsPerAuctionMax, sealed: null };
    await this.commit(today, sale, row, write);
  }

  private async find(today: Market, path: BidPath, caller: Caller): Promise<[OpenedSale, AuctionRow]> {
    const { auction, bidder } = checkIds({ auction: path.auction, bidder: path.bidder });
    if (!caller.reachesBidder(bidder))
      throw new Problem('forbidden', `this key bids only for ${caller.bidders.join(', ')}`);
    const saleKey = `${today.id}/${path.sale}`;
    let opened = this.sales.get(saleKey);
    if (!opened) {
      const sale = await saleNamed(this.database, today, path.sale);
      opened = {
        sale,
        market: await pastMarketOf(this.database, today, sale),
        seal: new Seal(today.secret),
      };
      this.sales.set(saleKey, opened);
    }
    const auctionKey = `${opened.sale.id}/${auction}`;
    const row = this.auctions.get(auctionKey) ?? (await this.reads.submit([[opened.sale.id, auction]]))[0];
    if (!row) throw new Problem('not-found', `the sale ${path.sale} has no auction ${auction}`);
    this.auctions.set(auctionKey, row);
    return [opened, row];
  }

  /** Clears the auction with this entry, and with the others too where they could make it too hard. */
  private async tryClearing(
    { sale, market: { format, settings }, seal }: OpenedSale,
    { place }: AuctionRow,
    lot: Lot,
    bidder: string,
    entry: Entry,
    waiter: Waiter,
  ): Promise<void> {
    const [others] = format.sale.needsFullTrial?.(lot)
      ? await this.database.query<{ sealed: string | null }>(
          `SELECT ${SEALED_ENTRIES} AS sealed FROM sale_bids WHERE sale_id = $1 AND place = $2 AND bidder <> $3`,
          [sale.id, place, bidder],
        )
      : [];
    const request = withEntries(lot, [entry, ...seal.open(others?.sealed ?? null)]);
    await clearWithoutStalling(format, request, trialContext(settings), null, {
      owner: sale.marketId,
      waiter,
    });
  }

  private async commit(
    today: Market,
    sale: Sale,
    { id, place }: AuctionRow,
    write: Omit<Write, 'saleId' | 'place'>,
  ): Promise<number> {
    const [written] = await this.writes.submit([{ saleId: sale.id, place, ...write }], write.sealed?.length);
    if (written === 'closed') throw notOpen(await saleNamed(this.database, today, sale.name));
    if (written !== 'full') return written;
    throw new Problem(
      'too-large',
      `auction ${id} is full: it takes ${write.countMax} bids, in ${LIMITS.auctionBytesMax} bytes`,
    );
  }

  private async read(keys: [saleId: number, id: string][]): Promise<(AuctionRow | undefined)[]> {
    const rows = await this.database.query<AuctionRow & { at: number }>(
      `SELECT at::int - 1 AS at, a.* FROM unnest($1::int[], $2::text[]) WITH ORDINALITY k (s, i, at),
         LATERAL (SELECT ${AUCTION_ROW} FROM sale_auctions WHERE id = i AND sale_id + 0 = s LIMIT 1) a`,
      [keys.map(([saleId]) => saleId), keys.map(([, id]) => id)],
    );
    const found = new Map(rows.map((row) => [row.at, row]));
    return keys.map((_, at) => found.get(at));
  }

  private async write(writes: Write[]): Promise<Written[]> {
    // The sort is stable, so a bidder's later change still comes later.
    const sorted = writes.toSorted((one, other) => one.saleId - other.saleId || one.place - other.place);
    const results = await callFunction<Written[]>(this.database, 'place_sale_bids', {
      sale_ids: int4Array(sorted, ({ saleId }) => saleId),
      places: int4Array(sorted, ({ place }) => place),
      bid_counts: int4Array(sorted, ({ bidCount }) => bidCount),
      count_limits: int4Array(sorted, ({ countMax }) => countMax),
      byte_limit: LIMITS.auctionBytesMax,
      bidders: sorted.map(({ bidder }) => bidder),
      texts: sorted.map(({ sealed }) => sealed),
    });
    const byWrite = new Map(sorted.map((write, at) => [write, results[at]]));
    return writes.map((write) => byWrite.get(write)!);
  }
}
