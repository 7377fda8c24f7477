// The algorithms of Devanur, Huang and Psomas, "The Sample Complexity of Auctions with Side Information".
import { type TProperties, Type } from '@sinclair/typebox';
import { fromMicros, MICROS_PER_UNIT, toMicros } from '../../../base/money.js';
import { Amount, Closed } from '../../../base/schema.js';
import { sum } from '../../../base/statistics.js';
import type { Learner } from '../../../contracts/learner.js';
import { type Samples, sliceAuctions } from '../../../samples/table.js';
import { rankedBy } from '../learning/curves.js';
import {
  fairSamples,
  gainsOf,
  newestAuctions,
  sellThroughGuard,
  valueSamples,
} from '../learning/evidence.js';
import type { Bands, ModelParameters, SinglePriceModel } from '../model/model.js';
import { auctionsOf } from '../model/replay.js';
import { pricesOf } from '../learning/bids.js';
import type { Settings } from '../terms/request.js';
import type { Curve } from '../terms/rules.js';
import { empiricalMyerson, estimateRevenue } from './empirical-myerson.js';
import { additiveGrid, geometricGrid } from './grids.js';
import { type CurveOf, guardedCurve, preconditionedCurve, signalWindows } from './signal-windows.js';

/** The windows tried. Halving covers a wide range in few fits. */
const WINDOW_SHARES = [1, 1 / 2, 1 / 4, 1 / 8, 1 / 16, 1 / 32, 1 / 64];
/** Bounds the time that choosing a window takes. */
const WINDOW_TRIAL_BIDS_MAX = 20_000;
/** The rest judge the windows. A larger share would leave fewer auctions to tell them apart. */
const WINDOW_TRAINING_SHARE = 0.7;
/** A smaller default would lose less to rounding, and smooth less of the noise in the samples. */
const EPSILON = 0.02;

interface Options {
  epsilon?: number;
  step?: number;
  window?: number;
}

type PaperLearner = Learner<Settings, SinglePriceModel>;
type Fitted = { parameters: ModelParameters; notes?: Record<string, unknown> };

const epsilonOption = (description: string): TProperties => ({
  epsilon: Type.Optional(Type.Number({ minimum: 0.001, maximum: 0.5, default: EPSILON, description })),
});
const LOSS_OPTION = epsilonOption('The share of revenue that rounding may lose.');

type Words = Pick<PaperLearner, 'title' | 'description'>;

function learner(
  words: Words,
  options: TProperties,
  fit: (samples: Samples, options: Options, settings: Settings) => Fitted,
): PaperLearner {
  return {
    ...words,
    optionsSchema: Closed(options),
    async fit(given, context) {
      // These algorithms know nothing of censoring, and would raise a floor for ever on the bids that it let through.
      const samples = fairSamples(valueSamples(given, context.settings));
      const { parameters, notes } = fit(samples, context.options, context.settings);
      return { artifact: { parameters: sellThroughGuard(samples, context.settings)(parameters) }, notes };
    },
  };
}

/** Algorithms 5 and 6, which differ in the fineness of the grid and the height of its cap. Both come from the paper. */
function cappedLearner(words: Words, fineness: number, capFactor: (delta: number) => number): PaperLearner {
  return learner(words, LOSS_OPTION, (samples, { epsilon = EPSILON }) => {
    const [estimate, delta] = [estimateRevenue(samples), epsilon / fineness];
    const round = geometricGrid(delta * estimate, 1 + delta, delta * estimate, capFactor(delta) * estimate);
    return {
      parameters: empiricalMyerson(samples, round),
      notes: { revenueEstimate: fromMicros(Math.round(estimate)) },
    };
  });
}

/** Algorithms 7 and 8. The paper's window needs millions of samples, so unless given it is chosen on later auctions. */
function windowLearner(
  words: Words,
  options: TProperties,
  curveFor: (epsilon: number, bidders: number) => CurveOf,
  modelFor: (bands: Bands<Curve>) => ModelParameters,
): PaperLearner {
  const window = Type.Optional(Type.Integer({ minimum: 1, description: 'How many samples set each price.' }));
  return learner(words, { ...options, window }, (samples, { epsilon = EPSILON, window: size }, settings) => {
    const curveOf = curveFor(epsilon, samples.rowCount / samples.auctionCount);
    const bestShare = (): number => {
      const recent = newestAuctions(samples, WINDOW_TRIAL_BIDS_MAX);
      const split = Math.floor(recent.auctionCount * WINDOW_TRAINING_SHARE);
      const [windows, later] = [
        signalWindows(sliceAuctions(recent, 0, split)),
        [...auctionsOf(sliceAuctions(recent, split))],
      ];
      const gains = WINDOW_SHARES.map((share) =>
        sum(gainsOf(later, modelFor(windows(share, curveOf)), settings)),
      );
      return WINDOW_SHARES[gains.indexOf(Math.max(...gains))];
    };
    const share = size === undefined ? bestShare() : Math.min(1, size / samples.rowCount);
    return {
      parameters: modelFor(signalWindows(samples)(share, curveOf)),
      notes: { window: Math.round(share * samples.rowCount) },
    };
  });
}

export const PAPER_LEARNERS: Record<string, PaperLearner> = {
  // Algorithm 1.
  'empirical-myerson': learner(
    {
      title: "Each bidder's own history",
      description:
        'Gives each bidder its own reserve and ranking, from its past bids exactly as they were. It needs many bids from each.',
    },
    {},
    (samples) => ({
      parameters: empiricalMyerson(samples),
    }),
  ),
  // Algorithm 2.
  'additive-grid': learner(
    {
      title: "Each bidder's history, in equal steps",
      description: 'Prices each bidder from its own past bids, rounded down to equal steps.',
    },
    {
      step: Type.Optional({
        ...Amount,
        minimum: 1e-6,
        description: 'Without it, a hundredth of the mean bid.',
      }),
    },
    (samples, { step }) => {
      const meanBid = sum(pricesOf(samples).map((price) => price || 0)) / samples.rowCount;
      const stepMicros = step === undefined ? Math.max(1, Math.round(meanBid / 100)) : toMicros(step);
      return {
        parameters: empiricalMyerson(samples, additiveGrid(stepMicros)),
        notes: { step: fromMicros(stepMicros) },
      };
    },
  ),
  // Algorithm 3.
  'multiplicative-grid': learner(
    {
      title: "Each bidder's history, in percentage steps",
      description:
        'Prices each bidder from its own past bids, rounded down to steps that grow with the price.',
    },
    LOSS_OPTION,
    (samples, { epsilon = EPSILON }) => ({
      parameters: empiricalMyerson(samples, geometricGrid(MICROS_PER_UNIT, 1 + epsilon / 2)),
    }),
  ),
  // Algorithms 4 and 5.
  regular: cappedLearner(
    {
      title: "Each bidder's history, with a high cap",
      description:
        'Prices each bidder from its own past bids, and caps them so that a few huge ones cannot mislead it.',
    },
    32,
    (delta) => 1 / delta,
  ),
  // Algorithms 4 and 6.
  mhr: cappedLearner(
    {
      title: "Each bidder's history, with a low cap",
      description:
        'Prices each bidder from its own past bids, and caps them lower. It suits markets in which very high bids are rare.',
    },
    8,
    (delta) => 8 * Math.log(1 / delta),
  ),
  // Algorithm 7.
  'guarded-reserve': windowLearner(
    {
      title: 'Cautious reserve by signal',
      description:
        'Sets each reserve from past bids with a slightly lower signal, at a price that enough of them reached.',
    },
    epsilonOption('The least share of those samples that must reach the reserve.'),
    guardedCurve,
    (bands) => ({ reserves: rankedBy(bands).reserves }),
  ),
  // Algorithm 8.
  'signal-myerson': windowLearner(
    {
      title: 'Reserve and ranking by signal',
      description: 'Sets each reserve, and the ranking, from past bids with a slightly lower signal.',
    },
    LOSS_OPTION,
    preconditionedCurve,
    rankedBy,
  ),
};
