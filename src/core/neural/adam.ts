import { clamp } from '../base/statistics.js';

type Numbers = Float32Array | Float64Array;

/** This and the next two are the defaults of Adam's paper. */
const MOMENTUM = 0.9;
const SQUARES_MOMENTUM = 0.999;
const EPSILON = 1e-8;

/** Plain data, so that a checkpoint can hold it. */
export interface AdamState {
  steps: number;
  means: Float64Array;
  squares: Float64Array;
}

export function adamState(size: number): AdamState {
  return { steps: 0, means: new Float64Array(size), squares: new Float64Array(size) };
}

/** Moves `values` against `gradient` times `scale` (Kingma and Ba, "Adam"). A negative rate climbs. */
export function adamStep(
  state: AdamState,
  values: Numbers,
  gradient: Numbers,
  rate: number,
  scale = 1,
): void {
  const { means, squares } = state;
  state.steps++;
  const stride = (rate * Math.sqrt(1 - SQUARES_MOMENTUM ** state.steps)) / (1 - MOMENTUM ** state.steps);
  for (let at = 0; at < values.length; at++) {
    const slope = gradient[at] * scale;
    means[at] = MOMENTUM * means[at] + (1 - MOMENTUM) * slope;
    squares[at] = SQUARES_MOMENTUM * squares[at] + (1 - SQUARES_MOMENTUM) * slope * slope;
    values[at] -= (stride * means[at]) / (Math.sqrt(squares[at]) + EPSILON);
  }
}

/** Falls, or rises, from `first` to `last` by equal ratios as `share` goes from 0 to 1, and stays there. */
export function geometricSchedule(first: number, last: number, share: number): number {
  return first * (last / first) ** clamp(share, 0, 1);
}
