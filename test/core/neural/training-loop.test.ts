import { serialize } from 'node:v8';
import { describe, expect, it } from 'vitest';
import { seededRandom } from '../../../src/core/base/random.js';
import { runTraining } from '../../../src/core/neural/training-loop.js';
import { watched } from './watched.js';

describe('a training that adds up random numbers', () => {
  const adding =
    (job = {}) =>
    async (hooks) => {
      const random = seededRandom(1);
      const start = (total = Float64Array.of(0)) => ({
        step: (step, draw) => void (total[0] += step * draw()),
        save: () => total,
      });
      const training = await runTraining({ stage: 'adding', steps: 20, shape: 1, ...job }, start, {
        ...hooks,
        random,
      });
      return { total: training.save()[0], nextDraw: random() };
    };

  it('ends alike from every checkpoint, however often it is used', async () => {
    const { result, checkpoints } = await watched(adding());
    expect(checkpoints).toHaveLength(10);
    for (const checkpoint of [...checkpoints, ...checkpoints])
      expect((await watched(adding(), checkpoint)).result).toEqual(result);
    expect((await watched(adding(), checkpoints[4])).firstShare).toBe(11 / 20);
  });

  it("starts again from another job's checkpoint, a damaged one, or one of release 0.1", async () => {
    const whole = await watched(adding());
    const trainer = { values: Float32Array.of(1), adam: { steps: 250 } };
    const unusable = [
      (await watched(adding({ shape: 2 }))).checkpoints[4],
      (await watched(adding({ steps: 30 }))).checkpoints[4],
      whole.checkpoints[4].subarray(0, 20),
      new Uint8Array(),
      serialize(null),
      serialize({ auctionCount: 100, layout: '[20,[]]', seed: 5, step: 10, states: [] }),
      serialize({
        plan: { steps: 20 },
        seed: 5,
        log: [],
        state: { control: { step: 10 }, mechanism: trainer },
      }),
      serialize({ step: 10, lossWeights: { cost: 1 }, trainer }),
    ];
    for (const checkpoint of unusable) expect(await watched(adding(), checkpoint)).toEqual(whole);
  });
});
