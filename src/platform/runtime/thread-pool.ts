import { availableParallelism } from 'node:os';
import type { Piscina } from 'piscina';
import { Problem } from '../../core/base/problem.js';

const THREAD_IDLE_MS = 30_000;
/** A task that nobody waits for is stopped within this time. Most end sooner, which saves starting another thread. */
const DESERTION_CHECK_MS = 1_000;

/** Whoever waits for an answer. A request's socket is one. */
export interface Waiter {
  readonly destroyed: boolean;
}

/** Whom a task is done for. */
export interface Claim {
  /** A market or the like. Owners take turns, and none gets all the threads. */
  owner: string | number;
  waiter?: Waiter;
}

export const CALLER_LEFT = new Problem('too-slow', 'the caller left before the answer');

/** One owner's tasks. */
interface Share {
  /** Each starts its task. */
  queue: (() => void)[];
  running: number;
  /** Its place in the order of starts. */
  lastStart: number;
}

/** Runs the functions that a module exports on other threads, which start when there is work for them. */
export class ThreadPool {
  private pool?: Promise<Piscina>;
  /** The service's own work is under `undefined`. */
  private readonly shares = new Map<Claim['owner'] | undefined, Share>();
  private running = 0;
  private starts = 0;

  constructor(
    private readonly file: URL,
    private readonly threadsMax = Math.max(2, Math.min(4, availableParallelism() - 1)),
  ) {}

  async run<Result>(name: string, task: object, { owner, waiter }: Partial<Claim> = {}): Promise<Result> {
    const share = this.shares.get(owner) ?? { queue: [], running: 0, lastStart: 0 };
    this.shares.set(owner, share);
    await new Promise<void>((start) => {
      share.queue.push(start);
      this.startNext();
    });
    try {
      if (waiter?.destroyed) throw CALLER_LEFT;
      return await this.runNow(name, task, waiter);
    } finally {
      this.running--;
      if (--share.running + share.queue.length === 0) this.shares.delete(owner);
      this.startNext();
    }
  }

  async close(): Promise<void> {
    await (await this.pool)?.destroy();
  }

  /** A free thread goes to the owner that has waited longest since its last. */
  private startNext(): void {
    if (this.running === this.threadsMax) return;
    let next: Share | undefined;
    for (const [owner, share] of this.shares) {
      const isSated = owner !== undefined && share.running === this.threadsMax - 1;
      if (share.queue.length > 0 && !isSated && share.lastStart < (next?.lastStart ?? Infinity)) next = share;
    }
    if (!next) return;
    this.running++;
    next.running++;
    next.lastStart = ++this.starts;
    next.queue.shift()!();
  }

  private async runNow<Result>(name: string, task: object, waiter: Waiter | undefined): Promise<Result> {
    const pool = await (this.pool ??= this.open());
    if (!waiter) return pool.run(task, { name });
    const desertion = new AbortController();
    const watch = setInterval(() => waiter.destroyed && desertion.abort(), DESERTION_CHECK_MS);
    try {
      return await pool.run(task, { name, signal: desertion.signal });
    } catch (error) {
      throw desertion.signal.aborted ? CALLER_LEFT : error;
    } finally {
      clearInterval(watch);
    }
  }

  private async open(): Promise<Piscina> {
    const { Piscina } = await import('piscina');
    return new Piscina({
      filename: this.file.href,
      minThreads: 0,
      maxThreads: this.threadsMax,
      idleTimeout: THREAD_IDLE_MS,
      // Each thread would otherwise take up to 48 MB for its young generation alone.
      resourceLimits: { maxYoungGenerationSizeMb: 8 },
    });
  }
}
