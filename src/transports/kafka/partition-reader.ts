import { setTimeout as sleep } from 'node:timers/promises';
import { log } from '../../platform/runtime/log.js';
import { errorOfCode, type Fetched } from './kafkajs-repairs.js';
import { type IncomingBatch, type IncomingMessage, messagesIn, offsetAfter } from './records.js';

/** Few enough to hold up other requests only briefly, and to be collected young. */
const TAKE = { messages: 250, bytes: 256 * 1024 };
/** How much may wait behind the fetch that is being read. */
const BYTES_AHEAD_MAX = 512 * 1024;
const DEFER_MS = 500;
const REFETCH_MS = 5_000;

/** True once every message is dealt with for good. After false, the same messages come again a little later. */
export type BatchHandler = (batch: IncomingBatch) => Promise<boolean>;

/** Steers the fetching of one partition. */
export interface Fetching {
  continueAt(offset: number): void;
  setPaused(isPaused: boolean): void;
}

interface Queued {
  messages: Generator<IncomingMessage, void>;
  bytes: number;
  nextOffset: number;
}

/** Hands one partition's messages over in order and at its own pace, while the others are fetched and read. */
export class PartitionReader {
  /** Everything before this offset is dealt with, so it may be committed. Undefined until something is. */
  doneOffset: number | undefined;
  lag = 0;
  /** Since when it has tried in vain to get further. */
  stoppedSinceMs: number | undefined;
  private readonly queue: Queued[] = [];
  private endOffset = 0;
  private readOffset = 0;
  private working: Promise<void> | undefined;
  private rest: NodeJS.Timeout | undefined;
  private lastFailure = '';
  private isClosed = false;

  constructor(
    readonly topic: string,
    readonly partition: number,
    private readonly fetching: Fetching,
    private readonly handle: BatchHandler,
  ) {}

  /** If this sets the reader to work, it returns when that work ends. */
  add(fetched: Fetched): Promise<void> | undefined {
    if (this.rest || this.isClosed) return undefined;
    if (fetched.errorCode !== 0) {
      this.fail(errorOfCode(fetched.errorCode), DEFER_MS);
      return undefined;
    }
    const nextOffset = offsetAfter(fetched);
    if (!this.working) this.readOffset = fetched.fromOffset;
    this.endOffset = fetched.endOffset;
    this.lag = Math.max(0, this.endOffset - this.readOffset);
    if (fetched.records.length === 0) {
      if (!this.working) [this.stoppedSinceMs, this.lastFailure] = [undefined, ''];
      return undefined;
    }
    this.queue.push({ messages: messagesIn(fetched), bytes: fetched.records.length, nextOffset });
    this.fetching.continueAt(nextOffset);
    this.pauseIfFull();
    if (this.working) return undefined;
    return (this.working = this.work());
  }

  /** Resolves once the messages that are being handled are done. The rest are left to the partition's next reader. */
  async close(): Promise<void> {
    this.isClosed = true;
    clearTimeout(this.rest);
    this.fetching.setPaused(false);
    await this.working;
  }

  private async work(): Promise<void> {
    const { topic, partition } = this;
    do {
      this.stoppedSinceMs ??= Date.now();
      const { messages, nextOffset, failure } = this.nextTake();
      this.pauseIfFull();
      while (!(await (messages.length === 0 || this.handle({ topic, partition, messages })))) {
        await sleep(DEFER_MS);
        if (this.isClosed) return;
      }
      if (nextOffset !== this.readOffset) this.doneOffset = this.readOffset = nextOffset;
      this.lag = Math.max(0, this.endOffset - nextOffset);
      if (this.isClosed) return;
      if (failure) {
        // The fault may have been the network's, or one replica's.
        this.queue.length = 0;
        this.fetching.continueAt(nextOffset);
        this.fail(failure, REFETCH_MS);
      } else [this.stoppedSinceMs, this.lastFailure] = [undefined, ''];
    } while (this.queue.length > 0);
    this.working = undefined;
  }

  private nextTake(): { messages: IncomingMessage[]; nextOffset: number; failure?: Error } {
    const messages: IncomingMessage[] = [];
    let [nextOffset, bytes] = [this.readOffset, 0];
    try {
      while (this.queue.length > 0 && messages.length < TAKE.messages && bytes < TAKE.bytes) {
        const { value } = this.queue[0].messages.next();
        if (value) messages.push(value);
        bytes += value?.value?.length ?? 0;
        nextOffset = value ? Number(value.offset) + 1 : this.queue.shift()!.nextOffset;
      }
      return { messages, nextOffset };
    } catch (failure) {
      return { messages, nextOffset, failure: failure as Error };
    }
  }

  private pauseIfFull(): void {
    const bytesAhead = this.queue.reduce((total, { bytes }, at) => (at > 0 ? total + bytes : 0), 0);
    this.fetching.setPaused(this.rest !== undefined || bytesAhead >= BYTES_AHEAD_MAX);
  }

  private fail(err: Error, restMs: number): void {
    const { topic, partition } = this;
    if (err.message !== this.lastFailure)
      log.error({ err, topic, partition }, 'a Kafka partition cannot be read, and will be tried again');
    this.lastFailure = err.message;
    this.stoppedSinceMs ??= Date.now();
    clearTimeout(this.rest);
    this.rest = setTimeout(() => {
      this.rest = undefined;
      this.pauseIfFull();
    }, restMs).unref();
    this.pauseIfFull();
  }
}
