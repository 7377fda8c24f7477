// Sells for 60 days to buyers who react, and sets what the experiment earned and said beside the truth.
// Usage: npx tsx bench/experiments.ts [SEEDS] [WORLD…]. The world `drawn` is a new one for each seed.
import {
  type ReactingAuction,
  ReactingMarket,
  secondPrice,
  type World,
  WORLDS,
} from '../dist/core/analysis/simulation/reacting-market.js';
import { mean, sum } from '../dist/core/base/statistics.js';
import { drawnWorld } from './experiments/drawn-worlds.js';
import { experimentingSeller } from './experiments/seller.js';

const DAYS = 60;
const FIXED_MULTIPLES = [0.3, 0.45, 0.6, 0.8];
const LOOKS = [15, 30, 45, DAYS];

type Sell = (
  auctions: ReactingAuction[],
  day: number,
  hour: number,
) => Parameters<ReactingMarket['settle']>[0];

function dailyRevenues(world: Partial<World>, seed: number, sell: Sell, afterDay?: (days: number) => void) {
  const market = new ReactingMarket(world, seed);
  return Array.from({ length: DAYS }, (_, day) => {
    let revenue = 0;
    for (let hour = 0; hour < 24; hour++) revenue += market.settle(sell(market.nextAuctions(), day, hour));
    afterDay?.(day + 1);
    return revenue;
  });
}

/** Every figure is a percentage of the revenue with no reserve. */
function score(world: Partial<World>, seed: number) {
  const fixed = (multiple: number) =>
    dailyRevenues(world, seed, (auctions) =>
      auctions.map((each) => secondPrice(each, multiple * each.signal)),
    );
  const plain = fixed(0);
  const laterLift = (revenues: number[]) =>
    100 * (sum(revenues.slice(DAYS / 2)) / sum(plain.slice(DAYS / 2)) - 1);
  const { sell, experiment } = experimentingSeller(seed);
  const said = new Map<number, ReturnType<ReturnType<typeof experiment.findings>['added']>>();
  const ours = dailyRevenues(world, seed, sell, (days) => {
    if (LOOKS.includes(days)) said.set(days, experiment.findings(days).added());
  });
  const looks = [...said].flatMap(([days, range]) => {
    const percent = (amount: number) => (100 * amount) / sum(plain.slice(0, days));
    if (!range) return [];
    const [estimate, low, high] = [range.estimate, range.low, range.high].map(percent);
    const truth = percent(sum(ours.slice(0, days))) - 100;
    return {
      truth,
      estimate,
      low,
      holds: low <= truth && truth <= high,
      reach: Math.max(high - estimate, estimate - low),
    };
  });
  const best = Math.max(0, ...FIXED_MULTIPLES.map((multiple) => laterLift(fixed(multiple))));
  return { best, earned: laterLift(ours), ...looks.at(-1)!, alwaysHolds: looks.every(({ holds }) => holds) };
}

const [seeds = '5', ...names] = process.argv.slice(2);
const table: Record<string, object> = {};
for (const [name, world] of Object.entries<Partial<World> | null>({ ...WORLDS, drawn: null })) {
  if (names.length > 0 && !names.includes(name)) continue;
  const runs = Array.from({ length: Number(seeds) }, (_, seed) =>
    score(world ?? drawnWorld(seed + 1), seed + 1),
  );
  const average = (key: 'best' | 'earned' | 'truth' | 'estimate' | 'reach') =>
    Number(mean(runs.map((run) => run[key])).toFixed(1));
  const count = (test: (run: (typeof runs)[number]) => boolean) => runs.filter(test).length;
  table[name] = {
    'best fixed': average('best'),
    earned: average('earned'),
    'earned enough': count(({ earned, best }) => earned >= 0.85 * best - 1),
    added: average('truth'),
    said: average('estimate'),
    reach: average('reach'),
    holds: count(({ holds }) => holds),
    'at every look': count(({ alwaysHolds }) => alwaysHolds),
    narrow: count(({ reach, estimate }) => reach <= 3 + Math.abs(estimate) / 10),
    'lost money': count(({ truth }) => truth < 0),
    'false gain': count(({ low, truth }) => low > 0 && truth < 0),
  };
}
console.table(table);
