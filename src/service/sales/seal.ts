// Bids are stored encrypted until the close, so that no price shows in a database's log, a dump or an archive.
import {
  createCipheriv,
  createDecipheriv,
  createSecretKey,
  hash,
  type KeyObject,
  randomBytes,
} from 'node:crypto';
import type { Entry } from '../../core/sales/entries.js';

const CIPHER = 'aes-256-ctr';
const NONCE_BYTES = 16;
/** Text is padded to a multiple of this, so that its length does not count a price's digits. */
const PADDING_CHARACTERS = 96;

/** Stands between the entries of one auction, and is no part of base64. */
export const ENTRY_SEPARATOR = ' ';

export class Seal {
  private readonly key: KeyObject;

  constructor(marketSecret: string) {
    this.key = createSecretKey(hash('sha256', `sealed bids ${marketSecret}`, 'buffer'));
  }

  close(entry: Entry): string {
    const json = JSON.stringify(entry);
    const padded = json.padEnd(Math.ceil(json.length / PADDING_CHARACTERS) * PADDING_CHARACTERS);
    const nonce = randomBytes(NONCE_BYTES);
    return Buffer.concat([nonce, createCipheriv(CIPHER, this.key, nonce).update(padded)]).toString('base64');
  }

  open(sealed: string | null): Entry[] {
    return (sealed?.split(ENTRY_SEPARATOR) ?? []).map((text) => {
      const bytes = Buffer.from(text, 'base64');
      const decipher = createDecipheriv(CIPHER, this.key, bytes.subarray(0, NONCE_BYTES));
      return JSON.parse(decipher.update(bytes.subarray(NONCE_BYTES)).toString());
    });
  }
}
