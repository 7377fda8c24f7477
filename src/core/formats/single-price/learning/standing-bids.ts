// Detects bidders who keep the same bid from auction to auction, and counts each of their bids once.
import { getOrCreate } from '../../../base/groups.js';
import { COLUMN, type Samples } from '../../../samples/table.js';
import { countAtMost, quantile, sum } from '../../../base/statistics.js';
import { BID_COLUMN, cell } from '../terms/columns.js';
import { type Bids, bidsOf, gather, indicesWhere, pricesOf } from './bids.js';
import { withOutlyingBiddersDamped } from './standing-outliers.js';

/** With fewer names than this, they are more likely places in a list than bidders. */
export const BIDDERS_MIN = 10;
/** Prices within this share count as one bid. A wider margin would take more fresh bids for repeats. */
const SAME_PRICE = 0.03;
/** Bidders keep a single bid if they repeat it more often than not, beyond chance. */
const REPEAT_KAPPA_MIN = 0.5;
/** This is lower, because bidders with several round bids each will often share one. */
const OWNERSHIP_KAPPA_MIN = 0.2;
/** Prices recur if each is bid this often on average. A bid that is seen only once or twice is not standing. */
const BIDS_PER_PRICE_MIN = 4;
/** Bidders return to prices of their own if they do so this often, beyond chance. A first sighting counts against it. */
const RETURN_KAPPA_MIN = 0.3;
/** Chance is measured with the bid that is this share of all bids away in price, which is about as likely. */
const NEARBY_SHARE = 0.05;
/** A bidder's standing bids together count for at most this share of all, or as many as the median bidder has. */
const BIDDER_SHARE_MAX = 0.01;

/** Counts how often something holds, and how often chance alone would make it hold. */
class Agreement {
  count = 0;
  private observed = 0;
  private expected = 0;

  add(holds: boolean, chance: number): void {
    this.count++;
    this.observed += Number(holds);
    this.expected += chance;
  }

  /** Whether chance alone would make it hold less often than not. */
  isUnlikely(): boolean {
    return this.expected < this.count / 2;
  }

  /** Cohen's kappa is 1 if it always holds, and 0 if it holds no more than by chance. */
  hasKappaAbove(kappa: number): boolean {
    return this.observed - this.expected > kappa * (this.count - this.expected);
  }
}

/**
 * How many standing bids a bidder keeps. With `one`, bidders mostly repeat their own last price. With `several`, as
 * for keywords or listings, prices recur and each tends to come from the same bidder.
 */
export function standingBidsIn(samples: Samples): 'none' | 'one' | 'several' {
  const bidders = samples.labels.get(COLUMN.bidder);
  const [prices, signals] = [pricesOf(samples), samples.numbers.get(BID_COLUMN.signal)];
  if (!bidders) return 'none';
  const [repeats, ownership] = [new Agreement(), new Agreement()];
  const lastPrices = new Map<number | string, number>();
  const lastBidders = new Map<number, number>();
  const histories = new Map<number, { auction: number; bids: number }>();
  let [bidCount, previousRow] = [0, -1];
  for (let row = 0; row < samples.rowCount; row++) {
    const [code, price] = [bidders.codes[row], prices[row]];
    const auction = countAtMost(samples.starts, row);
    const history = histories.get(code) ?? { auction: -1, bids: 0 };
    // Raising a bid within an auction, as in an ascending sale, is not repeating it.
    if (code === 0 || !(price > 0) || history.auction === auction) continue;
    const matches = (other: number): boolean => Math.abs(other - price) <= SAME_PRICE * price;
    // A bidder may keep one bid for each kind of item, and the signal is all that tells those apart.
    const key = `${code} ${cell(signals, row, NaN)}`;
    const last = lastPrices.get(key) ?? lastPrices.get(code);
    if (last !== undefined && bidders.codes[previousRow] !== code)
      repeats.add(matches(last), Number(matches(prices[previousRow])));
    if (lastBidders.has(price)) ownership.add(lastBidders.get(price) === code, history.bids / bidCount);
    lastPrices.set(key, price).set(code, price);
    lastBidders.set(price, code);
    histories.set(code, { auction, bids: history.bids + 1 });
    [bidCount, previousRow] = [bidCount + 1, row];
  }
  if (histories.size < BIDDERS_MIN) return 'none';
  if (repeats.count > histories.size && repeats.hasKappaAbove(REPEAT_KAPPA_MIN)) return 'one';
  const doRecur = bidCount > BIDS_PER_PRICE_MIN * lastBidders.size;
  const areOwned = doRecur && ownership.hasKappaAbove(OWNERSHIP_KAPPA_MIN);
  const canReturn = lastBidders.size < (1 - RETURN_KAPPA_MIN) * bidCount;
  return areOwned || (canReturn && returnToOwnPrices(samples, bidders.codes)) ? 'several' : 'none';
}

/** In a large catalogue many sellers share each price, but each still comes back to its own few. */
function returnToOwnPrices(samples: Samples, codes: Uint32Array): boolean {
  const prices = pricesOf(samples);
  const rows = indicesWhere(samples.rowCount, (row) => codes[row] > 0 && prices[row] > 0);
  const ascending = gather(rows, (row) => prices[row]).sort();
  const step = Math.ceil(NEARBY_SHARE * rows.length);
  const firstAuctions = new Map<number, Map<number, number>>();
  const returns = new Agreement();
  for (const row of rows) {
    const [price, auction] = [prices[row], countAtMost(samples.starts, row)];
    const own = getOrCreate(firstAuctions, codes[row], () => new Map<number, number>());
    const wasBid = (other: number): boolean => (own.get(other) ?? auction) < auction;
    const rank = countAtMost(ascending, price) - 1;
    const nearby = ascending[rank < step ? rank + step : rank - step];
    if (own.size > 0) returns.add(wasBid(price), Number(wasBid(nearby)));
    if (!own.has(price)) own.set(price, auction);
  }
  // Where nearly any price has been bid before, as on a short list of round ones, a return shows nothing.
  return (
    returns.count > firstAuctions.size && returns.isUnlikely() && returns.hasKappaAbove(RETURN_KAPPA_MIN)
  );
}

/** Whether most bids from this auction on were also made before it, by the same bidder at the same price. */
export function doBidsOutlast(samples: Samples, auction: number): boolean {
  const [prices, codes] = [pricesOf(samples), samples.labels.get(COLUMN.bidder)?.codes];
  const earlier = new Map<number, Set<number>>();
  let balance = 0;
  for (let row = 0; codes && row < samples.rowCount; row++) {
    if (codes[row] === 0 || !(prices[row] > 0)) continue;
    if (row < samples.starts[auction])
      getOrCreate(earlier, codes[row], () => new Set<number>()).add(prices[row]);
    else balance += earlier.get(codes[row])?.has(prices[row]) ? 1 : -1;
  }
  return balance > 0;
}

/**
 * By row, what a bid counts for. A standing bid counts once, at its newest row, however many auctions it entered. A
 * bidder with a great many shares a bounded weight among them. Pacing moves a bid through many prices, so a bidder's
 * paced bids count as one.
 */
export function standingWeights(samples: Samples): Float64Array {
  const codes = samples.labels.get(COLUMN.bidder)?.codes ?? new Uint32Array(samples.rowCount);
  const [prices, pacings] = [pricesOf(samples), samples.numbers.get(BID_COLUMN.pacing)];
  const seen = new Set<number>();
  const bidCounts = new Map<number, number>();
  const weights = new Float64Array(samples.rowCount);
  for (let row = samples.rowCount - 1; row >= 0; row--) {
    // One key for the bidder and the bucket of its price. Prices fill fewer than 1,023 buckets.
    const bucket = cell(pacings, row, 0) > 0 ? 1023 : Math.round(Math.log1p(prices[row]) / (2 * SAME_PRICE));
    const bid = codes[row] * 1024 + bucket;
    if (Number.isNaN(bid) || seen.has(bid)) continue;
    weights[row] = 1;
    if (codes[row] === 0) continue;
    seen.add(bid);
    bidCounts.set(codes[row], (bidCounts.get(codes[row]) ?? 0) + 1);
  }
  const counts = Float64Array.from(bidCounts.values()).sort();
  const most = Math.max(quantile(counts, 0.5), BIDDER_SHARE_MAX * sum(counts));
  return weights.map((weight, row) =>
    weight > 0 && codes[row] > 0 ? Math.min(1, most / bidCounts.get(codes[row])!) : weight,
  );
}

/** `weights` are the samples' `standingWeights`, less any rows that must have no bearing on the result. */
export function standingBidsOf(samples: Samples, weights = standingWeights(samples)): Bids {
  const damped = withOutlyingBiddersDamped(samples, weights);
  return bidsOf(samples, (row) => damped[row]);
}
