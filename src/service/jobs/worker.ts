// The process that does one job. Its heap and its CPU time are apart from those that serve auctions.
import { Problem } from '../../core/base/problem.js';
import { formatNamed } from '../../core/formats/registry.js';
import { boundMemory } from '../../files/memory-bound.js';
import { Sql } from '../../platform/database/sql.js';
import { log } from '../../platform/runtime/log.js';
import type { JobContext, JobMessage, JobOrder } from './job.js';

const PROGRESS_INTERVAL_MS = 200;
/** Reading samples may wait behind auctions on the embedded database. */
const QUERY_TIMEOUT_MS = 120_000;

const parentId = process.ppid;

function send(message: JobMessage): Promise<void> {
  // Training can hold the thread for so long that the parent's going is only noticed here.
  if (process.ppid !== parentId) process.exit();
  return new Promise((resolve) => process.send!(message, () => resolve()));
}

async function run({ connection, ...order }: JobOrder): Promise<JobMessage> {
  let reportedAtMs = -Infinity;
  const context: JobContext = {
    ...order,
    format: formatNamed(order.market.settings.format),
    sql: new Sql({ ...connection, connections: 1, timeoutMs: QUERY_TIMEOUT_MS }),
    reportProgress(share, stage) {
      if (performance.now() - reportedAtMs < PROGRESS_INTERVAL_MS) return;
      reportedAtMs = performance.now();
      void send({ type: 'progress', share, stage });
    },
    saveCheckpoint: (state) => send({ type: 'checkpoint', state }),
  };
  try {
    const { work }: { work: (context: JobContext) => Promise<unknown> } = await import(order.workUrl);
    return { type: 'done', output: await work(context) };
  } catch (err) {
    if (err instanceof Problem) return { type: 'failed', reason: err.message, code: err.code };
    log.error({ err, work: order.workUrl, market: order.market.name }, 'a job failed');
    return { type: 'failed', reason: (err as Error).message };
  }
}

boundMemory(Number(process.argv[2]) * 1024 ** 2);
// A terminal's Ctrl-C reaches this process too. The service decides when it stops.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});
process.on('disconnect', () => process.exit());
process.once('message', (order: JobOrder) => void run(order).then(send));
