import { COLUMN, type Samples } from '../../../samples/table.js';
import { countAtMost } from '../../../base/statistics.js';
import { BID_COLUMN, cell } from '../terms/columns.js';
import { blindPartOf, type ModelParameters } from '../model/model.js';
import { bidsOf } from './bids.js';
import { fitValues, optimalAuction } from './values.js';

const ROWS_EXAMINED = 20_000;
/** Fewer names than this are more likely places in a list than bidders. */
const BIDDERS_MIN = 10;
/** Prices this close count as the same bid. */
const SAME_PRICE = 0.03;
const PARTS = 4;

/** Whether bidders mostly repeat their own last price, far more than they happen to match another bidder's. */
export function hasStandingBids(samples: Samples): boolean {
  const bidders = samples.labels.get(COLUMN.bidder);
  const [prices, signals] = [samples.numbers.get(BID_COLUMN.price)!, samples.numbers.get(BID_COLUMN.signal)];
  if (!bidders) return false;
  const ownPrices = new Map<number | string, number>();
  const lastAuctions = new Map<number, number>();
  let [repeats, own, others, otherRow] = [0, 0, 0, -1];
  for (let row = Math.max(0, samples.rowCount - ROWS_EXAMINED); row < samples.rowCount; row++) {
    const [code, price] = [bidders.codes[row], prices[row]];
    // Raising a bid within an auction, as in an ascending sale, is not repeating it.
    const auction = countAtMost(samples.starts, row);
    if (code === 0 || !(price > 0) || lastAuctions.get(code) === auction) continue;
    const matches = (other: number): number => Number(Math.abs(other - price) <= SAME_PRICE * price);
    // A bidder may keep one bid for each kind of item, and the signal is all that tells those apart.
    const key = `${code} ${cell(signals, row, NaN)}`;
    const last = ownPrices.get(key) ?? ownPrices.get(code);
    if (last !== undefined && otherRow >= 0 && bidders.codes[otherRow] !== code) {
      repeats++;
      own += matches(last);
      others += matches(prices[otherRow]);
    }
    ownPrices.set(key, price).set(code, price);
    lastAuctions.set(code, auction);
    otherRow = row;
  }
  const bidderCount = lastAuctions.size;
  return bidderCount >= BIDDERS_MIN && repeats > bidderCount && own - others > (repeats - others) / 2;
}

/**
 * Counts each standing bid once, and prices each bidder by a model of other bidders alone. Lowering a bid then
 * cannot lower the bidder's own reserve.
 */
export function blindAuction(samples: Samples): ModelParameters {
  const { codes, values: names } = samples.labels.get(COLUMN.bidder)!;
  const prices = samples.numbers.get(BID_COLUMN.price)!;
  const seen = new Set<number>();
  const isLatest = new Uint8Array(samples.rowCount);
  for (let row = samples.rowCount - 1; row >= 0; row--) {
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
