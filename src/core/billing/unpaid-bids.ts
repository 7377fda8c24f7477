// Leaves out of the samples the bids that would not have been paid, so that every learner and replay counts billed money.
import { getOrCreate } from '../base/groups.js';
import { avalanche } from '../base/hash.js';
import { COLUMN, filterRows, type Samples, splitIntoAuctions } from '../samples/table.js';

/** Only auctions that ran here have these, and only until `withoutUnpaidBids` has read them. */
export const BILLING_COLUMN = {
  /** The stated chance that the bid would be billed, which is 0 for a loser. */
  chance: 'billing:chance',
  /** The share of its price that stands billed. Empty for a loser, and for a win that is neither billed nor void. */
  paid: 'billing:paid',
} as const;

/** Bids are thinned if their wins were billed at under this share of the usual rate, and by so many standard errors. */
const SHORTFALL = { share: 0.75, standardErrors: 3 };
/** In the usual rate a bidder counts for at most this many wins, so that one who wins everything does not set it. */
const WINS_PER_BIDDER_MAX = 100;
/** Even where every win is billed, one or two voids say little about a bidder. */
const MISS_CHANCE_MIN = 0.1;

interface Wins {
  count: number;
  expected: number;
  billed: number;
}

/**
 * Drops each win that was voided or refunded. A bidder or a range of prices whose wins are billed far less often than
 * usual also loses that share of all its bids, whether they won, lost or set a price. An auction that is left with no
 * bid keeps a row with nothing in `priceColumn`, if the format has one.
 */
export function withoutUnpaidBids(given: Samples, priceColumn: string | undefined): Samples {
  const numbers = new Map(given.numbers);
  const [chances, paid] = [numbers.get(BILLING_COLUMN.chance), numbers.get(BILLING_COLUMN.paid)];
  for (const name of Object.values(BILLING_COLUMN)) numbers.delete(name);
  const samples = { ...given, numbers };
  if (!chances || !paid) return samples;
  const prices = priceColumn === undefined ? undefined : numbers.get(priceColumn)?.slice();
  if (prices) numbers.set(priceColumn!, prices);
  const shares = paidShares(samples, chances, paid, prices);
  const keys = numbers.get(COLUMN.auction)!;
  const isKept = new Uint8Array(samples.rowCount);
  for (let auction = 0; auction < samples.auctionCount; auction++) {
    const [first, end] = [samples.starts[auction], samples.starts[auction + 1]];
    let keptCount = 0;
    for (let row = first; row < end; row++) {
      // A bid gets the same draw at every refit.
      const draw = (avalanche(avalanche(keys[row] | 0) + row - first) >>> 0) / 2 ** 32;
      keptCount += isKept[row] = Number(draw < shares[row] * (paid[row] < 1 ? paid[row] : 1));
    }
    if (keptCount === 0 && prices) [isKept[first], prices[first]] = [1, NaN];
  }
  return splitIntoAuctions(filterRows(samples, (row) => isKept[row] === 1));
}

/** By row: how much of the usual rate its like are billed at. Each grouping explains what the ones before it left. */
function paidShares(
  { rowCount, labels }: Samples,
  chances: Float64Array,
  paid: Float64Array,
  prices: Float64Array | undefined,
): Float64Array {
  const shares = new Float64Array(rowCount).fill(1);
  const winsBy = (groupOf: (row: number) => number): Map<number, Wins> => {
    const groups = new Map<number, Wins>();
    for (let row = 0; row < rowCount; row++) {
      if (!(chances[row] > 0)) continue;
      const wins = getOrCreate(groups, groupOf(row), () => ({ count: 0, expected: 0, billed: 0 }));
      wins.count++;
      wins.expected += chances[row] * shares[row];
      wins.billed += paid[row] || 0;
    }
    return groups;
  };
  const bidders = labels.get(COLUMN.bidder)?.codes;
  const bidderOf = (row: number): number => bidders?.[row] ?? 0;
  // There are fewer than 64 doublings of a price.
  const rangeOf = (row: number): number => Math.floor(Math.log2(1 + (prices?.[row] || 0)));
  const rate = usualRate(winsBy(bidderOf).values());
  for (const groupOf of [bidderOf, (row: number) => 64 * bidderOf(row) + rangeOf(row), rangeOf]) {
    const groups = new Map([...winsBy(groupOf)].map(([group, wins]) => [group, shareOf(wins, rate)]));
    for (let row = 0; row < rowCount; row++)
      if (chances[row] >= 0) shares[row] *= groups.get(groupOf(row)) ?? 1;
  }
  return shares;
}

/** Billed wins for each that was expected. It absorbs the scale of qualities, and events that are still to come. */
function usualRate(bidders: Iterable<Wins>): number {
  let [expected, billed] = [0, 0];
  for (const wins of bidders) {
    const weight = Math.min(1, WINS_PER_BIDDER_MAX / wins.count);
    expected += weight * wins.expected;
    billed += weight * wins.billed;
  }
  return billed / expected;
}

/** A binomial test. Without a clear shortfall the share is 1. */
function shareOf({ count, expected, billed }: Wins, rate: number): number {
  const due = Math.min(count, rate * expected);
  const standardError = Math.sqrt(due * Math.max(MISS_CHANCE_MIN, 1 - due / count));
  const isShort = billed < Math.min(SHORTFALL.share * due, due - SHORTFALL.standardErrors * standardError);
  return isShort ? billed / due : 1;
}
