import { integersFrom } from '../../base/groups.js';
import { sum } from '../../base/statistics.js';
import { NO_MODEL, replayRanking } from '../../formats/single-price/model/replay.js';
import { BID_COLUMN, cell, pricesOf } from '../../formats/single-price/terms/columns.js';
import type { PricingRule } from '../../formats/single-price/terms/request.js';
import { COLUMN, type Samples } from '../../samples/table.js';

/** What the owner of a log says about it. */
export interface LogFacts {
  pricing: PricingRule;
  slots: number;
  /** Whether an auction with one row and no `bid_count` really had one bidder. */
  soleBidders: boolean;
}

/** Why a log cannot say what another rule would have earned. */
export type Obstacle = 'shaded-bids' | 'prices-paid' | 'winners-only' | 'one-row-an-auction';

/** Past this share of auctions without their price-setting bid, a replay says more of the gaps than of the rule. */
const INCOMPLETE_SHARE_MAX = 0.01;

export function obstacleIn(samples: Samples, { pricing, slots, soleBidders }: LogFacts): Obstacle | null {
  if (!samples.numbers.has(BID_COLUMN.price)) return 'prices-paid';
  if (pricing === 'first-price') return 'shaded-bids';
  const { starts, auctionCount } = samples;
  const bidCounts = samples.numbers.get(BID_COLUMN.bidCount);
  let [incomplete, contested] = [0, 0];
  for (let auction = 0; auction < auctionCount; auction++) {
    const rowCount = starts[auction + 1] - starts[auction];
    if (rowCount > slots) contested++;
    else if (cell(bidCounts, starts[auction], rowCount) > rowCount) incomplete++;
  }
  if (incomplete > INCOMPLETE_SHARE_MAX * auctionCount) return 'winners-only';
  return contested <= INCOMPLETE_SHARE_MAX * auctionCount && !bidCounts && !soleBidders
    ? 'one-row-an-auction'
    : null;
}

export interface Receipts {
  source: 'payments' | 'second-price' | 'winning-prices';
  gains: Float64Array;
}

/** What each auction brought in, in micros weighted by quality, or null if the log does not tell. */
export function receiptsOf(
  samples: Samples,
  facts: LogFacts,
  obstacle: Obstacle | null,
  floorMicros: number,
): Receipts | null {
  const { numbers } = samples;
  const payments = numbers.get(BID_COLUMN.payment);
  if (payments) return { source: 'payments', gains: sumOfHighest(samples, payments, facts.slots) };
  if (obstacle) {
    const floors = numbers.get(BID_COLUMN.floorInForce);
    const prices = pricesOf(samples).map((price, row) => (price < cell(floors, row, 0) ? 0 : price));
    return { source: 'winning-prices', gains: sumOfHighest(samples, prices, facts.slots) };
  }
  if (facts.pricing === 'myerson') return null;
  return { source: 'second-price', gains: replayRanking(asRun(samples), NO_MODEL, floorMicros).gains };
}

/** The auctions under the floors that their bidders were told. */
export function asRun(samples: Samples): Samples {
  const floors = samples.numbers.get(BID_COLUMN.floorInForce);
  return floors
    ? { ...samples, numbers: new Map(samples.numbers).set(BID_COLUMN.sellerFloor, floors) }
    : samples;
}

/** Takes the highest bids that have an amount, so a payment may stand on the winner's row or on every row. */
export function winningRowsOf(
  samples: Samples,
  amounts: Float64Array,
): (auction: number, slots: number) => number[] {
  const { starts, numbers, labels } = samples;
  const [prices, qualities] = [pricesOf(samples), numbers.get(BID_COLUMN.quality)];
  const bidders = labels.get(COLUMN.bidder)?.codes;
  const rank = (row: number): number => (amounts[row] > 0 ? prices[row] * cell(qualities, row, 1) : -1);
  return (auction, slots) => {
    const rows = integersFrom(starts[auction], starts[auction + 1]);
    const winners = new Map<number, number>();
    for (const row of rows.sort((one, other) => rank(other) - rank(one))) {
      const bidder = bidders?.[row] || -row - 1;
      if (winners.size < slots && !winners.has(bidder)) winners.set(bidder, row);
    }
    return [...winners.values()];
  };
}

function sumOfHighest(samples: Samples, amounts: Float64Array, slots: number): Float64Array {
  const [winningRows, qualities] = [winningRowsOf(samples, amounts), samples.numbers.get(BID_COLUMN.quality)];
  return new Float64Array(samples.auctionCount).map((_, auction) =>
    sum(winningRows(auction, slots).map((row) => cell(amounts, row, 0) * cell(qualities, row, 1))),
  );
}
