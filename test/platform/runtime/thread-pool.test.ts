import { expect, onTestFinished, test } from 'vitest';
import { type Claim, ThreadPool } from '../../../src/platform/runtime/thread-pool.js';
import { until } from '../../support/processes.js';

function twoThreads() {
  const pool = new ThreadPool(new URL('held.worker.mjs', import.meta.url), 2);
  onTestFinished(() => pool.close());
  return (claim: Claim) => {
    const state = new Int32Array(new SharedArrayBuffer(8));
    const ended = pool.run('hold', { state }, claim).then(() => 'done', String);
    const hasStarted = () => Atomics.load(state, 0) === 1;
    const finish = () => {
      Atomics.store(state, 1, 1);
      Atomics.notify(state, 1);
      return ended;
    };
    return { hasStarted, started: () => until('a start', hasStarted), ended, finish };
  };
}

test('one owner never takes the last thread, and owners take turns', async () => {
  const ask = twoThreads();
  const [a1, a2, b1, b2, c1] = ['a', 'a', 'b', 'b', 'c'].map((owner) => ask({ owner }));
  await Promise.all([a1.started(), b1.started()]);
  await a1.finish();
  await c1.started();
  expect([a2.hasStarted(), b2.hasStarted()]).toEqual([false, false]);
  await b1.finish();
  await a2.started();
  expect(b2.hasStarted()).toBe(false);
  expect(await Promise.all([a2, b2, c1].map(({ finish }) => finish()))).toEqual(['done', 'done', 'done']);
});

test('work that nobody waits for is stopped or never started, and the rest goes on', async () => {
  const ask = twoThreads();
  const waiter = { destroyed: false };
  const [running, queued, wanted] = [waiter, waiter, undefined].map((own) =>
    ask({ owner: 'a', waiter: own }),
  );
  await running.started();
  waiter.destroyed = true;
  expect(await running.ended).toContain('the caller left');
  expect(await queued.ended).toContain('the caller left');
  expect(queued.hasStarted()).toBe(false);
  expect(await wanted.finish()).toBe('done');
});
