import { Injectable } from '@nestjs/common';
import type { Preview } from '../../core/analysis/preview/preview.js';
import { LIMITS } from '../../core/base/limits.js';
import { Problem } from '../../core/base/problem.js';
import { Config } from '../../platform/config/config.js';
import { Database } from '../../platform/database/database.js';
import { JobProcess } from '../jobs/job-process.js';
import type { Market } from '../markets/market.js';

/** Runs previews one at a time, each in a process of its own. They are not stored, so any reader may ask. */
@Injectable()
export class PreviewsService {
  private readonly unfinished = new Map<string, Promise<Preview>>();
  private last: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly database: Database,
    private readonly config: Config,
  ) {}

  /** Version 0 is no model. Callers who ask the same at once share one run. */
  preview(market: Market, versions: { model: number; against: number }): Promise<Preview> {
    const key = [market.id, market.revision, versions.model, versions.against].join();
    const shared = this.unfinished.get(key);
    if (shared) return shared;
    if (this.unfinished.size >= LIMITS.previewsAtOnceMax)
      throw new Problem('overloaded', `${LIMITS.previewsAtOnceMax} previews are already waiting`);
    const run = this.last.then(() => this.run(market, versions)).finally(() => this.unfinished.delete(key));
    this.unfinished.set(key, run);
    this.last = run.catch(() => {});
    return run;
  }

  private async run(
    { id, name, settings, activeModel }: Market,
    options: Record<string, number>,
  ): Promise<Preview> {
    const { connection } = this.database;
    const market = { id, name, settings, activeModel };
    const workUrl = new URL('preview.work.js', import.meta.url).href;
    const limits = { megabytes: this.config.JOB_MEMORY_MB, seconds: LIMITS.previewSecondsMax };
    const ending = await new JobProcess({ workUrl, market, options, connection }, limits).ending;
    if (ending.type === 'done') return ending.output as Preview;
    if (ending.type === 'lost') throw new Problem('overloaded', 'the preview lost its worker');
    throw ending.code ? new Problem(ending.code, ending.reason) : new Error(ending.reason);
  }
}
