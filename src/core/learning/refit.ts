// Runs a learner, and judges it by rolling-origin cross-validation unless it has judged itself.
import { Problem } from '../base/problem.js';
import { checkerFor, Closed } from '../base/schema.js';
import type { Format } from '../contracts/format.js';
import type { Fit, FitContext, Learner, Verdict } from '../contracts/learner.js';
import type { BaseSettings } from '../contracts/settings.js';
import { type Samples, sliceAuctions } from '../samples/table.js';
import {
  byClearGain,
  byGainOnUnseen,
  joinGains,
  newestAuctionOf,
  rollingFolds,
  unseenAuctionCount,
} from './gate.js';

/** Fixed, so that the same samples give the same model. */
export const REFIT_SEED = 1;

/** Holding out more makes the test surer, but the models tested less like the final one. */
const HELD_OUT_SHARE = 0.5;
/** Bounds the time that replays take. */
const HELD_OUT_AUCTIONS_MAX = 50_000;

type Context = FitContext<BaseSettings, unknown>;

export function learnerNamed(format: Format, name: string): Learner {
  if (Object.hasOwn(format.learners, name)) return format.learners[name];
  const names = Object.keys(format.learners).join(', ');
  throw new Problem(
    'invalid-input',
    names ? `learner must be one of ${names}` : 'this format has no learner',
  );
}

const optionCheckers = new Map<Learner, (given: unknown) => { options: Record<string, unknown> }>();

export function checkedOptions(learner: Learner, options: object): Record<string, unknown> {
  const check =
    optionCheckers.get(learner) ??
    checkerFor(Closed({ options: Closed(learner.optionsSchema?.properties ?? {}) }));
  optionCheckers.set(learner, check);
  return check({ options }).options;
}

/** Fits a model to all the samples, and judges it against the one in service unless its learner already has. */
export async function refit(
  format: Format,
  learner: Learner,
  samples: Samples,
  context: Context,
): Promise<Fit & { verdict: Verdict }> {
  const fit = await learner.fit(samples, context);
  return {
    ...fit,
    notes: { newestAuction: newestAuctionOf(samples), ...fit.notes },
    verdict: fit.verdict ?? (await judgeLearner(format, learner, samples, context)),
  };
}

/** Fits the learner to earlier auctions and replays later ones, in two folds. */
async function judgeLearner(
  format: Format,
  learner: Learner,
  samples: Samples,
  context: Context,
): Promise<Verdict> {
  const { settings, incumbent } = context;
  const { auctionCount } = samples;
  const heldOut = Math.min(Math.ceil(auctionCount * HELD_OUT_SHARE), HELD_OUT_AUCTIONS_MAX);
  const quiet = trialContext(context, 1, 'judging on held-out auctions');
  const [candidate, plain, serving]: Float64Array[][] = [[], [], []];
  for (const { from, to } of rollingFolds(auctionCount - heldOut, auctionCount, [0, 0.5])) {
    const trial = await orShortage(() => learner.fit(sliceAuctions(samples, 0, from), quiet));
    if (trial instanceof Problem) continue;
    const later = sliceAuctions(samples, from, to);
    candidate.push(await format.replay(later, settings, await format.loadModel(trial.artifact)));
    plain.push(await format.replay(later, settings, null));
    if (incumbent) serving.push(await format.replay(later, settings, incumbent));
  }
  const gains = joinGains(candidate);
  const overPlain = byClearGain(gains, joinGains(plain));
  if (!incumbent) return overPlain;
  return byGainOnUnseen(gains, joinGains(serving), unseenAuctionCount(samples, context), overPlain);
}

/** For a fit that is only a measurement. It must not resume from the real fit's checkpoint, nor write over it. */
export function trialContext(context: Context, share: number, stage: string): Context {
  const reportProgress = (): void => context.reportProgress(share, stage);
  reportProgress();
  return { ...context, checkpoint: undefined, saveCheckpoint: async () => {}, reportProgress };
}

/** Returns a shortage of samples rather than throwing it, for a caller that can go on without the fit. */
export async function orShortage<Result>(fit: () => Promise<Result>): Promise<Result | Problem> {
  try {
    return await fit();
  } catch (error) {
    if (error instanceof Problem && error.code === 'too-few-samples') return error;
    throw error;
  }
}
