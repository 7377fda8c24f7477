import { expect, it } from 'vitest';
import * as bundles from '../formats/bundles/support.js';
import * as procurement from '../formats/procurement/support.js';
import { watched } from './watched.js';

const market = bundles.market(1, 2);
const onBundles = (learner, options) => (hooks) =>
  bundles.learn(market, bundles.samplesOf(market, 500, 1), learner, { options, ...hooks });
const onTenders = (learner) => (hooks) =>
  procurement.learn(learner, procurement.randomTenders(200, 1), procurement.settingsFor(), {
    options: { steps: 10, audit: { auctions: 2, effort: 0.1 } },
    ...hooks,
  });

it.each([
  ['truthful', onBundles('truthful', { steps: 100 })],
  // The checkpoint comes after the calibration at step 200.
  ['canet', onBundles('canet', { steps: 260, width: 8, depth: 1 })],
  ['exact-network', onTenders('exact-network')],
  ['dual-network', onTenders('dual-network')],
])('%s resumes to the same model, notes and verdict', async (_, fit) => {
  const whole = await watched(fit);
  const resumed = await watched(fit, whole.checkpoints[7]);
  expect(resumed.firstShare).toBeGreaterThan(0.8);
  for (const part of ['artifact', 'notes', 'verdict'])
    expect(resumed.result[part]).toEqual(whole.result[part]);
});
