import { downToStep, priceStepMicrosOf } from '../../base/price-step.js';
import type { Learner } from '../../contracts/learner.js';
import { learningFromPricesPaid } from './learning/prices-paid.js';
import type { SinglePriceModel } from './model/model.js';
import { PAPER_LEARNERS } from './paper/learners.js';
import { notingWhatWasSeen } from './signals/seen.js';
import { fitWithFeatures } from './signals/learner.js';
import { BID_COLUMN, pricesOf } from './terms/columns.js';
import type { Settings } from './terms/request.js';

export const DEFAULT_LEARNER = 'auto';

/** The learners of `myerson` and `second-price`, by name. */
export const LEARNERS: Record<string, Learner<Settings, SinglePriceModel>> = {
  auto: {
    title: 'Automatic',
    description:
      'Tries several kinds of reserve and ranking, and keeps the one that earns most on later auctions.',
    fit: notingWhatWasSeen(learningFromPricesPaid(fitWithFeatures)),
  },
  ...PAPER_LEARNERS,
};

/** Learners see bids as clearing counts them. Otherwise a reserve set at a common bid of 0.344 would shut it out at 0.35. */
export function learningOnStep<Model>(
  learners: Record<string, Learner<Settings, Model>>,
): Record<string, Learner<Settings, Model>> {
  const onStep = (learner: Learner<Settings, Model>): Learner<Settings, Model> => ({
    ...learner,
    fit(samples, context) {
      const priceStepMicros = priceStepMicrosOf(context.settings);
      if (priceStepMicros === 1) return learner.fit(samples, context);
      const prices = pricesOf(samples).map((micros) => downToStep(micros, priceStepMicros));
      const numbers = new Map(samples.numbers).set(BID_COLUMN.price, prices);
      return learner.fit({ ...samples, numbers }, context);
    },
  });
  return Object.fromEntries(Object.entries(learners).map(([name, learner]) => [name, onStep(learner)]));
}
