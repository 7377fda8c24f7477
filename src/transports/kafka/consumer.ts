import { setTimeout as sleep } from 'node:timers/promises';
import type { Consumer } from 'kafkajs';
import type { Config } from '../../platform/config/config.js';
import { log } from '../../platform/runtime/log.js';
import { Assignment } from './assignment.js';
import { briefly, type NewClient } from './client.js';
import type { BatchHandler } from './partition-reader.js';

const FETCH_WAIT_MS = 250;
const COMMIT_INTERVAL_MS = 100;
const TOPIC_SEARCH_INTERVAL_MS = 5_000;
const PARTITIONS_RECEIVED_AT_ONCE = 64;
const TAKES_AT_ONCE_PER_TOPIC = 4;
/** A broker's least session timeout unless it is told otherwise, and the one that Kafka's own clients ask for. */
const [SESSION_LEAST_MS, SESSION_USUAL_MS] = [6_000, 45_000];
const TOPIC_ERRORS = ['UNKNOWN_TOPIC_OR_PARTITION', 'TOPIC_AUTHORIZATION_FAILED'];

/** This replica's member of the consumer group. */
export class GroupConsumer {
  private assignment: Assignment | undefined;
  /** The topics that are not being fetched at all, and since when. */
  private readonly unreadSinceMs: Map<string, number>;
  private readonly handle: BatchHandler;
  private sessionMs: number;

  constructor(
    private readonly config: Config,
    private readonly newClient: NewClient,
    private readonly topics: string[],
    handle: BatchHandler,
  ) {
    this.sessionMs = config.KAFKA_SESSION_TIMEOUT_MS;
    this.unreadSinceMs = new Map(topics.map((topic) => [topic, Date.now()]));
    const handlers = new Map(topics.map((topic) => [topic, fewAtOnce(handle)]));
    this.handle = (batch) => handlers.get(batch.topic)!(batch);
  }

  /** For each topic, how many messages wait in this replica's partitions, and the longest that one has been stopped. */
  health(): { topic: string; lag: number; stoppedSeconds: number }[] {
    const nowMs = Date.now();
    return this.topics.map((topic) => {
      const readers = [...(this.assignment?.readers.values() ?? [])].filter((one) => one.topic === topic);
      const stops = [this.unreadSinceMs.get(topic), ...readers.map((one) => one.stoppedSinceMs)];
      return {
        topic,
        lag: readers.reduce((total, { lag }) => total + lag, 0),
        stoppedSeconds: (nowMs - Math.min(...stops.map((sinceMs) => sinceMs ?? nowMs))) / 1000,
      };
    });
  }

  /** Consumes until `stop` aborts, the consumer fails, or a topic that was out of reach appears. */
  async run(stop: AbortSignal): Promise<void> {
    const consumer = this.newClient().consumer({
      groupId: this.config.KAFKA_GROUP,
      sessionTimeout: this.sessionMs,
      rebalanceTimeout: this.sessionMs,
      heartbeatInterval: Math.floor(this.sessionMs / 10),
      maxWaitTimeInMs: FETCH_WAIT_MS,
      retry: { retries: 3, restartOnFailure: async () => false },
    });
    const ended = new AbortController();
    const end = (): void => ended.abort();
    stop.addEventListener('abort', end);
    consumer.on(consumer.events.CRASH, ({ payload }) => ended.abort(payload.error));
    try {
      await consumer.connect();
      const missing = await this.subscribe(consumer);
      if (missing.length > 0) this.awaitAnyTopic(missing, ended.signal).then(end, end);
      const present = this.topics.filter((topic) => !missing.includes(topic));
      if (present.length > 0) await this.start(consumer, present, ended.signal);
      while (!ended.signal.aborted) {
        await sleep(COMMIT_INTERVAL_MS);
        if (!ended.signal.aborted) await briefly(this.assignment?.commit());
      }
      const { reason } = ended.signal;
      if (reason.type === 'INVALID_SESSION_TIMEOUT') this.changeSession();
      else if (reason.name !== 'AbortError') throw reason;
    } finally {
      stop.removeEventListener('abort', end);
      end();
      for (const topic of this.topics)
        if (!this.unreadSinceMs.has(topic)) this.unreadSinceMs.set(topic, Date.now());
      await briefly(this.leave(consumer));
    }
  }

  private async start(consumer: Consumer, topics: string[], ended: AbortSignal): Promise<void> {
    let assignment: Assignment | undefined;
    consumer.on(consumer.events.REBALANCING, () => void assignment?.commit());
    consumer.on(consumer.events.GROUP_JOIN, () => {
      if (ended.aborted) return;
      void assignment?.close();
      this.assignment = assignment = new Assignment(consumer, this.config.KAFKA_TOPIC_PREFIX, this.handle);
    });
    consumer.on(consumer.events.FETCH, () => {
      if (!ended.aborted) for (const topic of topics) this.unreadSinceMs.delete(topic);
    });
    await consumer.run({
      autoCommit: false,
      eachBatchAutoResolve: false,
      partitionsConsumedConcurrently: PARTITIONS_RECEIVED_AT_ONCE,
      eachBatch: async (payload) => assignment?.receive(payload),
    });
  }

  private async leave(consumer: Consumer): Promise<void> {
    const { assignment } = this;
    this.assignment = undefined;
    await assignment?.close();
    await assignment?.commit();
    await consumer.disconnect();
  }

  private changeSession(): void {
    const refusedMs = this.sessionMs;
    if (refusedMs === SESSION_USUAL_MS) throw new Error('the broker refuses KAFKA_SESSION_TIMEOUT_MS');
    this.sessionMs = refusedMs < SESSION_LEAST_MS ? SESSION_LEAST_MS : SESSION_USUAL_MS;
    log.warn(`the broker refuses a session timeout of ${refusedMs} ms, so ${this.sessionMs} is used`);
  }

  /** Returns the topics that the cluster neither has nor will create, or will not show. */
  private async subscribe(consumer: Consumer): Promise<string[]> {
    const missing: string[] = [];
    for (const name of this.topics) {
      const topic = this.config.KAFKA_TOPIC_PREFIX + name;
      await consumer.subscribe({ topic, fromBeginning: true }).catch((error: Error & { type: string }) => {
        if (!TOPIC_ERRORS.includes(error.type)) throw error;
        log.warn({ topic, cause: error.message }, 'waiting for a Kafka topic');
        missing.push(name);
      });
    }
    return missing;
  }

  private async awaitAnyTopic(names: string[], signal: AbortSignal): Promise<void> {
    const topics = names.map((name) => this.config.KAFKA_TOPIC_PREFIX + name);
    const admin = this.newClient().admin();
    try {
      await admin.connect();
      do await sleep(TOPIC_SEARCH_INTERVAL_MS, undefined, { signal });
      while (!(await admin.listTopics()).some((topic) => topics.includes(topic)));
    } finally {
      await briefly(admin.disconnect());
    }
  }
}

/** Partitions take turns, so that a topic with many of them cannot use up the database's connections. */
function fewAtOnce(handle: BatchHandler): BatchHandler {
  const waiting: (() => void)[] = [];
  let free = TAKES_AT_ONCE_PER_TOPIC;
  return async (batch) => {
    if (--free < 0) await new Promise<void>((resolve) => waiting.push(resolve));
    try {
      return await handle(batch);
    } finally {
      free++;
      waiting.shift()?.();
    }
  };
}
