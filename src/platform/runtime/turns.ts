// Long work on the serving thread is cut into turns, between which other requests are served.

const TURN_MS = 5;

const paused: (() => void)[] = [];

/** Waits until sockets have been read. Only one waiter goes on in each round of the event loop, however many there are. */
export function nextTurn(): Promise<void> {
  return new Promise((resume) => {
    // A single immediate could still run in this round.
    if (paused.push(resume) === 1) setImmediate(setImmediate, resumeOne);
  });
}

function resumeOne(): void {
  paused.shift()!();
  if (paused.length > 0) setImmediate(resumeOne);
}

/** For a loop: `if (turn.isOver) await turn.next()`. */
export class Turn {
  private endsMs = performance.now() + TURN_MS;

  get isOver(): boolean {
    return performance.now() >= this.endsMs;
  }

  async next(): Promise<void> {
    await nextTurn();
    this.endsMs = performance.now() + TURN_MS;
  }
}

export async function mapInTurns<Item, Result>(
  items: Iterable<Item>,
  work: (item: Item, at: number) => Result | Promise<Result>,
): Promise<Result[]> {
  const [results, turn] = [[] as Result[], new Turn()];
  for (const item of items) {
    if (turn.isOver) await turn.next();
    const result = work(item, results.length);
    results.push(result instanceof Promise ? await result : result);
  }
  return results;
}

/** Runs a generator that yields wherever it may pause. The pure core takes turns in this way. */
export async function inTurns<Result>(steps: Generator<unknown, Result>): Promise<Result> {
  const turn = new Turn();
  for (;;) {
    const { done, value } = steps.next();
    if (done) return value;
    if (turn.isOver) await turn.next();
  }
}
