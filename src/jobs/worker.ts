// The process that does one job. Its heap and its CPU time are apart from those that serve auctions.
import { formatNamed } from '../core/formats.js';
import { Problem } from '../core/problem.js';
import { Sql } from '../database/sql.js';
import { log } from '../runtime/log.js';
import type { JobContext, JobMessage, JobOrder } from './job.js';

/** The work of each kind of job. What follows it in the service is a `JobHandler`. */
const WORK: Record<string, () => Promise<{ work(context: JobContext): Promise<unknown> }>> = {
  audit: () => import('../audits/audit.work.js'),
  'learning-curve': () => import('../refits/learning-curve.work.js'),
  'signal-check': () => import('../models/signal-check.work.js'),
  preview: () => import('../previews/preview.work.js'),
  refit: () => import('../refits/refit.work.js'),
};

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
  let reportedAtMs = 0;
  const context: JobContext = {
    ...order,
    format: formatNamed(order.market.settings.format),
    sql: new Sql({ ...connection, connections: 1, timeoutMs: QUERY_TIMEOUT_MS }),
    reportProgress(share, stage) {
      if (Date.now() - reportedAtMs < PROGRESS_INTERVAL_MS) return;
      reportedAtMs = Date.now();
      void send({ type: 'progress', share, stage });
    },
    saveCheckpoint: (state) => send({ type: 'checkpoint', state }),
  };
  try {
    return { type: 'done', output: await (await WORK[order.kind]()).work(context) };
  } catch (err) {
    if (err instanceof Problem) return { type: 'failed', reason: err.message, code: err.code };
    log.error({ err, kind: order.kind, market: order.market.name }, 'a job failed');
    return { type: 'failed', reason: (err as Error).message };
  }
}

// A terminal's Ctrl-C reaches this process too. The service decides when it stops.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});
process.on('disconnect', () => process.exit());
process.once('message', (order: JobOrder) => void run(order).then(send));
