import { Injectable, type OnModuleInit } from '@nestjs/common';
import { getOrCreate } from '../../core/base/groups.js';
import { COLLAPSE_WINDOWS, collapseIn } from '../../core/learning/collapse.js';
import { LIFT_AUCTIONS_MIN } from '../../core/learning/lift.js';
import { Database } from '../../platform/database/database.js';
import type { Queries } from '../../platform/database/sql.js';
import { log } from '../../platform/runtime/log.js';
import { readPaidShares } from '../events/win-ledger.js';
import { type PlacedAuction, placedAuctionOf } from '../journal/auction-records.js';
import { KIND } from '../journal/blocks.js';
import { scanJournal } from '../journal/journal.js';
import { ModelsService } from '../learning/models.service.js';
import { isServed, strengthOf } from '../markets/arms.js';
import { DAY_MS, HOUR_MS } from '../markets/calendar.js';
import { MarketCache } from '../markets/market-cache.js';
import { MarketSchedule } from '../markets/market-schedule.js';
import { type Market, timeOf } from '../markets/market.js';
import { MarketsService } from '../markets/markets.service.js';
import { holdoutLiftOf } from './figures.js';
import { ReportsService } from './reports.service.js';

const ACTOR = 'automatic rollback';
/** Far more than a 95% interval asks, because the same auctions are looked at again and again. */
const STANDARD_ERRORS_BEHIND = 4;
/** Campaigns tie the two arms together, which splitting budgets undoes only to within this share. Days off judge the rest. */
const SPLIT_ERROR_SHARE = 0.1;

/** The short window catches a loss that a long good run would hide. */
const WINDOWS_MS = [HOUR_MS, 7 * 24 * HOUR_MS];
const LOOK_INTERVAL_MS = 10_000;

/** A collapse is looked for again after this many auctions. */
const AUCTIONS_PER_LOOK = 50;
/** Where many markets are busy, looking takes at most this share of the time. */
const LOOKING_SHARE_MAX = 0.05;

/** What a market's totals have just gained. */
export interface News {
  marketId: number;
  auctions: number;
  holdoutAuctions: number;
}

/** Takes a model out of service when the holdout is clearly ahead of it. */
@Injectable()
export class RollbackGuard implements OnModuleInit {
  private readonly unseen = new Map<number, Omit<News, 'marketId'> & { notBeforeMs: number }>();
  private notBeforeMs = 0;

  constructor(
    private readonly database: Database,
    private readonly cache: MarketCache,
    private readonly markets: MarketsService,
    private readonly models: ModelsService,
    private readonly reports: ReportsService,
    private readonly schedule: MarketSchedule,
  ) {}

  /** Auctions bring about a look, through `notice`. A move of the clock does not wait for their totals to be folded. */
  onModuleInit(): void {
    this.schedule.add('judging', {
      name: 'judging models',
      finish: async (market) => {
        if (!(await this.lookAtNewest(market, 0))) await this.lookAtTotals(market);
      },
    });
  }

  /** Looks again at each market that has had enough auctions to change the answer. */
  async notice(news: News[]): Promise<void> {
    for (const { marketId, auctions, holdoutAuctions } of news) {
      const unseen = getOrCreate(this.unseen, marketId, () => ({
        auctions: 0,
        holdoutAuctions: 0,
        notBeforeMs: 0,
      }));
      unseen.auctions += auctions;
      unseen.holdoutAuctions += holdoutAuctions;
    }
    const startMs = performance.now();
    if (startMs < this.notBeforeMs) return;
    for (const market of this.cache.all()) {
      const unseen = this.unseen.get(market.id);
      if (!unseen) continue;
      const { auctions } = unseen;
      if (auctions >= AUCTIONS_PER_LOOK) {
        // A moment's burst in a busy market is no collapse, so a look covers all that is new. A closer one follows.
        unseen.auctions = auctions > COLLAPSE_WINDOWS[0] ? AUCTIONS_PER_LOOK : 0;
        if (await this.lookAtNewest(market, auctions)) continue;
      }
      if (unseen.holdoutAuctions < LIFT_AUCTIONS_MIN || unseen.notBeforeMs > startMs) continue;
      Object.assign(unseen, { holdoutAuctions: 0, notBeforeMs: startMs + LOOK_INTERVAL_MS });
      await this.lookAtTotals(market);
    }
    this.notBeforeMs =
      startMs + Math.min(LOOK_INTERVAL_MS, (performance.now() - startMs) / LOOKING_SHARE_MAX);
  }

  /** Reads single auctions, since totals would hide a collapse behind what came before it, or behind one huge sale. */
  private async lookAtNewest(market: Market, auctionsMin: number): Promise<boolean> {
    if (!isGuarded(market)) return false;
    const auctions = await newestTrial(this.database, market);
    const paidSharesOf = await readPaidShares(this.database, auctions);
    const outcomes = auctions.map((auction) => {
      const gain = auction.gainMicros!;
      const isVoid = gain > 0 && paidSharesOf(auction).every((share) => share === 0);
      return { gain: isVoid ? 0 : gain, isHoldout: !isServed(auction.arm) };
    });
    const count = collapseIn(outcomes, auctionsMin);
    if (count) await this.rollBack(market, `the holdout earned far more over the last ${count} auctions`);
    return count !== undefined;
  }

  private async lookAtTotals(market: Market): Promise<void> {
    if (!isGuarded(market)) return;
    const activation = await this.database.prisma.marketChange.findFirst({
      where: { marketId: market.id, action: { in: ['promotion', 'rollback'] } },
      orderBy: { id: 'desc' },
    });
    // Totals are kept by the minute.
    const sinceMs = activation!.createdAt.setUTCSeconds(0, 0);
    // The windows end with the latest auction, since a clock may have been moved far past it.
    const endMs = (await this.reports.tallyTimesMs(market, new Date(sinceMs))).at(-1) ?? sinceMs;
    const campaign = await this.database.prisma.campaign.findFirst({
      where: { marketId: market.id, settings: { not: null } },
      select: { name: true },
    });
    const biasShare = campaign ? SPLIT_ERROR_SHARE : 0;
    for (const fromMs of new Set(WINDOWS_MS.map((windowMs) => Math.max(sinceMs, endMs - windowMs)))) {
      const cells = await this.reports.cells(market, new Date(fromMs));
      const lift = holdoutLiftOf(cells.filter(({ model }) => model === market.activeModel));
      if (
        lift &&
        -lift.mean > STANDARD_ERRORS_BEHIND * lift.standardError + biasShare * Math.abs(lift.modelGain)
      ) {
        const [gap, error] = [-lift.mean, lift.standardError].map((amount) => amount.toPrecision(3));
        return this.rollBack(market, `the holdout earned ${gap} more an auction (standard error ${error})`);
      }
    }
  }

  /** Prices move, and the next refit may follow them. A second failure within a day waits for a person. */
  async rollBack({ name, activeModel }: Market, reason: string): Promise<void> {
    await this.database.adminTransaction(async (transaction) => {
      const market = await this.markets.lock(transaction, name);
      if (market.activeModel !== activeModel) return;
      const earlier = await transaction.marketChange.count({
        where: {
          marketId: market.id,
          actor: ACTOR,
          createdAt: { gt: new Date(timeOf(market).getTime() - DAY_MS) },
        },
      });
      await this.models.putInService(transaction, market, null, {
        actor: ACTOR,
        reason,
        keepPromoting: earlier === 0,
      });
    });
    log.warn({ market: name, model: activeModel, reason }, 'a model was taken out of service');
  }
}

function isGuarded({ settings, activeModel, isExperimenting }: Market): boolean {
  return settings.autoRollback && isExperimenting && activeModel !== null;
}

/** The newest auctions that drew lots between the model in service and the holdout at the same odds, newest first. */
async function newestTrial(sql: Queries, market: Market): Promise<PlacedAuction[]> {
  const auctions: PlacedAuction[] = [];
  const search = { marketId: market.id, kind: KIND.auctions, isNewestFirst: true };
  for await (const { records } of scanJournal(sql, search)) {
    for (const record of records.slice(0, COLLAPSE_WINDOWS.at(-1)! - auctions.length))
      auctions.push(placedAuctionOf(record));
    if (auctions.length === COLLAPSE_WINDOWS.at(-1)) break;
  }
  const judged = auctions.filter(
    ({ model, arm, isTest, gainMicros }) =>
      model === market.activeModel && strengthOf(arm) > 0 && !isTest && gainMicros !== undefined,
  );
  return judged.filter(
    ({ settingsVersion, arm }) =>
      settingsVersion === judged[0].settingsVersion && strengthOf(arm) === strengthOf(judged[0].arm),
  );
}
