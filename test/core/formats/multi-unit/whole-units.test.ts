import { expect, it } from 'vitest';
import { seededRandom } from '../../../../src/core/base/random.js';
import { inWholeUnits } from '../../../../src/core/formats/multi-unit/whole-units.js';

it('leaves a further bid as many whole units at every price as the fractions did', () => {
  const random = seededRandom(1);
  const tenths = (most) => 1 + Math.floor(most * random());
  const demandAbove = (steps, price) =>
    steps.reduce((sum, step) => sum + (step.priceMicros > price ? step.quantity : 0), 0);
  for (let trial = 0; trial < 200; trial++) {
    const exact = Array.from({ length: 6 }, () => ({ priceMicros: tenths(9), quantity: tenths(30) }));
    const supply = 10 + tenths(150);
    const whole = inWholeUnits(
      exact.map((step) => ({ ...step, quantity: step.quantity / 10 })),
      supply / 10,
    );
    for (let price = 0; price < 10; price++)
      expect(Math.floor(supply / 10) - demandAbove(whole, price)).toBe(
        Math.floor((supply - demandAbove(exact, price)) / 10),
      );
  }
});
