import { gunzipSync } from 'node:zlib';
import { Decompress } from 'fzstd';
import lz4 from 'lz4js';
import snappy from 'snappyjs';
import { LIMITS } from '../../core/base/limits.js';

/** Java clients wrap Snappy blocks in this framing: a mark, two version numbers, then each block after its length. */
const XERIAL_MARK = Buffer.from('\x82SNAPPY\0', 'latin1');
const XERIAL_HEADER_BYTES = 16;

/** Gathers what one batch inflates to, up to the limit. */
class Inflated {
  private readonly blocks: Uint8Array[] = [];
  roomBytes: number = LIMITS.kafkaBatchBytesMax;

  add(block: Uint8Array): this {
    this.roomBytes -= block.length;
    if (this.roomBytes < 0) throw new Error(`a batch inflates to over ${LIMITS.kafkaBatchBytesMax} bytes`);
    this.blocks.push(block);
    return this;
  }

  bytes(): Buffer {
    return Buffer.concat(this.blocks);
  }
}

function decompressSnappy(bytes: Buffer): Buffer {
  const inflated = new Inflated();
  const add = (block: Buffer): Inflated => inflated.add(snappy.uncompress(block, inflated.roomBytes));
  if (!bytes.subarray(0, XERIAL_MARK.length).equals(XERIAL_MARK)) return add(bytes).bytes();
  for (let at = XERIAL_HEADER_BYTES; at < bytes.length;) {
    const end = at + 4 + bytes.readUInt32BE(at);
    add(bytes.subarray(at + 4, end));
    at = end;
  }
  return inflated.bytes();
}

/** lz4js takes as much memory as a frame says that it needs. With less, it drops what does not fit. */
function decompressLz4(bytes: Buffer): Buffer {
  const inflated = new Inflated();
  // Its typings leave out the result.
  const boundBytes = lz4.decompressBound(bytes) as unknown as number;
  return inflated.add(lz4.decompress(bytes, Math.min(boundBytes, inflated.roomBytes + 1))).bytes();
}

function decompressZstd(bytes: Buffer): Buffer {
  const inflated = new Inflated();
  new Decompress((block) => inflated.add(block)).push(bytes, true);
  return inflated.bytes();
}

export const DECOMPRESSORS = {
  GZIP: (bytes: Buffer): Buffer => gunzipSync(bytes, { maxOutputLength: LIMITS.kafkaBatchBytesMax }),
  Snappy: decompressSnappy,
  LZ4: decompressLz4,
  ZSTD: decompressZstd,
};
