/** A mean with its uncertainty. */
export interface Estimate {
  mean: number;
  standardError: number;
}

/** Standard errors on each side of a 95% interval. */
export const Z_95 = 1.959964;

/** Where the bounds cross, the lower one holds. */
export function clamp(value: number, low: number, high: number): number {
  return Math.max(low, Math.min(value, high));
}

export function sum(values: ArrayLike<number>): number {
  let total = 0;
  for (let at = 0; at < values.length; at++) total += values[at];
  return total;
}

export function mean(values: ArrayLike<number>): number {
  return values.length === 0 ? 0 : sum(values) / values.length;
}

export function estimateMean(values: ArrayLike<number>): Estimate {
  const centre = mean(values);
  let squares = 0;
  for (let at = 0; at < values.length; at++) squares += (values[at] - centre) ** 2;
  return {
    mean: centre,
    standardError: Math.sqrt(squares / Math.max(1, values.length * (values.length - 1))),
  };
}

export function standardDeviation(values: ArrayLike<number>): number {
  return estimateMean(values).standardError * Math.sqrt(values.length);
}

/** How many of the ascending values are at most `limit`. */
export function countAtMost(ascending: ArrayLike<number>, limit: number): number {
  let low = 0;
  // Arithmetic in place of a branch, which would be mispredicted at every other step.
  for (let length = ascending.length; length > 0; length >>= 1) {
    low += ((length + 1) >> 1) & -Number(ascending[low + ((length - 1) >> 1)] <= limit);
  }
  return low;
}

export function quantile(ascending: ArrayLike<number>, share: number): number {
  return ascending[Math.min(ascending.length - 1, Math.floor(share * ascending.length))];
}

/** Entry k is the sum of the first k values. */
export function runningTotals(values: ArrayLike<number>): Float64Array {
  const totals = new Float64Array(values.length + 1);
  for (let at = 0; at < values.length; at++) totals[at + 1] = totals[at] + values[at];
  return totals;
}
