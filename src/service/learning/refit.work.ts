import { LIMITS } from '../../core/base/limits.js';
import { seededRandom } from '../../core/base/random.js';
import type { FitContext, Learner } from '../../core/contracts/learner.js';
import type { BaseSettings } from '../../core/contracts/settings.js';
import { learnerNamed, refit, REFIT_SEED } from '../../core/learning/refit.js';
import type { Samples } from '../../core/samples/table.js';
import type { JobContext } from '../jobs/job.js';
import { loadModel, readNotes } from '../markets/model-store.js';
import { loadSamples } from '../samples/load-samples.js';
import type { NewModel } from './models.service.js';
import { hasWithdrawnSamples, visibleImports } from './withdrawn-imports.js';

interface PreparedFit {
  name: string;
  learner: Learner;
  samples: Samples;
  context: FitContext<BaseSettings, unknown>;
}

export async function prepareFit({ market, format, sql, options, ...job }: JobContext): Promise<PreparedFit> {
  const { settings } = market;
  // A model of withdrawn samples is no standard to beat, and nothing to build on.
  const activeModel = (await hasWithdrawnSamples(sql, market.id, market.activeModel))
    ? null
    : market.activeModel;
  const name = (options.learner as string | undefined) ?? format.defaultLearner(settings)!;
  job.reportProgress(0, 'reading samples');
  return {
    name,
    learner: learnerNamed(format, name),
    samples: await loadSamples(sql, market.id, format, LIMITS.samplesPerRefitMax, { spreads: true }),
    context: {
      ...job,
      settings,
      options: (options.options ?? {}) as Record<string, unknown>,
      random: seededRandom(REFIT_SEED),
      incumbent: activeModel === null ? null : (await loadModel(sql, market.id, activeModel, format)).model,
      upload: options.upload ? job.checkpoint : undefined,
      incumbentNotes: activeModel === null ? undefined : await readNotes(sql, market.id, activeModel),
    },
  };
}

export async function work(job: JobContext): Promise<NewModel> {
  const importsBefore = await visibleImports(job.sql, job.market.id);
  const { name, learner, samples, context } = await prepareFit(job);
  const imports = [...new Set([...importsBefore, ...(await visibleImports(job.sql, job.market.id))])];
  const fit = await refit(job.format, learner, samples, context);
  // A model that could not be served must fail here, not on the replicas.
  await job.format.loadModel({
    ...fit.artifact,
    parameters: JSON.parse(JSON.stringify(fit.artifact.parameters)),
  });
  return { ...fit, notes: { ...fit.notes, imports }, learner: name, samples: samples.rowCount };
}
