import { Injectable } from '@nestjs/common';
import { LIMITS } from '../../core/base/limits.js';
import { Problem } from '../../core/base/problem.js';
import { ResultSheet } from '../../core/sales/results.js';
import { csvLines } from '../../files/output/csv.js';
import type { Caller } from '../../platform/auth/caller.js';
import { Database } from '../../platform/database/database.js';
import type { Sale } from '../../platform/database/generated/client.js';
import { mapInTurns, nextTurn } from '../../platform/runtime/turns.js';
import { pastAuctionOf } from '../auctions/past-auction.js';
import { AuctionFinder } from '../journal/auction-finder.js';
import type { Market } from '../markets/market.js';
import { pastMarketOf } from '../markets/past-market.js';
import { freeingIds, SaleClosing } from './sale-closing.js';
import { auctionRowsOf, notOpen, runsOf, saleNamed } from './sale-rows.js';
import {
  closingTimeOf,
  publicViewOf,
  type SaleSummary,
  type SaleView,
  sellersViewOf,
  summaryOf,
} from './sales.dto.js';
import { Seal } from './seal.js';

const LINES_PER_TURN = 1_000;

const IS_OPEN = `status = 'open' AND closes_at > coalesce((SELECT clock FROM markets m WHERE m.id = market_id), clock_timestamp())`;

/** Reads sales, puts them off and cancels them. */
@Injectable()
export class SalesService {
  constructor(
    private readonly database: Database,
    private readonly finder: AuctionFinder,
    private readonly closing: SaleClosing,
  ) {}

  async list(market: Market): Promise<SaleSummary[]> {
    const sales = await this.database.prisma.sale.findMany({
      where: { marketId: market.id },
      orderBy: { id: 'desc' },
      take: LIMITS.listLengthMax,
    });
    return sales.map((sale) => summaryOf(sale, market.nowMs()));
  }

  /** A bidder is shown neither what the seller knows of a lot nor how many have bid. */
  async read(market: Market, name: string, caller: Caller): Promise<SaleView> {
    const sale = await this.closing.settled(market, name);
    const isSeller = !caller.party && (caller.has('read') || caller.has('auction'));
    const auctions = await mapInTurns(await auctionRowsOf(this.database, sale), (row) => {
      const lot = JSON.parse(row.request);
      if (isSeller)
        return { ...lot, ...sellersViewOf(row), bids: row.bidCount, refusal: row.refusal ?? undefined };
      const shown = market.format.sale.publicFields.map((field) => [field, lot[field]]);
      return { ...publicViewOf(row), ...Object.fromEntries(shown) };
    });
    const receipts = caller.party && (await this.receiptsOf(sale, caller.bidders));
    const { format, settings } = await pastMarketOf(this.database, market, sale);
    return {
      ...summaryOf(sale, market.nowMs()),
      auctions,
      asked: format.sale.askedNames?.(settings),
      receipts,
    };
  }

  private async receiptsOf({ id }: Sale, bidders: readonly string[]): Promise<SaleView['receipts']> {
    const rows = await this.database.query<{ auction: string; bidder: string; placedAt: Date }>(
      `SELECT a.id AS auction, bidder, placed_at AS "placedAt" FROM sale_bids JOIN sale_auctions a USING (sale_id, place)
       WHERE sale_id = $1 AND bidder = ANY ($2) ORDER BY place, bidder`,
      [id, bidders],
    );
    return rows.map((row) => ({ ...row, placedAt: row.placedAt.toISOString() }));
  }

  /** The close never moves earlier, which would shut out bidders and open the bids before their time. */
  async putOff(market: Market, name: string, given: string): Promise<SaleSummary> {
    const closesAt = closingTimeOf(given);
    const { id } = await saleNamed(this.database, market, name);
    await this.database.query(
      `UPDATE sales SET closes_at = $2 WHERE id = $1 AND closes_at < $2 AND ${IS_OPEN}`,
      [id, closesAt],
    );
    const sale = await saleNamed(this.database, market, name);
    if (sale.status === 'cancelled' || sale.closesAt < closesAt) throw notOpen(sale);
    if (sale.closesAt > closesAt)
      throw new Problem('wrong-state', `closesAt can only be put off, from ${sale.closesAt.toISOString()}`);
    return summaryOf(sale, market.nowMs());
  }

  /** Its bids are deleted unread, and its auctions' ids are free again. */
  async cancel(market: Market, name: string): Promise<void> {
    const { id } = await saleNamed(this.database, market, name);
    await this.database.transaction(async (transaction) => {
      const cancelled = await transaction.query(
        `UPDATE sales SET status = 'cancelled', ended_at = market_time(market_id) WHERE id = $1 AND ${IS_OPEN} RETURNING 1`,
        [id],
      );
      if (cancelled.length === 0) return;
      await transaction.query(
        `WITH freed AS (${freeingIds('$2', 'ARRAY(SELECT id FROM sale_auctions WHERE sale_id = $1)')})
         DELETE FROM sale_bids WHERE sale_id = $1`,
        [id, market.id],
      );
    });
    const sale = await saleNamed(this.database, market, name);
    if (sale.status !== 'cancelled') throw notOpen(sale);
  }

  /** The sheet as CSV, made from the stored auctions. A bidder's key gets its own bids. */
  async *results(market: Market, name: string, hasLosers: boolean, caller: Caller): AsyncGenerator<Buffer> {
    const sale = await this.closing.settled(market, name);
    if (sale.status !== 'closed')
      throw new Problem(
        'wrong-state',
        `the sale ${name} is ${summaryOf(sale, market.nowMs()).status}, and has no results`,
      );
    const { format, settings } = await pastMarketOf(this.database, market, sale);
    const side = caller.party && { party: caller.party, names: new Set(caller.bidders) };
    const sheet = new ResultSheet(format, hasLosers, side);
    // The byte-order mark tells a spreadsheet that the file is UTF-8.
    yield Buffer.from(`\ufeff${csvLines([sheet.columns])}`);
    for (const run of runsOf(await auctionRowsOf(this.database, sale))) {
      const stored = await this.finder.find(
        market,
        run.map(({ id }) => id),
      );
      const rows = await mapInTurns(run, async ({ id, place, reserveMicros, refusal }) => {
        const auction = stored.get(id);
        if (!auction && refusal !== null)
          return sheet.rowsOfRefused(id, reserveMicros, refusal, await this.keptBids(market, sale, place));
        if (!auction) return sheet.rowsWithout(id, reserveMicros, 'deleted');
        const { winners } = JSON.parse(auction.answer);
        return sheet.rowsOf(id, reserveMicros, { past: pastAuctionOf(auction, settings), winners });
      });
      const lines = rows.flat();
      for (let from = 0; from < lines.length; from += LINES_PER_TURN) {
        await nextTurn();
        yield Buffer.from(csvLines(lines.slice(from, from + LINES_PER_TURN)));
      }
    }
  }

  private async keptBids({ secret }: Market, { id }: Sale, place: number): Promise<{ bidder: string }[]> {
    const rows = await this.database.prisma.saleBid.findMany({ where: { saleId: id, place } });
    const seal = new Seal(secret);
    return (await mapInTurns(rows, ({ sealed }) => seal.open(sealed)[0].bids)).flat();
  }
}
