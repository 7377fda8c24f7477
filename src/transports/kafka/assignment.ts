import { setTimeout as sleep } from 'node:timers/promises';
import type { Consumer, EachBatchPayload } from 'kafkajs';
import { log } from '../../platform/runtime/log.js';
import { fetchedIn } from './kafkajs-repairs.js';
import { type BatchHandler, type Fetching, PartitionReader } from './partition-reader.js';

/** The next fetch waits this long for a reader, since fewer and larger fetches cost less. */
const PATIENCE_MS = 20;

/** The partitions that the group has given this replica, until it next rebalances. */
export class Assignment {
  readonly readers = new Map<string, PartitionReader>();
  private readonly committed = new Map<PartitionReader, number>();
  private commitOffsets: EachBatchPayload['commitOffsetsIfNecessary'] | undefined;
  private isClosed = false;

  constructor(
    private readonly consumer: Consumer,
    private readonly prefix: string,
    private readonly handle: BatchHandler,
  ) {}

  async receive(payload: EachBatchPayload): Promise<void> {
    const { topic, partition } = payload.batch;
    const fetched = fetchedIn(payload.batch);
    if (!fetched || this.isClosed) return;
    // Unlike the consumer's own method, this does not try again after a rebalance.
    this.commitOffsets ??= (offsets) => payload.commitOffsetsIfNecessary(offsets);
    const key = `${topic}/${partition}`;
    if (!this.readers.has(key)) {
      const name = topic.slice(this.prefix.length);
      this.readers.set(key, new PartitionReader(name, partition, this.fetchingOf(payload), this.handle));
    }
    const work = this.readers.get(key)!.add(fetched);
    if (work) await Promise.race([work, sleep(PATIENCE_MS)]);
  }

  /** Never fails, since the next call makes up for it. */
  async commit(): Promise<void> {
    const moved = [...this.readers.values()]
      .filter((reader) => reader.doneOffset !== this.committed.get(reader))
      .map((reader) => ({ reader, offset: reader.doneOffset! }));
    if (moved.length === 0) return;
    const topics = [...new Set(moved.map(({ reader }) => reader.topic))].map((topic) => ({
      topic: this.prefix + topic,
      partitions: moved
        .filter(({ reader }) => reader.topic === topic)
        .map(({ reader, offset }) => ({ partition: reader.partition, offset: String(offset) })),
    }));
    try {
      await this.commitOffsets!({ topics });
      for (const { reader, offset } of moved) this.committed.set(reader, offset);
    } catch (err) {
      log.debug({ err }, 'Kafka offsets could not be committed');
    }
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all([...this.readers.values()].map((reader) => reader.close()));
  }

  private fetchingOf(payload: EachBatchPayload): Fetching {
    const partitions = [{ topic: payload.batch.topic, partitions: [payload.batch.partition] }];
    let wasPaused = false;
    return {
      continueAt: (offset) => payload.resolveOffset(String(offset - 1)),
      setPaused: (isPaused) => {
        if (isPaused === wasPaused) return;
        wasPaused = isPaused;
        try {
          this.consumer[isPaused ? 'pause' : 'resume'](partitions);
        } catch {
          // The consumer has failed, and fetches nothing any more.
        }
      },
    };
  }
}
