import { expect, test } from 'vitest';
import { drawAuctions, evenAuctions } from '../../../../../bench/learning/bids.js';
import { seededRandom } from '../../../../../src/core/base/random.js';
import { KNOWN, learn, reserveOf, revenueOn } from '../learning/support.js';

const VALUE_LEARNERS = [
  'auto',
  'empirical-myerson',
  'additive-grid',
  'multiplicative-grid',
  'regular',
  'mhr',
  'guarded-reserve',
  'signal-myerson',
];

test.each(VALUE_LEARNERS)('%s converges to the known optima', async (learner) => {
  for (const { market, reserve, optimum } of KNOWN) {
    const { model, verdict } = await learn(drawAuctions(market, 5000, seededRandom(2), 2), { learner });
    expect(verdict.passed).toBe(true);
    expect(Math.abs(reserveOf(model, 0) / reserve - 1)).toBeLessThan(0.2);
    expect(Math.abs((await revenueOn(evenAuctions(market, 8000, 2), model)) / optimum - 1)).toBeLessThan(
      0.01,
    );
  }
});
