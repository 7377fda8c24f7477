// Bounds what one bidder can do to a model: by a Kolmogorov-Smirnov test against the others, and by a cap on its bids.
import { sum } from '../../../base/statistics.js';
import { COLUMN, type Samples } from '../../../samples/table.js';
import { evenDraw, pricesOf, withoutBids } from './bids.js';

/** A bidder is measured against a crowd of at least this many, counted as equal bidders (the inverse Simpson index). */
const CROWD_MIN = 8;
/** One bidder in this many may be set aside, and none counts for more than that unless all do. */
const BIDDERS_PER_SUSPECT = 20;
/** Distributions are compared at this many points. */
const BINS = 40;
/** In units of one over the root of the count of bids. A bidder who is like the others passes it once in 300 logs. */
const DISTANCE_BY_CHANCE = 1.8;
/** A bidder that moves the distribution of all bids by less than this cannot move a reserve by much. */
const SHIFT_HARMLESS = 0.004;

/** By bidder's code. Bids without a name are not counted. */
function bidCountsOf(samples: Samples): Float64Array {
  const [prices, bidders] = [pricesOf(samples), samples.labels.get(COLUMN.bidder)];
  const counts = new Float64Array(1 + (bidders?.values.length ?? 0));
  for (let row = 0; bidders && row < samples.rowCount; row++)
    if (bidders.codes[row] > 0 && prices[row] > 0) counts[bidders.codes[row]]++;
  return counts;
}

/** The size of the crowd beside the busiest bidder, who could otherwise shrink it by bidding often. */
function crowdOf(counts: Float64Array): { size: number; bids: number } {
  const busiest = counts.reduce((most, count) => Math.max(most, count));
  const bids = sum(counts) - busiest;
  return { size: bids ** 2 / (sum(counts.map((count) => count ** 2)) - busiest ** 2) || 0, bids };
}

/** The codes of the few bidders whose bids, given their signals, are clearly unlike the rest and move them most. */
export function outlyingBidders(samples: Samples, residuals: Float64Array): number[] {
  const counts = bidCountsOf(samples);
  const [crowd, codes] = [crowdOf(counts), samples.labels.get(COLUMN.bidder)?.codes];
  if (!codes || crowd.size < CROWD_MIN) return [];
  const all = new Float64Array(BINS);
  const histograms = Array.from(counts, (count) =>
    count > SHIFT_HARMLESS * crowd.bids ? new Float64Array(BINS) : undefined,
  );
  for (let row = 0; row < samples.rowCount; row++) {
    if (Number.isNaN(residuals[row])) continue;
    const bin = Math.min(BINS - 1, Math.floor((residuals[row] + 0.5) * BINS));
    const own = histograms[codes[row]];
    all[bin]++;
    if (own) own[bin]++;
  }
  const total = sum(all);
  const suspects = histograms.flatMap((own, code) => {
    if (!own) return [];
    const [count, rest] = [counts[code], total - counts[code]];
    let [gap, distance] = [0, 0];
    for (let bin = 0; bin < BINS; bin++) {
      gap += own[bin] / count - (all[bin] - own[bin]) / rest;
      distance = Math.max(distance, Math.abs(gap));
    }
    const shift = (distance * count) / total;
    const isClear = distance > DISTANCE_BY_CHANCE * Math.sqrt(1 / count + 1 / rest);
    return isClear && shift > SHIFT_HARMLESS ? [{ code, shift }] : [];
  });
  return suspects
    .sort((one, other) => other.shift - one.shift)
    .slice(0, Math.ceil(crowd.size / BIDDERS_PER_SUSPECT))
    .map(({ code }) => code);
}

/** Thins the bids of anyone who bids far more often than the crowd, so that its auctions do not decide a comparison. */
export function withBusyBiddersThinned(samples: Samples): Samples {
  const counts = bidCountsOf(samples);
  const [crowd, codes] = [crowdOf(counts), samples.labels.get(COLUMN.bidder)?.codes];
  if (!codes || crowd.size < CROWD_MIN) return samples;
  const most = crowd.bids * Math.max(1 / BIDDERS_PER_SUSPECT, 1.5 / crowd.size);
  return withoutBids(samples, (row) => evenDraw(row) * counts[codes[row]] > most);
}
