import { expect, test } from 'vitest';
import { sameContent } from '../../../src/core/contracts/retries.js';
import { FORMATS, formatNamed } from '../../../src/core/formats/registry.js';

const isRetry = (format: string, first: object, retry: object) =>
  sameContent(first, retry, formatNamed(format).requestSchema);

test.each<[string, (amount: number) => object]>([
  ['myerson', (price) => ({ bids: [{ price }] })],
  ['myerson', (capacity) => ({ capacity })],
  ['pay-as-bid', (amount) => ({ bids: [{ ladder: [1, amount] }, { steps: [{ price: amount }] }] })],
  ['bundles', (amount) => ({ bids: [{ values: { stage: amount } }] })],
  ['procurement', (maxUnitPrice) => ({ lots: [{ maxUnitPrice }] })],
])('in %s an amount counts to the millionth', (format, request) => {
  expect(isRetry(format, request(0.3), request(0.1 + 0.2))).toBe(true);
  expect(isRetry(format, request(0.3), request(0.300001))).toBe(false);
});

test.each(FORMATS.map(({ names }) => names[0]))(
  'in %s a feature may be quoted, and fields may move',
  (format) => {
    const first = { id: 'a', signal: 0, features: { age: 30, price: 0.3 } };
    expect(isRetry(format, first, { features: { price: '0.3', age: '30' }, signal: -0, id: 'a' })).toBe(true);
    expect(isRetry(format, first, { ...first, features: { age: 30, price: 0.3000001 } })).toBe(false);
    expect(isRetry(format, first, { ...first, signal: 1e-9 })).toBe(false);
    expect(isRetry(format, first, { ...first, floor: 0 })).toBe(false);
  },
);

test('the order of a list counts', () => {
  expect(sameContent({ bids: [1, 2] }, { bids: [2, 1] })).toBe(false);
});
