// The only file that knows kafkajs, which is little maintained. A client that fails is thrown away and made
// anew, since its own recovery can leave it stuck.
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { setTimeout as sleep } from 'node:timers/promises';
import kafkajs, {
  type Consumer,
  type EachBatchPayload,
  type Kafka,
  type PartitionerArgs,
  type Producer,
  type SASLOptions,
} from 'kafkajs';
import type { Config } from '../../platform/config/config.js';
import { log } from '../../platform/runtime/log.js';
import { DECOMPRESSORS } from './codecs.js';
import { partitionOf } from './partition.js';

const { CompressionCodecs, CompressionTypes, logLevel } = kafkajs;

for (const [name, decompress] of Object.entries(DECOMPRESSORS)) {
  CompressionCodecs[CompressionTypes[name as keyof typeof DECOMPRESSORS]] = () => ({ decompress });
}

// With nothing queued, kafkajs 2.2.4 still sets a timer that sets itself again every millisecond.
const { prototype: requestQueue } = createRequire(import.meta.url)('kafkajs/src/network/requestQueue');
const { scheduleCheckPendingRequests } = requestQueue;
requestQueue.scheduleCheckPendingRequests = function (this: { pending: unknown[] }): void {
  if (this.pending.length > 0) scheduleCheckPendingRequests.call(this);
};

const REQUEST_TIMEOUT_MS = 10_000;
const FETCH_WAIT_MS = 250;
const DEFER_MS = 500;
const TOPIC_SEARCH_INTERVAL_MS = 5_000;
const PARTITIONS_AT_ONCE = 4;
/** Few enough to hold up other requests only briefly, and to be collected young. */
const MESSAGES_PER_TAKE = 250;

export interface IncomingMessage {
  offset: string;
  /** Milliseconds since 1970. */
  timestamp: string;
  value: Buffer | null;
}

export interface IncomingBatch {
  /** Without the prefix. */
  topic: string;
  partition: number;
  messages: IncomingMessage[];
}

export interface OutgoingMessage {
  key: Buffer;
  value: Buffer;
}

/** True once every message is dealt with for good. After false, the same messages come again a little later. */
export type BatchHandler = (batch: IncomingBatch) => Promise<boolean>;

export class KafkaLink {
  private readonly kafka: Kafka;
  private producer: Producer | undefined;
  /** Where a topic ended at some moment, and the last such moment that the group has read past. */
  private mark?: { atMs: number; ends: { partition: number; high: string; low: string }[] };
  private passedMarkMs = 0;

  constructor(private readonly config: Config) {
    const { KAFKA_SASL_MECHANISM: mechanism, KAFKA_USERNAME: username, KAFKA_PASSWORD: password } = config;
    this.kafka = new kafkajs.Kafka({
      clientId: 'outcry',
      brokers: config.KAFKA_BROKERS!.split(',').map((broker) => broker.trim()),
      ssl: config.KAFKA_TLS,
      sasl: username ? ({ mechanism, username, password } as SASLOptions) : undefined,
      connectionTimeout: 3_000,
      requestTimeout: REQUEST_TIMEOUT_MS,
      retry: { retries: 3, initialRetryTime: 100, maxRetryTime: 1_000 },
      logLevel: logLevel.WARN,
      logCreator: () => (entry) => log.debug({ cause: entry.log.error }, `kafka: ${entry.log.message}`),
    });
  }

  /** Resolves once every in-sync replica has the messages. */
  async send(topic: string, messages: OutgoingMessage[]): Promise<void> {
    try {
      if (!this.producer) {
        this.producer = this.kafka.producer({ createPartitioner: () => partitioner });
        await this.producer.connect();
      }
      await this.producer.send({
        topic: this.config.KAFKA_TOPIC_PREFIX + topic,
        messages: messages.map(asRecord),
        acks: -1,
        timeout: REQUEST_TIMEOUT_MS,
      });
    } catch (error) {
      await disconnect(this.producer);
      this.producer = undefined;
      throw error;
    }
  }

  /** Consumes until `stop` aborts, the consumer fails, or a topic that was missing appears. */
  async consume(topics: string[], handle: BatchHandler, stop: AbortSignal): Promise<void> {
    const {
      KAFKA_GROUP: groupId,
      KAFKA_SESSION_TIMEOUT_MS: sessionTimeout,
      KAFKA_TOPIC_PREFIX: prefix,
    } = this.config;
    const consumer = this.kafka.consumer({
      groupId,
      sessionTimeout,
      rebalanceTimeout: sessionTimeout,
      heartbeatInterval: Math.floor(sessionTimeout / 10),
      maxWaitTimeInMs: FETCH_WAIT_MS,
      retry: { retries: 3, restartOnFailure: async () => false },
    });
    const ended = new AbortController();
    const end = (): void => ended.abort();
    const ending = once(ended.signal, 'abort');
    stop.addEventListener('abort', end);
    consumer.on(consumer.events.CRASH, ({ payload }) => ended.abort(payload.error));
    try {
      await consumer.connect();
      const missing = await subscribe(
        consumer,
        topics.map((topic) => prefix + topic),
      );
      if (missing.length > 0) this.awaitAnyTopic(missing, ended.signal).then(end, end);
      if (missing.length < topics.length) {
        await consumer.run({
          eachBatchAutoResolve: false,
          partitionsConsumedConcurrently: PARTITIONS_AT_ONCE,
          eachBatch: (payload) => takeBatch(payload, prefix, handle),
        });
      }
      await ending;
      if (ended.signal.reason.name !== 'AbortError') throw ended.signal.reason;
    } finally {
      stop.removeEventListener('abort', end);
      end();
      await disconnect(consumer);
    }
  }

  /** A time before which everything sent to the topic has been dealt with, by any replica. Asking again moves it on. */
  async readUpToMs(name: string): Promise<number> {
    const [topic, admin] = [this.config.KAFKA_TOPIC_PREFIX + name, this.kafka.admin()];
    try {
      await admin.connect();
      if (!(await admin.listTopics()).includes(topic)) return Date.now();
      this.mark ??= { atMs: Date.now(), ends: await admin.fetchTopicOffsets(topic) };
      const [{ partitions }] = await admin.fetchOffsets({
        groupId: this.config.KAFKA_GROUP,
        topics: [topic],
      });
      const committed = new Map(partitions.map(({ partition, offset }) => [partition, BigInt(offset)]));
      if (
        this.mark.ends.every(
          ({ partition, high, low }) => high === low || committed.get(partition)! >= BigInt(high),
        )
      ) {
        [this.passedMarkMs, this.mark] = [this.mark.atMs, undefined];
      }
      return this.passedMarkMs;
    } finally {
      await disconnect(admin);
    }
  }

  private async awaitAnyTopic(topics: string[], signal: AbortSignal): Promise<void> {
    log.warn({ topics }, 'waiting for Kafka topics to be created');
    const admin = this.kafka.admin();
    try {
      await admin.connect();
      do await sleep(TOPIC_SEARCH_INTERVAL_MS, undefined, { signal });
      while (!(await admin.listTopics()).some((topic) => topics.includes(topic)));
    } finally {
      await disconnect(admin);
    }
  }
}

/** kafkajs copies a message and sets these two, which is several times quicker if it has them already. */
function asRecord({ key, value }: OutgoingMessage): OutgoingMessage & Record<string, unknown> {
  return { key, value, offsetDelta: 0, timestampDelta: 0 };
}

function partitioner({ message, partitionMetadata }: PartitionerArgs): number {
  return partitionOf(message.key as Buffer, partitionMetadata.length);
}

/** Returns the topics that the cluster neither has nor will create. */
async function subscribe(consumer: Consumer, topics: string[]): Promise<string[]> {
  const missing: string[] = [];
  for (const topic of topics) {
    await consumer.subscribe({ topic, fromBeginning: true }).catch((error: { type?: string }) => {
      if (error.type !== 'UNKNOWN_TOPIC_OR_PARTITION') throw error;
      missing.push(topic);
    });
  }
  return missing;
}

/** KafkaJS sends only as many as its own interval asks for. */
const HEARTBEAT_MS = 250;

/** An offset is resolved, and so can be committed, only once its message and all before it are dealt with. */
async function takeBatch(payload: EachBatchPayload, prefix: string, handle: BatchHandler): Promise<void> {
  const { topic, partition, messages: all } = payload.batch;
  for (let from = 0; from < all.length && payload.isRunning(); from += MESSAGES_PER_TAKE) {
    const messages = all.slice(from, from + MESSAGES_PER_TAKE);
    // A tender can take longer to solve than a session lasts. A failed heartbeat shows in the one that follows.
    const beating = setInterval(() => void payload.heartbeat().catch(() => {}), HEARTBEAT_MS);
    const taking = handle({ topic: topic.slice(prefix.length), partition, messages });
    if (!(await taking.finally(() => clearInterval(beating)))) {
      setTimeout(payload.pause(), DEFER_MS).unref();
      return;
    }
    payload.resolveOffset(messages.at(-1)!.offset);
    await payload.heartbeat();
  }
}

/** A client whose broker has stalled may never finish closing. */
async function disconnect(client: { disconnect(): Promise<void> } | undefined): Promise<void> {
  await Promise.race([
    client?.disconnect().catch(() => {}),
    sleep(REQUEST_TIMEOUT_MS / 2, undefined, { ref: false }),
  ]);
}
