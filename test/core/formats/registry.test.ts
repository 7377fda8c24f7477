import { describe, expect, it } from 'vitest';
import { checkedSample } from '../../../src/core/formats/registry.js';

describe('a sample message', () => {
  const settings = { format: 'second-price', floor: 0 };

  it('becomes the rows that retries are compared with, to the byte', () => {
    const { id, rows } = checkedSample(settings, { bidder: 'a', signal: 3, price: 2.01, id: 's' });
    expect(id).toBe('s');
    expect(JSON.stringify(rows)).toBe(
      '[{"price":2010000,"signal":3,"bidder_id":"a","pricing":"second-price"}]',
    );
  });

  it('is refused with its cause', () => {
    expect(() => checkedSample(settings, { id: 's' })).toThrow('price is required');
    expect(() => checkedSample({ format: 'bundles', floor: 0 }, { id: 's', price: 1 })).toThrow(
      'a bundles market takes its samples as CSV',
    );
  });
});
