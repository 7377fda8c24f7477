// What a fixed reserve truly adds among paced campaigns, beside what a holdout shows with budgets shared and split.
// Usage: npx tsx bench/budget-split.ts [SEEDS]
import { gainsOfReserve } from '../test/core/bidding/listings/support.js';

const DAYS = 10;
const USUAL = {
  sellers: 100,
  categories: 4,
  searchesPerDay: 4000,
  clickRate: 0.1,
  itemsPerSearch: 6,
  targetShare: 0,
};
const CASES = {
  'all on tight budgets': [{ budgetShare: 1, budgetScale: 0.15 }, 0.3],
  'budgets, targets and neither': [{ targetShare: 0.2 }, 0.5],
  'a click a day each': [{ sellers: 1000, categories: 20, budgetShare: 0.8 }, 0.3],
  'and a reserve above most budgets': [{ sellers: 1000, categories: 20, budgetShare: 0.8 }, 0.7],
} as const;

const seeds = Array.from({ length: Number(process.argv[2] ?? 3) }, (_, at) => at + 11);
const table: Record<string, object> = {};
for (const [name, [world, reserve]] of Object.entries(CASES)) {
  const runs = seeds.map((seed) => gainsOfReserve({ ...USUAL, ...world }, seed, reserve, DAYS));
  // A miss under zero understates the reserve.
  const missOf = (way: 'shared' | 'split') =>
    runs.map((run) => (100 * (run[way] - run.truth)).toFixed(1)).join(', ');
  table[name] = { 'shared misses by': missOf('shared'), 'split misses by': missOf('split') };
}
console.table(table);
