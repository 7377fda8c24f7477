/** Adversarial training by Adam, on revenue less a Lagrange multiplier times the regret that a search finds. */
import { type Random, seededRandom } from '../../../base/random.js';
import { clamp, mean as meanOf, sum as sumOf } from '../../../base/statistics.js';
import type { Game } from '../../../contracts/game.js';
import { gradientOracle } from '../../../learning/audit/gradient.js';
import { inCurrency } from '../../../learning/audit/sheet.js';
import { geometricSchedule } from '../../../neural/adam.js';
import { divide, mean, multiply, relu, reshape, subtract, sum, tanh } from '../../../neural/operators.js';
import { initialWeights, input, type Tensor, type Weights } from '../../../neural/tensor.js';
import { Trainer, type TrainerState } from '../../../neural/trainer.js';
import { bidsInput, decide, type NetworkDesign, trialGraph } from '../mechanisms/graph.js';
import { type Adversary, type AdversaryState, Curriculum, weakAdversary } from './adversary.js';
import { TrainingGame } from './training-game.js';

export interface Plan {
  design: NetworkDesign;
  steps: number;
  oracle: 'curriculum' | 'weak';
  /** By entry. Their mean is the unit of the loss. */
  highsMicros: number[];
  /** The mean regret of a seat to end at. */
  regretMicros: number;
  seed: number;
}

/** One line of the training log: moving averages, in the market's currency. Regrets are the training oracle's. */
export interface LogLine {
  step: number;
  revenue: number;
  regret: number;
  cappedRegret: number;
  lambda: number;
}

interface Multipliers {
  /** By seat, like the next two: the price of regret in the loss. */
  lambdas: Float32Array;
  regrets: Float64Array;
  cappedRegrets: Float64Array;
  revenue: number;
  /** How many times more regret a larger search last found than the training oracle. */
  regretUnderestimate: number;
}

export interface TrainingState {
  plan: Plan;
  log: LogLine[];
  multipliers: Multipliers;
  mechanism: TrainerState;
  adversary: AdversaryState | undefined;
}

/** A larger batch gives a steadier gradient, and every case needs its own search for a misreport. */
const CASES_PER_STEP = 256;
/** The rate stays high for long, to find the shape of the auction, and ends low, so that regret can settle. */
const RATE = { first: 0.005, last: 0.0002 };
/** A newly found misreport under a large multiplier would otherwise undo much training in one step. */
const GRADIENT_NORM_MAX = 1;
/** A case's regret is capped at this share of the largest value, so that a few cases cannot rule a batch. */
const REGRET_CAP = 0.1;
/** The regret target starts higher and falls for this share of training, so the network first learns to earn. */
const TARGET_ANNEALING = { from: 3, by: 0.7 };
/** A multiplier moves by at most 0.5% a step, so the network can keep up. Its bounds let it come back in time. */
const LAMBDA = { first: 10, least: 1, most: 10_000, rate: 0.005 };
/** One batch is too noisy to steer the multipliers, so regret is averaged over about 50 steps. */
const AVERAGING = 0.02;
/** A calibration costs as much as dozens of steps, so it is rare. */
const CALIBRATION = { times: 20, stepsApartMin: 200, cases: 2_000, oracle: gradientOracle(30, 4) };

type Results = 'loss' | 'revenue' | 'regrets' | 'cappedRegrets';

/** Minus revenue plus the price of capped regret, in high bids. The other results are in micros. */
export function lossGraph(design: NetworkDesign, unitMicros: number): Record<Results, Tensor> {
  const [seats, width] = [design.market.bidders, design.scales.length];
  const truthful = bidsInput(design, 'truthful');
  const { slotChances, payments } = decide(design, truthful);
  const worth = sum(reshape(multiply(slotChances, truthful), ['rows', seats, width]), 2);
  const truthfulUtility = subtract(reshape(worth, ['rows', seats]), payments);
  // The trials have a row for each seat of each truthful row.
  const misreportUtility = reshape(trialGraph(design).utilities, ['rows', seats]);
  const gains = relu(subtract(misreportUtility, truthfulUtility));
  const ceilings = design.scales.map(({ ceiling }) => ceiling);
  const capMicros =
    REGRET_CAP * (design.market.valuation === 'additive' ? sumOf(ceilings) : Math.max(...ceilings));
  const cappedRegrets = multiply(mean(tanh(divide(gains, capMicros)), 0), capMicros);
  const revenue = mean(sum(payments, 1));
  const penalty = sum(multiply(cappedRegrets, input('lambdas', [seats])));
  return {
    loss: divide(subtract(penalty, revenue), unitMicros),
    revenue,
    regrets: mean(gains, 0),
    cappedRegrets,
  };
}

export class AdversarialTraining {
  readonly log: LogLine[];
  private readonly multipliers: Multipliers;

  private constructor(
    readonly plan: Plan,
    private readonly trainingGame: TrainingGame,
    private readonly trainer: Trainer<Results>,
    private readonly adversary: Adversary,
    saved?: TrainingState,
  ) {
    const seats = plan.design.market.bidders;
    this.log = saved?.log ?? [];
    this.multipliers = saved?.multipliers ?? {
      lambdas: new Float32Array(seats).fill(LAMBDA.first),
      regrets: new Float64Array(seats),
      cappedRegrets: new Float64Array(seats),
      revenue: 0,
      regretUnderestimate: 1,
    };
  }

  static async create(plan: Plan, game: Game, saved?: TrainingState): Promise<AdversarialTraining> {
    const random = seededRandom(plan.seed);
    const results = lossGraph(plan.design, meanOf(plan.highsMicros));
    const trainer = await Trainer.create<Results>(
      results,
      initialWeights(results, random),
      GRADIENT_NORM_MAX,
    );
    const trainingGame = await TrainingGame.create(plan.design, game, plan.highsMicros);
    const adversary =
      plan.oracle === 'weak' ? weakAdversary() : await Curriculum.create(trainingGame, random);
    if (saved) trainer.restore(saved.mechanism);
    if (saved?.adversary) adversary.restore?.(saved.adversary);
    return new AdversarialTraining(plan, trainingGame, trainer, adversary, saved);
  }

  get weights(): Weights {
    return this.trainer.weights;
  }

  async step(step: number): Promise<void> {
    const { trainingGame, multipliers, plan } = this;
    const random = seededRandom(plan.seed + 1 + step);
    const share = step / plan.steps;
    const auctions = trainingGame.drawAuctions(CASES_PER_STEP, random);
    const search = trainingGame.search(auctions, this.weights);
    await this.adversary.attack(search, share, random);
    const feeds = {
      ...trainingGame.feeds(search, search.bestReports),
      truthful: trainingGame.bids(auctions),
      lambdas: multipliers.lambdas,
    };
    const results = await this.trainer.step(feeds, geometricSchedule(RATE.first, RATE.last, share ** 2));
    await this.adversary.learn?.(this.weights, step, random);

    const newShare = Math.max(AVERAGING, 1 / (step + 1));
    const target =
      (plan.regretMicros / multipliers.regretUnderestimate) *
      geometricSchedule(TARGET_ANNEALING.from, 1, share / TARGET_ANNEALING.by);
    multipliers.revenue += newShare * (results.revenue[0] - multipliers.revenue);
    for (const [seat, lambda] of multipliers.lambdas.entries()) {
      multipliers.regrets[seat] += newShare * (results.regrets[seat] - multipliers.regrets[seat]);
      multipliers.cappedRegrets[seat] +=
        newShare * (results.cappedRegrets[seat] - multipliers.cappedRegrets[seat]);
      const excess = clamp(Math.log(multipliers.regrets[seat] / target) || 0, -1, 1);
      multipliers.lambdas[seat] = clamp(lambda * Math.exp(LAMBDA.rate * excess), LAMBDA.least, LAMBDA.most);
    }
    if ((step + 1) % Math.max(CALIBRATION.stepsApartMin, Math.ceil(plan.steps / CALIBRATION.times)) !== 0)
      return;
    await this.calibrate((step + 1) / plan.steps, random);
    this.log.push(this.logLine(step + 1));
  }

  /** Measures what the curriculum misses, by a far larger search on the same cases, and aims that much lower. */
  private async calibrate(share: number, random: Random): Promise<void> {
    if (this.plan.oracle === 'weak') return;
    const search = this.trainingGame.search(
      this.trainingGame.drawAuctions(CALIBRATION.cases, random),
      this.weights,
    );
    await this.adversary.attack(search, share, random);
    const found = sumOf(search.bestGains);
    await CALIBRATION.oracle.attack(search, random);
    if (found > 0) this.multipliers.regretUnderestimate = sumOf(search.bestGains) / found;
  }

  private logLine(step: number): LogLine {
    const { revenue, regrets, cappedRegrets, lambdas } = this.multipliers;
    return {
      step,
      revenue: inCurrency(revenue),
      regret: inCurrency(meanOf(regrets)),
      cappedRegret: inCurrency(meanOf(cappedRegrets)),
      lambda: Number(meanOf(lambdas).toPrecision(4)),
    };
  }

  save(): TrainingState {
    const { plan, log, multipliers } = this;
    return { plan, log, multipliers, mechanism: this.trainer.save(), adversary: this.adversary.save?.() };
  }
}
