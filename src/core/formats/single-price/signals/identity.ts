// Finds features that identify the bidder, by Cohen's kappa and a test of k-anonymity.
import { getOrCreate } from '../../../base/groups.js';
import {
  COLUMN,
  FEATURE_PREFIX,
  filterRows,
  labelAt,
  pickRows,
  type SampleRows,
  type Samples,
} from '../../../samples/table.js';
import { standingBidsIn, standingWeights } from '../learning/standing-bids.js';
import { type Cell, rowRange } from '../model/cells.js';
import { auctionsOfRows, type ColumnEncoding } from '../model/encoding.js';
import {
  agreements,
  cellsOf,
  coarseCodesOf,
  type Codes,
  codesOf,
  determination,
  jointCodes,
} from './survey.js';

/** Catches a bidder's name in a log that has no `bidder_id` to compare it with. */
const BIDDER_NAME = /^(bidder|buyer|advertiser|seat|dsp)(id|name)?$/;
/** The fewest bidders that must share the traits that describe them, so that none sets its own signal. */
const CROWD_MIN = 20;
/** The share of bids that may stand in a smaller crowd, so that a few rare bidders do not rule out a feature. */
const EXPOSED_SHARE_MAX = 0.004;
/**
 * The same where bids stand. A catalogue has many small categories, which would sell nothing at the reserves of large
 * ones. It can afford a smaller crowd, since each bid counts once and a value that fewer share is never learned.
 */
const STANDING = { crowdMin: 8, exposedShareMax: 0.25 };
/** A column is an id if its value names the bidder more often than not, beyond chance. */
const ID_KAPPA = 0.5;
/** A column is a trait if the bidder nearly settles its value. This leaves room for traits that change now and then. */
const TRAIT_KAPPA = 0.8;

/** The columns through which a bidder's own past bids would set its signal, each with the reason. */
export function standsForBidder(survey: Samples, columns: readonly string[]): Map<string, string> {
  const areStanding = standingBidsIn(survey) !== 'none';
  const { crowdMin, exposedShareMax } = areStanding
    ? STANDING
    : { crowdMin: CROWD_MIN, exposedShareMax: EXPOSED_SHARE_MAX };
  const rows = firstBidOfEach(survey);
  const weights = areStanding ? standingWeights(survey) : undefined;
  const counted = weights ? filterRows(survey, (row) => weights[row] > 0) : rows;
  const [bidders, countedBidders] = [rows, counted].map(biddersOf);
  let traits: Codes = new Uint32Array(counted.rowCount);
  const evidenceIn = (column: string): string | undefined => {
    if (BIDDER_NAME.test(column.slice(FEATURE_PREFIX.length))) return 'its name says so';
    const cells = cellsOf(rows, column);
    const coarse = coarseCodesOf(cells);
    // A number of each product, such as its price, is learned only by its range where bids stand.
    if (determination(areStanding ? coarse : codesOf(cells), bidders) > ID_KAPPA)
      return 'its values belong to single bidders';
    if (determination(bidders, coarse) < TRAIT_KAPPA) return undefined;
    const together = jointCodes(traits, areStanding ? coarseCodesOf(cellsOf(counted, column)) : coarse);
    const exposed = agreements(together, countedBidders).filter(
      (agreement) => agreement > 1 / crowdMin || (areStanding && Number.isNaN(agreement)),
    );
    if (exposed.length > exposedShareMax * counted.rowCount)
      return `it narrows a bid down to fewer than ${crowdMin} bidders`;
    traits = together;
    return undefined;
  };
  const found = new Map<string, string>();
  // Of traits that cannot all be kept, categories come before numbers.
  const isText = (column: string): number => Number(survey.labels.has(column));
  for (const column of columns.toSorted((one, other) => isText(other) - isText(one))) {
    const evidence = evidenceIn(column);
    if (evidence) found.set(column, `stands for the bidder's identity: ${evidence}`);
  }
  return found;
}

/** Keeps only the categories that a crowd of bidders shares. One that few have would be priced by their own standing bids. */
export function sharedCategories(survey: Samples, encoding: readonly ColumnEncoding[]): ColumnEncoding[] {
  const bidders = biddersOf(survey);
  return encoding
    .map((encoded) => {
      const crowds = new Map<Cell, Set<number>>();
      for (const [row, cell] of cellsOf(survey, encoded.column).entries())
        getOrCreate(crowds, cell, () => new Set<number>()).add(bidders[row]);
      const values = encoded.values.filter((value) => (crowds.get(value)?.size ?? 0) >= STANDING.crowdMin);
      return { ...encoded, values };
    })
    .filter(({ values, knots }) => values.length + knots.length > 0);
}

function biddersOf({ labels, rowCount }: SampleRows): Codes {
  return labels.get(COLUMN.bidder)?.codes ?? new Uint32Array(rowCount);
}

/** Two bids by one bidder in one auction share its features, which says nothing of who tends to have them. */
function firstBidOfEach(samples: Samples): SampleRows {
  const [auctions, bidders] = [auctionsOfRows(samples), samples.labels.get(COLUMN.bidder)];
  const lastAuction = new Map<string | undefined, number>();
  const rows = rowRange(0, samples.rowCount).filter((row) => {
    const bidder = labelAt(bidders, row);
    const isRepeat = lastAuction.get(bidder) === auctions[row];
    lastAuction.set(bidder, auctions[row]);
    return bidder === undefined || !isRepeat;
  });
  return pickRows(samples, rows);
}
