import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Batcher } from '../../../src/platform/runtime/batcher.js';

test('a second flush starts only for many items, and each caller gets its own results in any order of ending', async () => {
  const flushes: (() => void)[] = [];
  const batcher = new Batcher(
    (items: number[]) =>
      new Promise<number[]>((resolve) => flushes.push(() => resolve(items.map((item) => -item)))),
    2,
  );
  const submissions = [[1], [2], Array<number>(100).fill(3), Array<number>(100).fill(4)];
  const [results, started] = [[] as Promise<number[]>[], [] as number[]];
  for (const items of submissions) {
    results.push(batcher.submit(items));
    await nextTurn();
    started.push(flushes.length);
  }
  expect(started).toEqual([1, 1, 2, 2]);
  for (const index of [1, 2, 0]) {
    flushes[index]();
    await nextTurn();
  }
  expect(await Promise.all(results)).toEqual(submissions.map((items) => items.map((item) => -item)));
});
