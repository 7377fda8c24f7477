// The price from which each losing bid would have won, with the other bids as they were.
import { AMOUNT_MAX_MICROS, fromMicros, toMicros } from '../../../base/money.js';
import { priceStepMicrosOf } from '../../../base/price-step.js';
import { LongSearch } from '../../../contracts/format.js';
import { entriesToBestSet } from '../best-set/award.js';
import { needsBestSet } from '../terms/constraints.js';
import { thresholdMicros } from '../terms/ranked-bid.js';
import type { Auction, Settings } from '../terms/request.js';
import { admit, type Learned } from './clear.js';
import { entriesByRank } from './greedy.js';

/** By place in the request. A bid is left out if no price would have won, or if the search for a best set grew long. */
export function loserThresholdsMicros(
  auction: Auction,
  settings: Settings,
  learned: Learned | null,
  won: number[],
): Map<number, number> {
  const thresholds = new Map<number, number>();
  if (won.length === auction.bids.length) return thresholds;
  const winners = new Set(won);
  const bids = auction.bids.map((bid) => ({ ...bid, price: fromMicros(AMOUNT_MAX_MICROS) }));
  const raised = admit({ ...auction, bids }, settings, learned).rankedBids.filter(
    ({ index, priceMicros, reserveMicros }) => !winners.has(index) && priceMicros >= reserveMicros,
  );
  const { rankedBids } = admit(auction, settings, learned);
  const [costMicros, priceStepMicros] = [toMicros(auction.cost ?? 0), priceStepMicrosOf(settings)];
  try {
    const entryOf = needsBestSet(auction)
      ? entriesToBestSet(rankedBids, raised, auction)
      : entriesByRank(rankedBids, auction);
    for (const ranked of raised) {
      const steps = entryOf(ranked);
      if (
        steps?.every(
          (step) => ranked.weight > step.weight || (ranked.weight === step.weight && step.keptOnTie()),
        )
      )
        thresholds.set(ranked.index, thresholdMicros({ ranked, steps }, costMicros, priceStepMicros));
    }
  } catch (error) {
    if (!(error instanceof LongSearch)) throw error;
  }
  return thresholds;
}
