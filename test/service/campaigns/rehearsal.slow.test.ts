import { expect, test } from 'vitest';
import { hasPostgres } from '../../support/postgres.js';
import { lacks } from '../../support/processes.js';
import { rehearse } from './rehearsal.js';

test.skipIf(lacks('Postgres', hasPostgres))(
  'a marketplace that follows the guide passes no budget, and every statement matches its own books',
  { timeout: 300_000 },
  async () => {
    // Searches have few rivals, so that a reserve gains and a model enters service.
    const world = {
      sellers: 200,
      categories: 4,
      searchesPerDay: 400,
      itemsPerSearch: 4,
      clickRate: 0.15,
      budgetScale: 2,
    };
    const { faults, learning, twin, added, trulyAdded } = await rehearse({
      world,
      seed: 1,
      days: 10,
      refitDays: 2,
      allowance: 10,
    });
    expect(faults).toEqual([]);
    // The checks mean little unless budgets ran out.
    for (const { dailyBudgetsSpent, allowancesSpent } of [learning, twin]) {
      expect(dailyBudgetsSpent).toBeGreaterThan(10);
      expect(allowancesSpent).toBeGreaterThan(2);
    }
    expect(learning.promoted).toBeGreaterThan(0);
    // The market's draws differ from run to run, and a right interval misses one time in twenty. This is three deviations.
    expect(Math.abs(trulyAdded - added.estimate)).toBeLessThan(1.5 * (added.high - added.estimate));
    expect(added.low).toBeGreaterThan(0);
  },
);
