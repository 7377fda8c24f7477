import { crc32c } from '@node-rs/crc32';
import { AT, BATCH_FORMAT } from './batch-layout.js';

export interface OutgoingMessage {
  key: Buffer;
  value: Buffer;
}

/** A record's attributes, its time less the batch's, and its count of headers, which are each a zero. */
const FIXED_BYTES = 3;
const VARINTS_BYTES_MAX = 4 * 5;

/** One uncompressed record batch, outside any transaction. */
export function batchOf(messages: OutgoingMessage[], atMs: number): Buffer {
  let roomBytes = AT.records;
  for (const { key, value } of messages)
    roomBytes += key.length + value.length + FIXED_BYTES + VARINTS_BYTES_MAX;
  // These bytes say that there is no leader's epoch, producer or sequence.
  const room = Buffer.allocUnsafe(roomBytes).fill(0xff, 0, AT.records);
  let at = AT.records;
  messages.forEach(({ key, value }, offset) => {
    const counts = varintBytes(offset) + varintBytes(key.length) + varintBytes(value.length);
    at = writeVarint(room, FIXED_BYTES + counts + key.length + value.length, at);
    at = writeVarint(room, offset, room.writeInt16BE(0, at));
    at = writeBytes(room, value, writeBytes(room, key, at));
    room[at++] = 0;
  });
  const batch = room.subarray(0, at);
  batch.writeBigInt64BE(0n);
  batch.writeInt32BE(at - AT.leaderEpoch, AT.length);
  batch[AT.format] = BATCH_FORMAT;
  batch.writeInt16BE(0, AT.attributes);
  batch.writeInt32BE(messages.length - 1, AT.lastOffsetDelta);
  batch.writeBigInt64BE(BigInt(atMs), AT.firstTimestamp);
  batch.writeBigInt64BE(BigInt(atMs), AT.maxTimestamp);
  batch.writeInt32BE(messages.length, AT.count);
  batch.writeUInt32BE(crc32c(batch.subarray(AT.attributes)), AT.checksum);
  return batch;
}

function writeBytes(room: Buffer, bytes: Buffer, from: number): number {
  const at = writeVarint(room, bytes.length, from);
  room.set(bytes, at);
  return at + bytes.length;
}

/** Seven bits to a byte, with the sign in the lowest bit. Returns where it ends. */
function writeVarint(room: Buffer, count: number, from: number): number {
  let [at, rest] = [from, count << 1];
  for (; rest >= 0x80; rest >>= 7) room[at++] = rest | 0x80;
  room[at] = rest;
  return at + 1;
}

function varintBytes(count: number): number {
  return Math.ceil((33 - Math.clz32(count)) / 7);
}
