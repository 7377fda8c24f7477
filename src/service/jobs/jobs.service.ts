import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { type Static, Type } from '@sinclair/typebox';
import { LIMITS } from '../../core/base/limits.js';
import { Problem } from '../../core/base/problem.js';
import { Nullable, OneOf, Time } from '../../core/base/schema.js';
import { Config } from '../../platform/config/config.js';
import { Database } from '../../platform/database/database.js';
import type { Job, Prisma } from '../../platform/database/generated/client.js';
import { Background } from '../../platform/runtime/background.js';
import { MarketCache } from '../markets/market-cache.js';
import type { Market } from '../markets/market.js';
import { MarketsService } from '../markets/markets.service.js';
import { JobRunner } from './job-runner.js';

/** The `requestedBy` of a scheduled job. An index lets a market have one of each kind unfinished. */
export const SCHEDULE = 'schedule';

const SCHEDULE_INTERVAL_MS = 500;
const UNFINISHED = { in: ['queued', 'running'] };

/** A job as callers see it. The fields of its result stand beside these. */
export const JobView = Type.Object({
  id: Type.String(),
  status: OneOf(['queued', 'running', 'succeeded', 'failed']),
  progress: Type.Number({ description: 'From 0 to 1.' }),
  stage: Nullable(Type.String()),
  reason: Type.Optional(Type.String({ description: 'Why it failed.' })),
  requestedBy: Type.String(),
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
    createdAt: job.createdAt.toISOString(),
    finishedAt: job.finishedAt?.toISOString() ?? null,
    ...(job.result as object),
  };
}

/** The queue of long work on a market, such as refits and audits. */
@Injectable()
export class JobsService {
  constructor(
    private readonly database: Database,
    private readonly markets: MarketsService,
    private readonly runner: JobRunner,
    private readonly config: Config,
    private readonly cache: MarketCache,
    private readonly background: Background,
  ) {}

  /** Keeps queueing jobs of a kind for each market that `everySecondsOf` gives an interval. */
  schedule(kind: string, everySecondsOf: (market: Market) => number | undefined): void {
    if (!this.config.hasRole('refits')) return;
    // A market that changes is a new object, and so is looked at afresh.
    const nextLookMs = new WeakMap<Market, number>();
    this.background.repeat(`scheduling ${kind}s`, SCHEDULE_INTERVAL_MS, async () => {
      for (const market of this.cache.all()) {
        const everySeconds = everySecondsOf(market);
        if (!everySeconds || (nextLookMs.get(market) ?? 0) > Date.now()) continue;
        const waitSeconds = await this.enqueueIfDue(market, kind, everySeconds);
        nextLookMs.set(market, Date.now() + 1000 * waitSeconds);
      }
    });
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
      data: {
        id: randomUUID(),
        marketId: market.id,
        kind,
        options: options as Prisma.JsonObject,
        requestedBy,
        samples,
        checkpoint: file,
      },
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
      `SELECT extract(epoch FROM now() - coalesce(j.created_at, m.created_at))::float8 AS "ageSeconds", j.samples,
         EXISTS (SELECT FROM imports WHERE state = 'visible' AND market_id = m.id AND accepted > 0 AND touched_at > j.created_at) AS "hasNewImport"
       FROM markets m LEFT JOIN LATERAL (
         SELECT * FROM jobs WHERE market_id = m.id AND kind = $2 ORDER BY created_at DESC LIMIT 1) j ON true
       WHERE m.id = $1`,
      [market.id, kind],
    );
    if (last.ageSeconds < everySeconds) return everySeconds - last.ageSeconds;
    const samples = await this.markets.sampleCount(market.id);
    // A corrected file may take the place of one with as many rows.
    if (samples > 0 && (samples !== Number(last.samples) || last.hasNewImport)) {
      const data = {
        id: randomUUID(),
        marketId: market.id,
        kind,
        options: {},
        requestedBy: SCHEDULE,
        samples,
      };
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
      orderBy: { createdAt: 'desc' },
      take: count,
    });
    return jobs.map(viewOf);
  }

  /** Its worker stops when it next renews its lease. */
  async cancel(market: Market, kind: string, id: string, actor: string): Promise<JobView> {
    const { count } = await this.database.prisma.job.updateMany({
      where: { id, marketId: market.id, kind, status: UNFINISHED },
      data: { status: 'failed', error: `cancelled by ${actor}`, checkpoint: null, finishedAt: new Date() },
    });
    const job = await this.read(market, kind, id);
    if (count === 0) throw new Problem('wrong-state', `${kind} ${id} has already ${job.status}`);
    return job;
  }
}
