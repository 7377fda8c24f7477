import { type BaseRequest, type Clearing, type Format, LongSearch } from '../../core/contracts/format.js';
import { Problem, type ProblemBody } from '../../core/base/problem.js';
import { type Claim, ThreadPool } from '../../platform/runtime/thread-pool.js';
import { nextTurn } from '../../platform/runtime/turns.js';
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
  claim: Claim,
): Clearing | Promise<Clearing> {
  try {
    return format.clear(request, context);
  } catch (error) {
    if (!(error instanceof LongSearch)) throw error;
    const threads = format.needsSolver?.(request) ? SOLVER_THREADS : THREADS;
    return clearOnThread(
      threads,
      { request, context: { ...context, model: context.model && parameters } },
      claim,
    );
  }
}

async function clearOnThread(threads: ThreadPool, task: Task, claim: Claim): Promise<Clearing> {
  // Copying a large auction to the thread takes a turn of its own.
  await nextTurn();
  const result = await threads.run<Clearing | ProblemBody>('clear', task, claim);
  await nextTurn();
  if ('code' in result) throw new Problem(result.code, result.detail);
  return result;
}
