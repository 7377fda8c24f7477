import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';

const BLOCK_BYTES = 64;
const DIGEST_BYTES = 32;
const MESSAGE_BYTES = 256;

/** For each key, its two padded blocks, each with room for what is hashed after it. */
const pads = new LRUCache<string, [inner: Buffer, outer: Buffer]>({
  max: 4_096,
  memoMethod(key) {
    const bytes = Buffer.byteLength(key) > BLOCK_BYTES ? hash('sha256', key, 'buffer') : Buffer.from(key);
    const padded = (pad: number, roomBytes: number): Buffer => {
      const block = Buffer.alloc(BLOCK_BYTES + roomBytes, pad);
      bytes.forEach((byte, at) => (block[at] ^= byte));
      return block;
    };
    return [padded(0x36, MESSAGE_BYTES), padded(0x5c, DIGEST_BYTES)];
  },
});

/**
 * HMAC-SHA256 (RFC 2104), in base64url. `createHmac` gives the same, but makes a native object each time, and an
 * auction with ads needs five.
 */
export function hmac(key: string, message: string): string {
  const [inner, outer] = pads.get(key) ?? pads.memo(key);
  const keyed =
    Buffer.byteLength(message) <= MESSAGE_BYTES
      ? inner.subarray(0, BLOCK_BYTES + inner.write(message, BLOCK_BYTES))
      : Buffer.concat([inner.subarray(0, BLOCK_BYTES), Buffer.from(message)]);
  outer.write(hash('sha256', keyed, 'binary'), BLOCK_BYTES, 'binary');
  return hash('sha256', outer, 'base64url');
}
