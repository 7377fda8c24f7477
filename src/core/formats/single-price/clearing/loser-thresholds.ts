// The price from which each losing bid would have won, with the other bids as they were.
import { AMOUNT_MAX_MICROS, fromMicros, toMicros } from '../../../base/money.js';
import { priceStepMicrosOf } from '../../../base/price-step.js';
import { entriesToBestSet } from '../best-set/award.js';
import { withinSteps } from '../best-set/step-limit.js';
import { needsBestSet } from '../terms/constraints.js';
import { type Award, type Step, thresholdMicros } from '../terms/ranked-bid.js';
import type { Auction, Settings } from '../terms/request.js';
import { admit, type Learned } from './clear.js';
import { entriesByRank } from './greedy.js';

/** A loser at the highest price that it could bid, and the step that it must pass. */
export interface Entry extends Award {
  /** Absent if no price would have won. */
  thresholdMicros?: number;
}

export function winsAt(weight: number, steps: Step[]): boolean {
  return steps.every((step) => weight > step.weight || (weight === step.weight && step.keptOnTie()));
}

/**
 * By place in the request. Null is a bid that could never take part or fit. A bid is left out if the search for a
 * best set grew long.
 */
export function loserEntries(
  auction: Auction,
  settings: Settings,
  learned: Learned | null,
  won: number[],
): Map<number, Entry | null> {
  const entries = new Map<number, Entry | null>();
  if (won.length === auction.bids.length) return entries;
  const winners = new Set(won);
  const bids = auction.bids.map((bid) => ({ ...bid, price: fromMicros(AMOUNT_MAX_MICROS) }));
  const raised = admit({ ...auction, bids }, settings, learned).rankedBids.filter(
    ({ index, priceMicros, reserveMicros }) => !winners.has(index) && priceMicros >= reserveMicros,
  );
  for (const place of bids.keys()) if (!winners.has(place)) entries.set(place, null);
  for (const { index } of raised) entries.delete(index);
  const { rankedBids } = admit(auction, settings, learned);
  const [costMicros, priceStepMicros] = [toMicros(auction.cost ?? 0), priceStepMicrosOf(settings)];
  withinSteps(() => {
    const stepsOf = needsBestSet(auction)
      ? entriesToBestSet(rankedBids, raised, auction)
      : entriesByRank(rankedBids, auction);
    for (const ranked of raised) {
      const steps = stepsOf(ranked);
      const entry: Entry | null = steps ? { ranked, steps } : null;
      if (entry && winsAt(ranked.weight, entry.steps))
        entry.thresholdMicros = thresholdMicros(entry, costMicros, priceStepMicros);
      entries.set(ranked.index, entry);
    }
  });
  return entries;
}
