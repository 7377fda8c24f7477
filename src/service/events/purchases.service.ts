import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { addToGroup } from '../../core/base/groups.js';
import { LIMITS } from '../../core/base/limits.js';
import { toDecimalString } from '../../core/base/money.js';
import type { Problem } from '../../core/base/problem.js';
import { sum } from '../../core/base/statistics.js';
import { type Purchase, salesMicrosByItem } from '../../core/billing/purchases.js';
import { idReused } from '../../core/contracts/retries.js';
import { Config } from '../../platform/config/config.js';
import { int4Array, int8Array, textArray } from '../../platform/database/binary-arrays.js';
import { Database } from '../../platform/database/database.js';
import { callFunction, type Queries } from '../../platform/database/sql.js';
import { Batcher } from '../../platform/runtime/batcher.js';
import { BookEntries } from '../books/book-entries.js';
import { PartyTotals } from '../books/party-totals.js';
import { Listings } from '../campaigns/listings.js';
import { type ClickedAd, Shoppers } from '../campaigns/shoppers.js';
import type { Market } from '../markets/market.js';
import type { EventAnswer } from './event-answer.js';
import { rowArguments } from './win-ledger.js';

/** What an item weighs in a commit, which keeps one that many requests share to about ten thousand items. */
const ITEM_BYTES = 400;

/** In order of id, or two replicas would deadlock. */
const INSERT = `
  INSERT INTO purchases SELECT market_time($1), a, $1, i, h FROM unnest($2::bigint[], $3::text[], $4::text[]) p (a, i, h)
  ORDER BY i ON CONFLICT DO NOTHING RETURNING id`;
const STORED = `
  SELECT id, items_hash AS "itemsHash", attributed_micros AS "attributedMicros" FROM purchases
  WHERE market_id = $1 AND id = ANY ($2)`;

export interface SentPurchase {
  market: Market;
  request: Purchase;
}

/** One item of a purchase, with the click that it is attributed to. */
type Sale = ClickedAd & { purchase: string; item: string; salesMicros: number; atMs: number };

interface Stored {
  id: string;
  itemsHash: string;
  attributedMicros: string;
}

/** Attributes each item that is bought to its buyer's last click on an ad for it. */
@Injectable()
export class PurchasesService {
  private readonly commits = new Batcher((sent: SentPurchase[]) => this.commit(sent));

  constructor(
    private readonly database: Database,
    private readonly config: Config,
    private readonly shoppers: Shoppers,
    private readonly listings: Listings,
  ) {}

  /** A batch from Kafka has no limit on its items, so it is stored a request's worth at a time. */
  async record(sent: SentPurchase[]): Promise<(EventAnswer | Problem)[]> {
    const pieces = [{ purchases: [] as SentPurchase[], itemCount: 0 }];
    for (const purchase of sent) {
      const { length } = purchase.request.items;
      if (pieces.at(-1)!.itemCount + length > LIMITS.purchasedItemsPerRequestMax)
        pieces.push({ purchases: [], itemCount: 0 });
      pieces.at(-1)!.purchases.push(purchase);
      pieces.at(-1)!.itemCount += length;
    }
    const answers: (EventAnswer | Problem)[] = [];
    for (const { purchases, itemCount } of pieces)
      answers.push(...(await this.commits.submit(purchases, itemCount * ITEM_BYTES)));
    return answers;
  }

  private async commit(sent: SentPurchase[]): Promise<(EventAnswer | Problem)[]> {
    const byMarket = new Map<Market, Purchase[]>();
    for (const { market, request } of sent) addToGroup(byMarket, market, request);
    const answers = new Map<Market, Iterator<EventAnswer | Problem>>();
    for (const [market, purchases] of byMarket)
      answers.set(market, (await this.store(market, purchases)).values());
    return sent.map(({ market }) => answers.get(market)!.next().value);
  }

  private async store(market: Market, purchases: Purchase[]): Promise<(EventAnswer | Problem)[]> {
    const firsts = [...new Map(purchases.toReversed().map((purchase) => [purchase.id, purchase])).values()];
    const sales = await this.attribute(market, firsts);
    const ids = textArray(firsts, ({ id }) => id);
    const { added, stored } = await this.database.transaction(async (transaction) => {
      const rows = await transaction.query<{ id: string }>(INSERT, [
        market.id,
        int8Array(firsts, ({ id }) =>
          BigInt(sum(sales.get(id)?.map(({ salesMicros }) => salesMicros) ?? [])),
        ),
        ids,
        textArray(firsts, itemsHashOf),
      ]);
      await this.book(
        transaction,
        market,
        rows.flatMap(({ id }) => sales.get(id) ?? []),
      );
      return {
        added: new Set(rows.map(({ id }) => id)),
        stored: await transaction.query<Stored>(STORED, [market.id, ids]),
      };
    });
    for (const { campaign, item, salesMicros, atMs } of [...added].flatMap((id) => sales.get(id) ?? []))
      this.listings.countPurchase(market, campaign, item, salesMicros, Math.max(0, market.nowMs() - atMs));
    const storedById = new Map(stored.map((row) => [row.id, row]));
    return purchases.map((purchase) => {
      const { id, itemsHash, attributedMicros } = storedById.get(purchase.id)!;
      if (itemsHash !== itemsHashOf(purchase)) return idReused('a purchase', id);
      return {
        id,
        duplicate: !added.delete(id),
        charged: '0',
        attributed: toDecimalString(BigInt(attributedMicros)),
      };
    });
  }

  /** By the id of their purchase. */
  private async attribute(market: Market, purchases: Purchase[]): Promise<Map<string, Sale[]>> {
    const bought = purchases.map(salesMicrosByItem);
    const wanted = purchases.map(({ user }, at) => ({ user, items: [...bought[at].keys()] }));
    const clicks = (await this.shoppers.lastClicks(market, wanted)).values();
    const sales = new Map<string, Sale[]>();
    for (const [at, { id }] of purchases.entries())
      for (const [item, salesMicros] of bought[at]) {
        const click = clicks.next().value;
        if (click) addToGroup(sales, id, { ...click, purchase: id, item, salesMicros });
      }
    return sales;
  }

  private async book(transaction: Queries, market: Market, sales: Sale[]): Promise<void> {
    if (sales.length === 0) return;
    if (this.config.KAFKA_BROKERS !== undefined) {
      const entries = new BookEntries(true);
      for (const { purchase, salesMicros, atMs: _, ...ad } of sales) {
        const amounts = { charged: '0', sales: toDecimalString(BigInt(salesMicros)) };
        entries.of(market).publishEvent({ id: purchase, type: 'purchase', ...ad, ...amounts });
      }
      await callFunction(transaction, 'store_events', {
        ...entries.toArguments(),
        parts: int4Array([], Number),
        ...rowArguments([]),
      });
    }
    const totals = new PartyTotals(market);
    for (const sale of sales) totals.addPurchase({ ...sale, atMs: market.nowMs() });
    await totals.lock(transaction);
    await totals.save(transaction);
  }
}

/** The user is left out, since this outlives the window. */
function itemsHashOf(purchase: Purchase): string {
  const sales = [...salesMicrosByItem(purchase)].map((sale) => JSON.stringify(sale));
  return hash('sha256', sales.sort().join(), 'base64url').slice(0, 16);
}
