import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { type Fetched, fetchedIn } from '../../../src/transports/kafka/kafkajs-repairs.js';
import { batchOf as outgoingBatchOf } from '../../../src/transports/kafka/outgoing-batch.js';
import { PartitionReader } from '../../../src/transports/kafka/partition-reader.js';
import { messagesIn, offsetAfter } from '../../../src/transports/kafka/records.js';

const require = createRequire(import.meta.url);
const { RecordBatch } = require('kafkajs/src/protocol/recordBatch/v0');
const Record = require('kafkajs/src/protocol/recordBatch/record/v0');
const crc32c = require('kafkajs/src/protocol/recordBatch/crc32C');

/** Written by kafkajs's encoder, which shares nothing with the reader. */
async function batchOf(firstOffset: number, values: (string | null)[], fields: object = {}, key?: Buffer) {
  const records = values.map((value, offsetDelta) =>
    Record({ key, value, offsetDelta, timestampDelta: -offsetDelta }),
  );
  const batch = await RecordBatch({ firstOffset, records, lastOffsetDelta: values.length - 1, ...fields });
  return batch.buffer as Buffer;
}

async function markerOf(offset: number, producerId: number, isCommit: boolean) {
  const key = Buffer.from([0, 0, 0, Number(isCommit)]);
  const batch = await batchOf(offset, [''], { producerId, transactional: true }, key);
  batch[22] |= 0x20;
  batch.writeUInt32BE(crc32c(batch.subarray(21)), 17);
  return batch;
}

function fetchOf(batches: Buffer[], fromOffset = 0, aborted: Fetched['aborted'] = []): Fetched {
  return { records: Buffer.concat(batches), fromOffset, aborted, errorCode: 0, endOffset: 0 };
}

const offsetsIn = (fetched: Fetched) => [...messagesIn(fetched)].map(({ offset }) => Number(offset));

test('kafkajs is pinned to the version that the repairs fit', () => {
  const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
  expect([dependencies.kafkajs, require('kafkajs/package.json').version]).toEqual(['2.2.4', '2.2.4']);
});

test('exactly the committed messages are read, however transactions overlap and wherever a fetch begins', async () => {
  const step = fc.tuple(fc.nat(3), fc.constantFrom('send', 'send', 'abort', 'commit'));
  const ending = [1, 2, 3].map((producer) => [producer, 'abort'] as const);
  const holds = async (steps: (readonly [number, string])[], start: number) => {
    const [batches, committed, open] = [[] as Buffer[], [] as number[], new Map<number, number[]>()];
    const aborted: (Fetched['aborted'][0] & { endOffset: number })[] = [];
    for (const [producerId, action] of [...steps, ...ending]) {
      const [offset, sent] = [batches.length, open.get(producerId) ?? []];
      if (action === 'send') {
        // Producer 0 uses no transactions, and a key of four zeros is not an abort marker.
        const fields = { producerId, transactional: producerId > 0 };
        batches.push(await batchOf(offset, ['x'], fields, Buffer.alloc(4)));
        if (producerId > 0) open.set(producerId, [...sent, offset]);
        else committed.push(offset);
      } else if (open.delete(producerId)) {
        batches.push(await markerOf(offset, producerId, action === 'commit'));
        if (action === 'commit') committed.push(...sent);
        else aborted.push({ producer: BigInt(producerId), firstOffset: sent[0], endOffset: offset });
      }
    }
    const from = start % (batches.length + 1);
    const fetched = fetchOf(
      batches.slice(from),
      from,
      aborted.filter(({ endOffset }) => endOffset >= from),
    );
    expect(offsetsIn(fetched)).toEqual(committed.filter((offset) => offset >= from).sort((a, b) => a - b));
    expect(offsetAfter(fetched)).toBe(batches.length);
  };
  await fc.assert(fc.asyncProperty(fc.array(step, { maxLength: 30, size: 'max' }), fc.nat(), holds), {
    seed: 1,
    numRuns: 200,
  });
});

test('a batch is read from the offset asked for, and one that is cut short is left for the next fetch', async () => {
  const [first, second] = [
    await batchOf(7, ['a', 'b', null], { firstTimestamp: 500 }),
    await batchOf(10, ['d']),
  ];
  for (let length = 0; length < second.length; length++) {
    const fetched = fetchOf([first, second.subarray(0, length)], 8);
    expect([...messagesIn(fetched)]).toMatchObject([
      { offset: '8', timestamp: '499', value: Buffer.from('b') },
      { offset: '9', timestamp: '498', value: null },
    ]);
    expect(offsetAfter(fetched)).toBe(10);
  }
});

test('a batch that compaction has emptied is passed', async () => {
  const fetched = fetchOf([await batchOf(3, [], { lastOffsetDelta: 5 })], 3);
  expect([offsetsIn(fetched), offsetAfter(fetched)]).toEqual([[], 9]);
});

test('a change to any byte under the checksum is noticed', async () => {
  const batch = await batchOf(4, ['{"price":1}']);
  for (let at = 16; at < batch.length; at++) {
    const fetched = fetchOf([batch], 4);
    fetched.records[at] ^= 1;
    expect(() => offsetsIn(fetched)).toThrow('the batch at offset 4 cannot be read');
  }
});

test('a reader stops at a damaged batch, keeps what came before, and fetches it again', async () => {
  const batches = await Promise.all([0, 1, 2].map((offset) => batchOf(offset, ['value'])));
  batches[1][70] ^= 1;
  const [fetching, handle] = [{ continueAt: vi.fn(), setPaused: vi.fn() }, vi.fn(async () => true)];
  const reader = new PartitionReader('samples', 0, fetching, handle);
  await reader.add({ ...fetchOf(batches), endOffset: 3 });
  expect(handle.mock.calls).toMatchObject([[{ messages: [{ offset: '0' }] }]]);
  expect(reader).toMatchObject({ doneOffset: 1, lag: 2, stoppedSinceMs: expect.any(Number) });
  expect([fetching.continueAt.mock.lastCall, fetching.setPaused.mock.lastCall]).toEqual([[1], [true]]);
  await reader.close();
});

test('a reader that is held up stops fetching, and lets no offset be committed', async () => {
  const fetching = { continueAt: vi.fn(), setPaused: vi.fn() };
  const reader = new PartitionReader('samples', 0, fetching, () => new Promise(() => {}));
  for (const offset of [0, 1, 2, 3])
    void reader.add(fetchOf([await batchOf(offset, ['x'.repeat(300_000)])], offset));
  expect([reader.doneOffset, fetching.setPaused.mock.lastCall]).toEqual([undefined, [true]]);
});

test("a batch that is sent has the bytes that kafkajs's own encoder gives it", async () => {
  const bytes = fc
    .constantFrom(0, 1, 50, 63, 64, 8_180, 8_191, 8_192, 70_000)
    .map((size) => Buffer.alloc(size, size));
  const holds = async (messages: { key: Buffer; value: Buffer }[], atMs: number) => {
    const usual = await RecordBatch({
      records: messages.map((message, offsetDelta) => Record({ ...message, offsetDelta })),
      lastOffsetDelta: messages.length - 1,
      firstTimestamp: atMs,
      maxTimestamp: atMs,
      partitionLeaderEpoch: -1,
      producerEpoch: -1,
      firstSequence: -1,
    });
    expect(outgoingBatchOf(messages, atMs).equals(usual.buffer)).toBe(true);
  };
  const messages = fc.array(fc.record({ key: bytes, value: bytes }), {
    minLength: 1,
    maxLength: 100,
    size: 'max',
  });
  await fc.assert(fc.asyncProperty(messages, fc.integer({ min: 0, max: 2 ** 42 }), holds), {
    seed: 1,
    numRuns: 20,
  });
});

test('a send is sorted into partitions without copying a list for each message', () => {
  const messages = Array.from({ length: 1_000_000 }, (_, at) => at);
  const partitioner = ({ message }: { message: number }) => message % 2;
  const groups = require('kafkajs/src/producer/groupMessagesPerPartition')({ messages, partitioner });
  expect([groups[0].length, groups[1].slice(0, 3)]).toEqual([500_000, [1, 3, 5]]);
});

test('an idle connection sets no timer', () => {
  const RequestQueue = require('kafkajs/src/network/requestQueue');
  const queue = new RequestQueue({ logger: console });
  queue.scheduleCheckPendingRequests();
  expect(queue.throttleCheckTimeoutId).toBeNull();
});

test('an answer from before a rebalance, or before the reader went back, is not taken', async () => {
  const ConsumerGroup = require('kafkajs/src/consumer/consumerGroup');
  const fetched = fetchOf([], 5);
  const answer = { topicName: 't', partitions: [{ partition: 0, messages: [{ offset: '5', fetched }] }] };
  const cluster = {
    refreshMetadataIfNecessary() {},
    findTopicPartitionMetadata: () => [{ partitionId: 0, leader: 1 }],
    findBroker: () => ({ fetch: () => ({ responses: [answer] }) }),
  };
  const group = new ConsumerGroup({ cluster, logger: { namespace: () => console } });
  let position = 5;
  group.offsetManager = {
    resolveOffsets() {},
    committedOffsets: () => ({ t: ['5'] }),
    nextOffset: () => position,
  };
  group.subscriptionState.assign([{ topic: 't', partitions: [0] }]);
  const [batch] = await group.fetch(1);
  expect(fetchedIn(batch)).toBe(fetched);
  position = 2;
  expect(fetchedIn(batch)).toBeUndefined();
  [position, group.offsetManager] = [5, { ...group.offsetManager }];
  expect(fetchedIn(batch)).toBeUndefined();
});
