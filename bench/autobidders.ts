/**
 * npx tsx bench/autobidders.ts [speed | targets | steady | drawn | changing | paper | short | chances] [seeds]
 * The default is speed. The others measure what the learners earn, and take a minute or so each.
 */
import { chooseBid, newAccount, openRound, settleRound } from '../dist/core/bidding/autobidder/account.js';
import { gainScores, legalBids } from '../dist/core/bidding/autobidder/learner.js';
import { planOf } from '../dist/core/bidding/autobidder/settings.js';
import { weighBids } from '../dist/core/bidding/autobidder/solver.js';
import { toMicros } from '../dist/core/base/money.js';
import { seededRandom } from '../dist/core/base/random.js';
import { mean } from '../dist/core/base/statistics.js';
import { claimsAfter, tally } from './autobidders/calibration.js';
import { ExplicitGraph, perEdgeBanditRegret } from './autobidders/explicit-edges.js';
import {
  BENCHMARK,
  boundOf,
  fallingValues,
  type Market,
  pricesToBeatMicros,
  regretMeter,
  run,
} from './autobidders/market.js';
import { CHANGING, drawnMarket, STEADY } from './autobidders/scenarios.js';
import {
  bestFixedLadder,
  drawnWorld,
  lastPricePlusStep,
  PATHS,
  permitWorld,
  play,
  ROUNDS,
  type World,
} from './autobidders/short-runs.js';

type Learner = Parameters<typeof run>[1];

const [part = 'speed', seedCount = part === 'paper' ? '2' : '20'] = process.argv.slice(2);
const overSeeds = (measure: (seed: number) => number) =>
  mean(Array.from({ length: Number(seedCount) }, (_, seed) => measure(seed + 101)));
const rounded = (value: number, digits = 1) => Number(value.toFixed(digits));
const tableOf = <Row>(rows: Record<string, Row>, measure: (row: Row) => object) =>
  console.table(Object.fromEntries(Object.entries(rows).map(([name, row]) => [name, measure(row)])));

const PAPER_FULL: Learner = { feedback: 'full', learner: 'exponential-weights', rate: 1, pacing: 'plain' };
const PAPER_BANDIT: Learner = { feedback: 'bandit', learner: 'unknown-contexts', rate: 1, pacing: 'plain' };

function onBenchmark(learner: Learner): object {
  const regretOf = regretMeter(BENCHMARK);
  const regret = overSeeds((seed) => {
    let total = 0;
    run(BENCHMARK, learner, seed, (context, levels) => (total += regretOf(context, levels)));
    return total;
  });
  const utility = overSeeds((seed) => run(BENCHMARK, { ...learner, budget: 2500 }, seed));
  return { regret: rounded(regret), 'utility, budget 2,500': rounded(utility, 0) };
}

function shareOfBound(market: Market): object {
  const { priceStep, maxValue, alpha, budget } = market.settings;
  const share = (learner: Learner) =>
    rounded((100 * overSeeds((seed) => run(market, learner, seed))) / boundOf(market, budget));
  const shape = { steps: Math.round(maxValue / priceStep), alpha, budget };
  return {
    ...shape,
    'full, % of bound': share({ feedback: 'full' }),
    'bandit, % of bound': share({ feedback: 'bandit' }),
  };
}

function cpuMs(repeats: number, work: () => void): number {
  for (let repeat = 0; repeat < repeats; repeat++) work();
  const start = process.cpuUsage();
  for (let repeat = 0; repeat < repeats; repeat++) work();
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1000 / repeats;
}

/** A whole round of ours, against only the solve and draw on a graph that is already built. */
function speed([units, steps]: number[]): object {
  const plan = planOf({ ...BENCHMARK.settings, ...PAPER_FULL, maxUnits: units, priceStep: 1 / steps });
  const [account, random] = [newAccount(), seededRandom(1)];
  const valuesMicros = fallingValues(units, [1], [0.25 / units])[0].map(toMicros);
  const repeats = Math.ceil(3e8 / (units ** 2 * steps ** 3));
  const roundMs = cpuMs(10 * repeats, () => {
    const bid = chooseBid(plan, account, valuesMicros);
    const prices = pricesToBeatMicros(valuesMicros.map(random), units);
    const unitsWon = bid.levels.filter((level, unit) => level * plan.stepMicros >= prices[unit]).length;
    openRound(plan, account, bid);
    settleRound(plan, account, bid, { unitsWon, pricesToBeatMicros: prices });
  });
  const space = legalBids(plan, valuesMicros, Infinity);
  const [graph, scores] = [
    new ExplicitGraph(space),
    gainScores(plan, valuesMicros, plan.alpha, account.tables.wins),
  ];
  if (Math.abs(graph.weigh(scores, graph.cells) - weighBids(space, scores, random).logTotal) > 1e-6)
    throw new Error('the two solvers disagree');
  const explicitMs = cpuMs(repeats, () => {
    graph.weigh(scores, graph.cells);
    graph.draw(scores, graph.cells, random);
  });
  return {
    'round, ms': rounded(roundMs, 3),
    'explicit edges, ms': rounded(explicitMs, 3),
    ratio: rounded(explicitMs / roundMs),
  };
}

/** Each world counts alike, whatever its scale: utility is a percentage of its best fixed ladder's. */
function shortRun(worldOf: (seed: number) => World): object {
  const percent = (utility: (world: World) => number) =>
    rounded(100 * overSeeds((seed) => utility(worldOf(seed)) / bestFixedLadder(worldOf(seed))), 0);
  return {
    'last price plus a step': percent(lastPricePlusStep),
    full: percent((world) => play(world, 'full').utility),
    bandit: percent((world) => play(world, 'bandit').utility),
  };
}

function chances(): void {
  const trials = Object.keys(PATHS).flatMap((path, at) =>
    Array.from({ length: 20 * Number(seedCount) }, (_, run) => {
      const seed = 1000 + run * 7 + at;
      const world = run % 2 ? drawnWorld(PATHS[path], seed) : permitWorld(PATHS[path], seed, 0.5 + (run % 5));
      const known = 2 + ((seed * 5) % (ROUNDS - 2));
      const pricing = run % 3 ? 'pay-as-bid' : 'uniform-price';
      // A demand for a high return lowers the bids, and so tries the low chances.
      const minReturn = run % 4 < 2 ? 1 : Math.max(1, world.values[0] / world.prices[known - 1][0]);
      return { path, known, pricing, claims: claimsAfter(world, known, { pricing, minReturn }) };
    }),
  );
  const claimsOf = (passes: (trial: (typeof trials)[number]) => boolean) =>
    trials.filter(passes).flatMap(({ claims }) => claims);
  const bands = [
    [0, 0.2],
    [0.2, 0.4],
    [0.4, 0.6],
    [0.6, 0.8],
    [0.8, 0.9],
    [0.9, 0.97],
    [0.97, 1.01],
  ];
  const groups = [
    ...bands.map(([low, high]) => [
      `chance from ${low}`,
      claimsOf(() => true).filter(({ chance }) => chance >= low && chance < high),
    ]),
    ...[
      [2, 5],
      [6, 15],
      [16, 39],
    ].map(([low, high]) => [
      `${low} to ${high} auctions`,
      claimsOf(({ known }) => known >= low && known <= high),
    ]),
    ...['pay-as-bid', 'uniform-price', ...Object.keys(PATHS)].map((name) => [
      name,
      claimsOf(({ path, pricing }) => name === path || name === pricing),
    ]),
  ];
  tableOf(Object.fromEntries(groups), tally);
}

const PARTS: Record<string, () => void> = {
  speed: () =>
    tableOf(
      { '10 units, 50 steps': [10, 50], '5 units, 20 steps': [5, 20], '20 units, 100 steps': [20, 100] },
      speed,
    ),
  targets: () =>
    tableOf<Learner>(
      {
        'tracking-leader': { feedback: 'full' },
        leader: { feedback: 'full', learner: 'leader' },
        'exponential-weights': { feedback: 'full', learner: 'exponential-weights' },
        'exponential-weights, rate 1, plain': PAPER_FULL,
        'tracking-optimistic': { feedback: 'bandit' },
        optimistic: { feedback: 'bandit', learner: 'optimistic' },
        residual: { feedback: 'bandit', learner: 'residual' },
      },
      onBenchmark,
    ),
  paper() {
    const contexts = BENCHMARK.contexts.map((values) => ({ values, weight: 1 }));
    tableOf<Learner>(
      {
        'known-contexts': { feedback: 'bandit', learner: 'known-contexts', contexts, pacing: 'plain' },
        'unknown-contexts': { feedback: 'bandit', learner: 'unknown-contexts', pacing: 'plain' },
      },
      onBenchmark,
    );
    console.log(
      `Regret with an estimate for each edge, one seed: ${rounded(perEdgeBanditRegret(BENCHMARK, 101))}`,
    );
  },
  short() {
    for (const noise of [0.5, 1.5, 3]) {
      console.log(`Permits near 70, with a noise of ${noise}`);
      tableOf(PATHS, (path) => shortRun((seed) => permitWorld(path, seed, noise)));
    }
    console.log('Worlds drawn at random');
    tableOf(PATHS, (path) => shortRun((seed) => drawnWorld(path, seed)));
  },
  chances,
  steady: () => tableOf(STEADY, shareOfBound),
  drawn: () =>
    tableOf(Object.fromEntries(Array.from({ length: 16 }, (_, at) => [at, drawnMarket(at)])), shareOfBound),
  changing: () =>
    tableOf(CHANGING, (market) => {
      const utility = (learner: Learner) =>
        rounded(
          overSeeds((seed) => run(market, learner, seed)),
          0,
        );
      return {
        full: utility({ feedback: 'full' }),
        "paper's full": utility(PAPER_FULL),
        bandit: utility({ feedback: 'bandit' }),
        "paper's bandit": utility(PAPER_BANDIT),
      };
    }),
};

PARTS[part]();
