import { sum } from '../../base/statistics.js';

export interface Range {
  estimate: number;
  low: number;
  high: number;
}

export interface NormalPart {
  weight: number;
  mean: number;
  variance: number;
}

/** Less than the 5% of a single look, since the same experiment is looked at every day. */
const SHARE_OUTSIDE = 0.045;
const BISECTIONS = 30;

/** The normal distribution function, to within 0.0002. */
const normalShareBelow = (z: number): number => 1 / (1 + Math.exp(-1.5976 * z * (1 + 0.04417 * z * z)));

/** The mean of a mixture of normals whose weights add up to 1, give or take one margin of error. */
export function rangeOf(parts: NormalPart[]): Range {
  const estimate = sum(parts.map(({ weight, mean }) => weight * mean));
  const variance = sum(parts.map((part) => part.weight * (part.variance + (part.mean - estimate) ** 2)));
  const shareBeyond = (margin: number): number => {
    let share = 0;
    for (const part of parts) {
      const [offset, spread] = [part.mean - estimate, Math.sqrt(part.variance)];
      share +=
        part.weight *
        (normalShareBelow((offset - margin) / spread) + normalShareBelow((-offset - margin) / spread));
    }
    return share;
  };
  // By Chebyshev's inequality, the margin is no wider than this.
  let [near, far] = [0, Math.sqrt(variance / SHARE_OUTSIDE)];
  for (let step = 0; step < BISECTIONS; step++) {
    const margin = (near + far) / 2;
    [near, far] = shareBeyond(margin) > SHARE_OUTSIDE ? [margin, far] : [near, margin];
  }
  return { estimate, low: estimate - far, high: estimate + far };
}
