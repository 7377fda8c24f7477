import { type Static, Type } from '@sinclair/typebox';
import { getOrCreate } from '../../../base/groups.js';
import { LIMITS } from '../../../base/limits.js';
import { toMicros } from '../../../base/money.js';
import { invalid } from '../../../base/problem.js';
import { Positive } from '../../../base/schema.js';
import { sum } from '../../../base/statistics.js';
import { iron } from '../../single-price/terms/ironing.js';
import type { StatedCosts } from './request.js';

/**
 * The virtual cost of each price, which never falls. Piece k holds the prices above `tops[k - 1]` up to `tops[k]`,
 * and ends at `scores[k]`. Money is in micros. Models store this shape.
 */
export const CostCurve = Type.Object({
  tops: Type.Array(Type.Number(), { minItems: 1 }),
  scores: Type.Array(Type.Number()),
  slopes: Type.Array(Type.Number({ minimum: 0 })),
  /** The slope above the last piece. */
  tailSlope: Positive,
  /** Where better attributes go with higher costs, the curve is of the price less this times the quality cost. */
  qualitySlope: Type.Number(),
});
export type CostCurve = Static<typeof CostCurve>;

/** VCG ranks by the price itself. */
export const PLAIN_COST: CostCurve = { tops: [0], scores: [0], slopes: [1], tailSlope: 1, qualitySlope: 0 };

/** A price above every stated cost is taken only when nothing else is left. */
const STATED_TAIL_SLOPE = 1e6;
/** A stated histogram is ironed on about this many cells. */
const IRONING_CELLS = 4096;

export function virtualCost({ tops, scores, slopes, tailSlope }: CostCurve, priceMicros: number): number {
  const last = tops.length - 1;
  if (priceMicros > tops[last]) return scores[last] + tailSlope * (priceMicros - tops[last]);
  let [piece, high] = [0, last];
  while (piece < high) {
    const middle = (piece + high) >>> 1;
    if (tops[middle] < priceMicros) piece = middle + 1;
    else high = middle;
  }
  const score = scores[piece] - slopes[piece] * (tops[piece] - priceMicros);
  return piece > 0 ? Math.max(score, scores[piece - 1]) : score;
}

/**
 * Irons costs that fall on ascending `tops` with these weights. Buying at a cost is selling at its negative, so this is
 * the selling side's ironing in a mirror. Each piece comes with the place of its top.
 */
function ironCosts(tops: number[], weights: ArrayLike<number>): { score: number; index: number }[] {
  let bought = 0;
  const supply = tops.map((_, at) => (bought += weights[at]));
  const mirrored = tops.map((top) => tops[0] - top).reverse();
  return iron(mirrored, supply.reverse())
    .map(({ score, index }) => ({ score: tops[0] - score, index: tops.length - 1 - index }))
    .reverse();
}

export function stepCurve(tops: number[], weights: ArrayLike<number>, tailSlope: number): CostCurve {
  const pieces = ironCosts(tops, weights);
  return {
    tops: pieces.map(({ index }) => tops[index]),
    scores: pieces.map(({ score }) => score),
    slopes: pieces.map(() => 0),
    tailSlope,
    qualitySlope: 0,
  };
}

/** Within a range of even density, the virtual cost c + F(c) / f(c) has the slope 2, except where it is ironed flat. */
function histogramCurve(minMicros: number, maxMicros: number, weights: number[]): CostCurve {
  const cellsPerRange = Math.ceil(IRONING_CELLS / weights.length);
  const [cellCount, rangeMicros] = [cellsPerRange * weights.length, (maxMicros - minMicros) / weights.length];
  const rangeOf = (cell: number): number => Math.floor(cell / cellsPerRange);
  const tops = Array.from(
    { length: cellCount },
    (_, cell) => minMicros + (rangeMicros * (cell + 1)) / cellsPerRange,
  );
  const curve: CostCurve = {
    tops: [],
    scores: [],
    slopes: [],
    tailSlope: STATED_TAIL_SLOPE,
    qualitySlope: 0,
  };
  let [lastCell, weightSoFar] = [-1, 0];
  const weightsBelow = weights.map((weight) => (weightSoFar += weight) - weight);
  for (const { score, index } of ironCosts(
    tops,
    tops.map((_, cell) => weights[rangeOf(cell)]),
  )) {
    const [range, sloped] = [rangeOf(index), index === lastCell + 1];
    if (sloped && curve.slopes.at(-1) === 2 && rangeOf(lastCell) === range)
      for (const list of [curve.tops, curve.scores, curve.slopes]) list.pop();
    const exact = 2 * tops[index] - minMicros + rangeMicros * (weightsBelow[range] / weights[range] - range);
    curve.tops.push(tops[index]);
    curve.scores.push(Math.max(sloped ? exact : score, curve.scores.at(-1) ?? -Infinity));
    curve.slopes.push(sloped ? 2 : 0);
    lastCell = index;
  }
  return curve;
}

const statedCurves = new WeakMap<StatedCosts, CostCurve>();

/** Myerson's ranking for a stated distribution of costs. */
export function statedCurve(costs: StatedCosts): CostCurve {
  return getOrCreate(statedCurves, costs, () => buildStatedCurve(costs));
}

function buildStatedCurve({ min, max, step, weights }: StatedCosts): CostCurve {
  const [minMicros, maxMicros] = [toMicros(min), toMicros(max)];
  if (maxMicros <= minMicros) throw invalid('costs.max must be above costs.min');
  if (weights?.some((weight) => weight > 0 && weight < 1e-12) || (weights && sum(weights) === 0))
    throw invalid('costs.weights must not all be 0, and none may be between 0 and 1e-12');
  if (step === undefined) return histogramCurve(minMicros, maxMicros, weights ?? [1]);
  const count = 1 + (maxMicros - minMicros) / toMicros(step);
  if (!Number.isInteger(count) || count > LIMITS.costPointsMax)
    throw invalid(`costs.step must lead from min to max in under ${LIMITS.costPointsMax} steps`);
  if (weights && weights.length !== count)
    throw invalid(`costs.weights needs one entry for each of the ${count} grid points`);
  const tops = Array.from({ length: count }, (_, at) => minMicros + at * toMicros(step));
  return stepCurve(tops, weights ?? tops.map(() => 1), STATED_TAIL_SLOPE);
}
