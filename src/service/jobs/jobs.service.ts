import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { type Static, Type } from '@sinclair/typebox';
import { LIMITS } from '../../core/base/limits.js';
import { Problem } from '../../core/base/problem.js';
import { Nullable, OneOf, Time } from '../../core/base/schema.js';
import { Database } from '../../platform/database/database.js';
import type { Job, Prisma } from '../../platform/database/generated/client.js';
import { MarketSchedule } from '../markets/market-schedule.js';
import { type Market, timeOf } from '../markets/market.js';
import { MarketsService } from '../markets/markets.service.js';
import { JobRunner } from './job-runner.js';

/** The `requestedBy` of a scheduled job. An index lets a market have one of each kind unfinished. */
export const SCHEDULE = 'schedule';

const CANCELLED_BY = 'cancelled by ';
const FINISH_POLL_MS = 20;
const UNFINISHED = { in: ['queued', 'running'] };

/** A job as callers see it. The fields of its result stand beside these. */
export const JobView = Type.Object({
  id: Type.String(),
  status: OneOf(['queued', 'running', 'succeeded', 'failed']),
  progress: Type.Number({ description: 'From 0 to 1.' }),
  stage: Nullable(Type.String()),
  reason: Type.Optional(Type.String({ description: 'Why it failed.' })),
  requestedBy: Type.String(),
  cancelledBy: Type.Optional(Type.String({ description: 'Who stopped it. Its status is then `failed`.' })),
  createdAt: Time,
  finishedAt: Nullable(Time),
});
export type JobView = Static<typeof JobView> & Record<string, unknown>;

function viewOf(job: Omit<Job, 'checkpoint'>): JobView {
  return {
    id: job.id,
    status: job.status as JobView['status'],
    progress: job.progress,
    stage: job.stage,
    reason: job.error ?? undefined,
    requestedBy: job.requestedBy,
    cancelledBy: job.error?.startsWith(CANCELLED_BY) ? job.error.slice(CANCELLED_BY.length) : undefined,
    createdAt: job.createdAt.toISOString(),
    finishedAt: job.finishedAt?.toISOString() ?? null,
    ...(job.result as object),
  };
}

function newJob(
  market: Market,
  kind: string,
  requestedBy: string,
  samples: number,
): Omit<Prisma.JobCreateManyInput, 'options'> {
  return { id: randomUUID(), marketId: market.id, kind, requestedBy, samples, createdAt: timeOf(market) };
}

/** The queue of long work on a market, such as refits and audits. */
@Injectable()
export class JobsService {
  constructor(
    private readonly database: Database,
    private readonly markets: MarketsService,
    private readonly runner: JobRunner,
    private readonly marketSchedule: MarketSchedule,
  ) {}

  /** Keeps queueing jobs of a kind for each market that `everySecondsOf` gives an interval. */
  schedule(kind: string, everySecondsOf: (market: Market) => number | undefined): void {
    this.marketSchedule.add('learning', {
      name: `scheduling ${kind}s`,
      run: async (market) => {
        const everySeconds = everySecondsOf(market);
        return everySeconds ? 1000 * (await this.enqueueIfDue(market, kind, everySeconds)) : Infinity;
      },
      finish: (market) => this.awaitScheduled(market, kind),
    });
  }

  private async awaitScheduled({ id: marketId }: Market, kind: string): Promise<void> {
    const where = { marketId, kind, requestedBy: SCHEDULE, status: UNFINISHED };
    const deadlineMs = performance.now() + 1000 * LIMITS.clockMoveSecondsMax;
    while ((await this.database.prisma.job.count({ where })) > 0) {
      if (performance.now() > deadlineMs)
        throw new Problem(
          'overloaded',
          `the clock has moved, but a ${kind} has not ended; send the same request again`,
        );
      await sleep(FINISH_POLL_MS);
    }
  }

  /** Queues a job with default options, unless one of its kind is still waiting to start. */
  async enqueueOnce(market: Market, kind: string, requestedBy: string): Promise<void> {
    const waiting = await this.database.prisma.job.count({
      where: { marketId: market.id, kind, status: 'queued' },
    });
    if (waiting === 0) await this.enqueue(market, kind, {}, requestedBy);
  }

  /** `file` is handed to the work as its first checkpoint, and so is dropped when the job ends. */
  async enqueue(
    market: Market,
    kind: string,
    options: object,
    requestedBy: string,
    file?: Uint8Array<ArrayBuffer>,
  ): Promise<JobView> {
    const { job } = this.database.prisma;
    if (
      (await job.count({ where: { marketId: market.id, kind, status: UNFINISHED } })) >=
      LIMITS.unfinishedJobsMax
    ) {
      throw new Problem(
        'wrong-state',
        `${LIMITS.unfinishedJobsMax} ${kind}s of this market are already waiting`,
      );
    }
    const samples = await this.markets.sampleCount(market.id);
    const created = await job.create({
      data: { ...newJob(market, kind, requestedBy, samples), options, checkpoint: file },
      omit: { checkpoint: true },
    });
    this.runner.wake();
    return viewOf(created);
  }

  /**
   * Queues a job if the last of its kind is old enough and the samples have changed since. Any number of replicas
   * may ask at once. Returns the seconds until it is worth asking again.
   */
  private async enqueueIfDue(market: Market, kind: string, everySeconds: number): Promise<number> {
    const [last] = await this.database.query<{
      ageSeconds: number;
      samples: string | null;
      hasNewImport: boolean;
    }>(
      `SELECT extract(epoch FROM market_time(m.id) - coalesce(j.created_at, m.created_at))::float8 AS "ageSeconds", j.samples,
         EXISTS (SELECT FROM imports WHERE state = 'visible' AND market_id = m.id AND accepted > 0 AND touched_at > j.queued_at) AS "hasNewImport"
       FROM markets m LEFT JOIN LATERAL (
         SELECT * FROM jobs WHERE market_id = m.id AND kind = $2 ORDER BY created_at DESC, queued_at DESC LIMIT 1) j ON true
       WHERE m.id = $1`,
      [market.id, kind],
    );
    if (last.ageSeconds < everySeconds) return everySeconds - last.ageSeconds;
    const samples = await this.markets.sampleCount(market.id);
    // A corrected file may take the place of one with as many rows.
    if (samples > 0 && (samples !== Number(last.samples) || last.hasNewImport)) {
      const data = { ...newJob(market, kind, SCHEDULE, samples), options: {} };
      await this.database.prisma.job.createMany({ data, skipDuplicates: true });
      this.runner.wake();
    }
    return everySeconds;
  }

  async read(market: Market, kind: string, id: string): Promise<JobView> {
    const where = { id, marketId: market.id, kind };
    const job = await this.database.prisma.job.findFirst({ where, omit: { checkpoint: true } });
    if (!job) throw new Problem('not-found', `there is no ${kind} ${id}`);
    return viewOf(job);
  }

  async list(market: Market, kind: string, count = 50): Promise<JobView[]> {
    const jobs = await this.database.prisma.job.findMany({
      where: { marketId: market.id, kind },
      omit: { checkpoint: true },
      orderBy: [{ createdAt: 'desc' }, { queuedAt: 'desc' }],
      take: count,
    });
    return jobs.map(viewOf);
  }

  /** Its worker stops when it next renews its lease. */
  async cancel(market: Market, kind: string, id: string, actor: string): Promise<JobView> {
    const { count } = await this.database.prisma.job.updateMany({
      where: { id, marketId: market.id, kind, status: UNFINISHED },
      data: {
        status: 'failed',
        error: CANCELLED_BY + actor,
        checkpoint: null,
        finishedAt: timeOf(market),
      },
    });
    const job = await this.read(market, kind, id);
    if (count === 0) throw new Problem('wrong-state', `${kind} ${id} has already ${job.status}`);
    return job;
  }
}
