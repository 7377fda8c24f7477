/** How often the ladders made from past auctions win, against the chances that they claim. */
import { type LadderRequest, nextLadder } from '../../dist/core/bidding/autobidder/next-ladder.js';
import { toMicros } from '../../dist/core/base/money.js';
import { mean } from '../../dist/core/base/statistics.js';
import type { World } from './short-runs.js';

export interface Claim {
  chance: number;
  won: boolean;
}

/** The ladder after some of a world's auctions, tried in the next. */
export function claimsAfter(
  { values, prices, priceStep }: World,
  known: number,
  options: Omit<LadderRequest, 'values'>,
): Claim[] {
  const past = prices.slice(0, known).map((round) => round.map(toMicros));
  const { ladder, chances } = nextLadder({ values, priceStep, ...options }, past);
  return ladder.flatMap((price, unit) =>
    price > 0 ? { chance: chances[unit], won: price >= prices[known][unit] } : [],
  );
}

export function tally(claims: Claim[]): { bids: number; claimed: number; won: number } {
  const percent = (shares: number[]) => Number((100 * mean(shares)).toFixed(1));
  return {
    bids: claims.length,
    claimed: percent(claims.map(({ chance }) => chance)),
    won: percent(claims.map(({ won }) => Number(won))),
  };
}
