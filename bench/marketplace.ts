// Scores pacing, target returns and learned click rates on simulated marketplaces, in process.
// Usage: npx tsx bench/marketplace.ts pacing|returns|rates [SEEDS], or npx tsx --expose-gc bench/marketplace.ts memory
import { mean, quantile } from '../src/core/base/statistics.js';
import { ListingsModel } from '../src/core/bidding/listings/listings-model.js';
import { makeOracle } from '../test/core/bidding/listings/oracle.js';
import { earningsAfter, gapClosed, InProcess, scorePacing } from '../test/core/bidding/listings/support.js';

const WORLD = { sellers: 40, categories: 2, searchesPerDay: 5000, itemsPerSearch: 10, clickRate: 0.12 };
const SALES_SHAPES: Record<string, { world?: object; rules?: object }> = {
  usual: {},
  'slow purchases': { world: { purchaseDelayDays: 2 } },
  'rare purchases': { world: { purchaseRate: 0.03, clickRate: 0.2 } },
  'uneven orders': { rules: { orderSpread: 1 } },
  'uneven items': { world: { itemsPerSeller: 3 }, rules: { itemSpread: 0.7 } },
};
const BANDS = [
  [0, 40],
  [40, 100],
  [100, Infinity],
];

const [part, seedCount = '10'] = process.argv.slice(2);
const seeds = Array.from({ length: Number(seedCount) }, (_, at) => at + 1);
const table: Record<string, object> = {};
const add = (name: string, figures: object) =>
  (table[name] = Object.fromEntries(
    Object.entries(figures).map(([key, value]) => [key, Number(value.toFixed(3))]),
  ));

if (part === 'pacing')
  for (const [name, updatesPerDay] of Object.entries({ hourly: 24, 'each minute': 1440 })) {
    const days = seeds.flatMap((seed) =>
      [1, 2].flatMap((scale) =>
        new InProcess({ ...WORLD, searchesPerDay: 5000 * scale, budgetScale: 1 }, seed, {
          updatesPerDay,
          replicas: 2,
        })
          .run(7)
          .pacedDays(),
      ),
    );
    for (const [from, to] of BANDS)
      add(
        `${name}, ${from} to ${to} clicks`,
        scorePacing(days.filter(({ bestClicks }) => bestClicks >= from && bestClicks < to)),
      );
    add(`${name}, all`, scorePacing(days));
  }
else if (part === 'returns')
  for (const [name, { world, rules }] of Object.entries(SALES_SHAPES)) {
    const runs = seeds.map(
      (seed) => new InProcess({ ...WORLD, targetShare: 0.5, budgetShare: 0.3, ...world }, seed, rules),
    );
    const all = [10, 20, 30].flatMap((days) => runs.flatMap((run) => run.run(days).returns()));
    const shares = all.map(({ share }) => share).sort((one, other) => one - other);
    add(name, {
      readings: all.length,
      within5Percent: mean(shares.map((share) => Number(Math.abs(share - 1) <= 0.05))),
      below: mean(shares.map((share) => Number(share < 0.95))),
      aboveAndFirst: mean(all.map(({ share, firstShare }) => Number(share > 1.05 && firstShare >= 0.9))),
      otherwiseAbove: mean(all.map(({ share, firstShare }) => Number(share > 1.05 && firstShare < 0.9))),
      lowest: shares[0],
      median: quantile(shares, 0.5),
    });
  }
else if (part === 'rates')
  for (const [sellers, categories, clicks] of [
    [100, 4, 20_000],
    [500, 10, 20_000],
    [2000, 40, 20_000],
    [2000, 40, 80_000],
  ]) {
    const [earnings, oracle] = [undefined, makeOracle].map((prepare) =>
      seeds.map((seed) => earningsAfter({ sellers, categories, clickRate: 0.12 }, seed, clicks, prepare)),
    );
    add(`${2 * sellers} ads, ${clicks} clicks`, {
      gap: mean(earnings.map(({ best, equal }) => best.revenue / equal.revenue - 1)),
      revenue: gapClosed(earnings, 'revenue'),
      worth: gapClosed(earnings, 'worth'),
      oracleWorth: gapClosed(oracle, 'worth'),
    });
  }
else if (part === 'memory') {
  const heapBytes = () => (gc!(), process.memoryUsage().heapUsed);
  const [before, model, ads] = [heapBytes(), new ListingsModel('click'), 1_000_000];
  for (let at = 0; at < ads; at++) {
    model.rates.countImpression(
      {
        bidder: `seller-${at % 100_000}`,
        item: `item-${at}`,
        category: `category-${at % 50}`,
        slot: at % 3,
        weight: 0.6,
      },
      0.5,
    );
    if (at % 1000 === 999)
      for (const news of model.takeNews(1000)) model.merge(JSON.parse(JSON.stringify(news)));
  }
  add('a million ads', { bytesEach: (heapBytes() - before) / model.rates.ads.rows.size });
} else throw new Error('name a part: pacing, returns, rates or memory');
console.table(table);
