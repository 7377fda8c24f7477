/** The searches for misreports that a network is trained against: gradient ascent, and a policy-gradient curriculum. */
import { type Random, randomIndex } from '../../../base/random.js';
import { climb } from '../../../learning/audit/gradient.js';
import { weakOracle } from '../../../learning/audit/plan.js';
import { Policy } from '../../../learning/audit/policy.js';
import type { Search } from '../../../learning/audit/search.js';
import { copyWeights, type Weights } from '../../../neural/tensor.js';
import type { TrainerState } from '../../../neural/trainer.js';
import type { TrainingGame } from './training-game.js';

export interface Adversary {
  /** Leaves its best misreports in the search. `share` is how far training has come. */
  attack(search: Search, share: number, random: Random): Promise<void>;
  /** Called after every step of the mechanism. */
  learn?(weights: Weights, step: number, random: Random): Promise<void>;
  save?(): AdversaryState;
  restore?(state: AdversaryState): void;
}

export interface AdversaryState {
  policy: TrainerState;
  snapshots: Weights[];
  remembered: Float32Array;
}

/** An untrained policy finds little, so its share of attacks grows from none to all over this part of training. */
const POLICY_PHASE_IN = { from: 0.1, to: 0.5 };
/** This and the next two size an attack. A larger one misses less regret, and slows every step. */
const RANDOM_PROBES = 4;
const ROLLOUTS = 3;
const CLIMB_STEPS = 5;
/** They span the last 200 steps. Older mechanisms would teach the policy flaws that are already mended. */
const SNAPSHOTS = { kept: 10, everySteps: 20 };
/** Smaller and rarer than the mechanism's steps, so that the policy takes the lesser part of the time. */
const POLICY_UPDATE = { everySteps: 2, cases: 64, rollouts: 4, rate: 0.003 };

/** What the curriculum is measured against. */
export function weakAdversary(): Adversary {
  const oracle = weakOracle();
  return {
    async attack(search, _, random) {
      await oracle.attack(search, random);
    },
  };
}

/**
 * Begins as a cheap gradient oracle that climbs from the best of a few random reports, and shifts towards a learned
 * policy, whose proposals the climb then refines. It also tries what last worked on the same sampled auction.
 */
export class Curriculum implements Adversary {
  private snapshots: Weights[] = [];
  private remembered: Float32Array;

  private constructor(
    private readonly trainingGame: TrainingGame,
    private readonly policy: Policy,
  ) {
    this.remembered = new Float32Array(trainingGame.game.values);
  }

  static async create(trainingGame: TrainingGame, random: Random): Promise<Curriculum> {
    return new Curriculum(trainingGame, await Policy.create(trainingGame.game.entryNames.length, random));
  }

  async attack(search: Search, share: number, random: Random): Promise<void> {
    const { cases, highs, truths, width } = search;
    const cellOf = (at: number, entry: number): number =>
      (cases.auctions[at] * search.game.seatCount + cases.seats[at]) * width + entry;
    await search.attempt(search.reports((_, at, entry) => this.remembered[cellOf(at, entry)]));
    const usesPolicy =
      random() < (share - POLICY_PHASE_IN.from) / (POLICY_PHASE_IN.to - POLICY_PHASE_IN.from);
    if (usesPolicy) await this.policy.play(search, ROLLOUTS, random);
    for (let probe = 0; probe < (usesPolicy ? RANDOM_PROBES / 2 : RANDOM_PROBES); probe++) {
      await search.attempt(
        search.reports((index, _, entry) =>
          probe % 2 && random() < 0.5 ? truths[index] : random() * highs[entry],
        ),
      );
    }
    await climb(search, search.bestReports.slice(), CLIMB_STEPS, random);
    for (const [index, report] of search.bestReports.entries())
      this.remembered[cellOf(Math.floor(index / width), index % width)] = report;
  }

  /** The policy learns against a uniform draw from recent mechanisms, so that it does not chase the latest. */
  async learn(weights: Weights, step: number, random: Random): Promise<void> {
    if (step % SNAPSHOTS.everySteps === 0)
      this.snapshots = [...this.snapshots, copyWeights(weights)].slice(-SNAPSHOTS.kept);
    if (step % POLICY_UPDATE.everySteps !== 0) return;
    const auctions = this.trainingGame.drawAuctions(POLICY_UPDATE.cases, random);
    const snapshot = this.snapshots[randomIndex(random, this.snapshots.length)];
    const batch = this.trainingGame.search(auctions, snapshot);
    await this.policy.play(batch, POLICY_UPDATE.rollouts, random, POLICY_UPDATE.rate);
  }

  save(): AdversaryState {
    return { policy: this.policy.trainer.save(), snapshots: this.snapshots, remembered: this.remembered };
  }

  restore({ policy, snapshots, remembered }: AdversaryState): void {
    this.policy.trainer.restore(policy);
    this.snapshots = snapshots;
    if (remembered.length === this.remembered.length) this.remembered = remembered;
  }
}
