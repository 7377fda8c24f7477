import { expect, test } from 'vitest';
import { randomNormal, seededRandom } from '../../../src/core/base/random.js';
import { collapseIn } from '../../../src/core/learning/collapse.js';

const random = seededRandom(1);
const run = (count: number, served: () => number, held: () => number) =>
  Array.from({ length: count }, () => {
    const isHoldout = random() < 0.05;
    return { isHoldout, gain: isHoldout ? held() : served() };
  });
const near = (level: number) => () => level * (0.5 + random());

test.each([
  ['a seller whose reserve stops all sales', 300, () => 0, near(1)],
  ['a seller who keeps one sale in twenty', 600, () => (random() < 0.05 ? 1.5 : 0), near(1)],
  ['a buyer whose costs treble', 600, near(-3), near(-1)],
])('a collapse of %s shows in %i auctions, whatever one of them did', (_, count, served, held) => {
  let found = 0;
  for (let trial = 0; trial < 100; trial++) {
    const outcomes = [...run(count, served, held), ...run(900, near(100), near(80))];
    outcomes[trial].gain = trial % 2 ? 99_000 : -99_000;
    found += Number(collapseIn(outcomes, 0)! <= count);
  }
  expect(found).toBeGreaterThan(90);
});

const heavy = () => Math.exp(2 * randomNormal(random));
test.each([
  ['the same heavy tail on both sides', heavy, heavy],
  ['a sound model that sells one time in ten', () => (random() < 0.1 ? 11 : 0), () => 1],
])('there is no alarm from %s', (_, served, held) => {
  const alarms = Array.from({ length: 150 }, () => collapseIn(run(600, served, held), 0));
  expect(alarms.filter(Boolean)).toEqual([]);
});

test('a burst among many new auctions is no collapse', () => {
  const outcomes = [...run(300, () => 0, near(1)), ...run(900, near(2), near(1))];
  expect([0, 5000].map((countMin) => collapseIn(outcomes, countMin))).toEqual([300, undefined]);
});
