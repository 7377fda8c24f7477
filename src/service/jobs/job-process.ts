import { fork } from 'node:child_process';
import { constants, setPriority } from 'node:os';
import type { JobMessage, JobOrder } from './job.js';

export type JobEnding = Extract<JobMessage, { type: 'done' | 'failed' }> | { type: 'lost' };

/** One run of a job in a process of its own, with the latest that it has reported. */
export class JobProcess {
  progress = { share: 0, stage: 'starting' };
  checkpoint: Uint8Array | undefined;
  readonly ending: Promise<JobEnding>;
  private readonly child = fork(new URL('worker.js', import.meta.url), {
    serialization: 'advanced',
    execArgv: [],
  });

  constructor(order: JobOrder) {
    // Auctions come first when cores are short. The lowest priority would starve it on a busy machine.
    if (this.child.pid) setPriority(this.child.pid, constants.priority.PRIORITY_BELOW_NORMAL);
    this.ending = new Promise<JobEnding>((resolve) => {
      this.child.on('message', (message: JobMessage) => {
        if (message.type === 'progress') this.progress = message;
        else if (message.type === 'checkpoint') this.checkpoint = message.state;
        else resolve(message);
      });
      this.child.on('error', () => resolve({ type: 'lost' }));
      this.child.on('exit', () => resolve({ type: 'lost' }));
    }).finally(() => this.kill());
    this.child.send(order);
  }

  /** Runs work that has no lease, and kills it when its time is up. */
  static runWithin(seconds: number, order: JobOrder): Promise<JobEnding> {
    const worker = new JobProcess(order);
    const deadline = setTimeout(() => worker.kill(), seconds * 1000);
    return worker.ending.finally(() => clearTimeout(deadline));
  }

  kill(): void {
    this.child.kill('SIGKILL');
  }
}
