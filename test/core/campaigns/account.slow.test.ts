import { expect, test } from 'vitest';
import { DELAYS, simulateThrottle } from './throttle.js';

const cases = Object.entries(DELAYS).flatMap(([name, delayMsOf]) =>
  [20, 100, 500].map((clicks) => ({ name, clicks, delayMsOf })),
);

test.each(cases)(
  'a budget of $clicks clicks that come after $name is spent, with few free',
  ({ clicks, delayMsOf }) => {
    const { spent, free } = simulateThrottle(clicks, 500 / clicks, delayMsOf);
    expect(spent).toBeGreaterThan(0.97);
    expect(spent).toBeLessThanOrEqual(1);
    expect(free).toBeLessThan(0.02);
  },
);

test('without the throttle, late clicks are often free', () => {
  expect(simulateThrottle(100, 5, DELAYS['10 minutes exactly'], false).free).toBeGreaterThan(0.05);
});
