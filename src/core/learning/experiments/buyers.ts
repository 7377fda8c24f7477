// What buyers did under pressure, for a person to read. No decision rests on it.
import type { Day } from './days.js';
import type { Findings } from './findings.js';
import type { Range } from './range.js';
import { fallUnder, fitSeries, rangeOver, varianceOfFall } from './reaction.js';

/** Each is the settled change at full strength, as a share. Null where the market has no such figure. */
export type BuyerChanges = Record<'pricePaid' | 'bidLevel' | 'bidsPerAuction', Range | null>;

export function pricePaidOf({ billable, filled }: Day): number | null {
  return filled > 0 ? Math.abs(billable) / filled : null;
}

export function bidLevelOf({ logPrices, pricedBids }: Day): number | null {
  return pricedBids > 0 ? Math.exp(logPrices / pricedBids) : null;
}

/** These series may rise under pressure as well as fall, so their prior is wide. */
const SLOPE_SPREAD = 1;

export function buyerChangesOf({ history, today, biddersRecur }: Findings): BuyerChanges {
  const full = history.pressures.at(-1)!;
  const changeIn = (logOf: (day: Day) => number): Range | null => {
    const days = history.days.filter((day) => Number.isFinite(logOf(day)));
    if (!biddersRecur || days.length < history.days.length / 2) return null;
    return rangeOver(fitSeries(days, today, logOf, SLOPE_SPREAD), (account) => {
      const ratio = Math.exp(-fallUnder(account, full));
      return { mean: ratio - 1, variance: ratio ** 2 * varianceOfFall(account, full) };
    });
  };
  return {
    pricePaid: changeIn((day) => Math.log(pricePaidOf(day) ?? 0)),
    bidLevel: changeIn((day) => Math.log(bidLevelOf(day) ?? 0)),
    bidsPerAuction: changeIn(({ bids, auctions }) => Math.log(bids / auctions)),
  };
}
