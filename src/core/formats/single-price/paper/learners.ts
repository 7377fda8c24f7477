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

function learner(
  description: string,
  options: TProperties,
  fit: (samples: Samples, options: Options, settings: Settings) => Fitted,
): PaperLearner {
  return {
    description,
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
function cappedLearner(
  description: string,
  fineness: number,
  capFactor: (delta: number) => number,
): PaperLearner {
  return learner(description, LOSS_OPTION, (samples, { epsilon = EPSILON }) => {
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
  description: string,
  options: TProperties,
  curveFor: (epsilon: number, bidders: number) => CurveOf,
  modelFor: (bands: Bands<Curve>) => ModelParameters,
): PaperLearner {
  const window = Type.Optional(Type.Integer({ minimum: 1, description: 'How many samples set each price.' }));
  return learner(
    description,
    { ...options, window },
    (samples, { epsilon = EPSILON, window: size }, settings) => {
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
    },
  );
}

export const PAPER_LEARNERS: Record<string, PaperLearner> = {
  'empirical-myerson': learner(
    "Algorithm 1: Myerson's auction for each bidder's own samples.",
    {},
    (samples) => ({
      parameters: empiricalMyerson(samples),
    }),
  ),
  'additive-grid': learner(
    'Algorithm 2: empirical Myerson on multiples of a step.',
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
  'multiplicative-grid': learner(
    'Algorithm 3: empirical Myerson on the powers of 1 + epsilon / 2.',
    LOSS_OPTION,
    (samples, { epsilon = EPSILON }) => ({
      parameters: empiricalMyerson(samples, geometricGrid(MICROS_PER_UNIT, 1 + epsilon / 2)),
    }),
  ),
  regular: cappedLearner(
    'Algorithms 4 and 5: empirical Myerson for regular values, capped by an estimate of the revenue.',
    32,
    (delta) => 1 / delta,
  ),
  mhr: cappedLearner(
    'Algorithms 4 and 6: the same for values with a monotone hazard rate, under a lower cap.',
    8,
    (delta) => 8 * Math.log(1 / delta),
  ),
  'guarded-reserve': windowLearner(
    "Algorithm 7: the best guarded reserve for the samples whose signals lie just below the bid's.",
    epsilonOption('The least share of those samples that must reach the reserve.'),
    guardedCurve,
    (bands) => ({ reserves: rankedBy(bands).reserves }),
  ),
  'signal-myerson': windowLearner(
    "Algorithm 8: empirical Myerson for the samples whose signals lie just below each bid's.",
    LOSS_OPTION,
    preconditionedCurve,
    rankedBy,
  ),
};
