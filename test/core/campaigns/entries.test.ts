import { expect, test } from 'vitest';
import { Account } from '../../../src/core/campaigns/account.js';
import { AdIndex, adOf } from '../../../src/core/campaigns/ad-index.js';
import { entriesFor } from '../../../src/core/campaigns/entries.js';

test('an ad repeats its bid for a few seconds, and never the price of an auction that may not repeat', () => {
  const campaign: any = { settings: {}, spending: { account: new Account('') }, balance: new Account('') };
  const index = new AdIndex();
  Array.from(index.replace([], [adOf(campaign, { item: 'boot', price: 1, categories: ['shoes'] })]));
  // Whatever is worked out afresh shows the second of its auction.
  const bidAt = (second: number, call: object, mayRepeat = true) => {
    const [{ item, offer, quality }] = entriesFor({ id: 'a', bids: [], ...call }, index.search(call), {
      bidder: { qualityOf: () => second / 10, priceMicrosOf: () => second, countCall: () => {} },
      terms: { nowMs: 18e11 + 1000 * second, day: 0, priceUnit: 'click', floor: 0, isPrepaid: false },
      moment: {} as any,
      takesNoRisk: false,
      mayRepeat,
    });
    return [item, offer, quality];
  };
  const shoes = { category: 'shoes' };
  expect(bidAt(1, { items: [{ id: 'boot', quality: 0.9 }] })).toEqual([0, 1, undefined]);
  expect(bidAt(2, shoes, false)).toEqual(['boot', 2, 0.1]);
  expect(bidAt(3, { ...shoes, bids: [{ bidder: 'outside', price: 1 }] })).toEqual(['boot', 3, 0.3]);
  expect(bidAt(4, shoes)).toEqual(['boot', 1, 0.1]);
  expect(bidAt(5, { items: [{ id: 'boot' }] })).toEqual([0, 1, 0.1]);
  expect(bidAt(6, shoes)).toEqual(['boot', 6, 0.6]);
});
