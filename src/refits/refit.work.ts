import { seededRandom } from '../core/random.js';
import { learnerNamed, refit } from '../core/refit/refit.js';
import type { JobContext } from '../jobs/job.js';
import { loadModel } from '../models/model-store.js';
import type { NewModel } from '../models/models.service.js';
import { loadSamples } from '../samples/load-samples.js';

/** Fixed, so that the same samples give the same model. */
const SEED = 1;

export async function work({ market, format, sql, options, ...job }: JobContext): Promise<NewModel> {
  const { settings, activeModel } = market;
  const learner = (options.learner as string | undefined) ?? format.defaultLearner(settings)!;
  job.reportProgress(0, 'reading samples');
  const samples = await loadSamples(sql, market.id, format);
  const incumbent =
    activeModel === null ? null : (await loadModel(sql, market.id, activeModel, format)).model;
  const fit = await refit(format, learnerNamed(format, learner), samples, {
    ...job,
    settings,
    options: (options.options ?? {}) as Record<string, unknown>,
    random: seededRandom(SEED),
    incumbent,
  });
  // A model that could not be served must fail here, not on the replicas.
  await format.loadModel({
    ...fit.artifact,
    parameters: JSON.parse(JSON.stringify(fit.artifact.parameters)),
  });
  return { ...fit, learner, samples: samples.rowCount };
}
