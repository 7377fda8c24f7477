import { fromMicros } from '../base/money.js';
import { estimateMean, mean } from '../base/statistics.js';
import type { FitContext, Verdict } from '../contracts/learner.js';
import { COLUMN, type Samples } from '../samples/table.js';

/** Fewer held-out auctions than this prove nothing, however they turn out. */
export const HELD_OUT_AUCTIONS_MIN = 10;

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

/** Compares two models by their gains, in micros, on the same held-out auctions. */
export function judge(
  candidateGains: Float64Array,
  incumbentGains: Float64Array,
  standardErrors = 1,
): Verdict {
  const difference = estimateMean(candidateGains.map((gain, auction) => gain - incumbentGains[auction]));
  const isEnough = candidateGains.length >= HELD_OUT_AUCTIONS_MIN;
  const passed = isEnough && difference.mean > standardErrors * difference.standardError;
  return {
    passed,
    reason: isEnough
      ? `it ${passed ? 'beat' : 'did not clearly beat'} what is in service on held-out auctions`
      : `it takes ${HELD_OUT_AUCTIONS_MIN} held-out auctions to judge a model`,
    heldOutAuctions: candidateGains.length,
    candidateGain: fromMicros(mean(candidateGains)),
    incumbentGain: fromMicros(mean(incumbentGains)),
    standardError: fromMicros(difference.standardError),
  };
}

/**
 * Compares a candidate with a model in service, on the `unseen` newest auctions alone: a model looks better than it
 * is on auctions that it was fitted to. With too few of those, it keeps that advantage.
 */
export function judgeSuccessor(
  candidateGains: Float64Array,
  incumbentGains: Float64Array,
  unseen: number,
  standardErrors: number,
): Verdict {
  if (unseen >= HELD_OUT_AUCTIONS_MIN)
    return judge(candidateGains.subarray(-unseen), incumbentGains.subarray(-unseen), standardErrors);
  const verdict = judge(candidateGains, incumbentGains, standardErrors);
  return { ...verdict, reason: `${verdict.reason}, which the model in service was fitted to` };
}
