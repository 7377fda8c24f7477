import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { MEMORY_DAYS } from '../../core/learning/experiments/controller.js';
import { Database } from '../../platform/database/database.js';
import { ThreadPool } from '../../platform/runtime/thread-pool.js';
import { daysHolding, type Period } from '../books/period.js';
import { Posting } from '../books/posting.js';
import type { Market } from '../markets/market.js';
import { readEvidence } from './experiment-evidence.js';
import type { ExperimentReport } from './experiment.dto.js';
import { type Analysis, type AnalysisTask, type Answer, nothingAdded } from './experiment.worker.js';

type Standing = Pick<ExperimentReport, 'phase' | 'summary' | 'strength' | 'nextDecision' | 'answerBy'>;

/** What no model has added is known without an experiment. */
const NO_MODEL_YET: Answer = {
  added: { estimate: 0, low: 0, high: 0 },
  lift: null,
  liftNote: 'no model has entered service yet',
};

/** Why the experiment is not running, if it is not. */
function pauseOf(market: Market): { note: string; standing: Standing } | undefined {
  const { settings, activeModel } = market;
  const strength = activeModel === null || settings.shadow ? 0 : market.strength;
  const paused = (phase: Standing['phase'], note: string): ReturnType<typeof pauseOf> => {
    const summary = `${note[0].toUpperCase()}${note.slice(1)}.`;
    return { note, standing: { phase, summary, strength, nextDecision: null, answerBy: null } };
  };
  if (settings.shadow) return paused('off', 'bidders cannot react to a model in shadow mode');
  if (!market.isExperimenting) return paused('off', 'experiments are off, since holdout is 0');
  if (!market.experiment) return paused('waiting', 'the experiment starts with the first model');
  if (activeModel !== null) return undefined;
  return paused(market.experiment.plan.phase === 'losing' ? 'losing' : 'waiting', 'no model is in service');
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
    const pause = pauseOf(market);
    if (!market.experiment) {
      const { note, standing } = pause!;
      const isNone = market.isExperimenting && !(await this.hasHadModel(market));
      const added = isNone ? NO_MODEL_YET : nothingAdded(note);
      return { ...added, experiment: { ...standing, strengths: [], buyers: null, days: [] } };
    }

    const { fromDay = 0, toDay } = daysHolding(market.calendar, period, market.nowMs());
    await this.posting.catchUp(market);
    // The days around a period say as much about how buyers react as those within it.
    const totals = await readEvidence(this.database, market, fromDay - MEMORY_DAYS, toDay + MEMORY_DAYS);
    const answer = await this.threads.run<Analysis>(
      'analyse',
      {
        totals,
        now: market.calendar.fractionalDayOf(market.nowMs()),
        state: market.experiment,
        fromDay,
        toDay,
      } satisfies AnalysisTask,
      { owner: market.id },
    );
    if (!pause) return answer;
    // What was measured before the pause still stands.
    const added = answer.added || market.isExperimenting ? answer : nothingAdded(pause.note);
    return { ...added, experiment: { ...answer.experiment, ...pause.standing } };
  }

  async onApplicationShutdown(): Promise<void> {
    await this.threads.close();
  }

  /** One may have served while the experiment was off, and been rolled back since. */
  private async hasHadModel({ id, activeModel }: Market): Promise<boolean> {
    const where = { marketId: id, action: 'promotion' };
    return activeModel !== null || (await this.database.prisma.marketChange.findFirst({ where })) !== null;
  }
}
