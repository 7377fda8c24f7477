import { expect, test } from 'vitest';
import { mean } from '../../../../src/core/base/statistics.js';
import { gainsOfReserve } from './support.js';

test('with its own budgets, the holdout comes at least twice as close to what a reserve truly adds', () => {
  const world = { sellers: 40, categories: 2, searchesPerDay: 3000, clickRate: 0.1, itemsPerSearch: 6 };
  const budgets = { targetShare: 0, budgetShare: 1, budgetScale: 0.15 };
  const runs = [1, 2, 3].map((seed) => gainsOfReserve({ ...world, ...budgets }, seed, 0.3, 7));
  const missOf = (way: string) => mean(runs.map((run) => Math.abs(run[way] - run.truth)));
  expect(missOf('split')).toBeLessThan(missOf('shared') / 2);
});
