import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import type { Arm } from '../../core/bidding/listings/budget-split.js';
import type {
  CalibrationBand,
  ListingsModel,
  ListingWin,
} from '../../core/bidding/listings/listings-model.js';
import { priceNanos } from '../../core/billing/billing.js';
import type { Moment } from '../../core/campaigns/account.js';
import type { Bidder } from '../../core/campaigns/entries.js';
import { sellerFloorMicros } from '../../core/formats/single-price/terms/ranked-bid.js';
import type { Auction } from '../../core/formats/single-price/terms/request.js';
import { Database } from '../../platform/database/database.js';
import { Background, coalesced, forEachDespiteFailures } from '../../platform/runtime/background.js';
import type { AuctionHead } from '../journal/auction-records.js';
import { HOLDOUT_ARMS, isServed } from '../markets/arms.js';
import { DAY_MS } from '../markets/calendar.js';
import { MarketCache } from '../markets/market-cache.js';
import { MarketSchedule } from '../markets/market-schedule.js';
import type { Market } from '../markets/market.js';
import { CampaignCache } from './campaign-cache.js';
import { NewsLog } from './news-log.js';

/** Each round writes a row for every campaign and ad that was shown since the last. */
const EXCHANGE_INTERVAL_MS = 5_000;

/** Paces campaigns and learns click rates, in memory. Replicas exchange what they counted every few seconds. */
@Injectable()
export class Listings implements OnModuleInit, OnApplicationShutdown {
  private readonly byMarketId = new Map<number, { log: NewsLog; exchange: () => Promise<void> }>();

  constructor(
    private readonly database: Database,
    private readonly markets: MarketCache,
    private readonly campaigns: CampaignCache,
    private readonly schedule: MarketSchedule,
    private readonly background: Background,
  ) {}

  async onModuleInit(): Promise<void> {
    const name = 'pacing and learning click rates';
    await this.markets.refresh();
    await this.campaigns.refresh();
    await this.exchangeAll();
    this.background.repeat(name, EXCHANGE_INTERVAL_MS, () => this.exchangeAll());
    this.schedule.add('learning', { name, finish: (market) => this.exchange(market) });
  }

  async onApplicationShutdown(): Promise<void> {
    await Promise.allSettled([...this.byMarketId.values()].map(({ log }) => log.share()));
  }

  bidderFor(market: Market, auction: Auction, moment: Moment, arm: Arm | undefined): Bidder {
    const nowMs = market.nowMs();
    const floorMicros = sellerFloorMicros({}, auction, market.settings);
    return this.modelOf(market).bidderFor(auction, {
      day: market.calendar.fractionalDayOf(nowMs),
      nowMs,
      arm,
      moment,
      floorMicros,
    });
  }

  /** For an auction that called for ads, as soon as it is cleared. */
  countAuction(market: Market, auction: AuctionHead): void {
    const wins = auction.wins.flatMap((_, slot) => this.winOf(market, auction, slot) ?? []);
    this.modelOf(market).countAuction(wins, dayOf(market), armOf(market, auction.arm));
  }

  /** For a win that was just stored, and for the first impression and the first click of it. */
  count(type: 'sale' | 'impression' | 'click', market: Market, auction: AuctionHead, slot: number): void {
    const win = this.winOf(market, auction, slot);
    if (win && !auction.isTest) this.modelOf(market).count(type, win, dayOf(market));
  }

  countPurchase(market: Market, name: string, item: string, salesMicros: number, delayMs: number): void {
    const campaign = this.campaigns.of(market.id).campaigns.get(name);
    if (campaign)
      this.modelOf(market).countPurchase(campaign, item, salesMicros, dayOf(market), delayMs / DAY_MS);
  }

  async calibrationOf(market: Market): Promise<CalibrationBand[]> {
    await this.exchange(market);
    return this.byMarketId.get(market.id)?.log.model.calibrationAt(dayOf(market)) ?? [];
  }

  private winOf(market: Market, auction: AuctionHead, slot: number): ListingWin | undefined {
    const win = auction.wins[slot];
    if (win.campaign === undefined) return undefined;
    const own = this.campaigns.of(market.id);
    const campaign = own.campaigns.get(win.campaign);
    if (!campaign) return undefined;
    return {
      campaign,
      bidder: win.bidder,
      item: win.item!,
      category: own.ads.find(campaign, win.item!)?.categories?.[0],
      slot,
      weight: win.position ?? 1,
      costMicros: Number(priceNanos(win, auction)) / 1000,
      givenQuality: win.isQualityGiven ? win.quality : undefined,
    };
  }

  private modelOf(market: Market): ListingsModel {
    return this.learningOf(market).log.model;
  }

  private learningOf({ id, name, settings }: Market): { log: NewsLog; exchange: () => Promise<void> } {
    let learning = this.byMarketId.get(id);
    // The unit can change only while a market has had no auction.
    if (learning?.log.priceUnit !== settings.priceUnit) {
      const log = new NewsLog(this.database, id, settings.priceUnit);
      learning = { log, exchange: coalesced(() => log.exchange(dayOf(this.markets.known(name)))) };
      this.byMarketId.set(id, learning);
    }
    return learning;
  }

  private async exchange(market: Market): Promise<void> {
    if (this.campaigns.of(market.id).revision > 0) await this.learningOf(market).exchange();
  }

  private exchangeAll(): Promise<void> {
    return forEachDespiteFailures(this.markets.all(), (market) => this.exchange(market));
  }
}

function dayOf(market: Market): number {
  return market.calendar.fractionalDayOf(market.nowMs());
}

/** Budgets are split only while a model serves beside a holdout. */
export function armOf({ holdoutShare }: Market, arm: number): Arm | undefined {
  const isHoldout = HOLDOUT_ARMS.includes(arm);
  return holdoutShare > 0 && holdoutShare < 1 && (isHoldout || isServed(arm))
    ? { isHoldout, holdoutShare }
    : undefined;
}
