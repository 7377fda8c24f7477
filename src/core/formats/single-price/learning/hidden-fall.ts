// Measures a fall of prices that floors in force have mostly hidden, from how many bids are still heard above them.
import { estimateMean, mean, runningTotals, sum } from '../../../base/statistics.js';
import { filterAuctions, type Samples, sliceAuctions } from '../../../samples/table.js';
import { BID_COLUMN } from '../terms/columns.js';
import { gather, indicesWhere, pricesOf } from './bids.js';
import { isCensored } from './evidence.js';
import { findSplits } from './splits.js';

/** With more bids heard above the floors, they show the new prices themselves. */
const HEARD_BIDS_MAX = 1000;
/** Fewer earlier bids above floors cannot tell how many would still be heard. */
const EARLIER_BIDS_MIN = 100;
/** The falls that are weighed, as logarithms: down to about a thousandth. */
const FALLS = Array.from({ length: 350 }, (_, step) => step / 50);
/** Evidence that is further than this from the estimate shows that something other than the prices has changed. */
const STANDARD_ERRORS_MAX = 3;
/** Floors count as the same if their levels differ by less than this, beside chance. */
const FLOOR_DRIFT = 0.05;
/** The gain in log likelihood that marks a change in how much is heard, and the most such changes looked for. */
const RISE_EVIDENCE = 8;
const CUTS_MAX = 3;

export interface Period {
  samples: Samples;
  /** Of the bids that met no floor: the logarithm of each price over its signal's level. */
  openLogs: Float64Array;
}

/**
 * The factor by which prices have fallen, if turnout and floors are as before. The count of bids heard is Poisson, with
 * a mean given by the earlier bids that would still be heard after such a fall. Bids that met no floor add a normal
 * term. It is the posterior mean under a standard normal prior on the logarithm.
 */
export function hiddenFall(before: Period, since: Period): number | undefined {
  const [earlier, later] = [before.samples, untilFloorsFell(since.samples)].map(underFloors);
  const heard = later.margins.length;
  if (underFloors(since.samples).margins.length > HEARD_BIDS_MAX || earlier.margins.length < EARLIER_BIDS_MIN)
    return undefined;
  if (Math.abs(scoreOf(later.floors, earlier.floors, FLOOR_DRIFT)) > STANDARD_ERRORS_MAX) return undefined;
  const marginsAfter = (fall: number): Float64Array =>
    earlier.margins.filter((margin) => margin >= fall).map((margin) => margin - fall);
  const openScore = (fall: number): number =>
    scoreOf(
      since.openLogs.map((log) => log + fall),
      before.openLogs,
    );
  const logOdds = FALLS.map((fall) => {
    const expected = ((marginsAfter(fall).length + 0.5) * later.floors.length) / earlier.floors.length;
    return heard * Math.log(expected) - expected - (openScore(fall) ** 2 + fall ** 2) / 2;
  });
  const weights = logOdds.map((log) => Math.exp(log - Math.max(...logOdds)));
  const fall = sum(weights.map((weight, at) => weight * FALLS[at])) / sum(weights);
  const scores = [openScore(fall), scoreOf(later.margins, marginsAfter(fall))];
  return scores.every((score) => Math.abs(score) < STANDARD_ERRORS_MAX) ? Math.exp(-fall) : undefined;
}

/** A refit that follows the fall lowers the floors, and more is heard again. The count holds only until then. */
function untilFloorsFell(samples: Samples): Samples {
  const [prices, { starts, auctionCount }] = [pricesOf(samples), samples];
  const heard = runningTotals(Float64Array.from(starts.subarray(0, -1), (row) => Number(prices[row] > 0)));
  const rateOf = (from: number, to: number): number => (heard[to] - heard[from]) / (to - from);
  const fit = (from: number, to: number): number =>
    (heard[to] - heard[from]) * Math.log(rateOf(from, to) || 1);
  const cuts = findSplits(fit, auctionCount, RISE_EVIDENCE, CUTS_MAX);
  const end = cuts.find(
    (cut, at) => rateOf(cut, cuts[at + 1] ?? auctionCount) > rateOf(cuts[at - 1] ?? 0, cut),
  );
  return sliceAuctions(samples, 0, end);
}

/** As logarithms: the floor of each censored auction, and how far each of their bids lay above its own. */
function underFloors(given: Samples): { floors: Float64Array; margins: Float64Array } {
  const samples = filterAuctions(given, (_, auction) => isCensored(given, auction));
  const [prices, floors] = [pricesOf(samples), samples.numbers.get(BID_COLUMN.floorInForce)!];
  const heard = indicesWhere(samples.rowCount, (row) => floors[row] > 0 && prices[row] >= floors[row]);
  return {
    floors: gather(samples.starts.subarray(0, -1), (row) => Math.log(floors[row])),
    margins: gather(heard, (row) => Math.log(prices[row] / floors[row])),
  };
}

/** The z-score of a difference in means beyond `slack`, with the spread of `usual`. It is 0 without enough values. */
function scoreOf(values: Float64Array, usual: Float64Array, slack = 0): number {
  if (values.length === 0 || usual.length < 10) return 0;
  const { mean: usualMean, standardError } = estimateMean(usual);
  const gap = Math.max(0, Math.abs(mean(values) - usualMean) - slack);
  return gap / (standardError * Math.sqrt(1 + usual.length / values.length) + 1e-3);
}
