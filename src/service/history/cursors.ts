// A position in a market's journal, as `next` gives it out. It is enciphered with a check, so that it cannot be taken
// for an auction's id, and so that it does not tell a bidder how much others trade.
import { createCipheriv, createDecipheriv, hash } from 'node:crypto';
import type { Position } from '../journal/blocks.js';

/** One block of AES holds the commit, the place, and six zeros as the check. */
const CIPHER = 'aes-256-ecb';
const [PLACE_AT, CHECK_AT, BLOCK_BYTES] = [6, 10, 16];

const keyOf = (secret: string): Buffer => hash('sha256', `cursor ${secret}`, 'buffer');

export function cursorOf({ commit, place }: Position, secret: string): string {
  const block = Buffer.alloc(BLOCK_BYTES);
  block.writeUIntBE(commit, 0, PLACE_AT);
  block.writeUInt32BE(place, PLACE_AT);
  return createCipheriv(CIPHER, keyOf(secret), null)
    .setAutoPadding(false)
    .update(block)
    .toString('base64url');
}

/** Undefined for any text that is not one of this market's cursors. */
export function positionOf(text: string, secret: string): Position | undefined {
  if (!/^[\w-]{22}$/.test(text)) return undefined;
  const block = createDecipheriv(CIPHER, keyOf(secret), null).setAutoPadding(false).update(text, 'base64url');
  if (block.subarray(CHECK_AT).some((byte) => byte !== 0)) return undefined;
  return { commit: block.readUIntBE(0, PLACE_AT), place: block.readUInt32BE(PLACE_AT) };
}
