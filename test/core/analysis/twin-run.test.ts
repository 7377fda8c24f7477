import { expect, it } from 'vitest';
import { CROWDS } from '../../../src/core/analysis/simulation/crowds.js';
import { runBesideTwin } from '../../../src/core/analysis/simulation/twin-run.js';
import { formatNamed } from '../../../src/core/formats/registry.js';
import { modelOf } from '../../../src/core/formats/single-price/model/model.js';

/** A seller whose every refit gives a reserve of this multiple of the signal. */
function run(kind, multiple) {
  const reserves = { signals: [1], rules: [multiple * 1e6], growths: [1], unsignalled: 0 };
  const seller = {
    format: formatNamed('myerson'),
    settings: { format: 'myerson', floor: 0 },
    model: null as unknown,
    refit: async () => (seller.model = modelOf({ reserves })),
  };
  return runBesideTwin(seller, {
    world: { ...CROWDS[kind].world, auctionsPerDay: 500 },
    seed: 1,
    dayCount: 20,
  });
}

it.each(Object.keys(CROWDS))(
  'gives %s buyers a twin that earns the same when there is no reserve',
  async (kind) => {
    const { trulyAdded, revenueWithoutReserve } = await run(kind, 0);
    expect(trulyAdded / revenueWithoutReserve).toBeCloseTo(0, 9);
  },
);

it('finds that buyers who do not react leave the whole gain', async () => {
  const { trulyAdded, gainAtUnchangedBids, revenueWithoutReserve, added } = await run('steady', 0.7);
  expect(trulyAdded).toBeGreaterThan(0.05 * revenueWithoutReserve);
  expect(trulyAdded).toBeCloseTo(gainAtUnchangedBids, 6);
  expect(added!.low).toBeGreaterThan(0);
});

it('claims no gain where buyers with targets turn it into a loss', async () => {
  const { trulyAdded, gainAtUnchangedBids, added } = await run('targets', 0.9);
  expect([gainAtUnchangedBids > 0, trulyAdded < 0, added!.low < 0]).toEqual([true, true, true]);
});
