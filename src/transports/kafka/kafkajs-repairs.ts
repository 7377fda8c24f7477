// Every change to kafkajs's insides, made when this file is imported. They fit the one version that package.json
// pins. Most have one cause: kafkajs fails a whole answer for the fault of one partition in it.
import { createRequire } from 'node:module';
import type { Batch, PartitionerArgs } from 'kafkajs';
import { addToGroup } from '../../core/base/groups.js';
import { batchOf, type OutgoingMessage } from './outgoing-batch.js';

const require = createRequire(import.meta.url);

// kafkajs copies a partition's list for each message that it adds. Its producer binds this function as it loads.
const GROUPING = require.resolve('kafkajs/src/producer/groupMessagesPerPartition');
require(GROUPING);
require.cache[GROUPING]!.exports = ({
  topic,
  partitionMetadata,
  messages,
  partitioner,
}: Grouping): object => {
  const groups = new Map<number, OutgoingMessage[]>();
  for (const message of messages)
    addToGroup(groups, partitioner({ topic, partitionMetadata, message }), message);
  return Object.fromEntries(groups);
};

export const kafkajs: typeof import('kafkajs') = require('kafkajs');
const { requests } = require('kafkajs/src/protocol/requests');
const Decoder = require('kafkajs/src/protocol/decoder');
const Encoder = require('kafkajs/src/protocol/encoder');

export const errorOfCode: (code: number) => Error & { type: string } =
  require('kafkajs/src/protocol/error').createErrorFromCode;

const OFFSET_OUT_OF_RANGE = 1;
const TOO_OLD = 'the broker is older than Kafka 0.11';

/** What a broker answered for one partition. */
export interface Fetched {
  fromOffset: number;
  errorCode: number;
  endOffset: number;
  aborted: { producer: bigint; firstOffset: number }[];
  records: Buffer;
}

interface Call {
  request: { encode(): Promise<object> };
  response: { decode(bytes: Buffer): Promise<object>; parse(answer: object): Promise<unknown> };
}

interface Metadata {
  brokers: { nodeId: number }[];
  topicMetadata: { partitionMetadata: { partitionErrorCode: number; leader: number }[] }[];
}

interface FetchRequest {
  topics: { topic: string; partitions: { partition: number; fetchOffset: string }[] }[];
}

interface Grouping extends Omit<PartitionerArgs, 'message'> {
  messages: OutgoingMessage[];
  partitioner: (message: PartitionerArgs) => number;
}

interface ProduceRequest {
  acks: number;
  timeout: number;
  topicData: { topic: string; partitions: { partition: number; messages: OutgoingMessage[] }[] }[];
}

function change<Part extends keyof Call>(
  api: string,
  part: Part,
  changed: (usual: Call[Part], version: number, request: unknown) => Partial<Call[Part]>,
): void {
  const { protocol } = requests[api];
  requests[api].protocol =
    ({ version }: { version: number }) =>
    (request: unknown) => {
      const call = protocol({ version })(request);
      return { ...call, [part]: { ...call[part], ...changed(call[part], version, request) } };
    };
}

// With nothing queued, kafkajs still sets a timer that sets itself again every millisecond.
const { prototype: requestQueue } = require('kafkajs/src/network/requestQueue');
const { scheduleCheckPendingRequests } = requestQueue;
requestQueue.scheduleCheckPendingRequests = function (this: { pending: unknown[] }): void {
  if (this.pending.length > 0) scheduleCheckPendingRequests.call(this);
};

// A partition without a leader is given any broker, which then refuses that partition alone.
change('Metadata', 'response', (usual) => ({
  parse(answer: Metadata) {
    for (const { partitionMetadata } of answer.topicMetadata)
      for (const partition of partitionMetadata) {
        partition.partitionErrorCode = 0;
        if (partition.leader < 0) partition.leader = answer.brokers[0].nodeId;
      }
    return usual.parse(answer);
  },
}));

// The caller sees each partition's `errorCode`, and so need not send again what the others took.
change('Produce', 'response', () => ({ parse: async (answer) => answer }));

// kafkajs takes longer to encode an auction's messages than Outcry takes to clear it.
change('Produce', 'request', (_, version, request) => ({
  encode: async () => encodeProduce(version, request as ProduceRequest),
}));

function encodeProduce(version: number, { acks, timeout, topicData }: ProduceRequest): object {
  if (version < 3) throw new Error(TOO_OLD);
  const noTransaction = null;
  const encoder = new Encoder().writeString(noTransaction).writeInt16(acks).writeInt32(timeout);
  encoder.writeInt32(topicData.length);
  for (const { topic, partitions } of topicData) {
    encoder.writeString(topic).writeInt32(partitions.length);
    for (const { partition, messages } of partitions)
      encoder.writeInt32(partition).writeBytes(batchOf(messages, Date.now()));
  }
  return encoder;
}

// A partition that fails has the offset -1, which a consumer asks about again.
change('ListOffsets', 'response', () => ({ parse: async (answer) => answer }));

// kafkajs's decoder lets aborted messages through, checks no checksum and overflows its stack on a large batch. So it
// is given one stand-in message for each partition, which carries the bytes to `records.ts`.
change('Fetch', 'response', (usual, version, request) => ({
  decode: async (bytes) => decodeFetch(bytes, version, request as FetchRequest),
  async parse(answer: { errorCode: number }) {
    if (answer.errorCode !== 0) throw errorOfCode(answer.errorCode);
    return usual.parse(answer);
  },
}));

function decodeFetch(bytes: Buffer, version: number, { topics }: FetchRequest): object {
  if (version < 4) throw new Error(TOO_OLD);
  const asked = new Map(
    topics.flatMap(({ topic, partitions }) =>
      partitions.map(({ partition, fetchOffset }) => [`${topic}/${partition}`, fetchOffset]),
    ),
  );
  const decoder = new Decoder(bytes);
  const int64 = (): bigint => decoder.readBytes(8).readBigInt64BE();
  const readPartition = (topic: string): object => {
    const [partition, errorCode, endOffset] = [decoder.readInt32(), decoder.readInt16(), Number(int64())];
    // The last stable offset, and later the log's first offset too.
    decoder.forward(version >= 5 ? 16 : 8);
    const aborted = decoder.readArray(() => ({ producer: int64(), firstOffset: Number(int64()) }));
    const preferredReadReplica = version >= 11 ? decoder.readInt32() : -1;
    const records = decoder.readBytes() ?? Buffer.alloc(0);
    const offset = asked.get(`${topic}/${partition}`);
    const fetched: Fetched = { fromOffset: Number(offset), errorCode, endOffset, aborted, records };
    return {
      partition,
      // kafkajs answers this one rightly, by starting at the earliest offset.
      errorCode: errorCode === OFFSET_OUT_OF_RANGE ? errorCode : 0,
      highWatermark: String(endOffset),
      preferredReadReplica,
      messages: [{ offset, fetched }],
    };
  };
  const clientSideThrottleTime = decoder.readInt32();
  const [errorCode] = version >= 7 ? [decoder.readInt16(), decoder.readInt32()] : [0];
  const responses = decoder.readArray(() => {
    const topicName = decoder.readString();
    return { topicName, partitions: decoder.readArray(() => readPartition(topicName)) };
  });
  return { clientSideThrottleTime: version >= 8 ? clientSideThrottleTime : 0, errorCode, responses };
}

type RepairedBatch = Batch & {
  fetchedOffset: string;
  messages: { fetched: Fetched }[];
  isCurrent(): boolean;
};

// An answer can arrive after the group has rebalanced or the reader has gone back. Taking it would skip messages.
const { prototype: consumerGroup } = require('kafkajs/src/consumer/consumerGroup');
const { fetch: fetchFromBroker } = consumerGroup;
consumerGroup.fetch = async function (nodeId: string): Promise<Batch[]> {
  const { offsetManager } = this;
  const batches: RepairedBatch[] = await fetchFromBroker.call(this, nodeId);
  for (const batch of batches) {
    batch.isCurrent = () =>
      this.offsetManager === offsetManager &&
      String(offsetManager.nextOffset(batch.topic, batch.partition)) === batch.fetchedOffset;
    // The partition may have a new leader.
    if (batch.messages[0].fetched.errorCode !== 0) this.cluster.brokerPool.metadataExpireAt = null;
  }
  return batches;
};

/** Undefined if the answer is out of date. */
export function fetchedIn(batch: Batch): Fetched | undefined {
  const repaired = batch as RepairedBatch;
  return repaired.isCurrent() ? repaired.messages[0].fetched : undefined;
}
