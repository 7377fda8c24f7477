import { expect, test } from 'vitest';
import { procurementFormat } from '../../../../src/core/formats/procurement/format.js';
import { mean } from '../../../../src/core/base/statistics.js';
import { clear, DAIRY, learn, randomTenders, samplesOf, settingsFor } from './support.js';

const SETTINGS = settingsFor();
const costOf = async (samples, settings, model) =>
  -mean(await procurementFormat.replay(samples, settings, model)) / 1e6;

test.each([
  ['uniform', [1], (random) => 7 + 3 * random()],
  ['lumpy', [1, 0, 0, 1, 0, 1], (random) => [7, 8.5, 9.5][Math.floor(3 * random())] + random() / 2],
  [
    'skewed',
    Array.from({ length: 100 }, (_, at) => (99.5 - at) ** 2),
    (random) => 10 - 3 * Math.cbrt(random()),
  ],
])('on %s costs, closes nine tenths of the gap to the optimum', async (_, weights, drawCost) => {
  const { model, verdict } = await learn('virtual-costs', randomTenders(2000, 1, drawCost), SETTINGS);
  const fresh = samplesOf(randomTenders(4000, 2, drawCost));
  const best = await costOf(
    fresh,
    { ...SETTINGS, mechanism: 'myerson', costs: { min: 7, max: 10, weights } },
    null,
  );
  const vcg = await costOf(fresh, SETTINGS, null);
  expect((vcg - (await costOf(fresh, SETTINGS, model))) / (vcg - best)).toBeGreaterThan(0.9);
  expect(verdict.passed).toBe(true);
});

test.each(['exact-network', 'dual-network'])(
  '%s trains, is audited and serves lots of any size',
  async (learner) => {
    const [settings, history] = [settingsFor(4, 0.1), randomTenders(200, 1)];
    const trainFor = (steps, regretBudget) =>
      learn(
        learner,
        history,
        { ...settings, regretBudget },
        { options: { steps, audit: { auctions: 3, effort: 0.1 } } },
      );
    const [untrained, { model }] = [await trainFor(1, 0.01), await trainFor(100, 100)];
    expect(untrained.verdict).toMatchObject({
      passed: false,
      reason: expect.stringContaining('above the budget'),
    });
    const requests = [0, 2, 9].map((count) => ({ ...DAIRY, bids: DAIRY.bids.slice(0, count) }));
    const inferences = await procurementFormat.infer(
      [...requests, { ...DAIRY, bids: [{ lot: '?' }] }],
      model,
      settings,
    );
    const unfilled = requests.map(
      (request, at) => clear(request, settings, model, inferences[at]).outcome.unfilled.milk,
    );
    expect(unfilled).toEqual([100, 45, 0]);
    const samples = samplesOf(history);
    expect(await costOf(samples, settings, model)).toBeLessThan(
      (await costOf(samples, settings, untrained.model)) - 10,
    );
  },
);
