import { expect, it } from 'vitest';
import { learn, market, samplesOf } from './support.js';

it.each([
  [market(2, 2, { lotteries: false }), 500, 'forbids'],
  [market(2, 2), 499, 'needs 500 auctions'],
  [market(17, 1), 1, 'at most 16 bidders'],
  [market(13, 10), 1, 'at most 128 values'],
  [market(8, 8, { valuation: 'unit-demand' }), 1, 'at most 2048 allocations'],
])('refuses %j with %i auctions', async (settings, auctions, message) => {
  await expect(learn(settings, samplesOf(settings, auctions, 1), 'canet')).rejects.toThrow(message);
});
