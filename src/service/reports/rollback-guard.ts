import { Injectable, type OnModuleInit } from '@nestjs/common';
import { LIFT_AUCTIONS_MIN } from '../../core/learning/lift.js';
import { Database } from '../../platform/database/database.js';
import { log } from '../../platform/runtime/log.js';
import { ModelsService } from '../learning/models.service.js';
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

/** The short window catches a sudden collapse that a long good run would hide. */
const WINDOWS_MS = [HOUR_MS, 7 * 24 * HOUR_MS];
const LOOK_INTERVAL_MS = 10_000;

/** Takes a model out of service when the holdout is clearly ahead of it. */
@Injectable()
export class RollbackGuard implements OnModuleInit {
  private readonly unseen = new Map<number, { holdoutAuctions: number; notBeforeMs: number }>();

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

      finish: (market) => this.look(market),
    });
  }

  /** Looks again at each market whose holdout has grown enough to change the answer. */
  async notice(news: { marketId: number; holdoutAuctions: number }[]): Promise<void> {
    for (const { marketId, holdoutAuctions } of news) {
      const unseen = this.unseen.get(marketId) ?? { holdoutAuctions: 0, notBeforeMs: 0 };
      this.unseen.set(marketId, { ...unseen, holdoutAuctions: unseen.holdoutAuctions + holdoutAuctions });
    }
    for (const market of this.cache.all()) {
      const unseen = this.unseen.get(market.id);
      if (!unseen || unseen.holdoutAuctions < LIFT_AUCTIONS_MIN || unseen.notBeforeMs > performance.now())
        continue;
      this.unseen.set(market.id, { holdoutAuctions: 0, notBeforeMs: performance.now() + LOOK_INTERVAL_MS });
      await this.look(market);
    }
  }

  private async look(market: Market): Promise<void> {
    if (!market.settings.autoRollback || market.activeModel === null) return;
    const activation = await this.database.prisma.marketChange.findFirst({
      where: { marketId: market.id, action: { in: ['promotion', 'rollback'] } },
      orderBy: { id: 'desc' },
    });
    // Totals are kept by the minute.
    const sinceMs = activation!.createdAt.setUTCSeconds(0, 0);
    // The windows end with the latest auction, since a clock may have been moved far past it.
    const endMs = (await this.reports.tallyTimesMs(market, new Date(sinceMs))).at(-1) ?? sinceMs;
    for (const fromMs of new Set(WINDOWS_MS.map((windowMs) => Math.max(sinceMs, endMs - windowMs)))) {
      const cells = await this.reports.cells(market, new Date(fromMs));
      const lift = holdoutLiftOf(cells.filter(({ model }) => model === market.activeModel));
      if (lift && lift.mean < -STANDARD_ERRORS_BEHIND * lift.standardError) {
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
