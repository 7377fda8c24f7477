// Estimates the distribution of values given the signal, as a mixture of hazard models with one for each alignment.
// Floors in force are treated as left truncation. An alignment takes the signal's effect out of the prices, so
// that all bids can be pooled, where the paper's method uses only those with nearby signals.
import { AMOUNT_MAX_MICROS } from '../../../base/money.js';
import { countAtMost, sum } from '../../../base/statistics.js';
import { Aligner, Alignment, SHAPES } from './alignment.js';
import { type Bids, evenDraw, filterBids, thinBids } from './bids.js';
import type { BinCounts } from './hazard-design.js';
import { fitHazards } from './hazard.js';
import { Component, fitMixture, type Mixture } from './mixture.js';
import { type PriceBins, priceBinsOf } from './price-bins.js';
import { weightedDot } from './ridge.js';
import { RoundPrices } from './round-prices.js';
import {
  NO_SIGNAL_GRID,
  placesOf,
  priceRanks,
  type SignalGrid,
  signalGridOf,
  totalsByNode,
} from './signal-grid.js';

/** Trends, bins and mixture weights are fitted to this many bids, which bounds their time. The hazards use all. */
const SUBSAMPLE_BIDS_MAX = 20_000;
/** With this many uncensored bids, trends use those alone. With fewer, their noise is taken to outweigh the bias. */
const UNCENSORED_BIDS_MIN = 200;
/** Fewer uncensored bids than this say next to nothing of the prices under the floors. */
const FULLY_CENSORED_BELOW_BIDS = 10;
/** No trend is exact, so prices that follow one closely are spread down by this share, which keeps reserves under them. */
const TREND_MARGIN = 0.001;

/** The distribution of a bid's value, given its signal. */
export interface ValueModel {
  grid: SignalGrid;
  roundPrices: RoundPrices;
  components: Mixture;
  /** The general level of prices at each node. */
  levels: Float64Array;
  bidCount: number;
  /** Whether nearly every bid had a floor, so that the lowest heard is not the lowest there is. */
  isCensored: boolean;
}

export function survivalOf({ components }: ValueModel, price: number, place: number): number {
  let chance = 0;
  for (const { component, weight } of components) chance += weight * component.survival(price, place);
  return chance;
}

/** With `bySignal`, every bid must have a signal. */
export function fitValueModel(bids: Bids, bySignal: boolean): ValueModel {
  const subsample = thinBids(bids, SUBSAMPLE_BIDS_MAX);
  const grid = bySignal ? signalGridOf(subsample) : NO_SIGNAL_GRID;
  const [places, subsamplePlaces] = [placesOf(grid, bids), placesOf(grid, subsample)];
  const roundPrices = new RoundPrices(subsample.prices);

  // A floor that moves with the signal would pass for a trend in the bids that it lets through.
  const lowestFloor = bids.floors.reduce((lowest, floor) => Math.min(lowest, floor));
  const uncensored = filterBids(bids, (row) => bids.floors[row] === lowestFloor);
  const trendBids =
    uncensored.count >= UNCENSORED_BIDS_MIN ? thinBids(uncensored, SUBSAMPLE_BIDS_MAX) : subsample;
  const { alignments, scale, rankTrend } = alignmentsOf(grid, trendBids, roundPrices);
  const signalTerms = signalTermsOf(
    grid,
    rankTrend,
    totalsByNode(grid, subsamplePlaces, subsample.weights),
    bids.count,
  );
  // With almost no bids from under the floors, only the scale alignment can be extended below them.
  const isFullyCensored = uncensored.count < Math.min(FULLY_CENSORED_BELOW_BIDS, bids.count / 2);

  const components = (isFullyCensored && roundPrices.share < 0.5 ? [scale] : alignments).map((alignment) => {
    const keepsPrices = alignment.shape === 'fixed' || alignment.shape === 'proportional';
    const rounding = keepsPrices || roundPrices.prices.length === 0 ? undefined : roundPrices;
    const margin = alignment.shape === 'fixed' ? 0 : TREND_MARGIN;
    const alignAll = ({ prices, floors }: Bids, at: Float64Array): Float64Array =>
      (rounding?.spreadAll(prices) ?? prices).map((price, row) =>
        alignment.align(
          Math.max(price * (1 - margin * evenDraw(3 * row)), Math.min(price, floors[row])),
          at[row],
        ),
      );
    const prices = alignAll(bids, places);
    const atoms = alignment.shape === 'fixed' ? roundPrices.prices : [];
    const bins = priceBinsOf(subsample === bids ? prices : alignAll(subsample, subsamplePlaces), atoms);
    const floorOf = (row: number): number => {
      const floor = bids.floors[row];
      return floor > 0 ? alignment.align(rounding?.spread(floor) ?? floor, places[row]) : -Infinity;
    };
    const counts = countBids(grid, bins, { ...bids, prices }, places, floorOf);
    return new Component(alignment, bins, fitHazards(bins, counts, signalTerms), rounding);
  });
  const mixture = fitMixture(components, subsample, subsamplePlaces);
  const { alignment: likeliest } = mixture[0].component;
  return {
    grid,
    roundPrices,
    components: mixture,
    levels: grid.nodes.map((_, node) =>
      (likeliest.shape === 'proportional' ? likeliest : scale).restore(1, node),
    ),
    bidCount: bids.count,
    isCensored: isFullyCensored || lowestFloor > 0,
  };
}

/** Every way in which the signal may move these bids, and the trend of their rank in price. */
function alignmentsOf(
  grid: SignalGrid,
  bids: Bids,
  roundPrices: RoundPrices,
): { alignments: Alignment[]; scale: Alignment; rankTrend: Float64Array } {
  const { nodes } = grid;
  const fixed = Alignment.none(grid);
  if (nodes.length === 1) return { alignments: [fixed], scale: fixed, rankTrend: grid.ranks };
  const aligner = new Aligner(grid, placesOf(grid, bids));
  const prices = roundPrices.spreadAll(bids.prices);
  const fitted = SHAPES.map((shape) => aligner.fit(shape, prices));
  const couldBePrice = nodes[0] > 1 / AMOUNT_MAX_MICROS && nodes[nodes.length - 1] < AMOUNT_MAX_MICROS;
  return {
    alignments: [fixed, ...fitted, ...(couldBePrice ? [Alignment.proportional(grid)] : [])],
    scale: fitted[SHAPES.indexOf('scale')],
    rankTrend: aligner.meanTrend(priceRanks(bids.prices)).values,
  };
}

/** A Gram-Schmidt basis over signals: the trend, its square and then cosines. More bids allow more terms. */
function signalTermsOf(
  { ranks }: SignalGrid,
  trend: Float64Array,
  counts: Float64Array,
  bidCount: number,
): Float64Array[] {
  const shares = counts.map((count) => count / sum(counts));
  const terms = [ranks.map(() => 1)];
  const add = (values: Float64Array, sizeMin: number): void => {
    let rest = values;
    for (const term of terms) {
      const overlap = weightedDot(rest, term, shares);
      rest = rest.map((value, node) => value - overlap * term[node]);
    }
    const size = Math.sqrt(weightedDot(rest, rest, shares));
    if (size > sizeMin) terms.push(rest.map((value) => value / size));
  };
  add(trend, 0.01);
  if (terms.length > 1)
    add(
      terms[1].map((value) => value * value),
      0.2,
    );
  for (let wave = 1; wave <= 8; wave++)
    add(
      ranks.map((rank) => Math.cos(wave * Math.PI * rank)),
      0.2,
    );
  return terms.slice(1, 1 + Math.max(2, Math.round(1.5 * Math.log10(bidCount) - 2)));
}

/** A bid counts only in the bins that lie wholly above its floor. */
function countBids(
  grid: SignalGrid,
  { edges }: PriceBins,
  bids: Bids,
  places: Float64Array,
  floorOf: (row: number) => number,
): BinCounts {
  const table = (): Float64Array[] => Array.from(grid.nodes, () => new Float64Array(edges.length));
  const [reached, stopped] = [table(), table()];
  for (let row = 0; row < bids.count; row++) {
    const bin = Math.max(0, countAtMost(edges, bids.prices[row]) - 1);
    const floor = floorOf(row);
    let first = floor > edges[0] ? countAtMost(edges, floor) : 0;
    if (first > 0 && edges[first - 1] === floor) first--;
    if (first > bin) continue;
    const node = Math.round(places[row]);
    reached[node][first] += bids.weights[row];
    stopped[node][bin] += bids.weights[row];
  }
  reached.forEach((row, node) => {
    for (let bin = 1; bin < row.length; bin++)
      row[bin] = Math.max(stopped[node][bin], row[bin] + row[bin - 1] - stopped[node][bin - 1]);
  });
  return { reached, stopped };
}
