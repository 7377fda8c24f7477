import { decompress as decompressZstd } from 'fzstd';
import lz4 from 'lz4js';
import snappy from 'snappyjs';

/** Java clients wrap Snappy blocks in this framing: a mark, two version numbers, then each block after its length. */
const XERIAL_MARK = Buffer.from('\x82SNAPPY\0', 'latin1');
const XERIAL_HEADER_BYTES = 16;

function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

function decompressSnappy(bytes: Buffer): Buffer {
  if (!bytes.subarray(0, XERIAL_MARK.length).equals(XERIAL_MARK)) return snappy.uncompress(bytes);
  const blocks: Buffer[] = [];
  for (let at = XERIAL_HEADER_BYTES; at < bytes.length;) {
    const end = at + 4 + bytes.readUInt32BE(at);
    blocks.push(snappy.uncompress(bytes.subarray(at + 4, end)));
    at = end;
  }
  return Buffer.concat(blocks);
}

/** What kafkajs cannot read by itself, by its name for each. */
export const DECOMPRESSORS = {
  Snappy: decompressSnappy,
  LZ4: (bytes: Buffer): Buffer => asBuffer(lz4.decompress(bytes)),
  ZSTD: (bytes: Buffer): Buffer => asBuffer(decompressZstd(bytes)),
};
