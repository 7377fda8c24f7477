import { type LearningCurve, learningCurve } from '../../core/learning/learning-curve.js';
import type { JobContext } from '../jobs/job.js';
import { prepareFit } from './refit.work.js';

export async function work(job: JobContext): Promise<{ learner: string; curve: LearningCurve }> {
  const { name, learner, samples, context } = await prepareFit(job);
  return { learner: name, curve: await learningCurve(job.format, learner, samples, context) };
}
