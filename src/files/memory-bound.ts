import { Worker } from 'node:worker_threads';

/** It ends a process, and tells its parent that memory was the cause. */
export const OUT_OF_MEMORY_SIGNAL = 'SIGUSR2';

/** Ends this process once it is too large. The heap's limit leaves out buffers, and work may hold the main thread. */
export function boundMemory(bytesMax: number): void {
  const watch = `setInterval(() => {
    if (process.memoryUsage.rss() > ${bytesMax}) process.kill(process.pid, '${OUT_OF_MEMORY_SIGNAL}');
  }, 10)`;
  new Worker(watch, { eval: true }).unref();
}
