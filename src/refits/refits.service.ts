import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Config } from '../config/config.js';
import type { AdminTransaction } from '../database/database.js';
import { type ClaimedJob, type JobHandler, JobRunner } from '../jobs/job-runner.js';
import { JobsService } from '../jobs/jobs.service.js';
import type { Market } from '../markets/market.js';
import { MarketCache } from '../markets/market-cache.js';
import { type LockedMarket, MarketsService } from '../markets/markets.service.js';
import { ModelsService, type NewModel } from '../models/models.service.js';
import { Background } from '../runtime/background.js';

export const REFIT = 'refit';
const SCHEDULE_INTERVAL_MS = 500;

/** Schedules refits, and stores and promotes what they learn. */
@Injectable()
export class RefitsService implements OnModuleInit, JobHandler<NewModel> {
  /** A market that changes is a new object, and so is looked at afresh. */
  private readonly nextLookMs = new WeakMap<Market, number>();

  constructor(
    private readonly config: Config,
    private readonly cache: MarketCache,
    private readonly markets: MarketsService,
    private readonly models: ModelsService,
    private readonly jobs: JobsService,
    private readonly runner: JobRunner,
    private readonly background: Background,
  ) {}

  onModuleInit(): void {
    this.runner.handle(REFIT, this);
    if (this.config.hasRole('refits'))
      this.background.repeat('scheduling refits', SCHEDULE_INTERVAL_MS, () => this.schedule());
  }

  async succeeded(
    transaction: AdminTransaction,
    job: ClaimedJob,
    seen: Market,
    fit: NewModel,
  ): Promise<object> {
    const market = await this.markets.lock(transaction, seen.name);
    const model = await this.models.add(transaction, market, fit);
    const obstacle = obstacleToPromotion(fit, market, seen);
    const reason = obstacle ?? fit.verdict!.reason;
    const result = {
      model,
      promoted: !obstacle,
      reason,
      learner: fit.learner,
      samples: fit.samples,
      verdict: fit.verdict,
    };
    await this.models.announce(transaction, market.name, {
      type: 'refit',
      refit: job.id,
      status: 'succeeded',
      ...result,
    });
    if (!obstacle)
      await this.models.putInService(transaction, market, model, {
        actor: `refit by ${job.requestedBy}`,
        reason,
      });
    return { ...result, notes: fit.notes };
  }

  failed(transaction: AdminTransaction, job: ClaimedJob, market: Market, reason: string): Promise<void> {
    return this.models.announce(transaction, market.name, {
      type: 'refit',
      refit: job.id,
      status: 'failed',
      reason,
    });
  }

  private async schedule(): Promise<void> {
    for (const market of this.cache.all()) {
      const { format, settings } = market;
      if (
        !settings.refit ||
        !format.defaultLearner(settings) ||
        (this.nextLookMs.get(market) ?? 0) > Date.now()
      )
        continue;
      const waitSeconds = await this.jobs.enqueueIfDue(market, REFIT, settings.refit.everySeconds);
      this.nextLookMs.set(market, Date.now() + 1000 * waitSeconds);
    }
  }
}

function obstacleToPromotion({ verdict }: NewModel, market: LockedMarket, seen: Market): string | undefined {
  if (!verdict!.passed) return verdict!.reason;
  if (market.settings.promote === 'manual') return 'it passed the gate, and promote is manual';
  if (market.activeModel !== seen.activeModel)
    return 'the model in service changed while it was being judged';
  return undefined;
}
