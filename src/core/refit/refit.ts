import type { BaseSettings, Fit, FitContext, Format, Learner, Verdict } from '../format.js';
import { fromMicros } from '../money.js';
import { Problem } from '../problem.js';
import { type Samples, sliceAuctions } from '../samples/table.js';
import { estimateMean, mean } from '../statistics.js';

const HELD_OUT_SHARE = 0.25;

export function learnerNamed(format: Format, name: string): Learner {
  if (Object.hasOwn(format.learners, name)) return format.learners[name];
  const names = Object.keys(format.learners).join(', ');
  throw new Problem(
    'invalid-input',
    names ? `learner must be one of ${names}` : 'this format has no learner',
  );
}

/** Fits a model and judges it against the one in service. */
export async function refit(
  format: Format,
  learner: Learner,
  samples: Samples,
  context: FitContext<BaseSettings, unknown>,
): Promise<Fit & { verdict: Verdict }> {
  const fit = await learner.fit(samples, context);
  if (fit.verdict) return { ...fit, verdict: fit.verdict };
  const split = Math.floor(samples.auctionCount * (1 - HELD_OUT_SHARE));
  const trial = await learner.fit(sliceAuctions(samples, 0, split), context);
  const later = sliceAuctions(samples, split);
  const candidateGains = await format.replay(later, context.settings, await format.loadModel(trial.artifact));
  const incumbentGains = await format.replay(later, context.settings, context.incumbent);
  return { ...fit, verdict: judge(candidateGains, incumbentGains) };
}

/** Compares two models by their gains, in micros, on the same held-out auctions. */
export function judge(candidateGains: Float64Array, incumbentGains: Float64Array): Verdict {
  const difference = estimateMean(candidateGains.map((gain, auction) => gain - incumbentGains[auction]));
  const passed = difference.mean > difference.standardError;
  return {
    passed,
    reason: `it ${passed ? 'beat' : 'did not clearly beat'} what is in service on held-out auctions`,
    heldOutAuctions: candidateGains.length,
    candidateGain: fromMicros(mean(candidateGains)),
    incumbentGain: fromMicros(mean(incumbentGains)),
    standardError: fromMicros(difference.standardError),
  };
}
