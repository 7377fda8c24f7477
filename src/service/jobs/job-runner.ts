import { setTimeout as sleep } from 'node:timers/promises';
import { type BeforeApplicationShutdown, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Counter } from 'prom-client';
import { Problem } from '../../core/base/problem.js';
import { Config } from '../../platform/config/config.js';
import { type AdminTransaction, Database } from '../../platform/database/database.js';
import type { Prisma } from '../../platform/database/generated/client.js';
import { isUniqueViolation } from '../../platform/database/sql.js';
import { Background, type Loop } from '../../platform/runtime/background.js';
import { log } from '../../platform/runtime/log.js';
import { MarketCache } from '../markets/market-cache.js';
import { type Market, timeOf } from '../markets/market.js';
import { type JobEnding, JobProcess } from './job-process.js';

const POLL_INTERVAL_MS = 500;
/** A job that keeps killing its worker must not be taken over for ever. */
const LOSSES_MAX = 5;

const endedJobs = new Counter({
  name: 'outcry_jobs_total',
  help: 'Jobs that ended here',
  labelNames: ['kind', 'status'],
});

export interface ClaimedJob {
  id: string;
  kind: string;
  marketName: string;
  options: Record<string, unknown>;
  requestedBy: string;
  attempt: number;
  losses: number;
  checkpoint: Buffer | null;
}

/** A kind of job. Its hooks run in the transaction that ends the job, and `market` is as the work saw it. */
export interface JobHandler<Output = never> {
  /** The module whose `work` function does the job, in a process of its own. */
  readonly workUrl: string;
  /** Returns the job's result. Without it, the work's output is the result. */
  succeeded?(transaction: AdminTransaction, job: ClaimedJob, market: Market, output: Output): Promise<object>;
  failed?(transaction: AdminTransaction, job: ClaimedJob, market: Market, reason: string): Promise<void>;
}

const CLAIM = `
  UPDATE jobs SET status = 'running', attempt = attempt + 1, losses = losses + (status = 'running')::int,
    lease_until = now() + $1 * interval '1 ms'
  WHERE id = (
    SELECT id FROM jobs j WHERE status IN ('queued', 'running') AND CASE status
      WHEN 'running' THEN lease_until < now()
      ELSE NOT EXISTS (SELECT FROM jobs WHERE (market_id, kind, status) = (j.market_id, j.kind, 'running')) END
    ORDER BY queued_at LIMIT 1 FOR UPDATE SKIP LOCKED)
  RETURNING id, kind, options, attempt, losses, checkpoint, requested_by AS "requestedBy",
    (SELECT name FROM markets WHERE id = market_id) AS "marketName"`;

/** Leases jobs and runs them. A job whose lease runs out is taken over, from its last checkpoint. */
@Injectable()
export class JobRunner implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly handlers = new Map<string, JobHandler>();
  private readonly running = new Set<Promise<void>>();
  private loop?: Loop;
  private stopping = false;

  constructor(
    private readonly database: Database,
    private readonly config: Config,
    private readonly markets: MarketCache,
    private readonly background: Background,
  ) {}

  handle<Output>(kind: string, handler: JobHandler<Output>): void {
    this.handlers.set(kind, handler);
    endedJobs.inc({ kind, status: 'failed' }, 0);
  }

  wake(): void {
    this.loop?.wake();
  }

  onApplicationBootstrap(): void {
    if (this.config.hasRole('refits'))
      this.loop = this.background.repeat('claiming a job', POLL_INTERVAL_MS, () => this.claim());
  }

  async beforeApplicationShutdown(): Promise<void> {
    this.stopping = true;
    await Promise.all(this.running);
  }

  private async claim(): Promise<boolean> {
    if (this.stopping || this.running.size >= this.config.JOB_WORKERS) return false;
    const [job] = await this.database
      .query<ClaimedJob>(CLAIM, [this.config.JOB_LEASE_MS])
      .catch((error: unknown) => {
        // Another replica has just started a job of the same market and kind.
        if (isUniqueViolation(error)) return [];
        throw error;
      });
    if (!job) return false;
    const run = this.run(job)
      .catch((err: unknown) => log.error({ err, job: job.id }, 'a job was dropped, and will be taken over'))
      .finally(() => {
        this.running.delete(run);
        this.wake();
      });
    this.running.add(run);
    return true;
  }

  private async run(job: ClaimedJob): Promise<void> {
    const market = await this.markets.getFresh(job.marketName);
    const handler = this.handlers.get(job.kind);
    if (!handler)
      return this.end(job, market, { type: 'failed', reason: `this release has no ${job.kind} jobs` });
    if (job.losses >= LOSSES_MAX) {
      return this.end(job, market, {
        type: 'failed',
        reason: `its worker was lost ${LOSSES_MAX} times, as when the machine has less memory than JOB_MEMORY_MB`,
      });
    }
    const { id, name, settings, activeModel } = market;
    const worker = new JobProcess(
      {
        workUrl: handler.workUrl,
        market: { id, name, settings, activeModel: market.loaded instanceof Problem ? null : activeModel },
        options: job.options,
        checkpoint: job.checkpoint ?? undefined,
        connection: this.database.connection,
      },
      { megabytes: this.config.JOB_MEMORY_MB, seconds: this.config.JOB_SECONDS },
    );
    let ending: JobEnding | undefined;
    while (!(ending = await Promise.race([worker.ending, sleep(POLL_INTERVAL_MS, undefined)]))) {
      const holdsLease = await this.renew(job, worker, this.config.JOB_LEASE_MS).catch(() => true);
      if (this.stopping || !holdsLease) worker.kill();
    }
    const isBlameless =
      ending.type === 'lost'
        ? this.stopping
        : ending.type === 'failed' && ending.code === 'database-unavailable';
    if (isBlameless) await this.renew(job, worker, 0, 'queued');
    else if (ending.type === 'lost') await this.renew(job, worker, 0);
    else await this.end(job, market, ending);
  }

  /** False once the job has been cancelled or taken over. */
  private async renew(
    job: ClaimedJob,
    worker: JobProcess,
    leaseMs: number,
    status = 'running',
  ): Promise<boolean> {
    const { checkpoint, progress } = worker;
    worker.checkpoint = undefined;
    const held = await this.database.query(
      `UPDATE jobs SET lease_until = now() + $3 * interval '1 ms', progress = $4, stage = $5, checkpoint = coalesce($6, checkpoint),
         status = $7
       WHERE id = $1 AND attempt = $2 AND status = 'running' RETURNING id`,
      [job.id, job.attempt, leaseMs, progress.share, progress.stage, checkpoint, status],
    );
    return held.length > 0;
  }

  private async end(
    job: ClaimedJob,
    market: Market,
    ending: Exclude<JobEnding, { type: 'lost' }>,
  ): Promise<void> {
    const handler = this.handlers.get(job.kind);
    const status = ending.type === 'done' ? 'succeeded' : 'failed';
    await this.database.adminTransaction(async (transaction) => {
      const { count } = await transaction.job.updateMany({
        where: { id: job.id, attempt: job.attempt, status: 'running' },
        data: {
          status,
          progress: 1,
          stage: null,
          checkpoint: null,
          finishedAt: timeOf(this.markets.known(market.name)),
        },
      });
      if (count === 0) return;
      if (ending.type === 'failed') {
        await handler?.failed?.(transaction, job, market, ending.reason);
        await transaction.job.update({ where: { id: job.id }, data: { error: ending.reason } });
      } else {
        const result =
          (await handler?.succeeded?.(transaction, job, market, ending.output as never)) ?? ending.output;
        await transaction.job.update({
          where: { id: job.id },
          data: { result: result as Prisma.JsonObject },
        });
      }
    });
    endedJobs.inc({ kind: job.kind, status });
    log.info({ job: job.id, kind: job.kind, market: market.name, status }, 'a job ended');
    await this.markets.refresh();
  }
}
