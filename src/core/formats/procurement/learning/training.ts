/** Adversarial training by Adam. Each step finds misreports by a grid search on price, then descends on the losses. */
import { geometricSchedule } from '../../../neural/adam.js';
import { exportNetwork, Network } from '../../../neural/network.js';
import { add, mean, multiply, negate, relu, subtract, sum } from '../../../neural/operators.js';
import { initialWeights, input, type Tensor } from '../../../neural/tensor.js';
import { Trainer, type TrainerState } from '../../../neural/trainer.js';
import { runTraining, type Training } from '../../../neural/training-loop.js';
import type { FitContext } from '../../../contracts/learner.js';
import { type Random, randomIndex } from '../../../base/random.js';
import type { Lot } from '../mechanisms/lots.js';
import { encodeLots, INPUT, inputWidth, type Scaling, seatsOf } from '../mechanisms/network.js';
import { type Architecture, column } from './graphs.js';

/** Means over a batch, in the network's money and as shares of a lot. `gain` is a supplier's, from misreporting. */
export type Losses = Record<'cost' | 'gain' | 'deficit' | 'overflow', number>;

/** Says how much each loss counts in the next step, given the last ones and the gain that is tolerated. */
export type Balance = (losses: Losses, gainTolerated: number, weights: Losses) => Losses;

interface TrainingState {
  lossWeights: Losses;
  trainer: TrainerState;
}

export interface TrainingPlan {
  architecture: Architecture;
  balance: Balance;
  scaling: Scaling;
  lots: Lot[];
  steps: number;
  gainTolerated: number;
}

const LOSSES = ['cost', 'gain', 'deficit', 'overflow'] as const;
/** This and the next two size a step. Larger ones give a steadier gradient and miss less regret, in more time. */
const LOTS_PER_STEP = 32;
/** Suppliers whose misreports are searched in each step, each in a lot of its own. */
const CASES_PER_STEP = 96;
const REPORTS_TRIED = 16;
/** The rate holds for the first half of training and then falls, so that regret can settle. */
const RATES = { first: 0.005, last: 0.0003 };
/** The tolerated gain starts this many times higher, so that the network first learns to buy cheaply. */
const EARLY_TOLERANCE = 10;
/** A large multiplier would otherwise undo much training in one step. */
const GRADIENT_NORM_MAX = 10;
/** Only a start: `balance` changes them after every step. */
const FIRST_LOSS_WEIGHTS: Losses = { cost: 1, gain: 5, deficit: 0, overflow: 0 };

/** The graphs share their weights: one searches for misreports, and the other gives the losses. */
function graphsOf({ architecture, scaling }: TrainingPlan): {
  served: Record<string, Tensor>;
  utility: Tensor;
  losses: Record<keyof Losses | 'loss', Tensor>;
} {
  const bidsNamed = (name: string): Tensor => input(name, [name, 'seats', inputWidth(scaling)]);
  const utilityOf = (bids: Tensor): Tensor => {
    const { share, markup } = architecture(bids, scaling);
    const [isLiar, lie] = [input('isLiar', [bids.shape[0], 'seats', 1]), input('lie', [bids.shape[0], 1, 1])];
    return sum(multiply(isLiar, multiply(share, add(markup, lie))), 1);
  };
  const bids = bidsNamed('bids');
  const { share, markup } = architecture(bids, scaling);
  const utility = utilityOf(bidsNamed('trials'));
  const losses = {
    cost: mean(sum(multiply(share, add(add(column(bids, 'price'), markup), column(bids, 'quality'))), 1)),
    // The trials are pairs, signed +1 for a misreport that gains and -1 for the truth beside it.
    gain: multiply(mean(multiply(utility, input('sign', ['trials', 1, 1]))), 2),
    deficit: mean(sum(relu(negate(multiply(share, markup))), 1)),
    overflow: mean(sum(relu(subtract(share, column(bids, 'capacity'))), 1)),
  };
  const loss = LOSSES.map((name) => multiply(losses[name], input(`${name}Weight`, [1]))).reduce((a, b) =>
    add(a, b),
  );
  return { served: { share, markup }, utility, losses: { ...losses, loss } };
}

/** Sampled lots as the network takes them, from which batches and misreports are drawn. */
class Sampler {
  readonly seats: number;
  private readonly rows: Float32Array;
  private readonly width: number;
  private readonly lotSize: number;
  private readonly lowestPrice: number;
  /** Where each supplier's row starts. */
  private readonly suppliers: number[] = [];

  constructor(private readonly plan: TrainingPlan) {
    const { lots, scaling } = plan;
    [this.seats, this.width] = [seatsOf(lots), inputWidth(scaling)];
    this.lotSize = this.seats * this.width;
    this.rows = encodeLots(lots, scaling, this.seats);
    for (let row = 0; row < this.rows.length; row += this.width)
      if (this.rows[row + INPUT.capacity] > 0) this.suppliers.push(row);
    this.lowestPrice = this.suppliers.reduce(
      (lowest, row) => Math.min(lowest, this.rows[row + INPUT.price]),
      0,
    );
  }

  lots(random: Random): Float32Array {
    const batch = new Float32Array(LOTS_PER_STEP * this.lotSize);
    for (let at = 0; at < LOTS_PER_STEP; at++) {
      const start = randomIndex(random, this.plan.lots.length) * this.lotSize;
      batch.set(this.rows.subarray(start, start + this.lotSize), at * this.lotSize);
    }
    return batch;
  }

  /** For each of some suppliers: the truth, then prices spread over all that it may report. */
  reports(random: Random): Report[] {
    const zero = -this.plan.scaling.priceMeanMicros / this.plan.scaling.moneyMicros;
    return Array.from({ length: CASES_PER_STEP }).flatMap(() => {
      const row = this.suppliers[randomIndex(random, this.suppliers.length)];
      const [truth, cap, jitter] = [this.rows[row + INPUT.price], this.rows[row + INPUT.cap], random()];
      const [low, count] = [Math.max(zero, this.lowestPrice - 0.5), REPORTS_TRIED - 4];
      const high = Math.min(cap, low + 8);
      const spread = Array.from({ length: count }, (_, at) => low + ((high - low) * (at + jitter)) / count);
      return [truth, cap, zero + (low - zero) * random(), high + (cap - high) * random(), ...spread].map(
        (price) => ({ row, price }),
      );
    });
  }

  trials(reports: Report[]): Record<'trials' | 'isLiar' | 'lie', Float32Array> {
    const { rows, lotSize, seats, width } = this;
    const [trials, isLiar] = [
      new Float32Array(reports.length * lotSize),
      new Float32Array(reports.length * seats),
    ];
    for (const [at, { row, price }] of reports.entries()) {
      const offset = row % lotSize;
      trials.set(rows.subarray(row - offset, row - offset + lotSize), at * lotSize);
      trials[at * lotSize + offset + INPUT.price] = price;
      isLiar[at * seats + offset / width] = 1;
    }
    return {
      trials,
      isLiar,
      lie: Float32Array.from(reports, ({ row, price }) => price - rows[row + INPUT.price]),
    };
  }
}

interface Report {
  row: number;
  price: number;
}

/** Each supplier's best report, and then its truthful one. */
function bestPairs(reports: Report[], utilities: Float32Array): Report[] {
  const pairs: Report[] = [];
  for (let truth = 0; truth < reports.length; truth += REPORTS_TRIED) {
    let best = truth;
    for (let at = truth + 1; at < truth + REPORTS_TRIED; at++) if (utilities[at] > utilities[best]) best = at;
    pairs.push(reports[best], reports[truth]);
  }
  return pairs;
}

/** Returns the trained network as an ONNX file. */
export async function train(plan: TrainingPlan, context: FitContext<unknown, unknown>): Promise<Uint8Array> {
  const { steps, scaling } = plan;
  const { served, utility, losses } = graphsOf(plan);
  const trainer = await Trainer.create(losses, initialWeights(served, context.random), GRADIENT_NORM_MAX);
  const search = await Network.compile({ utility });
  const sampler = new Sampler(plan);
  const sizes = { seats: sampler.seats };
  const sign = Float32Array.from({ length: 2 * CASES_PER_STEP }, (_, at) => (at % 2 === 0 ? 1 : -1));
  let lossWeights = FIRST_LOSS_WEIGHTS;

  async function step(stepsDone: number, random: Random): Promise<void> {
    const reports = sampler.reports(random);
    const found = await search.run({ ...trainer.weights, ...sampler.trials(reports) }, sizes);
    const feeds = {
      ...Object.fromEntries(LOSSES.map((name) => [`${name}Weight`, Float32Array.of(lossWeights[name])])),
      ...sampler.trials(bestPairs(reports, found.utility)),
      sign,
      bids: sampler.lots(random),
    };
    const halvesDone = (2 * stepsDone) / steps;
    const rate = geometricSchedule(RATES.first, RATES.last, halvesDone - 1);
    const { cost, gain, deficit, overflow } = await trainer.step(feeds, rate, sizes);
    lossWeights = plan.balance(
      { cost: cost[0], gain: gain[0], deficit: deficit[0], overflow: overflow[0] },
      plan.gainTolerated * geometricSchedule(EARLY_TOLERANCE, 1, halvesDone),
      lossWeights,
    );
  }

  function start(saved?: TrainingState): Training<TrainingState> {
    if (saved) trainer.restore(saved.trainer);
    lossWeights = saved?.lossWeights ?? lossWeights;
    return { step, save: () => ({ lossWeights, trainer: trainer.save() }) };
  }

  const shape = scaling.attributes.map(({ name }) => name);
  await runTraining({ stage: 'training', steps, shape }, start, context);
  return exportNetwork(served, trainer.weights);
}
