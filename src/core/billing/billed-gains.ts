// Restates the gains that auctions were expected to bring in the money that has been billed for them.
import { type Experiment, type Moments, RATES_DIFFER_Z, scaledMoments } from '../learning/lift.js';

/** The totals of some auctions, in the market's currency. */
export interface Sales {
  /** As expected when they were cleared. */
  gains: Moments;
  /** How many had a winner. */
  sold: number;
  /** What their wins would cost if all were billed, and what stands billed. */
  cleared: number;
  paid: number;
  /** The seller's cost, which the gains are net of. */
  cost: number;
  isByClick: boolean;
}

/** Billed money for each unit that was expected. A buyer's costs are billed to nobody, and count as they are. */
export function billingRate({ gains, cleared, paid, cost, isByClick }: Sales): number {
  const expected = isByClick ? gains.sum + cost : Math.sign(gains.sum) * cleared;
  return expected > 0 ? Math.max(0, paid) / expected : 1;
}

/** `both` is the two sides together. Where nothing has been billed, the expected gains stand. */
export function billedExperiment(model: Sales, holdout: Sales, both: Sales): Experiment {
  if (both.paid <= 0) return { model: model.gains, holdout: holdout.gains };
  if (!both.isByClick || ratesDiffer(model, holdout, both))
    return { model: billedMoments(model), holdout: billedMoments(holdout) };
  const rate = billingRate(both);
  return { model: gainsAt(model, rate), holdout: gainsAt(holdout, rate) };
}

/** The gains, were every win billed at this rate. `spread` widens the squares of what is billed. */
export function gainsAt(sales: Sales, rate: number, spread = 1): Moments {
  const billed = scaledMoments(billable(sales), rate);
  return shifted({ ...billed, squares: spread * billed.squares }, -sunkCost(sales), sales.sold);
}

/** Billing only some of the wins spreads the gains more widely than billing each in part would. */
function billedMoments(sales: Sales): Moments {
  const { gains, cleared, paid } = sales;
  const isBilled = paid > 0 && gains.sum + sunkCost(sales) > 0;
  return gainsAt(sales, billingRate(sales), isBilled ? cleared / paid : 1);
}

/** A slot is used up whether or not it is clicked. A sale that is void, or an ad that is never shown, costs nothing. */
function sunkCost({ cost, isByClick }: Sales): number {
  return isByClick ? cost : 0;
}

/** The part of the gains that follows the billing rate. */
function billable(sales: Sales): Moments {
  return shifted(sales.gains, sunkCost(sales), sales.sold);
}

/** Adds an amount in equal parts to the auctions that sold, since only the total of their costs is kept. */
function shifted({ count, sum, squares }: Moments, amount: number, sold: number): Moments {
  return { count, sum: sum + amount, squares: squares + (amount * (2 * sum + amount)) / Math.max(1, sold) };
}

function ratesDiffer(model: Sales, holdout: Sales, both: Sales): boolean {
  const oddsAgainstClick = Math.max(0, both.cleared / both.paid - 1);
  const relativeVariance = (sales: Sales): number => {
    const { sum, squares } = billable(sales);
    return (oddsAgainstClick * squares) / sum ** 2;
  };
  const standardError = billingRate(both) * Math.sqrt(relativeVariance(model) + relativeVariance(holdout));
  return Math.abs(billingRate(model) - billingRate(holdout)) > RATES_DIFFER_Z * standardError;
}
