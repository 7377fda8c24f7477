import { type AdamState, adamState, adamStep } from './adam.js';
import { weightGradients } from './gradient.js';
import { type Feeds, Network, type Sizes } from './network.js';
import { concat, reshape, square, sum } from './operators.js';
import { fixedSize, type Tensor, type Weights } from './tensor.js';

/** All that training has learned, as plain data that a checkpoint can hold. */
export interface TrainerState {
  values: Float32Array;
  adam: AdamState;
}

/** Minimises a graph's `loss` by Adam. One run of one graph gives the results and every gradient. */
export class Trainer<Output extends string> {
  /** Views of the values being trained, which each step changes in place. */
  readonly weights: Weights;
  private readonly values: Float32Array;
  private adam: AdamState;

  private constructor(
    private readonly network: Network<Output | 'gradient' | 'gradientSquares'>,
    start: Weights,
    trained: readonly string[],
    private readonly gradientNormMax: number,
  ) {
    this.values = new Float32Array(trained.reduce((size, name) => size + start[name].length, 0));
    this.adam = adamState(this.values.length);
    this.weights = { ...start };
    let offset = 0;
    for (const name of trained) {
      this.weights[name] = this.values.subarray(offset, (offset += start[name].length));
      this.weights[name].set(start[name]);
    }
  }

  /** Trains the weights in `start`. Any other weight of the graph is fed to each step, and stays as it is. */
  static async create<Output extends string>(
    results: Record<Output, Tensor> & { loss: Tensor },
    start: Weights,
    gradientNormMax = Infinity,
  ): Promise<Trainer<Output>> {
    const byName = weightGradients(results.loss, Object.keys(start));
    const gradient = concat([...byName.values()].map((part) => reshape(part, [fixedSize(part.shape)])));
    const network = await Network.compile({ ...results, gradient, gradientSquares: sum(square(gradient)) });
    return new Trainer<Output>(network, start, [...byName.keys()], gradientNormMax);
  }

  /** Returns the results from before the step. A batch whose gradient is not finite changes nothing. */
  async step(feeds: Feeds, rate: number, sizes?: Sizes): Promise<Record<Output, Float32Array>> {
    const results = await this.network.run({ ...feeds, ...this.weights }, sizes);
    const norm = Math.sqrt(results.gradientSquares[0]);
    if (Number.isFinite(norm))
      adamStep(this.adam, this.values, results.gradient, rate, Math.min(1, this.gradientNormMax / norm));
    return results;
  }

  save(): TrainerState {
    return structuredClone({ values: this.values, adam: this.adam });
  }

  restore(state: TrainerState): void {
    this.values.set(state.values);
    this.adam = structuredClone(state.adam);
  }
}
