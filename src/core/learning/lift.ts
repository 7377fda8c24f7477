import { type Estimate, Z_95 } from '../base/statistics.js';

/** With fewer auctions on either side, a normal interval is not to be trusted. */
export const LIFT_AUCTIONS_MIN = 30;

/** Enough about a set of gains to give their mean and variance. */
export interface Moments {
  count: number;
  sum: number;
  squares: number;
}

/** Auctions that all had the same chance of falling in the holdout, and so can be compared directly. */
export interface Experiment {
  model: Moments;
  holdout: Moments;
}

/** What the model adds to the mean gain of an auction. */
export interface Lift extends Estimate {
  low: number;
  high: number;
  /** The mean gain with the model. */
  modelGain: number;
}

export function noMoments(): Moments {
  return { count: 0, sum: 0, squares: 0 };
}

export function addMoments(total: Moments, { count, sum, squares }: Moments): void {
  total.count += count;
  total.sum += sum;
  total.squares += squares;
}

export function scaledMoments({ count, sum, squares }: Moments, factor: number): Moments {
  return { count, sum: factor * sum, squares: factor ** 2 * squares };
}

function meanOf({ count, sum }: Moments): number {
  return sum / count;
}

function varianceOf({ count, sum, squares }: Moments): number {
  return Math.max(0, squares - (sum * sum) / count) / (count - 1);
}

function liftOf(mean: number, variance: number, modelGain: number): Lift {
  const standardError = Math.sqrt(variance);
  return {
    mean,
    standardError,
    low: mean - Z_95 * standardError,
    high: mean + Z_95 * standardError,
    modelGain,
  };
}

/** Undefined with too few auctions. */
export function liftOverHoldout(experiments: Experiment[]): Lift | undefined {
  const usable = experiments.filter(
    ({ model, holdout }) => Math.min(model.count, holdout.count) >= LIFT_AUCTIONS_MIN,
  );
  const total = usable.reduce((count, { model, holdout }) => count + model.count + holdout.count, 0);
  if (total === 0) return undefined;
  let [lift, variance, modelGain] = [0, 0, 0];
  for (const { model, holdout } of usable) {
    const weight = (model.count + holdout.count) / total;
    // Revenue is skewed. A small holdout that missed the rare large sales looks both poorer and steadier than it is.
    const holdoutVariance = Math.max(varianceOf(holdout), varianceOf(model));
    lift += weight * (meanOf(model) - meanOf(holdout));
    variance += weight ** 2 * (varianceOf(model) / model.count + holdoutVariance / holdout.count);
    modelGain += weight * meanOf(model);
  }
  return liftOf(lift, variance, modelGain);
}

/** In shadow mode each auction is cleared both ways, so its own difference is known. */
export function liftInShadow(differences: Moments, actualGainSum: number): Lift | undefined {
  const { count, sum } = differences;
  if (count < LIFT_AUCTIONS_MIN) return undefined;
  return liftOf(sum / count, varianceOf(differences) / count, (actualGainSum + sum) / count);
}

/** A lift as a share of the gain without the model. Null where that gain would be nothing. */
export function liftAsShare(lift: number, modelGain: number): number | null {
  const baseline = modelGain - lift;
  return baseline * modelGain > 1e-9 * modelGain ** 2 || (modelGain === 0 && baseline > 0)
    ? lift / Math.abs(baseline)
    : null;
}

/** Clicks are few, so two sides get billing rates of their own only when those differ by this many standard errors. */
export const RATES_DIFFER_Z = 3;
