// Change-point detection by binary segmentation.
interface Split {
  at: number;
  gain: number;
}

/** How well one level describes the items from `from` up to `to`, as a log likelihood. */
export type SegmentFit = (from: number, to: number) => number;

function bestSplit(fit: SegmentFit, from: number, to: number): Split {
  const whole = fit(from, to);
  const best = { at: from, gain: -Infinity };
  for (let at = from + 1; at < to; at++) {
    const gain = fit(from, at) + fit(at, to) - whole;
    if (gain > best.gain) [best.at, best.gain] = [at, gain];
  }
  return best;
}

/** Cuts a sequence where its level changes, the clearest change first. The cuts ascend. */
export function findSplits(fit: SegmentFit, count: number, gainMin: number, most: number): number[] {
  const bounds = [0, count];
  const proposals = [bestSplit(fit, 0, count)];
  while (bounds.length - 2 < most) {
    const part = proposals.reduce(
      (best, split, index) => (split.gain > proposals[best].gain ? index : best),
      0,
    );
    const { at, gain } = proposals[part];
    if (!(gain > gainMin)) break;
    proposals.splice(part, 1, bestSplit(fit, bounds[part], at), bestSplit(fit, at, bounds[part + 1]));
    bounds.splice(part + 1, 0, at);
  }
  // An early cut was placed while other changes were still on both sides of it, so each is placed again.
  for (let cut = 1; cut < bounds.length - 1; cut++) {
    const { at, gain } = bestSplit(fit, bounds[cut - 1], bounds[cut + 1]);
    if (gain > 0) bounds[cut] = at;
  }
  return bounds.slice(1, -1);
}

/** The distinct values of an ascending list. Value k fills it from `starts[k]` to `starts[k + 1]`. */
export function runsOf(ascending: Float64Array): { values: number[]; starts: number[] } {
  const [values, starts]: number[][] = [[], []];
  for (let at = 0; at < ascending.length; at++) {
    if (at > 0 && ascending[at] === ascending[at - 1]) continue;
    values.push(ascending[at]);
    starts.push(at);
  }
  starts.push(ascending.length);
  return { values, starts };
}
