import { geometricSchedule } from '../../../neural/adam.js';
import { divide, mean, multiply, relu, reshape, subtract, sum, tanh } from '../../../neural/operators.js';
import { initialWeights, input, type Tensor, type Weights } from '../../../neural/tensor.js';
import { Trainer, type TrainerState } from '../../../neural/trainer.js';
import type { Game } from '../../../contracts/game.js';
import { gradientOracle } from '../../../learning/audit/gradient.js';
import { inCurrency } from '../../../learning/audit/sheet.js';
import { type Random, randomIndex } from '../../../base/random.js';
import { clamp, mean as meanOf, sum as sumOf } from '../../../base/statistics.js';
import { type Adversary, type AdversaryState, Curriculum, weakAdversary } from './adversary.js';
import { Arena } from './arena.js';
import { bidsInput, decide, type NetworkDesign, trialGraph } from '../mechanisms/graph.js';

export interface Plan {
  design: NetworkDesign;
  steps: number;
  oracle: 'curriculum' | 'weak';
  /** By entry. Their mean is the unit of the loss. */
  highsMicros: number[];
  /** The mean regret of a seat to end at. */
  regretMicros: number;
}

/** One line of the training log: moving averages, in the market's currency. Regrets are the training oracle's. */
export interface LogLine {
  step: number;
  revenue: number;
  regret: number;
  cappedRegret: number;
  lambda: number;
}

interface Control {
  step: number;
  /** By seat, like the next two: the price of regret in the loss. */
  lambdas: Float32Array;
  regrets: Float64Array;
  cappedRegrets: Float64Array;
  revenue: number;
  /** How many times more regret a larger search last found than the training oracle. */
  blindness: number;
}

export interface TrainingState {
  control: Control;
  mechanism: TrainerState;
  adversary: AdversaryState | undefined;
}

const CASES_PER_STEP = 256;
const RATE = { first: 0.005, last: 0.0002 };
const GRADIENT_NORM_MAX = 1;
/** As a share of the largest value that a bidder can have. */
const REGRET_CAP = 0.1;
/** The regret aimed for starts this many times higher, and reaches its end at this share of training. */
const TIGHTENING = { from: 3, by: 0.7 };
const LAMBDA = { first: 10, least: 1, most: 10_000, rate: 0.005 };
const AVERAGING = 0.02;
const CALIBRATION = { cases: 2_000, oracle: gradientOracle(30, 4) };

type Results = 'loss' | 'revenue' | 'regrets' | 'cappedRegrets';

/** Minus revenue plus the price of capped regret, in high bids. The other results are in micros. */
export function lossGraph(design: NetworkDesign, unitMicros: number): Record<Results, Tensor> {
  const [seats, width] = [design.market.bidders, design.scales.length];
  const truthful = bidsInput(design, 'truthful');
  const { slotChances, payments } = decide(design, truthful);
  const worth = sum(reshape(multiply(slotChances, truthful), ['rows', seats, width]), 2);
  const honest = subtract(reshape(worth, ['rows', seats]), payments);
  // The trials have a row for each seat of each truthful row.
  const lying = reshape(trialGraph(design).utilities, ['rows', seats]);
  const gains = relu(subtract(lying, honest));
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

/** The game between a mechanism and its adversary, in alternating steps. */
export class AdversarialTraining {
  private control: Control;

  private constructor(
    private readonly plan: Plan,
    private readonly arena: Arena,
    private readonly trainer: Trainer<Results>,
    private readonly adversary: Adversary,
  ) {
    const seats = plan.design.market.bidders;
    this.control = {
      step: 0,
      lambdas: new Float32Array(seats).fill(LAMBDA.first),
      regrets: new Float64Array(seats),
      cappedRegrets: new Float64Array(seats),
      revenue: 0,
      blindness: 1,
    };
  }

  static async create(plan: Plan, game: Game, random: Random): Promise<AdversarialTraining> {
    const results = lossGraph(plan.design, meanOf(plan.highsMicros));
    const trainer = await Trainer.create<Results>(
      results,
      initialWeights(results, random),
      GRADIENT_NORM_MAX,
    );
    const arena = await Arena.create(plan.design, game, plan.highsMicros);
    const adversary = plan.oracle === 'weak' ? weakAdversary() : await Curriculum.create(arena, random);
    return new AdversarialTraining(plan, arena, trainer, adversary);
  }

  get weights(): Weights {
    return this.trainer.weights;
  }

  get stepsDone(): number {
    return this.control.step;
  }

  async step(random: Random): Promise<void> {
    const { arena, control, plan } = this;
    const share = control.step / plan.steps;
    const auctions = this.drawAuctions(CASES_PER_STEP, random);
    const search = arena.search(auctions, this.weights);
    await this.adversary.attack(search, share, random);
    const feeds = {
      ...arena.feeds(search, search.bestReports),
      truthful: arena.bids(auctions),
      lambdas: control.lambdas,
    };
    const results = await this.trainer.step(feeds, geometricSchedule(RATE.first, RATE.last, share ** 2));
    await this.adversary.study(this.weights, control.step++, random);

    const pull = Math.max(AVERAGING, 1 / control.step);
    const target =
      (plan.regretMicros / control.blindness) * geometricSchedule(TIGHTENING.from, 1, share / TIGHTENING.by);
    control.revenue += pull * (results.revenue[0] - control.revenue);
    for (const [seat, lambda] of control.lambdas.entries()) {
      control.regrets[seat] += pull * (results.regrets[seat] - control.regrets[seat]);
      control.cappedRegrets[seat] += pull * (results.cappedRegrets[seat] - control.cappedRegrets[seat]);
      const excess = clamp(Math.log(control.regrets[seat] / target) || 0, -1, 1);
      control.lambdas[seat] = clamp(lambda * Math.exp(LAMBDA.rate * excess), LAMBDA.least, LAMBDA.most);
    }
  }

  /** Measures what the curriculum misses, by a far larger search on the same cases, and aims that much lower. */
  async calibrate(random: Random): Promise<void> {
    if (this.plan.oracle === 'weak') return;
    const search = this.arena.search(this.drawAuctions(CALIBRATION.cases, random), this.weights);
    await this.adversary.attack(search, this.control.step / this.plan.steps, random);
    const found = sumOf(search.bestGains);
    await CALIBRATION.oracle.attack(search, random);
    if (found > 0) this.control.blindness = sumOf(search.bestGains) / found;
  }

  logLine(): LogLine {
    const { step, revenue, regrets, cappedRegrets, lambdas } = this.control;
    return {
      step,
      revenue: inCurrency(revenue),
      regret: inCurrency(meanOf(regrets)),
      cappedRegret: inCurrency(meanOf(cappedRegrets)),
      lambda: Number(meanOf(lambdas).toPrecision(4)),
    };
  }

  save(): TrainingState {
    return { control: this.control, mechanism: this.trainer.save(), adversary: this.adversary.save() };
  }

  restore({ control, mechanism, adversary }: TrainingState): void {
    this.control = control;
    this.trainer.restore(mechanism);
    this.adversary.restore(adversary);
  }

  private drawAuctions(cases: number, random: Random): Uint32Array {
    const { auctionCount, seatCount } = this.arena.game;
    return new Uint32Array(Math.ceil(cases / seatCount)).map(() => randomIndex(random, auctionCount));
  }
}
