import { describe, expect, it } from 'vitest';
import { randomNormal, seededRandom } from '../../../src/core/base/random.js';
import { gradients, weightGradients } from '../../../src/core/neural/gradient.js';
import { attention, dense, perceptron } from '../../../src/core/neural/layers.js';
import { Network } from '../../../src/core/neural/network.js';
import * as op from '../../../src/core/neural/operators.js';
import { fixedSize, initialWeights, input, weight } from '../../../src/core/neural/tensor.js';

const sizes = { rows: 2, bidders: 3 };
const x = input('x', ['rows', 'bidders', 4]);
const y = input('y', ['rows', 1, 4]);
const picks = input('picks', ['rows', 'bidders'], 'int32');
const positive = (tensor) => op.add(op.square(tensor), 0.5);

const CASES = {
  add: op.add(x, y),
  subtract: op.subtract(y, x),
  multiply: op.multiply(x, y),
  divide: op.divide(x, positive(y)),
  minimum: op.minimum(x, y),
  maximum: op.maximum(x, y),
  clip: op.clip(x, -0.5, 0.5),
  exp: op.exp(op.negate(x)),
  log: op.log(positive(x)),
  sqrt: op.sqrt(positive(x)),
  relu: op.relu(x),
  tanh: op.tanh(x),
  sigmoid: op.sigmoid(x),
  softplus: op.softplus(x),
  sum: op.sum(x, [0, 2]),
  mean: op.mean(x, [1, -1]),
  logSumExp: op.logSumExp(x, -1),
  highest: op.highest(x, 1),
  softmax: op.softmax(x, 1),
  reshape: op.reshape(x, ['pairs', 2]),
  broadcastLike: op.broadcastLike(y, x),
  transpose: op.transpose(x, 0, 2),
  slice: op.slice(x, 1, 3),
  concat: op.concat([x, op.square(x)]),
  'matmul of stacks': op.matmul(x, op.transpose(y)),
  lookUp: op.lookUp(weight('table', [5, 2], { deviation: 1 }), picks),
  attention: attention('attention', x),
  'normalised layer': dense('layer', x, 3, { normalised: true }),
  'shared weights': op.add(perceptron('net', x, [3, 2]), perceptron('net', y, [3, 2])),
};

describe('gradients agree with finite differences', () => {
  it.each(Object.entries(CASES))('%s', async (_, result) => {
    const random = seededRandom(7);
    const draw = ({ shape }) =>
      new Float32Array(fixedSize(shape.map((size) => sizes[size] ?? size))).map(() => randomNormal(random));
    const weights = initialWeights({ result }, random);
    const feeds = { ...weights, x: draw(x), y: draw(y), picks: Int32Array.of(0, 3, 3, 1, 4, 3) };
    // An uneven function of the result, so that a gradient sent to the wrong element shows.
    const loss = op.sum(op.tanh(op.add(op.multiply(result, 0.5), 0.3)));
    const [byX, byY] = gradients(loss, [x, y]);
    const slopes = weightGradients(loss, Object.keys(weights)).set('x', byX).set('y', byY);
    const network = await Network.compile({
      loss,
      ...Object.fromEntries([...slopes].map(([name, slope]) => [`by ${name}`, slope])),
    });
    const exact = await network.run(feeds, sizes);
    let largest = 0;
    for (const [name] of slopes) {
      for (const [at, value] of feeds[name].entries()) {
        const lossAt = async (moved) =>
          (await network.run({ ...feeds, [name]: feeds[name].with(at, moved) }, sizes)).loss[0];
        const estimate = ((await lossAt(value + 0.004)) - (await lossAt(value - 0.004))) / 0.008;
        expect(exact[`by ${name}`][at]).toBeCloseTo(estimate, 2);
        largest = Math.max(largest, Math.abs(estimate));
      }
    }
    expect(largest).toBeGreaterThan(0.01);
  });
});

it('stops a gradient where told to', async () => {
  const [slope] = gradients(op.multiply(y, op.stopGradient(y)), [y]);
  const { byY } = await (await Network.compile({ byY: slope })).run({ y: Float32Array.of(1, 2, 3, 4) });
  expect([...byY]).toEqual([1, 2, 3, 4]);
});

it('refuses shapes that do not fit when the graph is written', () => {
  expect(() => op.add(x, input('z', ['rows', 2, 4]))).toThrow('do not broadcast');
  expect(() => op.matmul(x, y)).toThrow('cannot multiply');
});
