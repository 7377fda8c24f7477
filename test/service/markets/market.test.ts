import { expect, test } from 'vitest';
import { firstPlan } from '../../../src/core/learning/experiments/controller.js';
import { Market } from '../../../src/service/markets/market.js';

/** The strength that each of many auctions meets, or 0 without the model. */
function strengthsAt(strength, format: string) {
  const row = { id: 1, name: 'm', revision: 1, settingsVersion: 1, activeModel: 1, secret: 's', clock: null };
  const settings = { format, holdout: 0.1, timeZone: 'UTC' };
  const state = { day: 0, plan: { ...firstPlan(0), strength } };
  const market = new Market(row, settings as never, { version: 1, model: {} } as never, state);
  return Array.from({ length: 10_000 }, (_, id) => market.termsFor(String(id))).map((terms) =>
    terms.model ? terms.strength : 0,
  );
}

const shareOf = (values: number[], wanted: number) =>
  values.filter((value) => value === wanted).length / values.length;

test.each([0.5, 0.75, 1])(
  'strength %d softens reserves, and rations a model that has none to soften',
  (at) => {
    expect(shareOf(strengthsAt(at, 'myerson'), at)).toBeCloseTo(0.9, 1);
    for (const format of ['bundles', 'procurement'])
      expect(shareOf(strengthsAt(at, format), 1)).toBeCloseTo(0.9 * at, 1);
  },
);

test.each(['myerson', 'bundles', 'procurement'])('no %s auction has the model on a day off', (format) => {
  expect(shareOf(strengthsAt(0, format), 0)).toBe(1);
});
