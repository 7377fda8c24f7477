import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { log } from './log.js';

export interface Loop {
  /** Runs the work again without waiting out the interval. */
  wake(): void;
}

/** Work that repeats for as long as the service runs. A round that fails is logged and tried again. */
@Injectable()
export class Background implements OnApplicationShutdown {
  private stopping = false;
  private readonly loops: (Loop & { finished: Promise<void> })[] = [];

  /** `work` returns true when more is waiting, and then runs again at once. */
  repeat(name: string, intervalMs: number, work: () => Promise<boolean | void>): Loop {
    let pause = new AbortController();
    const run = async (): Promise<void> => {
      let lastFailure = '';
      while (!this.stopping) {
        pause = new AbortController();
        let hasMore: boolean | void = false;
        try {
          hasMore = await work();
          lastFailure = '';
        } catch (err) {
          // An outage would otherwise fill the log with one line.
          if (String(err) !== lastFailure) log.error({ err }, `${name} failed, and will be tried again`);
          lastFailure = String(err);
        }
        if (!hasMore) await sleep(intervalMs, undefined, { signal: pause.signal }).catch(() => {});
      }
    };
    const loop = { wake: (): void => pause.abort(), finished: run() };
    this.loops.push(loop);
    return loop;
  }

  async onApplicationShutdown(): Promise<void> {
    this.stopping = true;
    for (const loop of this.loops) loop.wake();
    await Promise.all(this.loops.map((loop) => loop.finished));
  }
}

/** Lets callers share runs of `work`. Each is given a run that starts after its call, and runs never overlap. */
export function coalesced<Result>(work: () => Promise<Result>): () => Promise<Result> {
  let current: Promise<unknown> = Promise.resolve();
  let next: Promise<Result> | undefined;
  const start = (): Promise<Result> => {
    next = undefined;
    return (current = work());
  };
  return () => (next ??= current.then(start, start));
}

/** Works through all of the items, so that one's failure holds up none after it, and then throws the first failure. */
export async function forEachDespiteFailures<Item>(
  items: Iterable<Item>,
  work: (item: Item) => Promise<void>,
): Promise<void> {
  const failures: unknown[] = [];
  for (const item of items) await work(item).catch((error: unknown) => failures.push(error));
  if (failures.length > 0) throw failures[0];
}
