import { expect, test } from 'vitest';
import { BudgetSplit } from '../../../../src/core/bidding/listings/budget-split.js';

const USUAL = { expectedMicros: 10_000, expectedClicks: 1, wins: 10 };

/** The holdout's plan for a campaign that has won there, before the holdout's traffic is known. */
function planAfterWins(budgetMicros: number) {
  const split = new BudgetSplit();
  split.campaigns.merge(['boots', 0, 6_000]);
  return split.planFor(
    'boots',
    { multiplier: 1, budgetMicros, capMicros: undefined, ceilingMicros: Infinity },
    USUAL,
    0,
  );
}

test('the holdout holds back a campaign that is ahead of its share, and never one without a budget', () => {
  expect(planAfterWins(50_000)).toMatchObject({ multiplier: 0.5, ownBudgetMicros: 50_000 });
  expect(planAfterWins(Infinity)).toMatchObject({ multiplier: 1, ownBudgetMicros: 0 });
});
