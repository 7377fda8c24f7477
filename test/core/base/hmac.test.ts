import { createHmac } from 'node:crypto';
import { expect, test } from 'vitest';
import { hmac } from '../../../src/core/base/hmac.js';

test("hmac gives what Node's own does, for keys and messages on both sides of its sizes", () => {
  const texts = [300, 0, 1, 32, 33, 63, 64, 65, 128, 129, 256, 257, 5].flatMap((length) =>
    ['k', 'é', '🥾', '\ud800'].map((letter) => letter.repeat(length)),
  );
  for (const key of texts)
    expect(texts.map((message) => hmac(key, message))).toEqual(
      texts.map((message) => createHmac('sha256', key).update(message).digest('base64url')),
    );
});
