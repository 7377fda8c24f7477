import { setTimeout as sleep } from 'node:timers/promises';
import { type BeforeApplicationShutdown, Injectable, type OnModuleInit } from '@nestjs/common';
import { getOrCreate } from '../../core/base/groups.js';
import { Problem, refusedOr } from '../../core/base/problem.js';
import { withEntries } from '../../core/sales/entries.js';
import { underReserve } from '../../core/sales/lots.js';
import { Database } from '../../platform/database/database.js';
import type { Sale } from '../../platform/database/generated/client.js';
import { Background } from '../../platform/runtime/background.js';
import { log } from '../../platform/runtime/log.js';
import { mapInTurns } from '../../platform/runtime/turns.js';
import { Pipeline } from '../auctions/pipeline.js';
import { HELD_BY_SALE, QuotesService } from '../auctions/quotes.service.js';
import { SentAuction } from '../auctions/submission.js';
import { isServed } from '../markets/arms.js';
import { MarketCache } from '../markets/market-cache.js';
import { MarketSchedule } from '../markets/market-schedule.js';
import type { Market, Terms } from '../markets/market.js';
import { pastMarketOf } from '../markets/past-market.js';
import { type AuctionRow, auctionRowsOf, runsOf, saleNamed, SEALED_ENTRIES } from './sale-rows.js';
import { Seal } from './seal.js';

const POLL_INTERVAL_MS = 250;
const READER_WAIT_MS = 1_000;
const RENEWAL_INTERVAL_MS = 1_000;
/** After this long without a renewal, another replica takes over. */
const LEASE = `clock_timestamp() + interval '3 seconds'`;

/** A statement that lets go of the ids that a sale holds. Both arguments are SQL. */
export function freeingIds(marketId: string, ids: string): string {
  return `DELETE FROM quotes WHERE ctid = ANY (ARRAY(
    SELECT (SELECT ctid FROM quotes WHERE market_id = ${marketId} AND id = i AND model = ${HELD_BY_SALE}) FROM unnest(${ids}) i))`;
}

/**
 * Closes sales. Once a sale's row says `closing` its bids cannot change, so every replica makes the same auctions of
 * them, and the pipeline stores each once. A lease only saves work.
 */
@Injectable()
export class SaleClosing implements OnModuleInit, BeforeApplicationShutdown {
  /** By the sale's id. */
  private readonly running = new Map<number, Promise<void>>();
  private isStopping = false;

  constructor(
    private readonly database: Database,
    private readonly markets: MarketCache,
    private readonly schedule: MarketSchedule,
    private readonly background: Background,
    private readonly pipeline: Pipeline,
    private readonly quotes: QuotesService,
  ) {}

  onModuleInit(): void {
    const name = 'closing sales';
    this.schedule.add('closing', { name, finish: (market) => this.closeDue(market) });
    // One query serves all markets, also those whose move of the clock was cut short.
    this.background.repeat(name, POLL_INTERVAL_MS, async () => {
      for (const { id, market } of await this.dueSales(null))
        if (!this.running.has(id)) void this.tryClosing(market, id);
    });
  }

  async beforeApplicationShutdown(): Promise<void> {
    this.isStopping = true;
    await Promise.allSettled(this.running.values());
  }

  /** Gives a sale that is due a moment to close, so that one who asks at its time is told how it ended. */
  async settled(market: Market, name: string): Promise<Sale> {
    const sale = await saleNamed(this.database, market, name);
    if (sale.endedAt || sale.closesAt.getTime() > market.nowMs()) return sale;
    await Promise.race([
      this.tryClosing(market.name, sale.id),
      sleep(READER_WAIT_MS, undefined, { ref: false }),
    ]);
    return saleNamed(this.database, market, name);
  }

  private tryClosing(market: string, id: number): Promise<void> {
    return this.closeOnce(market, id, true).catch((err: unknown) =>
      log.error({ err, market }, 'closing a sale failed, and will be tried again'),
    );
  }

  private async closeDue(market: Market): Promise<void> {
    for (let due; (due = await this.dueSales(market.id)).length > 0;) {
      if (this.isStopping) throw new Problem('overloaded', 'the service is stopping');
      await this.closeOnce(market.name, due[0].id, false);
    }
  }

  private dueSales(marketId: number | null): Promise<{ id: number; market: string }[]> {
    return this.database.query(
      `SELECT s.id, m.name AS market FROM sales s JOIN markets m ON m.id = s.market_id
       WHERE ended_at IS NULL AND closes_at <= coalesce(m.clock, now())
         AND (m.id = $1 OR ($1 IS NULL AND (lease_until IS NULL OR lease_until < now()))) ORDER BY closes_at, s.id`,
      [marketId],
    );
  }

  private closeOnce(market: string, id: number, heedsLease: boolean): Promise<void> {
    return getOrCreate(this.running, id, () =>
      this.close(market, id, heedsLease).finally(() => this.running.delete(id)),
    );
  }

  private async close(marketName: string, id: number, heedsLease: boolean): Promise<void> {
    if (this.isStopping) return;
    // This waits for the bids that are being committed, and no later one gets in.
    const claimed = await this.database.query(
      `UPDATE sales SET status = 'closing', lease_until = ${LEASE}
       WHERE id = $1 AND ended_at IS NULL AND closes_at <= market_time(market_id)
         AND NOT ($2 AND coalesce(lease_until > now(), false)) RETURNING 1`,
      [id, heedsLease],
    );
    if (claimed.length === 0) return;
    // One tender can take minutes. If a renewal fails, another replica does no more than repeat the work.
    const renew = (): void =>
      void this.database.query(`UPDATE sales SET lease_until = ${LEASE} WHERE id = $1`, [id]).catch(() => {});
    const renewing = setInterval(renew, RENEWAL_INTERVAL_MS);
    await this.clearRest(marketName, id).finally(() => clearInterval(renewing));
  }

  private async clearRest(marketName: string, id: number): Promise<void> {
    const sale = await this.database.prisma.sale.findUniqueOrThrow({ where: { id } });
    const today = await this.markets.getFresh(marketName);
    const market = await pastMarketOf(this.database, today, sale);
    const loaded = await this.quotes.modelOf(today, sale.model);
    const termsByArm = new Map<number, Terms>();
    const termsOf = ({ arm, reserveMicros }: AuctionRow): Terms => {
      const terms = getOrCreate(termsByArm, arm, () => {
        const own = market.termsWith(arm, isServed(arm) ? loaded : null);
        // A network that sets reserves has had its say.
        const inferences = market.format.quoteMicros ? undefined : own.inferences;
        return { ...own, version: sale.model, inferences, atMs: undefined, isOfSale: true };
      });
      return { ...terms, quotedReserveMicros: reserveMicros ?? 0 };
    };

    const seal = new Seal(market.secret);
    const rows = await auctionRowsOf(this.database, sale);
    let storing: Promise<void> = Promise.resolve();
    for (const run of runsOf(rows.slice(sale.clearedCount))) {
      if (this.isStopping) break;
      // One run is opened while the database stores the one before.
      const [auctions] = await Promise.all([this.auctionsOf(market, sale, seal, run, termsOf), storing]);
      storing = this.clearRun(market, sale, run, auctions);
    }
    await storing;
  }

  private async auctionsOf(
    market: Market,
    sale: Sale,
    seal: Seal,
    run: AuctionRow[],
    termsOf: (row: AuctionRow) => Terms,
  ): Promise<(SentAuction | Problem)[]> {
    const { format } = market;
    const entries = await this.database.query<{ place: number; sealed: string }>(
      `SELECT place, ${SEALED_ENTRIES} AS sealed FROM sale_bids WHERE sale_id = $1 AND place BETWEEN $2 AND $3 GROUP BY place`,
      [sale.id, run[0].place, run.at(-1)!.place],
    );
    const sealedAt = new Map(entries.map(({ place, sealed }) => [place, sealed]));
    return mapInTurns(run, (row) => {
      const lot = underReserve(format, JSON.parse(row.request), row.reserveMicros, isServed(row.arm));
      const request = withEntries(lot, seal.open(sealedAt.get(row.place) ?? null));
      const json = Buffer.from(JSON.stringify(request));
      return refusedOr(() => new SentAuction(format, request, json, undefined, termsOf(row)));
    });
  }

  private async clearRun(
    market: Market,
    sale: Sale,
    run: AuctionRow[],
    auctions: (SentAuction | Problem)[],
  ): Promise<void> {
    const answers = await this.pipeline.run(
      market,
      auctions.filter((auction) => auction instanceof SentAuction),
    );
    let next = 0;
    const refusals = run.flatMap(({ id, place }, at) => {
      const answer = auctions[at] instanceof Problem ? auctions[at] : answers[next++];
      // Only this sale can store its ids, so another replica has, and has since deleted the bids.
      if (!(answer instanceof Problem) || answer.code === 'id-reused') return [];
      log.error(
        { market: market.name, sale: sale.name, auction: id, code: answer.code },
        'an auction was refused',
      );
      return [{ place, detail: answer.message }];
    });
    await this.database.query(
      `WITH advanced AS (
         UPDATE sales SET cleared_count = $3 + 1,
           status = CASE WHEN $3 + 1 = auction_count THEN 'closed' ELSE status END,
           ended_at = CASE WHEN $3 + 1 = auction_count THEN market_time(market_id) END
         WHERE id = $1 AND cleared_count = $2 RETURNING market_id
       ), refused AS (
         UPDATE sale_auctions a SET refusal = detail FROM advanced, unnest($4::int[], $5::text[]) r (place, detail)
         WHERE sale_id = $1 AND a.place = r.place
       ), freed AS (${freeingIds('(TABLE advanced)', '$6::text[]')})
       DELETE FROM sale_bids WHERE sale_id = $1 AND place BETWEEN $2 AND $3 AND place <> ALL ($4)
         AND EXISTS (TABLE advanced)`,
      [
        sale.id,
        run[0].place,
        run.at(-1)!.place,
        refusals.map(({ place }) => place),
        refusals.map(({ detail }) => detail),
        run.map(({ id }) => id),
      ],
    );
  }
}
