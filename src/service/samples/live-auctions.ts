import { wideHash } from '../../core/base/hash.js';
import { SampleBuilder } from '../../core/samples/builder.js';
import { COLUMN, FEATURE_PREFIX } from '../../core/samples/table.js';
import type { Queries } from '../../platform/database/sql.js';
import type { AuctionFinder } from '../journal/auction-finder.js';
import type { Market } from '../markets/market.js';
import { type HeldChunk, HeldRows, type RowsOrigin } from './held-rows.js';
import { addLiveRows } from './live-rows.js';

const IDS_PER_READ = 2000;

/** The auctions that ran here under ids that an arriving file has too. */
export class LiveAuctions {
  private readonly chunks: HeldChunk[] = [];
  private readonly columns = new Set<string>();
  private readonly foundKeys = new Set<number>();

  constructor(
    private readonly database: Queries,
    private readonly finder: AuctionFinder,
    private readonly market: Market,
  ) {}

  async lookUp(rowIds: string[]): Promise<void> {
    if (rowIds.length === 0 || !(await this.hasAny())) return;
    const ids = [...new Set(rowIds)];
    for (let from = 0; from < ids.length; from += IDS_PER_READ)
      await this.add(ids.slice(from, from + IDS_PER_READ));
  }

  /** They are compared by their bids alone, since a log may describe the rest in its own way. */
  heldLike(file: RowsOrigin): HeldRows {
    const bidColumns = file.bidColumns.filter((name) => this.columns.has(name) && name !== COLUMN.time);
    const columns = file.hasDatedKeys ? [...bidColumns, COLUMN.time] : bidColumns;
    return new HeldRows(
      { id: '', pricing: file.pricing, columns, bidColumns, hasDatedKeys: false, lastKey: null },
      this.chunks,
    );
  }

  private async hasAny(): Promise<boolean> {
    const found = await this.database.query(
      'SELECT FROM recent_blocks WHERE market_id = $1 UNION ALL SELECT FROM packed_blocks WHERE market_id = $1 LIMIT 1',
      [this.market.id],
    );
    return found.length > 0;
  }

  private async add(ids: string[]): Promise<void> {
    const { format, settings } = this.market;
    const builder = new SampleBuilder();
    for (const auction of (await this.finder.find(this.market, ids)).values()) {
      const key = wideHash(auction.id);
      if (auction.isTest || this.foundKeys.has(key)) continue;
      this.foundKeys.add(key);
      addLiveRows(builder, format, auction, settings);
    }
    if (builder.rowCount === 0) return;
    const rows = builder.finish();
    for (const columns of [rows.numbers, rows.labels]) {
      for (const name of columns.keys()) {
        if (name.startsWith(FEATURE_PREFIX)) columns.delete(name);
        else this.columns.add(name);
      }
    }
    this.chunks.push({ id: '', keys: rows.numbers.get(COLUMN.auction)!, read: async () => rows });
  }
}
