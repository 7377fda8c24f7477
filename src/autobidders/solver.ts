import { availableParallelism } from 'node:os';
import { setImmediate } from 'node:timers/promises';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import type { Piscina } from 'piscina';
import { type Bid, chooseBid } from '../core/autobidder/account.js';
import { nodesPerRound } from '../core/autobidder/settings.js';
import type { statusOf } from '../core/autobidder/status.js';
import type { Autobidder } from './autobidder-store.js';

/** About half a millisecond of solving. */
const INLINE_NODES_MAX = 70_000;
const THREAD_IDLE_MS = 30_000;

/** Runs small solves in place and large ones on other threads, so that auctions never wait long for either. */
@Injectable()
export class Solver implements OnApplicationShutdown {
  private pool?: Promise<Piscina>;
  private nodesSincePause = 0;

  async bid({ plan, account }: Autobidder, valuesMicros: number[]): Promise<Bid> {
    const nodes = nodesPerRound(plan);
    if (nodes > INLINE_NODES_MAX) return this.onThread('bid', { plan, account, valuesMicros });
    // Even the smallest round costs something.
    this.nodesSincePause += nodes + INLINE_NODES_MAX / 20;
    if (this.nodesSincePause > 2 * INLINE_NODES_MAX) {
      this.nodesSincePause = 0;
      await setImmediate();
    }
    return chooseBid(plan, account, valuesMicros);
  }

  status({ plan, account }: Autobidder): Promise<ReturnType<typeof statusOf>> {
    return this.onThread('status', { plan, account });
  }

  async onApplicationShutdown(): Promise<void> {
    await (await this.pool)?.destroy();
  }

  private async onThread<Result>(name: string, task: object): Promise<Result> {
    this.pool ??= import('piscina').then(
      ({ Piscina }) =>
        new Piscina({
          filename: new URL('solver.worker.js', import.meta.url).href,
          minThreads: 0,
          maxThreads: Math.max(2, Math.min(4, availableParallelism() - 1)),
          idleTimeout: THREAD_IDLE_MS,
        }),
    );
    return (await this.pool).run(task, { name });
  }
}
