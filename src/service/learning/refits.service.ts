import { Injectable, type OnModuleInit } from '@nestjs/common';
import { type AdminTransaction, Database, queriesOf } from '../../platform/database/database.js';
import { type ClaimedJob, type JobHandler, JobRunner } from '../jobs/job-runner.js';
import { JobsService } from '../jobs/jobs.service.js';
import type { Market } from '../markets/market.js';
import { type LockedMarket, MarketsService } from '../markets/markets.service.js';
import { ModelsService, type NewModel } from './models.service.js';
import { hasWithdrawnSamples } from './withdrawn-imports.js';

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
    private readonly database: Database,
  ) {}

  onModuleInit(): void {
    this.runner.handle(REFIT, this);
    this.runner.handle(LEARNING_CURVE, { workUrl: new URL('learning-curve.work.js', import.meta.url).href });
    this.jobs.schedule(REFIT, ({ format, settings }) =>
      settings.refit && format.defaultLearner(settings) ? settings.refit.everySeconds : undefined,
    );
  }

  /** After a withdrawal: learns again at once if the model in service had those samples. */
  async relearnIfTainted(market: Market, actor: string): Promise<void> {
    if (await hasWithdrawnSamples(this.database, market.id, market.activeModel))
      await this.jobs.enqueueOnce(market, REFIT, actor);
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
      ((await hasWithdrawnSamples(queriesOf(transaction), market.id, model))
        ? 'an import that it learned from was withdrawn meanwhile'
        : undefined) ??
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
    else await this.retireIfTainted(transaction, market);
    return { ...result, notes: fit.notes };
  }

  async failed(
    transaction: AdminTransaction,
    job: ClaimedJob,
    market: Market,
    reason: string,
  ): Promise<void> {
    await this.models.announce(transaction, market, {
      type: 'refit',
      refit: job.id,
      status: 'failed',
      reason,
    });
    await this.retireIfTainted(transaction, await this.markets.lock(transaction, market.name));
  }

  /** A refit has found nothing to replace it with. Under manual promotion the choice stays a person's. */
  private async retireIfTainted(transaction: AdminTransaction, market: LockedMarket): Promise<void> {
    if (
      market.settings.promote === 'manual' ||
      !(await hasWithdrawnSamples(queriesOf(transaction), market.id, market.activeModel))
    )
      return;
    const reason = 'an import that it learned from was withdrawn, and the other samples support no model';
    await this.models.putInService(transaction, market, null, {
      actor: 'refit',
      reason,
      keepPromoting: true,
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
