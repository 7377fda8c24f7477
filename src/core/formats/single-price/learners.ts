import type { Learner } from '../../contracts/learner.js';
import type { SinglePriceModel } from './model/model.js';
import { PAPER_LEARNERS } from './paper/learners.js';
import { fitWithFeatures } from './signals/learner.js';
import type { Settings } from './terms/request.js';

export const DEFAULT_LEARNER = 'auto';

/** The learners of `myerson` and `second-price`, by name. */
export const LEARNERS: Record<string, Learner<Settings, SinglePriceModel>> = {
  auto: {
    description:
      'The optimal auction for smooth models of the values, or a simpler floor where that earns more.',
    fit: fitWithFeatures,
  },
  ...PAPER_LEARNERS,
};
