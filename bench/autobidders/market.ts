/** Repeated pay-as-bid markets, and one autobidder's run through them. */
import {
  chooseBid,
  ladderMicros,
  newAccount,
  openRound,
  settleRound,
  standingOf,
} from '../../dist/core/bidding/autobidder/account.js';
import { gainScores } from '../../dist/core/bidding/autobidder/learner.js';
import { utilityBoundMicros } from '../../dist/core/bidding/autobidder/regret.js';
import { type AutobidderSettings, planOf } from '../../dist/core/bidding/autobidder/settings.js';
import { toMicros } from '../../dist/core/base/money.js';
import { type Random, randomIndex, seededRandom } from '../../dist/core/base/random.js';

export interface Rivals {
  /** This round's rival bids. */
  bid(round: number): number[];
  observe?(ladder: number[], unitsWon: number): void;
}

export interface Market {
  settings: Omit<AutobidderSettings, 'feedback'>;
  contexts: number[][];
  rivals(random: Random): Rivals;
}

export function fallingValues(units: number, tops: number[], slopes: number[]): number[][] {
  return tops.flatMap((top) =>
    slopes.map((slope) => Array.from({ length: units }, (_, unit) => top * (1 - slope * unit))),
  );
}

export function independent(
  count: number,
  draw: (random: Random, round: number) => number,
): Market['rivals'] {
  return (random) => ({ bid: (round) => Array.from({ length: count }, () => draw(random, round)) });
}

/** Five units, five uniform rivals and eight contexts. */
export const BENCHMARK: Market = {
  settings: { maxUnits: 5, priceStep: 0.05, maxValue: 1, alpha: 0.5, rounds: 10_000 },
  contexts: fallingValues(5, [0.4, 0.6, 0.8, 1], [0.05, 0.15]),
  rivals: independent(5, (random) => random()),
};

/** As many units are on sale as the autobidder wants. */
export function pricesToBeatMicros(rivalBids: number[], units: number): number[] {
  const falling = rivalBids.map(toMicros).sort((first, second) => second - first);
  return Array.from({ length: units }, (_, unit) => falling[units - 1 - unit] ?? 0);
}

const chancesOf = new WeakMap<Market, Float64Array>();

/** Each cell's chance of winning, from 400,000 draws of rivals that do not change. */
export function winChances(market: Market): Float64Array {
  if (chancesOf.has(market)) return chancesOf.get(market)!;
  const { unitCount, levelCount, stepMicros } = planOf({ ...market.settings, feedback: 'full' });
  const [chances, rivals, draws] = [
    new Float64Array(unitCount * levelCount),
    market.rivals(seededRandom(-1)),
    400_000,
  ];
  for (let draw = 0; draw < draws; draw++) {
    for (const [unit, price] of pricesToBeatMicros(rivals.bid(0), unitCount).entries()) {
      const level = Math.ceil(price / stepMicros);
      if (level < levelCount) chances[unit * levelCount + level] += 1 / draws;
    }
  }
  for (let cell = 0; cell < chances.length; cell++) if (cell % levelCount) chances[cell] += chances[cell - 1];
  chancesOf.set(market, chances);
  return chances;
}

export function boundOf(market: Market, budget: number | undefined, contexts = market.contexts): number {
  const plan = planOf({ ...market.settings, feedback: 'full', budget });
  const weighted = contexts.map((values) => ({
    valuesMicros: values.map(toMicros),
    weight: plan.rounds / contexts.length,
  }));
  return utilityBoundMicros(plan, weighted, winChances(market), plan.budgetMicros) / 1e6;
}

/** Returns a function that gives the best expected utility in a context, less that of the bid played. */
export function regretMeter(market: Market): (context: number, levels: number[]) => number {
  const plan = planOf({ ...market.settings, feedback: 'full' });
  const best = market.contexts.map((values) => boundOf(market, undefined, [values]) / plan.rounds);
  const scores = market.contexts.map((values) =>
    gainScores(plan, values.map(toMicros), plan.alpha, winChances(market)),
  );
  return (context, levels) =>
    levels.reduce(
      (regret, level, unit) =>
        regret - market.settings.maxValue * scores[context][unit * plan.levelCount + level],
      best[context],
    );
}

export function run(
  market: Market,
  settings: Partial<AutobidderSettings> & Pick<AutobidderSettings, 'feedback'>,
  seed: number,
  onBid?: (context: number, levels: number[]) => void,
): number {
  const plan = planOf({ ...market.settings, seed, ...settings });
  const [account, random, rivals] = [
    newAccount(),
    seededRandom(seed),
    market.rivals(seededRandom(1000 + seed)),
  ];
  const contexts = market.contexts.map((values) => values.map(toMicros));
  for (let round = 0; round < plan.rounds; round++) {
    const context = randomIndex(random, contexts.length);
    const bid = chooseBid(plan, account, contexts[context]);
    const [ladder, prices] = [ladderMicros(plan, bid), pricesToBeatMicros(rivals.bid(round), plan.unitCount)];
    const unitsWon = ladder.filter((price, unit) => price >= prices[unit]).length;
    openRound(plan, account, bid);
    settleRound(plan, account, bid, { unitsWon, pricesToBeatMicros: prices });
    rivals.observe?.(
      ladder.map((price) => price / 1e6),
      unitsWon,
    );
    onBid?.(context, bid.levels);
  }
  if (account.spentMicros > plan.budgetMicros) throw new Error('the budget was overspent');
  return standingOf(plan, account).utilityMicros / 1e6;
}
