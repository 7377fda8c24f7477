import { expect, test } from 'vitest';
import { seededRandom } from '../../../src/core/base/random.js';
import { ClickForecast, trafficOfClick, trafficOfWin } from '../../../src/core/campaigns/click-forecast.js';

// By Little's law, a win a second with one click in ten, each 256 seconds late, leaves 25.6 clicks on their way.
test.each([0.01, 1, 500])('foresees the clicks on their way, with weights on the scale of %f', (weight) => {
  const random = seededRandom(1);
  const forecast = new ClickForecast();
  const clickAt = new Set<number>();
  const seconds = 40_000;
  for (let second = 0; second < seconds; second++) {
    forecast.add(trafficOfWin(weight, 1), 1000 * second);
    if (random() < 0.1) clickAt.add(second + 256);
    if (clickAt.has(second)) forecast.add(trafficOfClick(weight, 1, 256_000), 1000 * second);
  }
  const nowMs = 1000 * seconds;
  const pattern = forecast.pattern(0.03, nowMs);
  expect(Math.abs(forecast.expectedNanos(pattern, nowMs) / 25.6 - 1)).toBeLessThan(0.1);
  expect(forecast.expectedNanos(pattern, nowMs + 3_600_000)).toBeLessThan(0.01);
});

test('takes a burst of wins whose clicks are not yet due for no sign of a low rate', () => {
  const forecast = new ClickForecast();
  for (let win = 0; win < 1000; win++) forecast.add(trafficOfWin(1, 1), 0);
  expect(forecast.expectedNanos(forecast.pattern(0.03, 0), 0)).toBeCloseTo(30);
});
