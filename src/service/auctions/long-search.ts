import { type BaseRequest, type Clearing, type Format, LongSearch } from '../../core/contracts/format.js';
import { Problem, type ProblemBody } from '../../core/base/problem.js';
import { ThreadPool } from '../../platform/runtime/thread-pool.js';
import type { Task } from './long-search.worker.js';

const THREADS = new ThreadPool(new URL('long-search.worker.js', import.meta.url));
/** A solver may take a minute, which searches of under a second must not wait for. */
const SOLVER_THREADS = new ThreadPool(new URL('long-search.worker.js', import.meta.url));

/** Clears in place, unless that would hold up other auctions. `parameters` are those of the context's model. */
export function clearWithoutStalling(
  format: Format,
  request: BaseRequest,
  context: Task['context'],
  parameters: unknown,
): Clearing | Promise<Clearing> {
  try {
    return format.clear(request, context);
  } catch (error) {
    if (!(error instanceof LongSearch)) throw error;
    const threads = format.loadSolver ? SOLVER_THREADS : THREADS;
    return clearOnThread(threads, { request, context: { ...context, model: context.model && parameters } });
  }
}

async function clearOnThread(threads: ThreadPool, task: Task): Promise<Clearing> {
  const result = await threads.run<Clearing | ProblemBody>('clear', task);
  if ('code' in result) throw new Problem(result.code, result.detail);
  return result;
}
