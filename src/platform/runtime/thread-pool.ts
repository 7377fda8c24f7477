import { availableParallelism } from 'node:os';
import type { Piscina } from 'piscina';

const THREAD_IDLE_MS = 30_000;

/** Runs the functions that a module exports on other threads, which start when there is work for them. */
export class ThreadPool {
  private pool?: Promise<Piscina>;

  constructor(private readonly file: URL) {}

  async run<Result>(name: string, task: object): Promise<Result> {
    this.pool ??= import('piscina').then(
      ({ Piscina }) =>
        new Piscina({
          filename: this.file.href,
          minThreads: 0,
          maxThreads: Math.max(2, Math.min(4, availableParallelism() - 1)),
          idleTimeout: THREAD_IDLE_MS,
          // Each thread would otherwise take up to 48 MB for its young generation alone.
          resourceLimits: { maxYoungGenerationSizeMb: 8 },
        }),
    );
    return (await this.pool).run(task, { name });
  }

  async close(): Promise<void> {
    await (await this.pool)?.destroy();
  }
}
