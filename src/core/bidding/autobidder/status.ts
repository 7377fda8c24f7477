import { type Static, Type } from '@sinclair/typebox';
import { fromMicros } from '../../base/money.js';
import { type Account, availableMicros, standingOf } from './account.js';
import { historyOf } from './spend-history.js';
import { hindsightUtilityMicros } from './regret.js';
import type { Plan } from './settings.js';

const Budgeted = (description: string): ReturnType<typeof Type.Unsafe<number | null>> =>
  Type.Unsafe<number | null>({
    type: ['number', 'null'],
    description: `${description} Null without a budget.`,
  });

const planned = Budgeted('What an even pace would have spent by then.');

export const Summary = Type.Object({
  learner: Type.String(),
  roundsBid: Type.Integer(),
  roundsSettled: Type.Integer(),
  pastAuctions: Type.Optional(Type.Integer({ description: 'Those that it learned from without bidding.' })),
  unitsWon: Type.Integer(),
  spent: Type.Number(),
  held: Type.Number({ description: 'What open bids would cost if all their units won.' }),
  available: Budgeted('The budget less what is spent and held.'),
  planned,
  utility: Type.Number({ description: 'The value won, less alpha times the spend.' }),
  multiplier: Type.Number({ description: 'What pacing adds to alpha.' }),
});

export const Status = Type.Object({
  ...Summary.properties,
  regret: Type.Number({
    description: 'An estimate of what the best fixed policy would have earned beyond this.',
  }),
  history: Type.Array(
    Type.Object({ rounds: Type.Integer(), spent: Type.Number(), planned, utility: Type.Number() }),
  ),
});

function plannedMicros(plan: Plan, rounds: number): number {
  return plan.budgetMicros === Infinity
    ? Infinity
    : Math.round(plan.budgetMicros * Math.min(1, rounds / plan.rounds));
}

const ifBudgeted = (micros: number): number | null => (micros === Infinity ? null : fromMicros(micros));

export function summaryOf(plan: Plan, account: Account): Static<typeof Summary> {
  const { roundsBid, roundsSettled, pastAuctions, unitsWon, multiplier } = account;
  const { spentMicros, utilityMicros } = standingOf(plan, account);
  return {
    learner: plan.learner,
    roundsBid,
    roundsSettled,
    pastAuctions,
    unitsWon,
    spent: fromMicros(spentMicros),
    held: fromMicros(Number(account.heldMicros)),
    available: ifBudgeted(availableMicros(plan, account)),
    planned: ifBudgeted(plannedMicros(plan, roundsSettled)),
    utility: fromMicros(utilityMicros),
    multiplier,
  };
}

/** Takes a few hundred solves. */
export function statusOf(plan: Plan, account: Account): Static<typeof Status> {
  const now = standingOf(plan, account);
  const allowedMicros = Math.max(now.spentMicros, plannedMicros(plan, now.rounds));
  return {
    ...summaryOf(plan, account),
    regret: fromMicros(hindsightUtilityMicros(plan, account.tables, allowedMicros) - now.utilityMicros),
    history: historyOf(account.tables, now).map(({ rounds, spentMicros, utilityMicros }) => ({
      rounds,
      spent: fromMicros(spentMicros),
      planned: ifBudgeted(plannedMicros(plan, rounds)),
      utility: fromMicros(utilityMicros),
    })),
  };
}
