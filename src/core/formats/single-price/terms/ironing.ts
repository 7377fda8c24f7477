/** The upper convex hull of the points, as indices. `xs` must rise strictly. */
function concaveHull(xs: ArrayLike<number>, ys: ArrayLike<number>): number[] {
  const corners: number[] = [];
  for (let point = 0; point < xs.length; point++) {
    while (corners.length > 1) {
      const before = corners[corners.length - 2];
      const last = corners[corners.length - 1];
      const slopeIn = (ys[last] - ys[before]) / (xs[last] - xs[before]);
      if (slopeIn > (ys[point] - ys[last]) / (xs[point] - xs[last])) break;
      corners.pop();
    }
    corners.push(point);
  }
  return corners;
}

/** A price that is worth posting, and the ironed virtual value of bids from there up to the next such price. */
export interface IronedStep {
  price: number;
  score: number;
  /** Its place in the prices given. */
  index: number;
}

/**
 * Myerson's ironing. `sold[k]` is how much would sell at `prices[k]`, and prices ascend.
 * The steps ascend in both price and score, and include those whose score is negative.
 */
export function iron(prices: ArrayLike<number>, sold: ArrayLike<number>): IronedStep[] {
  const [quantities, revenues, indices] = [[0], [0], [-1]];
  for (let index = prices.length - 1; index >= 0; index--) {
    if (!(sold[index] > quantities[quantities.length - 1])) continue;
    quantities.push(sold[index]);
    revenues.push(sold[index] * prices[index]);
    indices.push(index);
  }
  const corners = concaveHull(quantities, revenues);
  const steps: IronedStep[] = [];
  for (let at = corners.length - 1; at > 0; at--) {
    const [corner, dearer] = [corners[at], corners[at - 1]];
    const score = (revenues[corner] - revenues[dearer]) / (quantities[corner] - quantities[dearer]);
    steps.push({ price: prices[indices[corner]], score, index: indices[corner] });
  }
  return steps;
}

/** Irons equally likely values. No step is priced so high that under the `guard` share of them would buy. */
export function ironValues(values: ArrayLike<number>, guard = 0): IronedStep[] {
  const ascending = Float64Array.from(values).sort();
  const fewestBuyers = Math.max(1, Math.ceil(guard * ascending.length));
  const [prices, sold]: number[][] = [[], []];
  for (let at = 0; at <= ascending.length - fewestBuyers; at++) {
    if (at > 0 && ascending[at] === ascending[at - 1]) continue;
    prices.push(ascending[at]);
    sold.push(ascending.length - at);
  }
  return iron(prices, sold);
}
