import { expect, test } from 'vitest';
import {
  ReactingMarket,
  secondPrice,
  type World,
  WORLDS,
} from '../../../src/core/analysis/simulation/reacting-market.js';

/** The revenue of the second week, under a reserve that is a multiple of the signal. */
function revenue(world: Partial<World>, multiple: number) {
  const market = new ReactingMarket({ ...world, auctionsPerDay: 600 }, 1);
  let total = 0;
  while (market.hour < 14 * 24) {
    const earned = market.settle(
      market.nextAuctions().map((each) => secondPrice(each, multiple * each.signal)),
    );
    if (market.hour > 7 * 24) total += earned;
  }
  return total;
}

const lift = (world: Partial<World>) => revenue(world, 0.7) / revenue(world, 0) - 1;

test('a reserve pays where buyers do not react', () => {
  expect(lift(WORLDS.steady)).toBeGreaterThan(0.12);
});

test.each(['pacing', 'return-targets', 'leaving'] as const)('%s buyers take most of it back', (name) => {
  expect(lift(WORLDS[name])).toBeLessThan(lift(WORLDS.steady) / 3);
});
