// Finds the bidders of a log that does not name them, in a column whose every value keeps one price of its own.
import { COLUMN, type Samples } from '../../../samples/table.js';
import { pricesOf } from '../learning/bids.js';
import { newestAuctions } from '../learning/evidence.js';
import { BIDDERS_MIN } from '../learning/standing-bids.js';
import { auctionsOfRows } from '../model/encoding.js';
import { cellsOf, codesOf, determination, jointCodes } from './survey.js';

/** Bounds the time that each column takes. */
const BIDS_EXAMINED = 5_000;
/** Fewer values, each with its price, are more likely kinds of goods than ads or listings. */
const VALUES_MIN = 20;
/** A value keeps its price more often than not, beyond chance. */
const PRICE_KAPPA = 0.5;
/** A bidder is in an auction once, where what describes the goods is on all its bids. */
const ONCE_AN_AUCTION_SHARE = 0.95;

/** The first such column, like an ad's id. As a feature it would teach a model each bidder's own bid. */
export function bidderColumnOf(samples: Samples, columns: readonly string[]): string | undefined {
  if ((samples.labels.get(COLUMN.bidder)?.values.length ?? 0) >= BIDDERS_MIN) return undefined;
  const newest = newestAuctions(samples, BIDS_EXAMINED);
  const prices = codesOf(Array.from(pricesOf(newest), (price) => (price > 0 ? price : undefined)));
  const auctions = auctionsOfRows(newest);
  return columns.find((name) => {
    const codes = codesOf(cellsOf(newest, name));
    const isOnce = new Set(jointCodes(auctions, codes)).size > ONCE_AN_AUCTION_SHARE * codes.length;
    return isOnce && new Set(codes).size >= VALUES_MIN && determination(codes, prices) > PRICE_KAPPA;
  });
}

export function withBiddersNamed(samples: Samples, column: string | undefined): Samples {
  if (column === undefined) return samples;
  const cells = cellsOf(samples, column);
  const values = [...new Set(cells)].filter((cell) => cell !== undefined).map(String);
  return {
    ...samples,
    labels: new Map(samples.labels).set(COLUMN.bidder, { codes: codesOf(cells), values }),
  };
}
