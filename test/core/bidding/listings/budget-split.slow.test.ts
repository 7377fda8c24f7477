import { expect, test } from 'vitest';
import { gainsOfReserve } from './support.js';

test('with its own budgets, the holdout shows that a reserve adds nothing where every budget is spent', () => {
  const world = { sellers: 40, categories: 2, searchesPerDay: 3000, clickRate: 0.1, itemsPerSearch: 6 };
  const { truth, shared, split } = gainsOfReserve(
    { ...world, targetShare: 0, budgetShare: 1, budgetScale: 0.15 },
    1,
    0.3,
    7,
  );
  expect(Math.abs(truth)).toBeLessThan(0.03);
  expect(Math.abs(shared - truth)).toBeGreaterThan(0.05);
  expect(Math.abs(split - truth)).toBeLessThan(0.03);
});
