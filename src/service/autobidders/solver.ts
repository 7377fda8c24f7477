import { setImmediate } from 'node:timers/promises';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { type Account, type Bid, chooseBid } from '../../core/bidding/autobidder/account.js';
import type { Terms } from '../../core/bidding/autobidder/grid.js';
import type { LadderRequest, NextLadder } from '../../core/bidding/autobidder/next-ladder.js';
import { nodesPerRound, type Plan } from '../../core/bidding/autobidder/settings.js';
import type { statusOf } from '../../core/bidding/autobidder/status.js';
import { ThreadPool } from '../../platform/runtime/thread-pool.js';
import type { Autobidder } from './autobidder-store.js';

/** About half a millisecond of solving. */
const INLINE_NODES_MAX = 70_000;

/** Runs small solves in place and large ones on other threads, so that auctions never wait long for either. */
@Injectable()
export class Solver implements OnApplicationShutdown {
  private readonly threads = new ThreadPool(new URL('solver.worker.js', import.meta.url));
  private nodesSincePause = 0;

  async bid({ plan, account }: Autobidder, valuesMicros: number[], terms?: Terms): Promise<Bid> {
    const nodes = nodesPerRound(plan);
    if (nodes > INLINE_NODES_MAX) return this.threads.run('bid', { plan, account, valuesMicros, terms });
    // Even the smallest round costs something.
    this.nodesSincePause += nodes + INLINE_NODES_MAX / 20;
    if (this.nodesSincePause > 2 * INLINE_NODES_MAX) {
      this.nodesSincePause = 0;
      await setImmediate();
    }
    return chooseBid(plan, account, valuesMicros, terms);
  }

  status({ plan, account }: Autobidder): Promise<ReturnType<typeof statusOf>> {
    return this.threads.run('status', { plan, account });
  }

  watch(plan: Plan, pricesToBeatMicros: number[][]): Promise<Account> {
    return this.threads.run('watch', { plan, pricesToBeatMicros });
  }

  ladder(request: LadderRequest, pricesToBeatMicros: number[][]): Promise<NextLadder> {
    return this.threads.run('ladder', { request, pricesToBeatMicros });
  }

  async onApplicationShutdown(): Promise<void> {
    await this.threads.close();
  }
}
