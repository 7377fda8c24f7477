import { type ChildProcess, fork } from 'node:child_process';
import { constants, setPriority } from 'node:os';
import { OUT_OF_MEMORY_SIGNAL } from '../../files/memory-bound.js';
import type { JobMessage, JobOrder } from './job.js';

export type JobEnding = Extract<JobMessage, { type: 'done' | 'failed' }> | { type: 'lost' };

export interface JobLimits {
  megabytes: number;
  seconds: number;
}

/** One run of a job in a process of its own, with the latest that it has reported. Past a limit, it fails. */
export class JobProcess {
  progress = { share: 0, stage: 'starting' };
  checkpoint: Uint8Array | undefined;
  readonly ending: Promise<JobEnding>;
  private readonly child: ChildProcess;

  constructor(order: JobOrder, { megabytes, seconds }: JobLimits) {
    this.child = fork(new URL('worker.js', import.meta.url), [String(megabytes)], {
      serialization: 'advanced',
      execArgv: [`--max-old-space-size=${megabytes}`],
    });
    // Auctions come first when cores are short. The lowest priority would starve it on a busy machine.
    if (this.child.pid) setPriority(this.child.pid, constants.priority.PRIORITY_BELOW_NORMAL);
    let deadline: NodeJS.Timeout;
    this.ending = new Promise<JobEnding>((resolve) => {
      const passed = (limit: string, code: 'too-large' | 'overloaded'): void =>
        resolve({
          type: 'failed',
          code,
          reason: `it passed its limit of ${limit}, at the stage "${this.progress.stage}"`,
        });
      deadline = setTimeout(() => passed(`${seconds} seconds`, 'overloaded'), seconds * 1000);
      this.child.on('message', (message: JobMessage) => {
        if (message.type === 'progress') this.progress = message;
        else if (message.type === 'checkpoint') this.checkpoint = message.state;
        else resolve(message);
      });
      this.child.on('error', () => resolve({ type: 'lost' }));
      this.child.on('exit', (_, signal) => {
        if (signal === OUT_OF_MEMORY_SIGNAL) passed(`${megabytes} MB of memory (JOB_MEMORY_MB)`, 'too-large');
        else resolve({ type: 'lost' });
      });
    }).finally(() => {
      clearTimeout(deadline);
      this.kill();
    });
    this.child.send(order);
  }

  kill(): void {
    this.child.kill('SIGKILL');
  }
}
