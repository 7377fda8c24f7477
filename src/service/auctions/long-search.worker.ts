import { Problem, type ProblemBody } from '../../core/base/problem.js';
import type { BaseRequest, Clearing, ClearingContext } from '../../core/contracts/format.js';
import type { BaseSettings } from '../../core/contracts/settings.js';
import { formatNamed } from '../../core/formats/registry.js';

export interface Task {
  request: BaseRequest;
  /** Its `model` is the model's parameters. */
  context: ClearingContext<BaseSettings, unknown, unknown>;
}

/** A refusal is returned, since a thrown one would reach the other thread as a plain error. */
export async function clear({ request, context }: Task): Promise<Clearing | ProblemBody> {
  const format = formatNamed(context.settings.format);
  const model = context.model && (await format.loadModel({ parameters: context.model }));
  if (format.needsSolver?.(request)) await format.loadSolver?.();
  try {
    return format.clear(request, { ...context, model, isHurried: false });
  } catch (error) {
    if (error instanceof Problem) return error.toJSON();
    throw error;
  }
}
