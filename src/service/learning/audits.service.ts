import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Problem } from '../../core/base/problem.js';
import { Z_95 } from '../../core/base/statistics.js';
import type { Verdict } from '../../core/contracts/learner.js';
import type { AuditSettings } from '../../core/learning/audit/settings.js';
import type { AuditResult } from '../../files/output/audit-sheet.js';
import type { AdminTransaction } from '../../platform/database/database.js';
import { log } from '../../platform/runtime/log.js';
import { type ClaimedJob, type JobHandler, JobRunner } from '../jobs/job-runner.js';
import { JobsService, SCHEDULE } from '../jobs/jobs.service.js';
import type { Market } from '../markets/market.js';
import { MarketsService } from '../markets/markets.service.js';
import { ModelsService } from './models.service.js';

export const AUDIT = 'audit';
const DAY_SECONDS = 86_400;

/** Audits networks in service on a schedule, and withdraws one that bidders can now gain from. */
@Injectable()
export class AuditsService implements OnModuleInit, JobHandler<AuditResult> {
  readonly workUrl = new URL('audit.work.js', import.meta.url).href;

  constructor(
    private readonly markets: MarketsService,
    private readonly models: ModelsService,
    private readonly jobs: JobsService,
    private readonly runner: JobRunner,
  ) {}

  onModuleInit(): void {
    this.runner.handle(AUDIT, this);
    this.jobs.schedule(AUDIT, auditEverySeconds);
  }

  async succeeded(
    transaction: AdminTransaction,
    job: ClaimedJob,
    seen: Market,
    result: AuditResult,
  ): Promise<object> {
    const { model, sheet } = result;
    const { regret, regretBudget, withinBudget } = sheet;
    const market = await this.markets.lock(transaction, seen.name);
    const isWatched = job.requestedBy === SCHEDULE && servesBidNetwork(seen) && model === market.activeModel;
    // A network near its budget would otherwise be withdrawn, sooner or later, by the luck of the sample.
    const isClearlyOver = regret.worstBidder - Z_95 * regret.worstBidderError > regretBudget;
    const withdrawn = isWatched && isClearlyOver && market.settings.promote !== 'manual';
    const event = { audit: job.id, model, regret: regret.worstBidder, regretBudget, withinBudget, withdrawn };
    await this.models.announce(transaction, market, { type: AUDIT, ...event });
    if (isWatched && !withinBudget)
      log.warn({ market: market.name, ...event }, 'a network in service is over its regret budget');
    if (withdrawn) {
      await this.models.putInService(transaction, market, await newestTruthfulModel(transaction, market.id), {
        actor: 'scheduled audit',
        reason: `audit ${job.id} found a regret of ${regret.worstBidder}, above the budget of ${regretBudget}`,
        keepPromoting: true,
      });
    }
    return { ...result, withdrawn };
  }
}

/** A format has a regret budget only if its networks see the bids. Any other model is truthful, or not, by its rules. */
function servesBidNetwork({ format, loaded }: Market): boolean {
  return (
    !(loaded instanceof Problem) && !!loaded?.hasNetwork && 'regretBudget' in format.settingsSchema.properties
  );
}

function auditEverySeconds(market: Market): number | undefined {
  return (
    (market.settings as AuditSettings).auditEverySeconds ??
    (servesBidNetwork(market) ? DAY_SECONDS : undefined)
  );
}

/** Of those that passed the gate. */
async function newestTruthfulModel(transaction: AdminTransaction, marketId: number): Promise<number | null> {
  const models = await transaction.model.findMany({
    where: { marketId, network: null },
    orderBy: { version: 'desc' },
    select: { version: true, verdict: true },
  });
  return models.find(({ verdict }) => (verdict as Partial<Verdict> | null)?.passed)?.version ?? null;
}
