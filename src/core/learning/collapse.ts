// A randomisation test of whether a model has collapsed: whether the holdout's lots alone could have put it so far ahead.
import { clamp, mean } from '../base/statistics.js';

/** In auctions. In fewer, a sound model that sells only a tenth of the time could go without a sale by chance. */
export const COLLAPSE_WINDOWS = [300, 600, 1200];
/** Tiny, because the same market is looked at again and again. */
const CHANCE_MAX = 1e-9;
/** The exponents tried in the Chernoff bound, for gains that span 1. Any gives a valid bound. */
const TILTS = Array.from({ length: 16 }, (_, step) => 2 ** (step / 2));

export interface Outcome {
  gain: number;
  isHoldout: boolean;
}

/** How many of the newest auctions show a collapse, if any do. Windows that are shorter than `countMin` are passed over. */
export function collapseIn(newestFirst: Outcome[], countMin: number): number | undefined {
  return COLLAPSE_WINDOWS.filter((count) => count >= Math.min(countMin, COLLAPSE_WINDOWS.at(-1)!))
    .map((count) => Math.min(count, newestFirst.length))
    .find((count) => count >= COLLAPSE_WINDOWS[0] && chanceOfLead(newestFirst.slice(0, count)) < CHANCE_MAX);
}

/** Gains are winsorised by one at each end, so that no single auction decides, whichever side it fell on. */
function chanceOfLead(outcomes: Outcome[]): number {
  const ascending = Float64Array.from(outcomes, ({ gain }) => gain).sort();
  const [low, high] = [ascending[1], ascending[ascending.length - 2]];
  if (low === high) return 1;
  const gains = Float64Array.from(outcomes, ({ gain }) => (clamp(gain, low, high) - low) / (high - low));
  const centre = mean(gains);
  const share = outcomes.filter(({ isHoldout }) => isHoldout).length / outcomes.length;
  const logBoundAt = (tilt: number): number =>
    gains.reduce((total, gain, at) => {
      const lead = tilt * (gain - centre);
      return total + Math.log(1 - share + share * Math.exp(lead)) - (outcomes[at].isHoldout ? lead : 0);
    }, 0);
  return Math.exp(Math.min(...TILTS.map(logBoundAt)));
}
