import { chooseBid, newAccount, openRound, settleRound } from '../../dist/core/bidding/autobidder/account.js';
import { type AutobidderSettings, planOf } from '../../dist/core/bidding/autobidder/settings.js';
import { toMicros } from '../../dist/core/base/money.js';
import { randomIndex, randomNormal, seededRandom } from '../../dist/core/base/random.js';
import { fallingValues, independent, type Market, pricesToBeatMicros } from './market.js';

function threeUnits(
  maxValue: number,
  steps: number,
  alpha: number,
  rivals: Market['rivals'],
  budget?: number,
): Market {
  return {
    settings: { maxUnits: 3, priceStep: maxValue / steps, maxValue, alpha, rounds: 4000, budget },
    contexts: fallingValues(
      3,
      [0.5, 0.75, 1].map((top) => top * maxValue),
      [0.1, 0.25],
    ),
    rivals,
  };
}

const logNormal = (count: number, median: number, spread: number) =>
  independent(count, (random) => median * Math.exp(spread * randomNormal(random)));

/** Rivals whose prices keep one distribution. */
export const STEADY: Record<string, Market> = {
  'log-normal, values to 250': threeUnits(250, 25, 1, logNormal(4, 60, 0.5), 100_000),
  'log-normal, no budget': threeUnits(250, 25, 1, logNormal(4, 60, 0.5)),
  'uniform, values to 0.002': threeUnits(
    0.002,
    20,
    0.5,
    independent(3, (random) => 0.002 * random()),
    1.5,
  ),
  'two clusters': threeUnits(
    10,
    20,
    0.3,
    independent(4, (random) => (random() < 0.6 ? 1.5 : 6) + random()),
    9000,
  ),
  'fixed prices': threeUnits(40, 40, 0.8, () => ({ bid: () => [7.5, 12.2, 21] }), 60_000),
  '100 steps': threeUnits(
    5,
    100,
    0.5,
    independent(3, (random) => 5 * random() ** 2),
    5000,
  ),
  '1,000 steps': threeUnits(10, 1000, 0.5, logNormal(4, 3, 0.4), 14_000),
  'alpha 0, tight budget': threeUnits(
    1,
    20,
    0,
    independent(3, (random) => random()),
    300,
  ),
  'cheap rivals': threeUnits(100, 50, 1, logNormal(5, 8, 0.4), 40_000),
};

/** Markets drawn at random, on which no constant was chosen. */
export function drawnMarket(seed: number): Market {
  const random = seededRandom(7000 + seed);
  const pick = <Option>(...options: Option[]): Option => options[randomIndex(random, options.length)];
  const [maxValue, count, level] = [pick(0.5, 4, 60, 2000), pick(3, 4, 6), 0.15 + 0.35 * random()];
  const rivals = pick(
    logNormal(count, level * maxValue, pick(0.15, 0.4, 0.8)),
    independent(count, (draw) => -level * maxValue * Math.log(draw())),
    independent(count, (draw) => level * maxValue * (draw() + draw())),
  );
  const budget = pick(undefined, 800 * maxValue, 1500 * maxValue, 2500 * maxValue);
  return threeUnits(maxValue, pick(10, 20, 40, 80, 200), pick(0, 0.25, 0.5, 1), rivals, budget);
}

const RIVAL_VALUES = fallingValues(3, [0.5, 0.7, 0.9], [0.15]);

/** Another autobidder, which wins whatever ours does not. */
function learning(settings: Partial<AutobidderSettings>): Market['rivals'] {
  return (random) => {
    const plan = planOf({
      maxUnits: 3,
      priceStep: 0.04,
      maxValue: 1,
      alpha: 1,
      rounds: 4000,
      feedback: 'full',
      ...settings,
    });
    const account = newAccount();
    let bid: ReturnType<typeof chooseBid>;
    return {
      bid() {
        bid = chooseBid(plan, account, RIVAL_VALUES[randomIndex(random, RIVAL_VALUES.length)].map(toMicros));
        openRound(plan, account, bid);
        return bid.levels.map((level) => (level * plan.stepMicros) / 1e6);
      },
      observe(ladder, unitsWon) {
        const prices = pricesToBeatMicros(ladder, 3).map((price) => price + 1);
        settleRound(plan, account, bid, { unitsWon: 3 - unitsWon, pricesToBeatMicros: prices });
      },
    };
  };
}

/** Bids a little over our last ladder, unit for unit, while that is below its own values. */
const outbidding: Market['rivals'] = () => {
  let last = [0, 0, 0];
  return {
    bid: () => last.map((price, unit) => Math.min(price + 0.02, RIVAL_VALUES[0][unit])),
    observe: (ladder) => void (last = ladder),
  };
};

const scaled = (factor: (round: number) => number) =>
  independent(3, (random, round) => 0.45 * random() * factor(round));

const CHANGING_RIVALS: Record<string, Market['rivals']> = {
  'prices double midway': scaled((round) => (round < 2000 ? 1 : 2)),
  'close prices double midway': independent(
    3,
    (random, round) => (0.2 + 0.05 * random()) * (round < 2000 ? 1 : 2),
  ),
  'prices halve midway': scaled((round) => (round < 2000 ? 2 : 1)),
  'rival runs exponential weights': learning({ learner: 'exponential-weights' }),
  'rival runs the default': learning({}),
  'rival runs the bandit default': learning({ feedback: 'bandit' }),
  'rival outbids our last ladder': outbidding,
};

export const CHANGING: Record<string, Market> = Object.fromEntries(
  Object.entries(CHANGING_RIVALS).flatMap(([name, rivals]) => [
    [name, threeUnits(1, 20, 0.5, rivals)],
    [`${name}, budget`, threeUnits(1, 20, 0.5, rivals, 1600)],
  ]),
);
