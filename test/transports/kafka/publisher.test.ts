import { expect, onTestFinished, test, vi } from 'vitest';
import type { Queries } from '../../../src/platform/database/sql.js';
import type { TopicProducer } from '../../../src/transports/kafka/producer.js';
import { Publisher } from '../../../src/transports/kafka/publisher.js';

test('after a failure only what the broker lacks is kept, and the tries grow rarer', async () => {
  vi.useFakeTimers({ toFake: ['Date'], now: 0 });
  onTestFinished(() => void vi.useRealTimers());
  // Two of these fill a send.
  const lines = [0, 1, 2, 3].map((n) => `k${n}\t"${'x'.repeat(400_000)}"`);
  let messages = lines.join('\n');
  const query = async (sql: string, values: string[][]) => {
    if (sql.includes('SET messages')) [messages] = values[1];
    return [{ id: '1', messages }];
  };
  const triesMs: number[] = [];
  const send = async () => (triesMs.push(Date.now()) === 1 ? [] : Promise.reject(new Error('away')));
  const publisher = new Publisher(
    { query } as unknown as Queries,
    { send } as unknown as TopicProducer,
    'charges',
    1,
  );
  for (let nowMs = 0; nowMs < 12_000; vi.setSystemTime((nowMs += 100)))
    await publisher.publish().catch(() => {});
  expect(messages).toBe(lines.slice(2).join('\n'));
  expect(triesMs).toEqual([0, 0, 100, 300, 700, 1500, 3100, 6300, 11_300]);
});
