/** Markets of 40 rounds, in which a buyer is small and prices to beat move by themselves. */
import {
  chooseBid,
  ladderMicros,
  newAccount,
  openRound,
  settleRound,
} from '../../dist/core/bidding/autobidder/account.js';
import { planOf } from '../../dist/core/bidding/autobidder/settings.js';
import { statusOf } from '../../dist/core/bidding/autobidder/status.js';
import { fromMicros, toMicros } from '../../dist/core/base/money.js';
import { type Random, randomIndex, randomNormal, seededRandom } from '../../dist/core/base/random.js';
import { sum } from '../../dist/core/base/statistics.js';

export const ROUNDS = 40;

export interface World {
  values: number[];
  priceStep: number;
  /** What the simple rule adds to the last price. */
  raise: number;
  /** For each round, each unit's price to beat. */
  prices: number[][];
}

/** The price in each round, as a multiple of its usual level. */
type Path = (random: Random) => (round: number) => number;

const line =
  (from: number, to: number): Path =>
  () =>
  (round) =>
    from + ((to - from) * round) / (ROUNDS - 1);

export const PATHS: Record<string, Path> = {
  steady: line(1, 1),
  rising: line(55 / 70, 1),
  falling: line(1, 55 / 70),
  'random walk'(random) {
    let level = 0.9;
    return () => (level *= Math.exp(0.02 * randomNormal(random)));
  },
  jump(random) {
    const [at, sign] = [10 + randomIndex(random, 20), random() < 0.5 ? 1 : -1];
    return (round) => 0.92 + (round < at ? 0.08 : -0.08) * sign;
  },
  cycle(random) {
    const [period, phase] = [10 + 15 * random(), 7 * random()];
    return (round) => 0.92 + 0.07 * Math.sin(phase + (2 * Math.PI * round) / period);
  },
  spikes: (random) => () => (random() < 0.1 ? 1.25 : 0.95),
};

/** Three permits worth 80, 78 and 75, with prices near 70 that stray by `noise`. */
export function permitWorld(path: Path, seed: number, noise = 1.5): World {
  const random = seededRandom(seed);
  const level = path(random);
  const prices = Array.from(
    { length: ROUNDS },
    (_, round) => 70 * level(round) + noise * randomNormal(random),
  );
  return {
    values: [80, 78, 75],
    priceStep: 0.1,
    raise: 1,
    prices: prices.map((price) => [price, price, price]),
  };
}

/** Any scale, number of units, margin, grid and kind of noise. */
export function drawnWorld(path: Path, seed: number): World {
  const random = seededRandom(50_000 + seed);
  const pick = <Option>(...options: Option[]): Option => options[randomIndex(random, options.length)];
  const [scale, units, margin] = [pick(0.04, 3, 70, 9000), pick(1, 2, 4, 8), pick(1.15, 1.3, 1.6, 2.5)];
  const [noise, spread, level] = [pick(0.01, 0.02, 0.05, 0.1), pick(0, 0, 0.03, 0.15), path(random)];
  const stray = pick(
    randomNormal,
    (draw) => 3.5 * (draw() - 0.5),
    (draw) => -Math.log(1 - draw()) - 1,
  );
  const priceStep = scale / pick(50, 100, 200);
  const byUnit = (of: (place: number) => number) =>
    Array.from({ length: units }, (_, unit) => of(unit / units));
  const prices = Array.from({ length: ROUNDS }, (_, round) => {
    const first = scale * level(round) * Math.exp(noise * stray(random));
    return byUnit((place) => first * (1 + spread * place));
  });
  return {
    values: byUnit((place) => scale * margin * (1 - 0.1 * place)),
    priceStep,
    raise: Math.max(priceStep, scale / 70),
    prices,
  };
}

const gain = (value: number, bid: number, price: number) => (bid >= price ? value - bid : 0);

/** The simple rule sees every price, sits out the first round, and never bids above a value. */
export function lastPricePlusStep({ values, prices, raise }: World): number {
  return sum(
    prices.slice(1).map((round, before) => {
      // A ladder cannot rise, so it bids one price for as many units as were then worth it.
      const count = values.filter((value, unit) => value > prices[before][unit] + raise).length;
      const bid = prices[before][count - 1] + raise;
      return sum(values.slice(0, count).map((value, unit) => gain(value, bid, round[unit])));
    }),
  );
}

/** The best ladder on the grid in hindsight, by dynamic programming from the last unit. */
export function bestFixedLadder({ values, prices, priceStep }: World): number {
  let best = Array.from({ length: Math.floor(values[0] / priceStep) + 1 }, () => 0);
  for (let unit = values.length - 1; unit >= 0; unit--) {
    let top = 0;
    best = best.map((later, level) => {
      const own = sum(prices.map((round) => gain(values[unit], level * priceStep, round[unit])));
      return (top = Math.max(top, later + own));
    });
  }
  return best.at(-1)!;
}

/** A default learner's run. A bandit is told only how many units it won. */
export function play({ values, prices, priceStep }: World, feedback: 'full' | 'bandit') {
  const plan = planOf({
    maxUnits: values.length,
    priceStep,
    maxValue: values[0],
    alpha: 1,
    rounds: ROUNDS,
    feedback,
  });
  const account = newAccount();
  const ladders = prices.map((round) => {
    const [bid, toBeat] = [chooseBid(plan, account, values.map(toMicros)), round.map(toMicros)];
    const ladder = ladderMicros(plan, bid);
    const unitsWon = ladder.filter((price, unit) => price >= toBeat[unit]).length;
    openRound(plan, account, bid);
    settleRound(plan, account, bid, {
      unitsWon,
      pricesToBeatMicros: feedback === 'full' ? toBeat : undefined,
    });
    return ladder.map(fromMicros);
  });
  return { ladders, ...statusOf(plan, account) };
}
