import { expect, test } from 'vitest';
import { parseSmallJson } from '../../../src/platform/http/json.js';
import { deadValueOf } from '../../../src/transports/kafka/dead-values.js';

const message = JSON.stringify({ market: 'm', user: 'ann@x.io' });

test.each([
  message,
  JSON.stringify(message),
  JSON.stringify({ payload: JSON.stringify(message) }),
  message.slice(0, -3),
  `[${message}]`,
  `{"market":"m","user":'ann@x.io'}`,
  `{user: ann@x.io}`,
  `{"user":{"id":"ann@x.io"}}`,
  `{"user":"ann@x.io","user":null}`,
  `{"opaqueUserId":"ann@x.io"}`,
  String.raw`{"\u0075ser":"ann@x.io"}`,
  `{"user":"ann@x.io","id":"${'x'.repeat(200_000)}"}`,
  '\0\u0010ann@x.io',
])('neither the value nor the reason names the user of message %#', (text) => {
  let published = deadValueOf(Buffer.from(text));
  try {
    parseSmallJson(Buffer.from(text));
  } catch (error) {
    published += (error as Error).message;
  }
  expect(published).not.toMatch(/ann|x\.io/);
});

test('the rest of a message is kept', () => {
  for (const text of ['not json', '{ "id": 1.0 }', '{"id":"user:7","features":{"user_age":30}}'])
    expect(deadValueOf(Buffer.from(text))).toBe(text);
  expect(deadValueOf(Buffer.from(message))).toBe('{"market":"m","user":null}');
});
