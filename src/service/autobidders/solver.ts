import { setImmediate } from 'node:timers/promises';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { type Account, type Bid, chooseBid } from '../../core/bidding/autobidder/account.js';
import type { Terms } from '../../core/bidding/autobidder/grid.js';
import type { LadderRequest, NextLadder } from '../../core/bidding/autobidder/next-ladder.js';
import { nodesPerRound } from '../../core/bidding/autobidder/settings.js';
import type { statusOf } from '../../core/bidding/autobidder/status.js';
import { ThreadPool, type Waiter } from '../../platform/runtime/thread-pool.js';
import type { Autobidder } from './autobidder-store.js';

/** About half a millisecond of solving. */
const INLINE_NODES_MAX = 70_000;
/** Ladders for files belong to no autobidder, so they share one owner's turns. No name is empty. */
const LADDERS = '';

/** Runs small solves in place and large ones on other threads, so that auctions never wait long for either. */
@Injectable()
export class Solver implements OnApplicationShutdown {
  private readonly threads = new ThreadPool(new URL('solver.worker.js', import.meta.url));
  private nodesSincePause = 0;

  async bid({ name, plan, account }: Autobidder, valuesMicros: number[], terms?: Terms): Promise<Bid> {
    const nodes = nodesPerRound(plan);
    if (nodes > INLINE_NODES_MAX)
      return this.threads.run('bid', { plan, account, valuesMicros, terms }, { owner: name });
    // Even the smallest round costs something.
    this.nodesSincePause += nodes + INLINE_NODES_MAX / 20;
    if (this.nodesSincePause > 2 * INLINE_NODES_MAX) {
      this.nodesSincePause = 0;
      await setImmediate();
    }
    return chooseBid(plan, account, valuesMicros, terms);
  }

  status({ name, plan, account }: Autobidder): Promise<ReturnType<typeof statusOf>> {
    return this.threads.run('status', { plan, account }, { owner: name });
  }

  watch({ name, plan }: Autobidder, pricesToBeatMicros: number[][]): Promise<Account> {
    return this.threads.run('watch', { plan, pricesToBeatMicros }, { owner: name });
  }

  ladder(request: LadderRequest, pricesToBeatMicros: number[][], waiter: Waiter): Promise<NextLadder> {
    return this.threads.run('ladder', { request, pricesToBeatMicros }, { owner: LADDERS, waiter });
  }

  async onApplicationShutdown(): Promise<void> {
    await this.threads.close();
  }
}
