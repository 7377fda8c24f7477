// Finds features that identify the bidder, by Cohen's kappa and a test of k-anonymity.
import {
  COLUMN,
  FEATURE_PREFIX,
  labelAt,
  pickRows,
  type SampleRows,
  type Samples,
} from '../../../samples/table.js';
import { standingBidsIn } from '../learning/standing-bids.js';
import { rowRange } from '../model/cells.js';
import { auctionsOfRows } from '../model/encoding.js';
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
/** A column is an id if its value names the bidder more often than not, beyond chance. */
const ID_KAPPA = 0.5;
/** A column is a trait if the bidder nearly settles its value. This leaves room for traits that change now and then. */
const TRAIT_KAPPA = 0.8;

/** The columns through which a bidder's own past bids would set its signal, each with the reason. */
export function standsForBidder(survey: Samples, columns: readonly string[]): Map<string, string> {
  const rows = firstBidOfEach(survey);
  const bidders = rows.labels.get(COLUMN.bidder)?.codes ?? new Uint32Array(rows.rowCount);
  const areStanding = standingBidsIn(survey) !== 'none';
  let traits: Codes = new Uint32Array(rows.rowCount);
  const evidenceIn = (column: string): string | undefined => {
    if (areStanding) return 'bidders repeat their prices, so whatever predicts a price tells who bids';
    if (BIDDER_NAME.test(column.slice(FEATURE_PREFIX.length))) return 'its name says so';
    const cells = cellsOf(rows, column);
    if (determination(codesOf(cells), bidders) > ID_KAPPA) return 'its values belong to single bidders';
    const coarse = coarseCodesOf(cells);
    if (determination(bidders, coarse) < TRAIT_KAPPA) return undefined;
    const together = jointCodes(traits, coarse);
    const exposed = agreements(together, bidders).filter((agreement) => agreement > 1 / CROWD_MIN);
    if (exposed.length > EXPOSED_SHARE_MAX * rows.rowCount)
      return `it narrows a bid down to fewer than ${CROWD_MIN} bidders`;
    traits = together;
    return undefined;
  };
  const found = new Map<string, string>();
  for (const column of columns) {
    const evidence = evidenceIn(column);
    if (evidence) found.set(column, `stands for the bidder's identity: ${evidence}`);
  }
  return found;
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
