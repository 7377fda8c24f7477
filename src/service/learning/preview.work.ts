import { LIMITS } from '../../core/base/limits.js';
import { type Preview, preview } from '../../core/analysis/preview/preview.js';
import type { JobContext } from '../jobs/job.js';
import { loadModel } from '../markets/model-store.js';
import { loadSamples } from '../samples/load-samples.js';

export async function work({ market, format, sql, options }: JobContext): Promise<Preview> {
  const load = async (version: unknown): Promise<unknown> =>
    version ? (await loadModel(sql, market.id, version as number, format)).model : null;
  const sides = { model: await load(options.model), against: await load(options.against) };
  const samples = await loadSamples(sql, market.id, format, LIMITS.samplesPerPreviewMax);
  return preview(format, market.settings, samples, sides);
}
