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

test('small budgets sit out of the holdout for the time that its extra clicks would have cost them', () => {
  const split = new BudgetSplit();
  const plan = { multiplier: 1, budgetMicros: 20_000, capMicros: undefined, ceilingMicros: 10_000 };
  const pricedOut = { expectedMicros: 1e-6, expectedClicks: 1e-10, wins: 1 };
  // It wins nothing under the model, and a click a day without. Its first click would end its day.
  split.groups.merge(['', 0, 2]);
  split.campaigns.merge(['boots', 0, 20_000, 2]);
  const first = split.planFor('boots', { ...plan, ceilingMicros: 9_999 }, pricedOut, 0);
  expect(first.small?.lostShare).toBeCloseTo(Math.exp(-1), 6);

  split.countWin('boots', first, { isHoldout: true, holdoutShare: 0.05 }, 0.1, 10_000, 0);
  for (const [key, row] of split.groups.takeUnshared()) split.groups.merge([key, ...row] as never);
  const plans = Array.from({ length: 2000 }, (_, at) => split.planFor(`c${at}`, plan, USUAL, 0));
  expect(plans.filter(({ multiplier }) => multiplier === 0).length / 2000).toBeCloseTo(Math.exp(-1), 1);
});
