import { Injectable, type OnModuleInit } from '@nestjs/common';
import type { AdminTransaction } from '../../platform/database/database.js';
import { type ClaimedJob, type JobHandler, JobRunner } from '../jobs/job-runner.js';
import { JobsService } from '../jobs/jobs.service.js';
import type { Market } from '../markets/market.js';
import { type LockedMarket, MarketsService } from '../markets/markets.service.js';
import { ModelsService, type NewModel } from './models.service.js';

export const REFIT = 'refit';
export const LEARNING_CURVE = 'learning-curve';

/** Schedules refits, and stores and promotes what they learn. */
@Injectable()
export class RefitsService implements OnModuleInit, JobHandler<NewModel> {
  readonly workUrl = new URL('refit.work.js', import.meta.url).href;

  constructor(
    private readonly markets: MarketsService,
    private readonly models: ModelsService,
    private readonly jobs: JobsService,
    private readonly runner: JobRunner,
  ) {}

  onModuleInit(): void {
    this.runner.handle(REFIT, this);
    this.runner.handle(LEARNING_CURVE, { workUrl: new URL('learning-curve.work.js', import.meta.url).href });
    this.jobs.schedule(REFIT, ({ format, settings }) =>
      settings.refit && format.defaultLearner(settings) ? settings.refit.everySeconds : undefined,
    );
  }

  async succeeded(
    transaction: AdminTransaction,
    job: ClaimedJob,
    seen: Market,
    fit: NewModel,
  ): Promise<object> {
    const market = await this.markets.lock(transaction, seen.name);
    const model = await this.models.add(transaction, market, fit);
    const obstacle =
      obstacleToPromotion(fit, market, seen) ??
      (await this.markets.obstacleToServing(transaction, market, model));
    const reason = obstacle ?? fit.verdict!.reason;
    const result = {
      model,
      promoted: !obstacle,
      reason,
      learner: fit.learner,
      samples: fit.samples,
      verdict: fit.verdict,
    };
    await this.models.announce(transaction, market, {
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
    return this.models.announce(transaction, market, {
      type: 'refit',
      refit: job.id,
      status: 'failed',
      reason,
    });
  }
}

function obstacleToPromotion({ verdict }: NewModel, market: LockedMarket, seen: Market): string | undefined {
  if (!verdict!.passed) return verdict!.reason;
  if (market.settings.promote === 'manual') return 'it passed the gate, and promote is manual';
  if (market.activeModel !== seen.activeModel)
    return 'the model in service changed while it was being judged';
  return undefined;
}
