// A quantile grid over signals, with jumps in price found by binary segmentation and pruned by backward elimination.
import { countAtMost, runningTotals } from '../../../base/statistics.js';
import type { Bids } from './bids.js';
import { regress, type Term } from './ridge.js';
import { findSplits, runsOf } from './splits.js';

/** The signals at which every function of the signal is kept. Between them it is a straight line. */
export interface SignalGrid {
  nodes: Float64Array;
  /** The share of bids whose signal is below each node's. */
  ranks: Float64Array;
  /** Whether many bids have exactly a node's signal. */
  isShared: boolean[];
  /** The nodes just above a sudden change in prices. The node before each lies just below it. */
  jumps: number[];
}

export const NO_SIGNAL_GRID: SignalGrid = {
  nodes: Float64Array.of(0),
  ranks: Float64Array.of(0.5),
  isShared: [true],
  jumps: [],
};

/** More nodes follow a trend more closely and take longer to fit, so a small log gets fewer. */
const NODES = { few: 20, many: 32, manyFromBids: 3000 };
/** Extra nodes near both ends, where quantiles lie far apart and a straight line fits worst. */
const TAIL_SHARES = [0.003, 0.012, 0.988, 0.997];
/** Bounds the number of terms in a trend. */
const JUMPS_MAX = 8;
/** A level of fewer bids is more likely a few outliers. */
const JUMP_SIDE_BIDS_MIN = 12;
/** In squared standard errors. It is high because a jump's place is picked from so many. */
export const JUMP_EVIDENCE = 12;

/** A signal's place among the nodes, with a fraction. Signals outside the grid take its ends. */
export function placeOf(nodes: Float64Array, signal: number): number {
  const node = countAtMost(nodes, signal) - 1;
  if (node < 0 || node === nodes.length - 1) return Math.max(0, node);
  // Halved, because the distance between two finite signals can overflow.
  return node + ((signal / 2 - nodes[node] / 2) / (nodes[node + 1] / 2 - nodes[node] / 2) || 0);
}

export function valueAt(values: ArrayLike<number>, place: number): number {
  const node = Math.floor(place);
  return node === place
    ? values[node]
    : values[node] + (place - node) * (values[node + 1] / 2 - values[node] / 2) * 2;
}

/** Shares each bid's amount between the nodes on either side of it. */
export function totalsByNode(grid: SignalGrid, places: Float64Array, amounts: Float64Array): Float64Array {
  const totals = new Float64Array(grid.nodes.length + 1);
  for (let row = 0; row < places.length; row++) {
    const node = Math.floor(places[row]);
    totals[node] += amounts[row] * (node + 1 - places[row]);
    totals[node + 1] += amounts[row] * (places[row] - node);
  }
  return totals.subarray(0, -1);
}

/** Each price as the share of prices up to it, which no outlier can sway. */
export function priceRanks(prices: Float64Array): Float64Array {
  const ascending = prices.toSorted();
  return prices.map((price) => countAtMost(ascending, price) / prices.length);
}

export function signalGridOf(bids: Bids): SignalGrid {
  const { values, starts } = runsOf(bids.signals.toSorted());
  const cuts = findJumps(bids, values, starts);
  const steps = bids.count < NODES.manyFromBids ? NODES.few : NODES.many;
  const shares = [...Array.from({ length: steps }, (_, step) => step / steps), ...TAIL_SHARES];
  const chosen = new Set([
    ...shares.map((share) => countAtMost(starts, share * bids.count) - 1),
    ...cuts.flatMap((cut) => [cut - 1, cut]),
    values.length - 1,
  ]);
  const runs = [...chosen].sort((one, other) => one - other);
  return {
    nodes: Float64Array.from(runs, (run) => values[run]),
    ranks: Float64Array.from(runs, (run) => (starts[run] + starts[run + 1]) / 2 / bids.count),
    isShared: runs.map((run) => starts[run + 1] - starts[run] > bids.count / 100),
    jumps: cuts.map((cut) => runs.indexOf(cut)),
  };
}

/** The distinct signals at which prices step up or down by more than a smooth trend explains. */
function findJumps(bids: Bids, signals: number[], starts: number[]): number[] {
  const sums = new Float64Array(signals.length);
  let squares = 0;
  priceRanks(bids.prices).forEach((rank, row) => {
    sums[countAtMost(signals, bids.signals[row]) - 1] += rank;
    squares += rank * rank;
  });
  const totals = runningTotals(sums);
  const explained = (from: number, to: number): number => {
    const count = starts[to] - starts[from];
    return count < JUMP_SIDE_BIDS_MIN ? -Infinity : (totals[to] - totals[from]) ** 2 / count;
  };
  const noiseAround = (cuts: number[]): number =>
    [0, ...cuts].reduce((rest, from, part) => rest - explained(from, cuts[part] ?? signals.length), squares) /
      bids.count +
    1e-9;
  if (bids.count < 2 * JUMP_SIDE_BIDS_MIN) return [];
  const cuts = findSplits(explained, signals.length, JUMP_EVIDENCE * noiseAround([]) * 0.5, JUMPS_MAX);

  // Blocks of signals stand in for single bids from here on, which is enough to tell a step from a slope.
  const evenBounds = Array.from(
    { length: 64 },
    (_, block) => countAtMost(starts, (block / 64) * bids.count) - 1,
  );
  const bounds = [...new Set([...evenBounds, ...cuts, signals.length])].sort((one, other) => one - other);
  const byBlock = (of: (from: number, to: number) => number): Float64Array =>
    Float64Array.from(bounds.slice(1), (to, block) => of(bounds[block], to));
  const noise = noiseAround(cuts);
  const means = byBlock((from, to) => (totals[to] - totals[from]) / (starts[to] - starts[from]));
  const precisions = byBlock((from, to) => (starts[to] - starts[from]) / noise);
  const smooth: Term[] = [0, 1, 2, 3].map((power) => ({
    values: byBlock((from, to) => ((starts[from] + starts[to]) / bids.count - 1) ** power),
    variance: 1,
    group: power > 0 ? `power ${power}` : undefined,
  }));
  while (cuts.length > 0) {
    const stepTerms = cuts.map((cut) => ({ values: byBlock((from) => Number(from >= cut)), variance: 1 }));
    const { coefficients, variances } = regress([...stepTerms, ...smooth], means, precisions);
    const evidence = cuts.map((_, term) => coefficients[term] ** 2 / variances[term]);
    if (Math.min(...evidence) > JUMP_EVIDENCE) break;
    cuts.splice(evidence.indexOf(Math.min(...evidence)), 1);
  }
  return cuts;
}

export function placesOf({ nodes }: SignalGrid, { signals }: Bids): Float64Array {
  return signals.map((signal) => placeOf(nodes, signal));
}
