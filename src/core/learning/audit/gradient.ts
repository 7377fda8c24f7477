/** Projected gradient ascent on a bidder's utility, with momentum, adaptive steps and random restarts. */
import { type Random, shuffled } from '../../base/random.js';
import type { Oracle, Search } from './search.js';

/** A share of a high bid. It crosses the range of bids in about ten steps, and shrinks when it overshoots. */
const FIRST_STRIDE = 0.1;
/** For finite differences, as a share of a high bid: small, yet well above a network's rounding error. */
const DIFFERENCE = 1e-3;
/** Each difference clears the auction once more, so a step with more values than this takes a random few. */
const DIFFERENCES_MAX = 12;

/** Climbs the bidder's own utility, first from the truth and then from random reports. */
export function gradientOracle(steps: number, restarts: number): Oracle {
  return {
    family: 'gradient',
    size: `${steps} steps × ${restarts} ${restarts === 1 ? 'start' : 'starts'}`,
    trials(game, cases) {
      const perStep = 1 + (game.slopes ? 1 : Math.min(DIFFERENCES_MAX, game.entryNames.length));
      return cases * (restarts * (steps * perStep + 1) + 1);
    },
    async attack(search, random) {
      for (let restart = 0; restart < restarts; restart++) {
        const start = search.reports((index, _, entry) =>
          restart === 0
            ? search.truths[index]
            : random() * (restart % 2 ? search.truths[index] : search.highs[entry]),
        );
        await climb(search, start, steps, random);
      }
    },
  };
}

/** A step that loses is taken back and the next is shorter, so a climb can close in on the edge of a cliff. */
export async function climb(
  search: Search,
  start: Float64Array,
  steps: number,
  random: Random,
): Promise<void> {
  const { count, width, highs } = search;
  const [kept, heading] = [start.slice(), new Float64Array(start.length)];
  const keptGains = new Float64Array(count).fill(-Infinity);
  const strides = new Float64Array(count).fill(FIRST_STRIDE);
  let reports = start;
  for (let step = 0; step < steps; step++) {
    const gains = await search.attempt(reports);
    const slopes = await slopesAt(search, reports, gains, random);
    for (let at = 0; at < count; at++) {
      const rose = gains[at] > keptGains[at];
      if (rose) keptGains[at] = gains[at];
      if (step > 0) strides[at] = Math.min(0.5, strides[at] * (rose ? 1.2 : 0.55));
      let steepest = 0;
      for (let entry = 0, index = at * width; entry < width; entry++, index++) {
        if (rose) kept[index] = reports[index];
        slopes[index] = kept[index] === 0 && slopes[index] < 0 ? 0 : slopes[index] * highs[entry];
        steepest = Math.max(steepest, Math.abs(slopes[index]));
      }
      if (!(steepest > 0)) continue;
      // The slope beyond a ridge is mixed in too, which turns the heading along the ridge.
      const share = rose ? 0.7 : 0.35;
      for (let index = at * width; index < (at + 1) * width; index++) {
        heading[index] += share * (slopes[index] / steepest - heading[index]);
      }
    }
    reports = search.reports((index, at, entry) => kept[index] + strides[at] * highs[entry] * heading[index]);
  }
  await search.attempt(reports);
}

async function slopesAt(
  search: Search,
  reports: Float64Array,
  gains: Float64Array,
  random: Random,
): Promise<Float64Array> {
  const { game, count, width, highs } = search;
  if (game.slopes) return game.slopes(search.trials(reports));
  const slopes = new Float64Array(reports.length);
  for (const entry of shuffled([...highs.keys()], random).slice(0, DIFFERENCES_MAX)) {
    const nudge = Math.ceil(DIFFERENCE * highs[entry]);
    const nudged = reports.slice();
    for (let index = entry; index < nudged.length; index += width) {
      nudged[index] += nudged[index] + nudge > (game.highestMicros ?? Infinity) ? -nudge : nudge;
    }
    const nudgedGains = await search.attempt(nudged);
    for (let at = 0, index = entry; at < count; at++, index += width) {
      const moved = nudged[index] - reports[index];
      if (moved !== 0) slopes[index] = (nudgedGains[at] - gains[at]) / moved;
    }
  }
  return slopes;
}
