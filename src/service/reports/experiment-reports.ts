import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { MEMORY_DAYS } from '../../core/learning/experiments/controller.js';
import { Database } from '../../platform/database/database.js';
import { ThreadPool } from '../../platform/runtime/thread-pool.js';
import { daysHolding, type Period } from '../books/period.js';
import { Posting } from '../books/posting.js';
import type { Market } from '../markets/market.js';
import { readEvidence } from './experiment-evidence.js';
import { type AnalysisTask, type Answer, nothingAdded } from './experiment.worker.js';

function idle({ strength, settings, activeModel }: Market, phase: 'off' | 'waiting', note: string): Answer {
  const experiment = {
    phase,
    summary: `${note[0].toUpperCase()}${note.slice(1)}.`,
    strength: activeModel === null || settings.shadow ? 0 : strength,
    nextDecision: null,
    answerBy: null,
  };
  return { ...nothingAdded(note), experiment: { ...experiment, strengths: [], buyers: null, days: [] } };
}

/** What models added once buyers had reacted, and what the experiment is doing. */
@Injectable()
export class ExperimentReports implements OnApplicationShutdown {
  readonly threads = new ThreadPool(new URL('experiment.worker.js', import.meta.url));

  constructor(
    private readonly database: Database,
    private readonly posting: Posting,
  ) {}

  async report(market: Market, period: Period): Promise<Answer> {
    if (!market.hasLearners) return nothingAdded('this format has no models');
    if (market.settings.shadow) return idle(market, 'off', 'bidders cannot react to a model in shadow mode');
    if (!market.isExperimenting) return idle(market, 'off', 'experiments are off, since holdout is 0');
    if (!market.experiment) return idle(market, 'waiting', 'the experiment starts with the first model');

    const { fromDay = 0, toDay } = daysHolding(market.calendar, period, market.nowMs());
    await this.posting.catchUp(market);
    // The days around a period say as much about how buyers react as those within it.
    const totals = await readEvidence(this.database, market, fromDay - MEMORY_DAYS, toDay + MEMORY_DAYS);
    return this.threads.run<Answer>('analyse', {
      totals,
      now: market.calendar.fractionalDayOf(market.nowMs()),
      state: market.experiment,
      fromDay,
      toDay,
      isOutOfService: market.activeModel === null,
    } satisfies AnalysisTask);
  }

  async onApplicationShutdown(): Promise<void> {
    await this.threads.close();
  }
}
