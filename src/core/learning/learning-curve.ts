// A learning curve: held-out gain against the number of samples, extrapolated by a power law.
import { type Static, Type } from '@sinclair/typebox';
import { fromMicros } from '../base/money.js';
import { Problem } from '../base/problem.js';
import { estimateMean, mean, sum } from '../base/statistics.js';
import type { Format } from '../contracts/format.js';
import type { FitContext, Learner } from '../contracts/learner.js';
import type { BaseSettings } from '../contracts/settings.js';
import { filterAuctions, type Samples, sliceAuctions } from '../samples/table.js';
import { orShortage, trialContext } from './refit.js';

/** Holding out more makes each point surer, but ends the curve further below the samples at hand. */
const HELD_OUT_SHARE = 0.3;
/** Bounds the time that replays take. */
const HELD_OUT_AUCTIONS_MAX = 50_000;
/** Each point learns from one in so many of the earlier auctions, spread over all of their time. */
const STRIDES = [16, 8, 4, 2, 1];
/** Small samples are noisy, so several disjoint ones are averaged. Each costs a fit. */
const FITS_PER_POINT_MAX = 4;
/** What a learner misses falls about as this power of its samples, as it does for the best empirical price. */
const RATE = -2 / 3;
/** Three to five points cannot support a projection much beyond ten times the samples. */
const PROJECTED_MULTIPLES = [2, 10];

const Gain = Type.Number({ description: "The mean per held-out auction, in the market's currency." });

export const LearningCurveSchema = Type.Object({
  heldOutAuctions: Type.Integer(),
  gainWithoutModel: Gain,
  points: Type.Array(
    Type.Object({
      samples: Type.Integer(),
      gain: Gain,
      standardError: Type.Number({ description: 'Of the difference from the gain without a model.' }),
    }),
  ),
  projections: Type.Array(
    Type.Object({
      samples: Type.Integer(),
      extraGain: Type.Number({ description: 'Beyond what all the samples at hand would earn.' }),
    }),
  ),
});
export type LearningCurve = Static<typeof LearningCurveSchema>;

/** What a learner earns on the latest auctions from more and more of the earlier ones, and what more would bring. */
export async function learningCurve(
  format: Format,
  learner: Learner,
  samples: Samples,
  context: FitContext<BaseSettings, unknown>,
): Promise<LearningCurve> {
  const split =
    samples.auctionCount - Math.min(Math.ceil(samples.auctionCount * HELD_OUT_SHARE), HELD_OUT_AUCTIONS_MAX);
  const [earlier, later] = [sliceAuctions(samples, 0, split), sliceAuctions(samples, split)];
  if (format.replayable?.(later, context.settings)?.auctionCount === 0)
    throw new Problem(
      'too-few-samples',
      'a learning curve replays bids as values, and the latest auctions have none',
    );
  const plain = await format.replay(later, context.settings, null);
  const points: LearningCurve['points'] = [];
  for (const [step, stride] of STRIDES.entries()) {
    const size = Math.round(earlier.rowCount / stride);
    const quiet = {
      ...trialContext(context, step / STRIDES.length, `learning from ${size} samples`),
      incumbent: null,
    };

    const runs: Float64Array[] = [];
    for (let offset = 0; offset < Math.min(stride, FITS_PER_POINT_MAX); offset++) {
      const part = filterAuctions(earlier, (_, auction) => auction % stride === offset);
      const fit = await orShortage(() => learner.fit(part, quiet));
      if (fit instanceof Problem && stride === 1)
        throw new Problem(
          fit.code,
          `a learning curve holds out ${later.auctionCount} auctions, and then ${fit.message}`,
        );
      if (fit instanceof Problem) continue;
      runs.push(await format.replay(later, context.settings, await format.loadModel(fit.artifact)));
    }
    if (runs.length === 0) continue;
    const lift = estimateMean(plain.map((gain, auction) => mean(runs.map((run) => run[auction])) - gain));
    points.push({
      samples: size,
      gain: fromMicros(mean(plain) + lift.mean),
      standardError: fromMicros(lift.standardError),
    });
  }
  return {
    heldOutAuctions: later.auctionCount,
    gainWithoutModel: fromMicros(mean(plain)),
    points,
    projections: project(points, samples.rowCount),
  };
}

/** Fits `best - missed * samples ** RATE`. Small sizes are noisier and further from that law, so they count less. */
function project(points: LearningCurve['points'], sampleCount: number): LearningCurve['projections'] {
  if (points.length < 3) return [];
  const weighted = (of: (point: (typeof points)[number]) => number): number =>
    sum(points.map((point) => point.samples * of(point))) / sum(points.map(({ samples }) => samples));
  const centre = weighted(({ samples }) => samples ** RATE);
  const slope =
    weighted(({ samples, gain }) => (samples ** RATE - centre) * gain) /
    weighted(({ samples }) => (samples ** RATE - centre) ** 2);
  return PROJECTED_MULTIPLES.map((multiple) => ({
    samples: multiple * sampleCount,
    extraGain: Math.max(0, -slope) * (sampleCount ** RATE - (multiple * sampleCount) ** RATE),
  }));
}
