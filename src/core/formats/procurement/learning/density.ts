/** Density estimation by bagged histograms, each with the bins of best penalised likelihood (Bayesian Blocks). */
import { type Random, randomNormal } from '../../../base/random.js';
import { countAtMost, runningTotals } from '../../../base/statistics.js';

/** Cells are cut at this many quantiles, and as many evenly spaced prices. The fit is quadratic in their number. */
const CUTS = 150;
/** The log-likelihood that one more range must gain. A lower penalty follows finer detail, and more noise. */
const RANGE_PENALTY = 4;
/** Averaging smooths the steps of single histograms. More of them are smoother still, and each costs a fit. */
const HISTOGRAMS = 24;

/** Cell k holds the costs above `tops[k - 1]` up to `tops[k]`. Every top is a cost that was seen. */
export interface Cells {
  tops: number[];
  counts: number[];
}

function cellsOf(ascending: Float64Array): Cells {
  const [size, lowest, highest] = [ascending.length, ascending[0], ascending[ascending.length - 1]];
  const ends = new Set([countAtMost(ascending, lowest), size]);
  for (let cut = 1; cut < CUTS; cut++) {
    const quantile = ascending[Math.floor((cut * size) / CUTS)];
    const even = countAtMost(ascending, lowest + ((highest - lowest) * cut) / CUTS);
    ends.add(countAtMost(ascending, quantile)).add(even);
  }
  const sorted = [...ends].sort((first, second) => first - second);
  return {
    tops: sorted.map((end) => ascending[end - 1]),
    counts: sorted.map((end, at) => end - (sorted[at - 1] ?? 0)),
  };
}

/** The ranges of even density that best explain the counts, by dynamic programming. Returns where each one starts. */
function bestRanges(edges: number[], countsBelow: Float64Array): number[] {
  const [likelihoods, starts] = [[0], [0]];
  for (let end = 1; end < edges.length; end++) {
    likelihoods.push(-Infinity);
    for (let start = 0; start < end; start++) {
      const count = countsBelow[end] - countsBelow[start];
      const gain = count > 0 ? count * Math.log(count / (edges[end] - edges[start])) : 0;
      if (likelihoods[start] + gain - RANGE_PENALTY <= likelihoods[end]) continue;
      likelihoods[end] = likelihoods[start] + gain - RANGE_PENALTY;
      starts[end] = start;
    }
  }
  return starts;
}

/** Virtual costs divide by the density, so noise must be smoothed away while gaps and lumps are kept. */
export function smoothedCells(costsMicros: Float64Array, random: Random): Cells {
  const ascending = costsMicros.toSorted();
  const { tops, counts } = cellsOf(ascending);
  if (tops.length < 2) return { tops, counts };
  const edges = [2 * tops[0] - ascending[counts[0]], ...tops];
  const countsBelow = runningTotals(counts);
  const smoothed = counts.map(() => 0);
  for (let histogram = 0; histogram < HISTOGRAMS; histogram++) {
    const half = counts.map((count) => Math.max(0, count + Math.sqrt(count) * randomNormal(random)) / 2);
    const starts = bestRanges(edges, runningTotals(half));
    for (let end = tops.length; end > 0; end = starts[end]) {
      const density = (countsBelow[end] - countsBelow[starts[end]]) / (edges[end] - edges[starts[end]]);
      for (let cell = starts[end]; cell < end; cell++)
        smoothed[cell] += (density * (edges[cell + 1] - edges[cell])) / HISTOGRAMS;
    }
  }
  return { tops, counts: smoothed };
}
