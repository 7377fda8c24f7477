import { deserialize, serialize } from 'node:v8';
import { expect, it } from 'vitest';
import { seededRandom } from '../../../src/core/base/random.js';
import { dense, perceptron } from '../../../src/core/neural/layers.js';
import { exportNetwork, Network } from '../../../src/core/neural/network.js';
import { mean, multiply, square, subtract, sum } from '../../../src/core/neural/operators.js';
import { initialWeights, input, weight } from '../../../src/core/neural/tensor.js';
import { Trainer } from '../../../src/core/neural/trainer.js';

const prediction = dense('head', perceptron('body', input('x', ['batch', 2]), [8]), 1);
const loss = mean(square(subtract(prediction, input('target', ['batch', 1]))));
const exclusiveOr = { x: Float32Array.of(0, 0, 0, 1, 1, 0, 1, 1), target: Float32Array.of(0, 1, 1, 0) };
const newTrainer = (seed) => Trainer.create({ loss }, initialWeights({ loss }, seededRandom(seed)));

async function train(trainer, steps) {
  for (let step = 0; step < steps; step++) await trainer.step(exclusiveOr, 0.03);
}

it('serves from the exported file what it learned', async () => {
  const trainer = await newTrainer(1);
  await train(trainer, 300);
  const served = await Network.open(await exportNetwork({ prediction }, trainer.weights));
  expect(served.inputs.map(({ name }) => name)).toEqual(['x']);
  const answers = (await served.run(exclusiveOr)).prediction;
  exclusiveOr.target.forEach((target, row) => expect(answers[row]).toBeCloseTo(target, 2));
});

it('goes on from a checkpoint exactly as if it had not stopped', async () => {
  const [whole, resumed] = [await newTrainer(1), await newTrainer(2)];
  await train(whole, 10);
  resumed.restore(deserialize(serialize(whole.save())));
  await train(whole, 10);
  await train(resumed, 10);
  expect(resumed.weights).toEqual(whole.weights);
});

it('clips a large gradient, and skips one that is not finite', async () => {
  const line = sum(multiply(weight('w', [2]), input('slope', [2])));
  const trainer = await Trainer.create({ loss: line }, { w: new Float32Array(2) }, 5);
  await trainer.step({ slope: Float32Array.of(300, 400) }, 0.1);
  const saved = trainer.save();
  expect(saved.adam.means[0]).toBeCloseTo(0.3);
  expect(saved.adam.means[1]).toBeCloseTo(0.4);
  await trainer.step({ slope: Float32Array.of(NaN, 1) }, 0.1);
  expect(trainer.save()).toEqual(saved);
});
