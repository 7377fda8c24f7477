import type { Learner } from '../format.js';
import { fitAuto, judgeAuto } from './learning/auto.js';
import type { SingleParameterModel } from './model.js';
import { PAPER_LEARNERS } from './paper/learners.js';
import { replay } from './replay.js';
import type { Settings } from './request.js';

export const DEFAULT_LEARNER = 'auto';

/** The learners of `myerson` and `second-price`, by name. */
export const LEARNERS: Record<string, Learner<Settings, SingleParameterModel>> = {
  auto: {
    description:
      'The optimal auction for smooth models of the values, or a simpler floor where that earns more.',
    async fit(samples, context) {
      const fit = fitAuto(samples, context.settings);
      const incumbentGains = await replay(fit.heldOut.samples, context.settings, context.incumbent);
      const verdict = judgeAuto(fit, incumbentGains, samples, context);
      return { artifact: { parameters: fit.parameters }, notes: fit.notes, verdict };
    },
  },
  ...PAPER_LEARNERS,
};
