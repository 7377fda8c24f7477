// Restates the gains that auctions were expected to bring in the money that has been billed for them.
import { type Experiment, type Moments, RATES_DIFFER_Z, scaledMoments } from '../learning/lift.js';

/** The totals of some auctions, in the market's currency. */
export interface Sales {
  /** As expected when they were cleared. */
  gains: Moments;
  /** What their wins would cost if all were billed, and what stands billed. */
  cleared: number;
  paid: number;
  /** The seller's cost, which the gains are net of. */
  cost: number;
  isByClick: boolean;
}

/** Billed money for each unit that was expected. A buyer's costs are billed to nobody, and count as they are. */
export function billingRate({ gains, cleared, paid, cost, isByClick }: Sales): number {
  const expected = isByClick ? gains.sum + cost : cleared;
  return gains.sum > 0 && expected > 0 ? Math.max(0, paid) / expected : 1;
}

/** `both` is the two sides together. Where nothing has been billed, the expected gains stand. */
export function billedExperiment(model: Sales, holdout: Sales, both: Sales): Experiment {
  if (both.paid <= 0) return { model: model.gains, holdout: holdout.gains };
  if (!both.isByClick || ratesDiffer(model, holdout, both))
    return { model: billedMoments(model), holdout: billedMoments(holdout) };
  const rate = billingRate(both);
  return { model: scaledMoments(model.gains, rate), holdout: scaledMoments(holdout.gains, rate) };
}

/** Billing only some of the wins spreads the gains more widely than billing each in part would. */
function billedMoments(sales: Sales): Moments {
  const { count, sum, squares } = scaledMoments(sales.gains, billingRate(sales));
  return { count, sum, squares: sum > 0 ? (squares * sales.cleared) / sales.paid : squares };
}

function ratesDiffer(model: Sales, holdout: Sales, both: Sales): boolean {
  const oddsAgainstClick = Math.max(0, both.cleared / both.paid - 1);
  const relativeVariance = ({ gains }: Sales): number => (oddsAgainstClick * gains.squares) / gains.sum ** 2;
  const standardError = billingRate(both) * Math.sqrt(relativeVariance(model) + relativeVariance(holdout));
  return Math.abs(billingRate(model) - billingRate(holdout)) > RATES_DIFFER_Z * standardError;
}
