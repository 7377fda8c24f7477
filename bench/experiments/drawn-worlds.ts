import type { BuyerKind } from '../../dist/core/analysis/simulation/buyers.js';
import { BUYER_KINDS } from '../../dist/core/analysis/simulation/buyers.js';
import type { World } from '../../dist/core/analysis/simulation/reacting-market.js';
import { randomIndex, seededRandom, shuffled } from '../../dist/core/base/random.js';

/** A world whose every trait is drawn by lot, so that nobody can have tuned to it. */
export function drawnWorld(seed: number): World {
  const random = seededRandom(seed + 3e6);
  const between = (low: number, high: number) => low + (high - low) * random();
  const logBetween = (low: number, high: number) => low * (high / low) ** random();
  const hasStandingBids = random() < 0.2;
  return {
    kinds: shuffled(Object.keys(BUYER_KINDS) as BuyerKind[], random).slice(0, 1 + randomIndex(random, 3)),
    buyers: Math.round(hasStandingBids ? logBetween(60, 300) : logBetween(12, 60)),
    auctionsPerDay: Math.round(logBetween(500, 3_000)),
    rivalsMax: 3 + randomIndex(random, 4),
    budget: between(0.7, 1.5),
    reactionDays: logBetween(0.5, 7),
    dailyNoise: between(0.01, 0.04),
    dailyTrend: between(-0.005, 0.005),
    weeklySwing: between(0, 0.35),
    hourlySwing: between(0, 0.8),
    hasStandingBids,
  };
}
