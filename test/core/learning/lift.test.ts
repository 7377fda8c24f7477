import { expect, test } from 'vitest';
import { addMoments, liftAsShare, liftOverHoldout, noMoments } from '../../../src/core/learning/lift.js';
import { type Random, randomNormal, seededRandom } from '../../../src/core/base/random.js';

function experiment(
  random: Random,
  auctions: number,
  holdoutShare: number,
  gainOf: (withModel: boolean) => number,
) {
  const arms = { model: noMoments(), holdout: noMoments() };
  for (let n = 0; n < auctions; n++) {
    const withModel = random() >= holdoutShare;
    const gain = gainOf(withModel);
    addMoments(withModel ? arms.model : arms.holdout, { count: 1, sum: gain, squares: gain ** 2 });
  }
  return arms;
}

test.each([
  ['even', (random: Random) => random()],
  ['skewed', (random: Random) => Math.exp(randomNormal(random))],
  ['mostly unsold', (random: Random) => (random() < 0.2 ? 1 + random() : 0)],
])('with no true lift and %s revenue, the interval covers zero about 19 times in 20', (_, draw) => {
  const random = seededRandom(7);
  const lifts = Array.from({ length: 1000 }, () =>
    liftOverHoldout([experiment(random, 2000, 0.05, () => draw(random))])!,
  );
  const coverage = lifts.filter(({ low, high }) => low <= 0 && high >= 0).length / lifts.length;
  expect(coverage).toBeGreaterThan(0.935);
  // It errs on the wide side where revenue is skewed.
  expect(coverage).toBeLessThan(0.985);
});

test('a holdout that grew while prices rose is not mistaken for a loss', () => {
  const random = seededRandom(1);
  const at = (level: number) => (withModel: boolean) => level + Number(withModel) + random();
  const lift = liftOverHoldout([
    experiment(random, 5000, 0.05, at(1)),
    experiment(random, 5000, 0.5, at(100)),
  ])!;
  expect(lift.mean).toBeCloseTo(1, 1);
});

test('too few auctions give no lift', () => {
  expect(liftOverHoldout([experiment(seededRandom(1), 200, 0.05, () => 1)])).toBeUndefined();
});

test('a share is of the gain without the model, for sellers and buyers alike', () => {
  expect([liftAsShare(1, 11), liftAsShare(10, -90), liftAsShare(-2, 0), liftAsShare(3, 3)]).toEqual([
    0.1,
    0.1,
    -1,
    null,
  ]);
});
