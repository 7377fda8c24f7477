import { Injectable } from '@nestjs/common';
import { invalid, Problem } from '../../core/base/problem.js';
import { NAME_PATTERN, NAME_RULE } from '../../core/base/schema.js';
import { idReused, sameContent } from '../../core/contracts/retries.js';
import { type Seen, warningAbout } from '../../core/formats/single-price/signals/seen.js';
import { checkedLot, type Lot, naming, reserveToPublishMicros, takesModel } from '../../core/sales/lots.js';
import { Database } from '../../platform/database/database.js';
import type { Sale } from '../../platform/database/generated/client.js';
import type { Queries } from '../../platform/database/sql.js';
import { mapInTurns } from '../../platform/runtime/turns.js';
import { HELD_BY_SALE } from '../auctions/quotes.service.js';
import { AuctionFinder } from '../journal/auction-finder.js';
import { commitsUnder } from '../journal/auction-keys.js';
import { ARM, isServed } from '../markets/arms.js';
import { MarketCache } from '../markets/market-cache.js';
import type { Market } from '../markets/market.js';
import { type AuctionRow, auctionRowsOf, findSale, runsOf } from './sale-rows.js';
import { closingTimeOf, type SaleView, sellersViewOf, summaryOf } from './sales.dto.js';

type PricedLot = Pick<AuctionRow, 'id' | 'arm' | 'reserveMicros' | 'request' | 'warning'> & { key: string };

/** Retention deletes quotes by their time, and must leave those that hold a sale's ids. */
const NEVER = '9999-01-01T00:00:00Z';

/** Opens a sale: fixes its settings, its model and each reserve, and takes its auctions' ids. */
@Injectable()
export class SaleOpening {
  constructor(
    private readonly database: Database,
    private readonly markets: MarketCache,
    private readonly finder: AuctionFinder,
  ) {}

  /** `placeOf` says where an auction stood in what was sent. */
  async open(
    market: Market,
    name: string,
    given: { closesAt: string; auctions: unknown[] },
    placeOf: (at: number) => string,
    isDryRun = false,
  ): Promise<SaleView> {
    if (!NAME_PATTERN.test(name)) throw invalid(`a sale's name ${NAME_RULE}`);
    const closesAt = closingTimeOf(given.closesAt);
    const first = await findSale(this.database, market, name);
    if (first?.status === 'cancelled')
      throw new Problem('wrong-state', `the sale ${name} was cancelled: open it again under another name`);
    if (first) return this.answerAgain(market, first, closesAt, given.auctions);
    if (closesAt.getTime() <= market.nowMs()) throw invalid(`closesAt has passed: ${given.closesAt}`);

    const seen = await this.seenBy(market);
    const ids = new Set<string>();
    const lots = await mapInTurns(given.auctions, (auction, at) => {
      const lot = naming(placeOf(at), () => checkedLot(market.format, market.settings, auction));
      if (ids.size === ids.add(lot.id).size) throw invalid(`${placeOf(at)}: the id ${lot.id} is there twice`);
      return this.priced(market, lot, seen);
    });
    if (isDryRun) {
      const sale = {
        name,
        status: 'open',
        openedAt: new Date(market.nowMs()),
        closesAt,
        auctionCount: lots.length,
      };
      const auctions = await mapInTurns(lots, (lot) => ({
        ...JSON.parse(lot.request),
        ...sellersViewOf(lot),
        bids: 0,
      }));
      return { ...summaryOf(sale, -Infinity), auctions };
    }
    if (
      await this.database.transaction((transaction) => this.insert(transaction, market, name, closesAt, lots))
    )
      return firstAnswerOf((await findSale(this.database, market, name))!, lots);
    // A retry has got there first, or the settings have just changed.
    return this.open(await this.markets.getFresh(market.name), name, given, placeOf);
  }

  private async answerAgain(
    market: Market,
    sale: Sale,
    closesAt: Date,
    auctions: unknown[],
  ): Promise<SaleView> {
    const isAlike =
      closesAt.getTime() === sale.firstClosesAt.getTime() && auctions.length === sale.auctionCount;
    const rows = isAlike ? await auctionRowsOf(this.database, sale) : [];
    const matches = await mapInTurns(rows, ({ request }, at) =>
      sameContent(
        JSON.parse(request),
        { bids: [], ...(auctions[at] as object) },
        market.format.requestSchema,
      ),
    );
    if (!isAlike || matches.includes(false)) throw idReused('a sale', sale.name);
    return firstAnswerOf(sale, rows);
  }

  private async seenBy({ id, activeModel }: Market): Promise<Seen | undefined> {
    const [model] = await this.database.query<{ seen: Seen | null }>(
      `SELECT notes->'seen' AS seen FROM models WHERE market_id = $1 AND version = $2`,
      [id, activeModel],
    );
    return model?.seen ?? undefined;
  }

  private async priced(market: Market, lot: Lot, seen: Seen | undefined): Promise<PricedLot> {
    const { format, settings, secret } = market;
    const { id } = lot;
    const terms = market.termsFor(id);
    // Bids answer the published reserve, so they cannot show what a model in shadow would have earned.
    const arm = terms.arm === ARM.shadow || !takesModel(format, lot) ? ARM.noModel : terms.arm;
    const model = isServed(arm) ? terms.model : null;
    const context = { settings, model, strength: terms.strength, secret, nowMs: market.nowMs() };
    return {
      id,
      arm,
      reserveMicros: await reserveToPublishMicros(format, lot, context),
      request: JSON.stringify(lot),
      warning: (isServed(arm) && warningAbout(lot, seen)) || null,
      key: this.finder.keyFor(market, id),
    };
  }

  private async insert(
    transaction: Queries,
    market: Market,
    name: string,
    closesAt: Date,
    lots: PricedLot[],
  ): Promise<boolean> {
    // The lock makes a market's sales open in turn, so that two with ids in common cannot deadlock.
    const [sale] = await transaction.query<{ id: number }>(
      `WITH market AS (SELECT FROM markets WHERE id = $1 AND settings_version = $3 FOR NO KEY UPDATE)
       INSERT INTO sales (market_id, name, settings_version, model, auction_count, opened_at, first_closes_at, closes_at)
       SELECT $1, $2, $3, $4, $5, market_time($1), $6, $6 FROM market ON CONFLICT DO NOTHING RETURNING id`,
      [market.id, name, market.settingsVersion, market.activeModel ?? 0, lots.length, closesAt],
    );
    if (!sale) return false;
    let firstPlace = 0;
    for (const run of runsOf(lots)) {
      await this.list(transaction, market, sale.id, firstPlace, run);
      firstPlace += run.length;
    }
    // An auction that is being committed has not seen those quotes, and every later one will.
    await transaction.query('SELECT await_commits()');
    const commits = await commitsUnder(
      transaction,
      lots.map(({ key }) => key),
    );
    const taken = commits.findIndex((commit) => commit !== null);
    if (taken >= 0) throw idReused('an auction', lots[taken].id);
    return true;
  }

  /** Stores a run of the sale's auctions, and takes their ids. */
  private async list(
    transaction: Queries,
    market: Market,
    saleId: number,
    firstPlace: number,
    lots: PricedLot[],
  ): Promise<void> {
    const columns = ['id', 'arm', 'reserveMicros', 'request', 'warning'] as const;
    const [quoted] = await transaction.query<{ id: string }>(
      `WITH listed AS (
         INSERT INTO sale_auctions (sale_id, place, id, arm, reserve_micros, request, warning)
         SELECT $2, $3 + place - 1, id, arm, reserve, request, warning
         FROM unnest($4::text[], $5::int[], $6::bigint[], $7::text[], $8::text[])
           WITH ORDINALITY a (id, arm, reserve, request, warning, place) RETURNING id, reserve_micros
       ), held AS (
         INSERT INTO quotes (market_id, id, model, arm, reserve_micros, request, created_at)
         SELECT $1, id, ${HELD_BY_SALE}, 0, coalesce(reserve_micros, 0), '{}', '${NEVER}' FROM listed
         ON CONFLICT DO NOTHING RETURNING id)
       SELECT id FROM listed EXCEPT SELECT id FROM held LIMIT 1`,
      [market.id, saleId, firstPlace, ...columns.map((column) => lots.map((lot) => lot[column]))],
    );
    if (quoted)
      throw new Problem('id-reused', `id ${quoted.id} already belongs to a quote or to another sale`);
  }
}

async function firstAnswerOf(sale: Sale, lots: Omit<PricedLot, 'key'>[]): Promise<SaleView> {
  const asOpened = { ...sale, status: 'open', closesAt: sale.firstClosesAt };
  return { ...summaryOf(asOpened, -Infinity), auctions: await mapInTurns(lots, sellersViewOf) };
}
