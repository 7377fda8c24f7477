// Quantile bins for the hazard, with breaks in the density found by binary segmentation.
import { countAtMost } from '../../../base/statistics.js';
import { findSplits, runsOf } from './splits.js';

/** Ranges of aligned prices. Bin k starts at `edges[k]`, and the last has no end. */
export interface PriceBins {
  edges: Float64Array;
  /** Whether all of a bin's bids lie at its start. */
  isAtom: boolean[];
  /** The bins at which the density changes abruptly, such as the ends of a gap. */
  breaks: number[];
  /** How far the bids of the last bin lie above its start, on average. */
  tailMean: number;
}

/** Bounds the number of terms in the hazard. */
const BREAKS_MAX = 10;
/** The density must change by this factor at a break. The smooth terms can follow a gentler change. */
const BREAK_RATIO = 3;
/** From this many bids on each side, a density is known to about a quarter, which is well inside that factor. */
const BREAK_SIDE_BIDS = 20;
/** More bins follow the hazard more closely and take longer to fit, so a small log gets fewer. */
const BINS = { few: 28, many: 48, manyFromBids: 3000 };

/** Bins of about equal counts, finer at both ends, with an edge exactly at each round price and break. */
export function priceBinsOf(aligned: Float64Array, roundPrices: number[]): PriceBins {
  const { values, starts } = runsOf(aligned.toSorted());
  const count = aligned.length;
  const atoms = new Set(roundPrices.map((price) => countAtMost(values, price) - 1));
  const breaks = findBreaks(values, starts, atoms);
  const width = 1 / (count < BINS.manyFromBids ? BINS.few : BINS.many);
  const shares = Array.from({ length: Math.round(1 / width) }, (_, bin) => bin * width);
  // The outermost bins are halved for as long as they keep a few bids.
  for (let tail = width / 2; tail * count >= 4 && tail > 0.001; tail /= 2) shares.push(tail, 1 - tail);
  const fixed = [0, ...breaks, ...[...atoms].flatMap((run) => [run, run + 1])].filter(
    (run) => run < values.length,
  );
  const even = shares
    .map((share) => countAtMost(starts, share * count) - 1)
    .filter((run) => fixed.every((other) => Math.abs(starts[other] - starts[run]) > 3));
  const runs = [...new Set([...fixed, ...even])].sort((one, other) => one - other);
  const last = runs[runs.length - 1];
  let excess = 0;
  for (let run = last; run < values.length; run++)
    excess += (values[run] - values[last]) * (starts[run + 1] - starts[run]);
  return {
    edges: Float64Array.from(runs, (run) => values[run]),
    isAtom: runs.map((run) => atoms.has(run)),
    breaks: breaks.map((run) => runs.indexOf(run)),
    tailMean: excess / (count - starts[last]),
  };
}

/** The best price often sits right at a break, where smoothing would cost in proportion to its width. */
function findBreaks(allValues: number[], allStarts: number[], atoms: Set<number>): number[] {
  const runs = [...allValues.keys()].filter((run) => !atoms.has(run));
  const values = runs.map((run) => allValues[run]);
  const starts = [0];
  for (const run of runs) starts.push(starts[starts.length - 1] + allStarts[run + 1] - allStarts[run]);
  const last = runs.length - 1;
  if (last < 2 * BREAK_SIDE_BIDS) return [];
  const density = (from: number, to: number): number =>
    (starts[to] - starts[from]) / (values[to] - values[from]);
  const fit = (from: number, to: number): number => (starts[to] - starts[from]) * Math.log(density(from, to));
  const side = Math.max(BREAK_SIDE_BIDS, Math.round(last / 100));
  const cuts = findSplits(fit, last, Math.log(last) + 1, 4 * BREAKS_MAX);
  const sharpness = (cut: number, at: number): number => {
    const before = density(Math.max(cuts[at - 1] ?? 0, cut - side), cut);
    const after = density(cut, Math.min(cuts[at + 1] ?? last, cut + side));
    return Math.max(before / after, after / before);
  };
  return cuts
    .map((cut, at) => ({ cut, ratio: sharpness(cut, at) }))
    .filter(({ cut, ratio }) => ratio > BREAK_RATIO && cut > side && cut < last - side)
    .sort((one, other) => other.ratio - one.ratio)
    .slice(0, BREAKS_MAX)
    .map(({ cut }) => runs[cut])
    .sort((one, other) => one - other);
}
