/** The loop that every learner trains in. It reports progress, saves checkpoints and resumes from them. */
import { deserialize, serialize } from 'node:v8';
import type { Random } from '../base/random.js';

/** An interrupted refit repeats at most a tenth of its training, for ten writes of up to a few megabytes. */
const CHECKPOINTS = 10;

export interface Training<State> {
  /** Steps count from 0. */
  step(step: number, random: Random): void | Promise<void>;
  /** All that the steps have changed, as plain data and typed arrays. */
  save(): State;
}

interface Job {
  /** The words that go with its progress. */
  stage: string;
  steps: number;
  /** JSON that fixes the shape of the state. A checkpoint of another shape is not used. */
  shape: unknown;
}

interface Context {
  random: Random;
  checkpoint?: Uint8Array;
  saveCheckpoint(state: Uint8Array): Promise<void>;
  reportProgress(share: number, stage: string): void;
}

interface Checkpoint<State> {
  key: string;
  stepsDone: number;
  /** How many random numbers those steps drew. */
  draws: number;
  state: State;
}

/**
 * Returns the finished training. With the same samples and seed, a resumed run ends exactly as an unbroken one,
 * provided that `start` draws as many random numbers with a saved state as without.
 */
export async function runTraining<State, Run extends Training<State>>(
  { stage, steps, shape }: Job,
  start: (saved: State | undefined) => Run | Promise<Run>,
  context: Context,
): Promise<Run> {
  const key = JSON.stringify([stage, steps, shape]);
  const saved = readCheckpoint<State>(context.checkpoint, key);
  const training = await start(saved?.state);
  let draws = 0;
  const random: Random = () => {
    draws++;
    return context.random();
  };
  // A generator's state cannot be saved, so it is wound forward to where the checkpoint left it.
  for (let left = saved?.draws ?? 0; left > 0; left--) random();
  for (let stepsDone = saved?.stepsDone ?? 0; stepsDone < steps;) {
    await training.step(stepsDone++, random);
    context.reportProgress(stepsDone / steps, stage);
    if (stepsDone % Math.ceil(steps / CHECKPOINTS) !== 0) continue;
    const checkpoint: Checkpoint<State> = { key, stepsDone, draws, state: training.save() };
    await context.saveCheckpoint(serialize(checkpoint));
  }
  return training;
}

/** A checkpoint only saves time. If it is damaged, or from another release or job, training starts again. */
function readCheckpoint<State>(bytes: Uint8Array | undefined, key: string): Checkpoint<State> | undefined {
  try {
    // Typed arrays come back as views of the bytes, and training changes them, so it gets a copy.
    const saved: Checkpoint<State> | undefined = bytes && deserialize(Buffer.from(bytes));
    return saved?.key === key ? saved : undefined;
  } catch {
    return undefined;
  }
}
