// Reads Kafka's record batches a message at a time, so that a large batch neither stalls the thread nor fills the memory.
import { crc32c } from '@node-rs/crc32';
import { AT, BATCH_FORMAT } from './batch-layout.js';
import { DECOMPRESSORS } from './codecs.js';
import type { Fetched } from './kafkajs-repairs.js';

export interface IncomingMessage {
  offset: string;
  /** Milliseconds since 1970. */
  timestamp: string;
  value: Buffer | null;
  /** The market and id that its value gives, once that has been read. */
  market?: string;
  id?: unknown;
}

export interface IncomingBatch {
  /** Without the prefix. */
  topic: string;
  partition: number;
  messages: IncomingMessage[];
}

const [CODEC_BITS, LOG_APPEND_TIME, TRANSACTIONAL, CONTROL] = [0x07, 0x08, 0x10, 0x20];
const CODECS = [
  (bytes: Buffer): Buffer => bytes,
  DECOMPRESSORS.GZIP,
  DECOMPRESSORS.Snappy,
  DECOMPRESSORS.LZ4,
  DECOMPRESSORS.ZSTD,
];
const ABORT_MARKER = 0;

/** The offset to fetch after these batches. It is wrong only if reading them fails. */
export function offsetAfter({ records, fromOffset }: Fetched): number {
  let next = fromOffset;
  for (const batch of batchesIn(records))
    next = Math.max(next, batch.length < AT.records ? 0 : lastOffsetOf(batch) + 1);
  return next;
}

/** The committed messages from the offset that was asked for. Throws on reaching a batch that cannot be read. */
export function* messagesIn({ records, fromOffset, aborted }: Fetched): Generator<IncomingMessage, void> {
  // A broker lists aborted transactions in the order that they ended.
  const ahead = aborted.toSorted((a, b) => b.firstOffset - a.firstOffset);
  const aborting = new Set<bigint>();
  for (const batch of batchesIn(records)) {
    try {
      check(batch);
      while (ahead.length > 0 && ahead.at(-1)!.firstOffset <= lastOffsetOf(batch))
        aborting.add(ahead.pop()!.producer);
      const [attributes, producer] = [batch.readInt16BE(AT.attributes), batch.readBigInt64BE(AT.producer)];
      if (attributes & CONTROL) {
        const [marker] = recordsIn(batch, 0);
        if (marker?.key?.readInt16BE(2) === ABORT_MARKER) aborting.delete(producer);
      } else if (!(attributes & TRANSACTIONAL && aborting.has(producer))) yield* recordsIn(batch, fromOffset);
    } catch (cause) {
      throw new Error(`the batch at offset ${batch.readBigInt64BE(0)} cannot be read`, { cause });
    }
  }
}

/** A broker may cut the last batch short. That one comes again with the next fetch. */
function* batchesIn(records: Buffer): Generator<Buffer> {
  for (let at = 0; at + AT.leaderEpoch <= records.length;) {
    const end = at + AT.leaderEpoch + Math.max(0, records.readInt32BE(at + AT.length));
    if (end > records.length) return;
    yield records.subarray(at, end);
    at = end;
  }
}

function lastOffsetOf(batch: Buffer): number {
  return Number(batch.readBigInt64BE(0)) + batch.readInt32BE(AT.lastOffsetDelta);
}

function check(batch: Buffer): void {
  if (batch[AT.format] !== BATCH_FORMAT)
    throw new Error('it is corrupt, or in a format from before Kafka 0.11');
  if (batch.length < AT.records || crc32c(batch.subarray(AT.attributes)) !== batch.readUInt32BE(AT.checksum))
    throw new Error('its checksum is wrong');
}

function* recordsIn(batch: Buffer, fromOffset: number): Generator<IncomingMessage & { key: Buffer | null }> {
  const [attributes, count] = [batch.readInt16BE(AT.attributes), batch.readInt32BE(AT.count)];
  if (count === 0) return;
  const decompress = CODECS[attributes & CODEC_BITS];
  if (!decompress) throw new Error('its compression is unknown');
  const fields = new Fields(decompress(batch.subarray(AT.records)));
  const isBrokersTime = (attributes & LOG_APPEND_TIME) !== 0;
  const baseMs = Number(batch.readBigInt64BE(isBrokersTime ? AT.maxTimestamp : AT.firstTimestamp));
  const baseOffset = Number(batch.readBigInt64BE(0));
  for (let read = 0; read < count; read++) {
    const end = fields.varint() + fields.at;
    // A record's own attributes are unused.
    fields.at++;
    const [laterMs, offset] = [fields.varint(), baseOffset + fields.varint()];
    if (offset >= fromOffset) {
      const timestamp = String(isBrokersTime ? baseMs : baseMs + laterMs);
      yield { offset: String(offset), timestamp, key: fields.bytes(), value: fields.bytes() };
    }
    if (end < fields.at) throw new Error('a record is longer than it says');
    fields.at = end;
  }
}

class Fields {
  at = 0;

  constructor(private readonly buffer: Buffer) {}

  /** Seven bits to a byte, with the sign in the lowest bit. */
  varint(): number {
    let zigzag = 0;
    for (let scale = 1, byte = 0x80; byte >= 0x80; scale *= 0x80) {
      byte = this.buffer.readUInt8(this.at++);
      zigzag += (byte & 0x7f) * scale;
    }
    return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
  }

  bytes(): Buffer | null {
    const length = this.varint();
    if (length < 0) return null;
    if (this.at + length > this.buffer.length) throw new Error('a record is cut short');
    return this.buffer.subarray(this.at, (this.at += length));
  }
}
