import { expect, test, vi } from 'vitest';
import { Solver } from '../../../dist/service/autobidders/solver.js';
import { chooseBid, newAccount } from '../../../dist/core/bidding/autobidder/account.js';
import { planOf } from '../../../dist/core/bidding/autobidder/settings.js';
import { ThreadPool } from '../../../dist/platform/runtime/thread-pool.js';

test.for([
  { maxUnits: 2, handedOver: 0 },
  { maxUnits: 20, handedOver: 1 },
])(
  'only a large solve leaves the serving thread, and its bid is the same: $maxUnits units',
  async ({ maxUnits, handedOver }, { onTestFinished }) => {
    const [solver, run] = [new Solver(), vi.spyOn(ThreadPool.prototype, 'run')];
    onTestFinished(() => run.mockRestore());
    onTestFinished(() => solver.onApplicationShutdown());
    const plan = planOf({
      maxUnits,
      priceStep: 0.01,
      maxValue: 1,
      alpha: 0.5,
      rounds: 100,
      feedback: 'full',
      learner: 'exponential-weights',
    });
    const valuesMicros = Array(maxUnits).fill(1_000_000);
    expect(await solver.bid({ plan, account: newAccount() }, valuesMicros)).toEqual(
      chooseBid(plan, newAccount(), valuesMicros),
    );
    expect(run).toHaveBeenCalledTimes(handedOver);
  },
);
