import type { BaseSettings, Learner } from '../format.js';
import { toMicros } from '../money.js';
import { Problem } from '../problem.js';
import { sliceAuctions } from '../samples/table.js';
import { sum } from '../statistics.js';
import { truthfulAuctions } from './columns.js';
import { rankedBy } from './learning/curves.js';
import { windowedCurves } from './learning/signal-windows.js';
import { modelOf, type SingleParameterModel } from './model.js';
import { rankingInForce, replayRanking } from './replay.js';

export const DEFAULT_LEARNER = 'auto';

/** The learners of `myerson` and `second-price`, by name. */
export const LEARNERS: Record<string, Learner<BaseSettings, SingleParameterModel>> = {
  auto: {
    description: 'Empirical Myerson over the samples whose signals lie just below the bid’s.',
    async fit(all, { settings }) {
      const samples = truthfulAuctions(all);
      if (samples.auctionCount < 20)
        throw new Problem('too-few-samples', `a refit needs 20 auctions, and has ${samples.auctionCount}`);
      const split = Math.floor(samples.auctionCount * 0.7);
      const shares = [1, 1 / 2, 1 / 4, 1 / 8, 1 / 16];
      const gains = shares.map((share) => {
        const model = modelOf(rankedBy(windowedCurves(sliceAuctions(samples, 0, split), share, 0.03)));
        const ranking = rankingInForce(settings, model);
        return sum(replayRanking(sliceAuctions(samples, split), ranking, toMicros(settings.floor)).gains);
      });
      const share = shares[gains.indexOf(Math.max(...gains))];
      return { artifact: { parameters: rankedBy(windowedCurves(samples, share, 0.03)) } };
    },
  },
};
