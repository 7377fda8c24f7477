// A discrete-time hazard model with the complementary log-log link, fitted by penalised Fisher scoring.
import { clamp } from '../../../base/statistics.js';
import { type BinCounts, type Block, designOf } from './hazard-design.js';
import type { PriceBins } from './price-bins.js';
import { combine, Ridge, weightedDot } from './ridge.js';

export interface Hazards {
  /** By bin edge and then by node: minus the logarithm of the chance that a bid reaches the edge. */
  cumulative: Float64Array[];
  degreesOfFreedom: number;
}

/** Each also updates the shrinkage. A fixed number bounds the time of a fit. */
const ITERATIONS = 10;
/** Fisher scoring can diverge from a poor start, so no step moves a log hazard further than this. */
const STEP_MAX = 2;
/** At this hazard two bids in a billion pass a bin. A higher one would only lose precision. */
const LOG_HAZARD_MAX = 3;

/**
 * Fits the hazard: the rate at which bids stop at a price, among those that reach it. A virtual value is the price
 * less the inverse of this rate, and bids hidden by a floor never bear on the rate above it.
 */
export function fitHazards(bins: PriceBins, counts: BinCounts, signalTerms: Float64Array[]): Hazards {
  const { offsets, pooled, blocks } = designOf(bins, counts, signalTerms);
  const ridge = new Ridge(blocks.flatMap(({ terms }) => terms));
  let coefficients = ridge.coefficients.slice();
  let logHazards = counts.reached.map(() => pooled);
  for (let iteration = 0; iteration < ITERATIONS && offsets.length > 0; iteration++) {
    const { gram, target } = normalEquations(blocks, counts, logHazards, offsets);
    ridge.solve(gram, target);
    if (iteration > 0) {
      ridge.adapt();
      ridge.solve(gram, target);
    }
    const proposed = predict(blocks, ridge.coefficients, offsets);
    const stride = iteration === 0 ? 1 : Math.min(1, STEP_MAX / largestMove(logHazards, proposed, counts));
    coefficients = coefficients.map((value, term) => value + stride * (ridge.coefficients[term] - value));
    logHazards = stride === 1 ? proposed : predict(blocks, coefficients, offsets);
  }
  const cumulative = [new Float64Array(logHazards.length)];
  for (let bin = 0; bin < offsets.length; bin++)
    cumulative.push(cumulative[bin].map((total, node) => total + hazardOf(logHazards[node][bin])));
  return { cumulative, degreesOfFreedom: ridge.degreesOfFreedom };
}

function hazardOf(logHazard: number): number {
  return Math.exp(clamp(logHazard, -30, LOG_HAZARD_MAX));
}

function predict(blocks: Block[], coefficients: Float64Array, offsets: Float64Array): Float64Array[] {
  const logHazards = Array.from(blocks[0].bySignal, () => offsets.slice());
  let first = 0;
  for (const { bySignal, terms } of offsets.length > 0 ? blocks : []) {
    const byBin = combine(terms, coefficients.subarray(first));
    first += terms.length;
    for (let node = 0; node < logHazards.length; node++) {
      const row = logHazards[node];
      for (let bin = 0; bin < row.length; bin++) row[bin] += bySignal[node] * byBin[bin];
    }
  }
  return logHazards;
}

function largestMove(from: Float64Array[], to: Float64Array[], { stopped }: BinCounts): number {
  let largest = 0;
  for (let node = 0; node < from.length; node++) {
    for (let bin = 0; bin < from[node].length; bin++) {
      const move = to[node][bin] - from[node][bin];
      if (stopped[node][bin] > 0) largest = Math.max(largest, Math.abs(move));
    }
  }
  return largest;
}

/** One step of Fisher scoring for binomial counts. Sums run over nodes first, since every term is a product. */
function normalEquations(
  blocks: Block[],
  { reached, stopped }: BinCounts,
  logHazards: Float64Array[],
  offsets: Float64Array,
): { gram: Float64Array; target: Float64Array } {
  const byBin = (): Float64Array[] => Array.from(offsets, () => new Float64Array(reached.length));
  const [precisions, responses] = [byBin(), byBin()];
  for (let node = 0; node < reached.length; node++) {
    for (let bin = 0; bin < offsets.length; bin++) {
      if (reached[node][bin] <= 0) continue;
      const hazard = hazardOf(logHazards[node][bin]);
      const stopping = -Math.expm1(-hazard);
      const gradient = hazard * (stopped[node][bin] / stopping - reached[node][bin]);
      const expected = (reached[node][bin] * hazard * hazard * (1 - stopping)) / stopping;
      // Far from the fit the expected curvature vanishes, and a step by it alone would overshoot.
      precisions[bin][node] = Math.max(expected, -gradient);
      responses[bin][node] = gradient + precisions[bin][node] * (logHazards[node][bin] - offsets[bin]);
    }
  }
  const size = blocks.reduce((total, { terms }) => total + terms.length, 0);
  const [gram, target] = [new Float64Array(size * size), new Float64Array(size)];
  const ones = offsets.map(() => 1);
  let row = 0;
  blocks.forEach(({ bySignal, terms }, order) => {
    const gradients = offsets.map((_, bin) => weightedDot(bySignal, blocks[0].bySignal, responses[bin]));
    const shared = blocks
      .slice(0, order + 1)
      .map((other) => offsets.map((_, bin) => weightedDot(bySignal, other.bySignal, precisions[bin])));
    for (const { values } of terms) {
      target[row] = weightedDot(values, gradients, ones);
      let column = 0;
      shared.forEach((weights, block) => {
        for (const other of blocks[block].terms)
          if (column <= row) gram[row * size + column++] = weightedDot(values, other.values, weights);
      });
      row++;
    }
  });
  return { gram, target };
}
