// Leaves out of the samples the bids that would not have been paid, so that every learner and replay counts billed money.
import { getOrCreate } from '../base/groups.js';
import { avalanche } from '../base/hash.js';
import { COLUMN, filterRows, type Samples, splitIntoAuctions } from '../samples/table.js';
import { expectedInTime, type WinRows } from './rates-in-time.js';
import { addWin, billedShareOf, noWins, usualRate, type Wins } from './shortfall.js';

/** Only auctions that ran here have these, and only until `withoutUnpaidBids` has read them. */
export const BILLING_COLUMN = {
  /** The stated chance that the bid would be billed, which is 0 for a loser. */
  chance: 'billing:chance',
  /** The share of its price that stands billed. Empty for a loser, and for a win that is neither billed nor void. */
  paid: 'billing:paid',
} as const;

/** In the usual rate of the whole market, a bidder counts for at most this many wins. */
const WINS_PER_BIDDER_MAX = 100;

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
  const shares = keptShares(samples, chances, paid, prices);
  const keys = numbers.get(COLUMN.auction)!;
  const isKept = new Uint8Array(samples.rowCount);
  for (let auction = 0; auction < samples.auctionCount; auction++) {
    const [first, end] = [samples.starts[auction], samples.starts[auction + 1]];
    let keptCount = 0;
    for (let row = first; row < end; row++) {
      // A bid gets the same draw at every refit.
      const draw = (avalanche(avalanche(keys[row] | 0) + row - first) >>> 0) / 2 ** 32;
      keptCount += isKept[row] = Number(draw < shares[row]);
    }
    if (keptCount === 0 && prices) [isKept[first], prices[first]] = [1, NaN];
  }
  return splitIntoAuctions(filterRows(samples, (row) => isKept[row] === 1));
}

/**
 * By row: the chance that it stays. A win's own void or refund is known, so those of its like count only against bids
 * that lost. An event that never came counts against every bid.
 */
function keptShares(
  { labels, numbers }: Samples,
  chances: Float64Array,
  paid: Float64Array,
  prices: Float64Array | undefined,
): Float64Array {
  const bidders = labels.get(COLUMN.bidder)?.codes;
  const bidderOf = (row: number): number => bidders?.[row] ?? 0;
  const standing = paid.map((share) => (share < 1 ? share : 1));
  const afterVoids = sharesOfUsual({ expected: chances.map(Math.sign), billed: standing, bidderOf }, prices);
  const wins = {
    expected: chances.map((chance, row) => chance * standing[row]),
    billed: paid.map((share) => share || 0),
    bidderOf,
    timesMs: numbers.get(COLUMN.time),
  };
  const afterEvents = sharesOfUsual({ ...wins, expected: expectedInTime(wins) }, prices);
  return afterEvents.map((share, row) => share * standing[row] * (chances[row] > 0 ? 1 : afterVoids[row]));
}

/** By row: how much of the usual rate its like are billed at. Each grouping explains what the ones before it left. */
function sharesOfUsual(
  { expected, billed, bidderOf }: Omit<WinRows, 'timesMs'>,
  prices: Float64Array | undefined,
): Float64Array {
  const shares = new Float64Array(expected.length).fill(1);
  const winsBy = (groupOf: (row: number) => number): Map<number, Wins> => {
    const groups = new Map<number, Wins>();
    for (let row = 0; row < shares.length; row++)
      if (expected[row] > 0)
        addWin(getOrCreate(groups, groupOf(row), noWins), expected[row] * shares[row], billed[row]);
    return groups;
  };
  // There are fewer than 64 doublings of a price.
  const rangeOf = (row: number): number => Math.floor(Math.log2(1 + (prices?.[row] || 0)));
  const rate = usualRate(winsBy(bidderOf).values(), WINS_PER_BIDDER_MAX);
  for (const groupOf of [bidderOf, (row: number) => 64 * bidderOf(row) + rangeOf(row), rangeOf]) {
    const short = new Map<number, number>();
    for (const [group, wins] of winsBy(groupOf)) {
      const share = billedShareOf(wins, rate);
      if (share < 1) short.set(group, share);
    }
    if (short.size === 0) continue;
    // Nothing is expected of an imported bid, not even 0.
    for (let row = 0; row < shares.length; row++)
      if (expected[row] >= 0) shares[row] *= short.get(groupOf(row)) ?? 1;
  }
  return shares;
}
