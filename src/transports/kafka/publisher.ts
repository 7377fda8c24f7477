import { Counter } from 'prom-client';
import type { Queries } from '../../platform/database/sql.js';
import { log } from '../../platform/runtime/log.js';
import { claimRows, deleteRows, postponeRows, releaseRows } from './outbox.js';
import type { OutgoingMessage } from './outgoing-batch.js';
import type { TopicProducer } from './producer.js';

/** Brokers refuse a batch over a mebibyte unless they are told otherwise. */
const SEND_BYTES_MAX = 900_000;

const MESSAGE_OVERHEAD_BYTES = 32;
const [BACK_OFF_FIRST_MS, BACK_OFF_MAX_MS] = [100, 5_000];

const [TAB, NEWLINE] = Buffer.from('\t\n');

const published = new Counter({
  name: 'outcry_published_total',
  help: 'Messages sent to Kafka',
  labelNames: ['topic'],
});

/** One message of an outbox row. */
interface Line extends OutgoingMessage {
  rowId: string;
  isPointer: boolean;
  state: 'unsent' | 'sent' | 'refused';
}

/** Sends a topic's rows of the outbox and then deletes them, so that each message goes out at least once. */
export class Publisher {
  private backOffMs = 0;
  private resumeAtMs = 0;
  private lastRefusal = '';

  constructor(
    private readonly database: Queries,
    private readonly producer: TopicProducer,
    private readonly topic: string,
    private readonly claimMs: number,
  ) {}

  /** Takes the oldest rows. True if any message went out. */
  async publish(): Promise<boolean> {
    if (Date.now() < this.resumeAtMs) return false;
    const rows = (await claimRows(this.database, this.topic, this.claimMs)).map(linesOf);
    if (rows.length === 0) return false;
    const lines = rows.flat();
    try {
      for (const some of inSends(lines)) await this.send(some, true);
      this.backOffMs = 0;
    } catch (error) {
      this.backOffMs = Math.min(Math.max(2 * this.backOffMs, BACK_OFF_FIRST_MS), BACK_OFF_MAX_MS);
      this.resumeAtMs = Date.now() + this.backOffMs;
      throw error;
    } finally {
      await this.settle(rows);
    }
    return lines.some(({ state }) => state === 'sent');
  }

  private async send(lines: Line[], mayRepeat: boolean): Promise<void> {
    const refusals = await this.producer.send(lines);
    for (const line of lines) line.state = 'sent';
    const refused = refusals.flatMap(({ messages }) => messages);
    for (const line of refused) line.state = 'refused';
    published.inc({ topic: this.topic }, lines.length - refused.length);
    const again: Line[][] = [];
    for (const { messages, error, isTooLarge } of refusals) {
      if (isTooLarge && messages.length > 1) {
        // The topic's own limit is found by halving, since asking for it needs another right.
        const half = messages.length >> 1;
        await this.send(messages.slice(0, half), mayRepeat);
        await this.send(messages.slice(half), mayRepeat);
      } else if (isTooLarge && !messages[0].isPointer) await this.send([asPointer(messages[0])], mayRepeat);
      else if (mayRepeat) again.push(messages);
      else if (error.message !== this.lastRefusal) {
        log.error({ err: error, topic: this.topic }, 'a Kafka partition refuses messages, which will wait');
        this.lastRefusal = error.message;
      }
    }
    // Usually a leader has moved, and trying again at once keeps the order.
    if (again.length > 0) await this.send(again.flat(), false);
  }

  /** What the broker has is never sent again, even if the rest of its row must be. */
  private async settle(rows: Line[][]): Promise<void> {
    const [done, untouched, remains] = [[] as string[], [] as string[], new Map<string, string>()];
    for (const lines of rows) {
      const [{ rowId }] = lines;
      const left = lines.filter(({ state }) => state !== 'sent');
      if (left.length === 0) done.push(rowId);
      else if (lines.every(({ state }) => state === 'unsent')) untouched.push(rowId);
      else remains.set(rowId, left.map(({ key, value }) => `${String(key)}\t${String(value)}`).join('\n'));
    }
    await deleteRows(this.database, done);
    await releaseRows(this.database, untouched);
    await postponeRows(this.database, remains);
  }
}

/** A row has a line for each message: its key, a tab and its value. */
function linesOf({ id: rowId, messages }: { id: string; messages: string }): Line[] {
  const [bytes, lines] = [Buffer.from(`${messages}\n`), [] as Line[]];
  for (let start = 0, end = 0; start < bytes.length; start = end + 1) {
    const tab = bytes.indexOf(TAB, start);
    end = bytes.indexOf(NEWLINE, tab);
    const [key, value] = [bytes.subarray(start, tab), bytes.subarray(tab + 1, end)];
    const line: Line = { key, value, rowId, isPointer: false, state: 'unsent' };
    lines.push(bytesOf(line) > SEND_BYTES_MAX ? asPointer(line) : line);
  }
  return lines;
}

function bytesOf({ key, value }: Line): number {
  return key.length + value.length + MESSAGE_OVERHEAD_BYTES;
}

function* inSends(lines: Line[]): Generator<Line[]> {
  let [from, bytes] = [0, 0];
  for (let at = 0; at < lines.length; at++) {
    if (bytes + bytesOf(lines[at]) > SEND_BYTES_MAX) {
      yield lines.slice(from, at);
      [from, bytes] = [at, 0];
    }
    bytes += bytesOf(lines[at]);
  }
  yield lines.slice(from);
}

/** A message that the broker would never take must not hold up the rest. It is left saying where to look. */
function asPointer(line: Line): Line {
  const { version, market, id, topic, partition, offset, code } = JSON.parse(line.value.toString());
  const pointer = { version, market, id, topic, partition, offset, code, tooLarge: true };
  return Object.assign(line, { value: Buffer.from(JSON.stringify(pointer)), isPointer: true });
}
