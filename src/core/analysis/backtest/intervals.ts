import { type Static, Type } from '@sinclair/typebox';
import { estimateMean, mean, Z_95 } from '../../base/statistics.js';

/** A value with its 95% interval. */
export const Interval = Type.Object({ value: Type.Number(), low: Type.Number(), high: Type.Number() });
export type Interval = Static<typeof Interval>;

const RUN_COUNT = 20;
/** Student's 97.5% point for the means of that many runs. */
const T_95 = 2.093;

/** Neighbouring auctions are correlated, so the interval from batch means is used where it is the wider. */
function marginOf(values: Float64Array): number {
  const edge = (run: number): number => Math.floor((run * values.length) / RUN_COUNT);
  const runs = Array.from({ length: RUN_COUNT }, (_, run) => mean(values.subarray(edge(run), edge(run + 1))));
  const amongRuns = values.length < RUN_COUNT ? 0 : T_95 * estimateMean(runs).standardError;
  return Math.max(Z_95 * estimateMean(values).standardError, amongRuns);
}

export function meanInterval(values: Float64Array): Interval {
  const [value, margin] = [mean(values), marginOf(values)];
  return { value, low: value - margin, high: value + margin };
}

/** The share by which one rule beats another on the same auctions, by the delta method. Null over nothing. */
export function relativeGainInterval(gains: Float64Array, baseGains: Float64Array): Interval | null {
  const base = mean(baseGains);
  if (!(base > 0)) return null;
  const ratio = mean(gains) / base;
  const margin = marginOf(gains.map((gain, auction) => gain - ratio * baseGains[auction])) / base;
  return { value: ratio - 1, low: ratio - 1 - margin, high: ratio - 1 + margin };
}
