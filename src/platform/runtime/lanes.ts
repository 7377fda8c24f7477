import { Batcher } from './batcher.js';

/** Work for one commit stops after this long, so that no lock is held, and no caller kept, for much longer. */
const SLICE_MS = 100;

/** Does `each` for the first items, as many as fit in a slice of time and at least one. */
export async function forOneSlice<Item, Result>(
  items: Item[],
  each: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const [results, endMs] = [[] as Result[], performance.now() + SLICE_MS];
  do results.push(await each(items[results.length]));
  while (results.length < items.length && performance.now() < endMs);
  return results;
}

/** A group commit for each key, so that slow work holds up only its own callers. */
export class Lanes<Item, Result> {
  private readonly lanes = new Map<string, { batcher: Batcher<Item, Result>; callers: number }>();

  /** `commitSome` commits the first items, and gives their results. */
  constructor(private readonly commitSome: (items: Item[]) => Promise<Result[]>) {}

  async submit(key: string, items: Item[], bytes = 0): Promise<Result[]> {
    const lane = this.lanes.get(key) ?? {
      batcher: new Batcher((all: Item[]) => this.commitAll(all)),
      callers: 0,
    };
    this.lanes.set(key, lane);
    lane.callers++;
    try {
      return await lane.batcher.submit(items, bytes);
    } finally {
      if (--lane.callers === 0) this.lanes.delete(key);
    }
  }

  private async commitAll(items: Item[]): Promise<Result[]> {
    const results: Result[] = [];
    while (results.length < items.length)
      results.push(...(await this.commitSome(items.slice(results.length))));
    return results;
  }
}
