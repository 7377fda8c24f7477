// Detects bidders who keep the same bid from auction to auction, and prices them by cross-fitting on other bidders.
import { COLUMN, type Samples } from '../../../samples/table.js';
import { countAtMost } from '../../../base/statistics.js';
import { BID_COLUMN, cell } from '../terms/columns.js';
import { blindPartOf, type ModelParameters } from '../model/model.js';
import { bidsOf, pricesOf } from './bids.js';
import { fitValues, optimalAuction } from './values.js';

/** With fewer names than this, they are more likely places in a list than bidders. */
const BIDDERS_MIN = 10;
/** Prices within this share count as one bid. A wider margin would take more fresh bids for repeats. */
const SAME_PRICE = 0.03;
/** Bidders keep a single bid if they repeat it more often than not, beyond chance. */
const REPEAT_KAPPA_MIN = 0.5;
/** This is lower, because bidders with several round bids each will often share one. */
const OWNERSHIP_KAPPA_MIN = 0.2;
/** Prices recur if each is bid this often on average. A bid that is seen only once or twice is not standing. */
const BIDS_PER_PRICE_MIN = 4;
/** With more parts, each model sees more of the other bidders, but each part costs a fit. */
const PARTS = 4;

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
  return doRecur && ownership.hasKappaAbove(OWNERSHIP_KAPPA_MIN) ? 'several' : 'none';
}

/**
 * Counts each standing bid once, and prices each bidder by a model of other bidders alone. Lowering a bid then
 * cannot lower the bidder's own reserve.
 */
export function blindAuction(samples: Samples): ModelParameters {
  const { codes, values: names } = samples.labels.get(COLUMN.bidder) ?? {
    codes: new Uint32Array(samples.rowCount),
    values: [],
  };
  const prices = pricesOf(samples);
  const seen = new Set<number>();
  const isLatest = new Uint8Array(samples.rowCount);
  for (let row = samples.rowCount - 1; row >= 0; row--) {
    // One key for the bidder and the bucket of its price. There are fewer than 1,024 buckets.
    const bid = codes[row] * 1024 + Math.round(Math.log1p(prices[row]) / (2 * SAME_PRICE));
    if (codes[row] === 0 || !seen.has(bid)) isLatest[row] = 1;
    seen.add(bid);
  }
  const partOf = [-1, ...names.map((name) => blindPartOf(name, PARTS))];
  const blindParts = Array.from({ length: PARTS }, (_, part) =>
    optimalAuction(fitValues(bidsOf(samples, (row) => isLatest[row] === 1 && partOf[codes[row]] !== part))),
  );
  return { reserves: blindParts[0].reserves, blindParts };
}
