import { Injectable } from '@nestjs/common';
import { fromMicros } from '../../core/base/money.js';
import { Problem } from '../../core/base/problem.js';
import { priceMicrosAt } from '../../core/bidding/autobidder/grid.js';
import { type PastAuction, pricesToBeatIn } from '../../core/bidding/autobidder/past-auctions.js';
import type { Plan } from '../../core/bidding/autobidder/settings.js';
import { type Autobidder, AutobidderStore, noSuchAutobidder } from './autobidder-store.js';
import { pricesInTurns } from './past-prices.js';
import { Solver } from './solver.js';

function unstarted(found: Map<string, Autobidder>, name: string): Autobidder {
  const autobidder = found.get(name);
  if (!autobidder) throw noSuchAutobidder(name);
  if (autobidder.account.roundsBid > 0)
    throw new Problem(
      'wrong-state',
      `${name} has already bid, and learns from past auctions only before that`,
    );
  return autobidder;
}

/** Teaches an autobidder from past auctions before its first bid, without spending its budget. */
@Injectable()
export class HeadStart {
  constructor(
    private readonly store: AutobidderStore,
    private readonly solver: Solver,
  ) {}

  /** Refuses an autobidder that has bid, so that no file is read in vain. */
  async planOf(name: string): Promise<Plan> {
    return unstarted(await this.store.load([name]), name).plan;
  }

  /** Replaces any head start that was given before. */
  give(
    name: string,
    auctions: PastAuction[],
    { lot, isDryRun }: { lot?: number; isDryRun: boolean },
  ): Promise<Autobidder> {
    return this.store.change([name], [], async (found) => {
      const before = unstarted(found, name);
      const { plan } = before;
      const floor = plan.skippedSteps > 0 ? fromMicros(priceMicrosAt(plan, 1)) : 0;
      const past = await pricesInTurns(auctions, (some) =>
        pricesToBeatIn(some, { unitCount: plan.unitCount, lot, floor }),
      );
      const started = { ...before, account: await this.solver.watch(before, past) };
      return { result: started, changed: isDryRun ? [] : [started] };
    });
  }
}
