// Checks a value model on its residuals (the probability integral transform): intraclass correlation within auctions,
// and change points over time by binary segmentation.
import type { Samples } from '../../../samples/table.js';
import { estimateMean, mean, quantile, runningTotals, sum } from '../../../base/statistics.js';
import { BID_COLUMN, cell } from '../terms/columns.js';
import { censoringFloor, evenDraw, gather, indicesWhere, pricesOf } from './bids.js';
import { placeOf } from './signal-grid.js';
import { findSplits } from './splits.js';
import type { Values } from './values.js';

/** With fewer, a change would be followed sooner, but leave too few auctions to fit and judge a model. */
const RECENT_AUCTIONS_MIN = 30;
/** In squared standard errors. It is high because the place of a change is picked from so many. */
const CHANGE_EVIDENCE = 16;
/** A smaller move in the mean rank of bids is not worth the samples that it would cost. */
const CHANGE_MIN = 0.05;
/** The rise in the share of auctions without bids that counts as a change. A new floor alone can cause a small one. */
const SILENCE_RISE_MIN = 0.2;
/** Bounds the time of the search. */
const CHANGES_MAX = 12;
/** A change must be this many times the median swing between earlier periods, so that daily cycles do not count. */
const USUAL_SWINGS_MIN = 4;
/** A change is taken to be passing if an earlier spell of its length went this share as far, and came back. */
const PRECEDENT_SHARE = 0.6;
/** A larger move in the mean rank of bids is followed even so, since reserves that missed it would stop most sales. */
const PASSING_CHANGE_MAX = 0.2;
/** The odds that a change lasts start even, and grow by this much as it matches the length of the log before it. */
const LASTING_ODDS_GROWTH = 8;
/** Fewer auctions with rival bids give no usable standard error. */
const CONTESTED_AUCTIONS_MIN = 10;
/** A long log makes any correlation significant, but one this small hardly moves the best reserve. */
const CORRELATION_HARMLESS = 0.05;
/** Independent bids are taken for correlated ones in under 1% of refits. */
const CORRELATION_STANDARD_ERRORS = 2.5;

/** Where each bid falls among those that the model expected, from -0.5 to 0.5. NaN for a row without a bid. */
export function residualsOf(samples: Samples, { signalled, unsignalled }: Values): Float64Array {
  const prices = pricesOf(samples);
  const [signals, floors] = [
    samples.numbers.get(BID_COLUMN.signal),
    samples.numbers.get(BID_COLUMN.floorInForce),
  ];
  return prices.map((price, row) => {
    if (!(price > 0)) return NaN;
    const signal = cell(signals, row, NaN);
    const { grid, components, roundPrices } = Number.isNaN(signal) ? unsignalled : signalled;
    const [{ component }] = components;
    const place = placeOf(grid.nodes, signal);
    const floor = censoringFloor(floors, prices, row);
    let survival = component.survival(price, place);
    if (roundPrices.prices.length > 0)
      survival += evenDraw(row * row) * (component.survival(price + 1, place) - survival);
    return 0.5 - Math.min(1, survival / (floor > 0 ? component.survival(floor, place) + 1e-12 : 1));
  });
}

interface AuctionResiduals {
  totals: Float64Array;
  squares: Float64Array;
  counts: Float64Array;
}

/** Centred first, so that a model that is wrong about every bid alike does not pass for correlation. */
function byAuction({ auctionCount, starts }: Samples, residuals: Float64Array): AuctionResiduals {
  let [total, count] = [0, 0];
  for (const residual of residuals)
    if (!Number.isNaN(residual)) [total, count] = [total + residual, count + 1];
  const centre = total / count;
  const [totals, squares, counts] = [0, 1, 2].map(() => new Float64Array(auctionCount));
  for (let auction = 0; auction < auctionCount; auction++) {
    for (let row = starts[auction]; row < starts[auction + 1]; row++) {
      if (Number.isNaN(residuals[row])) continue;
      totals[auction] += residuals[row] - centre;
      squares[auction] += (residuals[row] - centre) ** 2;
      counts[auction]++;
    }
  }
  return { totals, squares, counts };
}

/** How far the bids of one auction move together beyond their signals, and whether that is more than chance. */
export function correlationOf(
  samples: Samples,
  residuals: Float64Array,
): { correlation: number; isClear: boolean } {
  const { totals, squares, counts } = byAuction(samples, residuals);
  const variance = sum(squares) / sum(counts) || 1;
  const products = gather(
    indicesWhere(samples.auctionCount, (auction) => counts[auction] > 1),
    (auction) =>
      (totals[auction] ** 2 - squares[auction]) / (counts[auction] * (counts[auction] - 1) * variance),
  );
  const { mean: correlation, standardError } = estimateMean(products);
  const isClear =
    products.length >= CONTESTED_AUCTIONS_MIN &&
    correlation > Math.max(CORRELATION_HARMLESS, CORRELATION_STANDARD_ERRORS * standardError);
  return { correlation, isClear };
}

/** The first auction since prices last moved for good, or 0. */
export function lastChange(samples: Samples, residuals: Float64Array): number {
  const { totals, counts } = byAuction(samples, residuals);
  const heard = indicesWhere(samples.auctionCount, (auction) => counts[auction] > 0);
  const levels = gather(heard, (auction) => totals[auction] / counts[auction]);
  const moved = heard[lastStep(levels, (step) => Math.abs(step) > CHANGE_MIN)] ?? 0;
  // When prices fall under the floors, few bids are left to show it, but the silence does.
  const floors = samples.numbers.get(BID_COLUMN.floorInForce);
  const told = indicesWhere(samples.auctionCount, (auction) => cell(floors, samples.starts[auction], 0) > 0);
  const silences = gather(told, (auction) => Number(counts[auction] === 0));
  return Math.max(moved, told[lastStep(silences, (step) => step > SILENCE_RISE_MIN)] ?? 0);
}

/**
 * The chance that prices go back to what they were before `change`. A large fall is taken to last, but no rise is, since
 * a reserve that is too high loses the whole sale.
 */
export function outlookAfter(
  { starts, auctionCount }: Samples,
  residuals: Float64Array,
  change: number,
): { returnChance: number; isLarge: boolean } {
  const move =
    meanResidual(residuals.subarray(starts[change])) - meanResidual(residuals.subarray(0, starts[change]));
  const lastingOdds = 1 + (LASTING_ODDS_GROWTH * (auctionCount - change)) / change;
  return {
    returnChance: move > -PASSING_CHANGE_MAX ? 1 / (1 + lastingOdds) : 0,
    isLarge: Math.abs(move) >= PASSING_CHANGE_MAX,
  };
}

export function meanResidual(residuals: Float64Array): number {
  return mean(residuals.filter((residual) => !Number.isNaN(residual)));
}

/** Where the level of a series last made a step that matters, or -1. Swings like those before it do not count. */
function lastStep(series: Float64Array, matters: (step: number) => boolean): number {
  const running = runningTotals(series);
  const meanOf = (from: number, to: number): number => (running[to] - running[from]) / (to - from);
  const noise = estimateMean(series).standardError ** 2 * series.length + 1e-9;
  const explained = (from: number, to: number): number =>
    to - from < RECENT_AUCTIONS_MIN ? -Infinity : (to - from) * meanOf(from, to) ** 2;
  const cuts = findSplits(explained, series.length, CHANGE_EVIDENCE * noise, CHANGES_MAX);
  const isLasting = (at: number, cut: number): boolean => {
    const level = meanOf(at, cuts[cut + 1] ?? series.length);
    const length = Math.min(series.length - at, Math.floor(at / 6));
    const swings = Float64Array.from({ length: Math.floor(at / length) - 1 }, (_, back) => {
      const end = at - back * length;
      return Math.abs(meanOf(end - length, end) - meanOf(end - 2 * length, end - length));
    }).sort();
    const change = meanOf(at, series.length) - meanOf(0, at);
    const step = level - meanOf(cuts[cut - 1] ?? 0, at);
    const isPassing =
      Math.abs(change) < PASSING_CHANGE_MAX &&
      widestExcursion(meanOf, at, series.length - at) > PRECEDENT_SHARE * Math.abs(change);
    return (
      matters(step) &&
      !isPassing &&
      Math.abs(change) > Math.max(CHANGE_MIN, USUAL_SWINGS_MIN * quantile(swings, 0.5))
    );
  };
  return cuts.findLast(isLasting) ?? -1;
}

/** The furthest that a spell of this length, before `end`, lay above or below both what came before it and after. */
function widestExcursion(meanOf: (from: number, to: number) => number, end: number, length: number): number {
  let widest = 0;
  for (let from = length; from + 2 * length <= end; from += Math.ceil(length / 4)) {
    const level = meanOf(from, from + length);
    const [out, back] = [level - meanOf(0, from), level - meanOf(from + length, end)];
    widest = Math.max(widest, Math.min(out, back), Math.min(-out, -back));
  }
  return widest;
}
