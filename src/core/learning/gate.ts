// The gate decides whether a model may enter service. Each function named `by…` is one policy for promotion, and no
// other file makes or changes a verdict. Gains are in micros, one for each held-out auction.
import { fromMicros } from '../base/money.js';
import { type Estimate, estimateMean, mean, Z_95 } from '../base/statistics.js';
import type { FitContext, Verdict } from '../contracts/learner.js';
import { COLUMN, type Samples } from '../samples/table.js';

/** Fewer held-out auctions than this prove nothing, however they turn out. */
export const HELD_OUT_AUCTIONS_MIN = 10;
/** A candidate that trails by more standard errors than this is worse, at about the 2% level. */
const INFERIORITY_STANDARD_ERRORS = 2;
/** A one-sided test at the 5% level. */
const FLOOR_STANDARD_ERRORS = 1.645;

/** Auctions from `from` up to `to`, to be cleared by a model fitted only to earlier ones. */
export interface Fold {
  from: number;
  to: number;
}

/** Folds that start at the given shares of the auctions from `first` on, and together reach the end. */
export function rollingFolds(first: number, auctionCount: number, startShares: number[]): Fold[] {
  const bounds = [...startShares, 1].map((share) => first + Math.floor(share * (auctionCount - first)));
  return startShares
    .map((_, fold) => ({ from: bounds[fold], to: bounds[fold + 1] }))
    .filter(({ from, to }) => to > from);
}

export function joinGains(parts: Float64Array[]): Float64Array {
  return Float64Array.from(parts.flatMap((part) => Array.from(part)));
}

/** Kept in a model's notes, so that a later refit can tell which auctions the model has seen. */
export function newestAuctionOf({ numbers, rowCount }: Samples): { key?: number; timeMs?: number } {
  const last = (name: string): number | undefined => numbers.get(name)?.[rowCount - 1] || undefined;
  return { key: last(COLUMN.auction), timeMs: last(COLUMN.time) };
}

/** How many of the newest auctions came after the model in service was fitted. All, if that cannot be told. */
export function unseenAuctionCount(
  samples: Samples,
  { incumbentNotes }: Pick<FitContext<unknown, unknown>, 'incumbentNotes'>,
): number {
  const { key, timeMs = NaN } = (incumbentNotes?.newestAuction ?? {}) as ReturnType<typeof newestAuctionOf>;
  const [keys, times] = [samples.numbers.get(COLUMN.auction), samples.numbers.get(COLUMN.time)];
  const firstRows = samples.starts.subarray(0, -1);
  let newest = keys ? firstRows.findLastIndex((row) => keys[row] === key) : -1;
  if (newest < 0 && times) newest = firstRows.findLastIndex((row) => times[row] <= timeMs);
  return samples.auctionCount - newest - 1;
}

type Comparison = Omit<Verdict, 'passed' | 'reason'>;

function differenceOf(gains: Float64Array, otherGains: Float64Array): Estimate {
  return estimateMean(gains.map((gain, auction) => gain - otherGains[auction]));
}

function compare(candidateGains: Float64Array, incumbentGains: Float64Array): Comparison {
  return {
    heldOutAuctions: candidateGains.length,
    candidateGain: fromMicros(mean(candidateGains)),
    incumbentGain: fromMicros(mean(incumbentGains)),
    standardError: fromMicros(differenceOf(candidateGains, incumbentGains).standardError),
  };
}

/** A paired test of whether one model is ahead of another by more than so many standard errors. */
export function leads(gains: Float64Array, otherGains: Float64Array, standardErrors: number): boolean {
  const difference = differenceOf(gains, otherGains);
  return gains.length >= HELD_OUT_AUCTIONS_MIN && difference.mean > standardErrors * difference.standardError;
}

/**
 * The usual policy: the candidate is clearly ahead of what is in service. One standard error lets a model that is no
 * better through about one time in six, which costs little. A wider margin would hold back real gains for longer.
 */
export function byClearGain(
  candidateGains: Float64Array,
  incumbentGains: Float64Array,
  standardErrors = 1,
): Verdict {
  const passed = leads(candidateGains, incumbentGains, standardErrors);
  const reason =
    candidateGains.length >= HELD_OUT_AUCTIONS_MIN
      ? `it ${passed ? 'beat' : 'did not clearly beat'} what is in service on held-out auctions`
      : `it takes ${HELD_OUT_AUCTIONS_MIN} held-out auctions to judge a model`;
  return { passed, reason, ...compare(candidateGains, incumbentGains) };
}

/**
 * For replacing a model. Only the `unseen` newest auctions count, since a model looks better than it is on those that
 * it was fitted to. With too few of them, the model in service keeps that advantage. A candidate that has already
 * beaten having no model need only be ahead, since its final fit has the newest samples as well.
 */
export function byGainOnUnseen(
  candidateGains: Float64Array,
  incumbentGains: Float64Array,
  unseen: number,
  overNoModel: Verdict,
): Verdict {
  const standardErrors = overNoModel.passed ? 0 : 1;
  if (unseen >= HELD_OUT_AUCTIONS_MIN)
    return byClearGain(candidateGains.subarray(-unseen), incumbentGains.subarray(-unseen), standardErrors);
  const verdict = byClearGain(candidateGains, incumbentGains, standardErrors);
  return { ...verdict, reason: `${verdict.reason}, which the model in service was fitted to` };
}

/** For the winner of a model selection. The selection has asked for a margin already, so it need only be ahead. */
export function bySelection(winnerGains: Float64Array, secondPriceGains: Float64Array): Verdict {
  const verdict = byClearGain(winnerGains, secondPriceGains, 0);
  if (verdict.passed) return verdict;
  return { ...verdict, reason: 'no reserve or ranking clearly beat second price on held-out auctions' };
}

/**
 * A second chance for a model of independent bids that failed on the auctions as they were. Which bids met in an
 * auction is then only noise, so the model passes if its mean gain is ahead when bids are reshuffled among auctions.
 */
export function byReshuffledGain(failed: Verdict, candidateMicros: number, incumbentMicros: number): Verdict {
  if (candidateMicros <= incumbentMicros) return failed;
  return {
    ...failed,
    passed: true,
    reason: 'it beat what is in service on held-out auctions, averaged over who might have met whom',
    candidateGain: fromMicros(candidateMicros),
    incumbentGain: fromMicros(incumbentMicros),
  };
}

/**
 * A second chance where floors in force silenced the bids below them. No replay can then show the worth of a lower
 * floor, and asking for a gain would let floors only ever rise. So a candidate passes unless it is clearly worse.
 */
export function byNonInferiority(overIncumbent: Verdict): Verdict {
  const { passed, candidateGain, incumbentGain, standardError } = overIncumbent;
  const isNoWorse = candidateGain >= incumbentGain - INFERIORITY_STANDARD_ERRORS * standardError;
  if (passed || !isNoWorse) return overIncumbent;
  const reason = 'it was not clearly worse above the floors in force, and no bids were heard below them';
  return { ...overIncumbent, passed: true, reason };
}

/**
 * For held-out auctions whose bids were inferred from one price each, so that any gain is an estimate. Prices paid alone
 * cannot even give that: a sole bidder at the reserve, where a reserve earns, looks like the loser of a contest.
 */
export function byInferredBids(verdict: Verdict, showsSoleBidders: boolean): Verdict {
  const reason = showsSoleBidders
    ? `${verdict.reason}. That is an estimate which the log cannot confirm, since its other bids were inferred as if bidders were alike`
    : 'the log cannot show a gain, since it has the prices paid but neither the reserves nor the numbers of bidders';
  return { ...verdict, passed: verdict.passed && showsSoleBidders, reason };
}

/** A model's replay, with the share of slots that it filled. */
export interface SellThrough {
  gains: Float64Array;
  soldShare: Estimate;
}

/**
 * The seller's `minSellThrough` comes before revenue. A candidate that meets it replaces a model that clearly does
 * not, whatever either earns.
 */
export function bySellThrough(
  candidate: SellThrough,
  incumbent: SellThrough,
  minSellThrough: number,
): Verdict {
  const fallsShort = ({ soldShare }: SellThrough): boolean =>
    soldShare.mean + Z_95 * soldShare.standardError < minSellThrough;
  const passed = fallsShort(incumbent) && !fallsShort(candidate);
  const reason = passed
    ? 'it meets minSellThrough on held-out auctions, which the model in service does not'
    : 'it is no better at meeting minSellThrough than the model in service';
  return { passed, reason, ...compare(candidate.gains, incumbent.gains) };
}

/** For a network, which is only nearly truthful. It must gain, and bidders must have little to win by lying. */
export function byGainWithinRegret(
  overIncumbent: Verdict,
  audit: { regret: { worstBidder: number }; regretBudget: number; withinBudget: boolean },
): Verdict {
  const { regret, regretBudget, withinBudget } = audit;
  const finding = `a bidder can gain ${regret.worstBidder} an auction by lying, which is ${withinBudget ? 'within' : 'above'} the budget of ${regretBudget}`;
  return {
    ...overIncumbent,
    passed: overIncumbent.passed && withinBudget,
    reason: `${overIncumbent.reason}; ${finding}`,
  };
}

/**
 * For first-price floors, which no replay can judge because bidders respond to them. New floors are served only if
 * their `lift` over the arms without a floor is significant. The model passes either way, since it also carries the
 * experiment's next round. `compareServing` gives the gains of the model that serves the new floors, or does not.
 */
export function byFloorExperiment(
  lift: Estimate,
  compareServing: (servesNewFloors: boolean) => Comparison,
): { servesNewFloors: boolean; verdict: Verdict } {
  const servesNewFloors = lift.mean > FLOOR_STANDARD_ERRORS * lift.standardError;
  const reason = servesNewFloors
    ? 'in live trials, its floors earned more than having none'
    : 'no new floor has yet earned clearly more than having none, so it tries them only on a share of auctions';
  return { servesNewFloors, verdict: { passed: true, reason, ...compareServing(servesNewFloors) } };
}

/** For a model with both floors and reserves. It takes new reserves only if they passed, so the floors decide. */
export function jointVerdict(floors: Verdict, reserves: Verdict): Verdict {
  return { ...floors, reason: `first price: ${floors.reason}; other rules: ${reserves.reason}` };
}
