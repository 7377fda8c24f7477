/** A Gaussian policy over misreports, trained by REINFORCE with a baseline for each case and an entropy bonus. */
import { dense, perceptron } from '../../neural/layers.js';
import { Network } from '../../neural/network.js';
import { add, clip, divide, exp, mean, multiply, square, subtract, sum } from '../../neural/operators.js';
import { initialWeights, input } from '../../neural/tensor.js';
import { Trainer } from '../../neural/trainer.js';
import { type Random, randomIndex, randomNormal } from '../../base/random.js';
import type { Game } from '../../contracts/game.js';
import { casesOf, type Oracle, Search, SEATS_TRIED_MAX } from './search.js';

/** Small, since every audit trains a policy from nothing. */
const HIDDEN = [48, 48];
/** The width of the one-hot input for the seat. Later seats share inputs with earlier ones. */
const SEATS_NAMED_MAX = 16;
/** Keeps the policy exploring. A larger bonus leaves its misreports less exact. */
const ENTROPY_BONUS = 0.02;
/** High for Adam, because an audit has only a few hundred updates. It falls to 0 over them. */
const RATE = 0.01;
/** Larger batches give a steadier gradient, and each case clears an auction for every rollout. */
const CASES_PER_UPDATE = 64;
/** A case's baseline is the mean of its rollouts, so it needs several. */
const ROLLOUTS_PER_UPDATE = 4;

/**
 * A network that samples misreports: a normal distribution of moves away from the truth, in high bids. It sees the
 * bidder's values and seat and its rivals' highest and mean values, so one policy can attack any mechanism of a market.
 */
export class Policy {
  private constructor(
    private readonly actor: Network<'centre' | 'spread'>,
    readonly trainer: Trainer<'loss'>,
  ) {}

  static async create(entries: number, random: Random): Promise<Policy> {
    const hidden = perceptron('policy', input('view', ['cases', 3 * entries + SEATS_NAMED_MAX]), HIDDEN);
    const centre = dense('policy.centre', hidden, entries, { gain: 0.1 });
    const logSpread = clip(dense('policy.spread', hidden, entries, { gain: 0.1, bias: -1.7 }), -6, 0);
    const spread = exp(logSpread);
    const moves = input('moves', ['rollouts', 'cases', entries]);
    const negativeLogLikelihood = add(
      multiply(square(divide(subtract(moves, centre), spread)), 0.5),
      logSpread,
    );
    const weighed = multiply(sum(negativeLogLikelihood, -1), input('advantages', ['rollouts', 'cases', 1]));
    const loss = subtract(mean(weighed), multiply(mean(logSpread), ENTROPY_BONUS));
    return new Policy(
      await Network.compile({ centre, spread }),
      await Trainer.create({ loss }, initialWeights({ loss }, random), 1),
    );
  }

  /** Tries the policy's likeliest report, then sampled ones. With a `rate`, it also learns from what they gained. */
  async play(search: Search, rollouts: number, random: Random, rate = 0): Promise<void> {
    const { count, truths, highs } = search;
    if (count === 0) return;
    const view = observationsOf(search);
    const { centre, spread } = await this.actor.run({ view, ...this.trainer.weights });
    await search.attempt(search.reports((index, _, entry) => truths[index] + highs[entry] * centre[index]));
    const moves = new Float32Array(rollouts * truths.length);
    const advantages = new Float32Array(rollouts * count);
    for (let rollout = 0; rollout < rollouts; rollout++) {
      const reports = search.reports((index, _, entry) => {
        const move = (moves[rollout * truths.length + index] =
          centre[index] + spread[index] * randomNormal(random));
        return truths[index] + highs[entry] * move;
      });
      advantages.set(await search.attempt(reports), rollout * count);
    }
    if (rate > 0)
      await this.trainer.step({ view, moves, advantages: standardised(advantages, count) }, rate, {
        cases: count,
      });
  }
}

/** Trains a new policy on the game's auctions by REINFORCE, then lets it attack. */
export function policyOracle(updates: number, rollouts: number): Oracle {
  return {
    family: 'policy',
    size: `${updates} updates, then ${rollouts} rollouts`,
    trials: (_, cases) =>
      updates * (CASES_PER_UPDATE + SEATS_TRIED_MAX) * (ROLLOUTS_PER_UPDATE + 2) + cases * (rollouts + 2),
    async attack(search, random) {
      const { game, values, highs } = search;
      const policy = await Policy.create(search.width, random);
      for (let update = 0; update < updates; update++) {
        const batch = new Search(game, casesOf(game, someAuctions(game, random), random), values, highs);
        await policy.play(batch, ROLLOUTS_PER_UPDATE, random, RATE * (1 - update / updates));
      }
      await policy.play(search, rollouts, random);
    },
  };
}

function someAuctions(game: Game, random: Random): number[] {
  return Array.from({ length: Math.ceil(CASES_PER_UPDATE / Math.min(game.seatCount, SEATS_TRIED_MAX)) }, () =>
    randomIndex(random, game.auctionCount),
  );
}

function observationsOf({ game, cases, count, width, values, highs }: Search): Float32Array {
  const size = 3 * width + SEATS_NAMED_MAX;
  const view = new Float32Array(count * size);
  for (let at = 0; at < count; at++) {
    const firstRow = cases.auctions[at] * game.seatCount;
    for (let entry = 0; entry < width; entry++) {
      let [own, highest, total] = [0, 0, 0];
      for (let seat = 0; seat < game.seatCount; seat++) {
        const value = Math.min(2, values[(firstRow + seat) * width + entry] / highs[entry]);
        if (seat === cases.seats[at]) own = value;
        else [highest, total] = [Math.max(highest, value), total + value];
      }
      view.set(
        [4 * own - 2, 4 * highest - 2, (4 * total) / Math.max(1, game.seatCount - 1) - 2],
        at * size + 3 * entry,
      );
    }
    view[at * size + 3 * width + (cases.seats[at] % SEATS_NAMED_MAX)] = 1;
  }
  return view;
}

/** Takes each case's mean gain as its baseline, and scales all by their common deviation. */
function standardised(gains: Float32Array, count: number): Float32Array {
  const means = new Float64Array(count);
  for (const [index, gain] of gains.entries()) means[index % count] += (gain * count) / gains.length;
  const centred = gains.map((gain, index) => gain - means[index % count]);
  const deviation = Math.sqrt(centred.reduce((total, gain) => total + gain * gain, 0) / gains.length);
  return centred.map((gain) => gain / (deviation || 1));
}
