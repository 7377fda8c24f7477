import { expect, test } from 'vitest';
import { integersFrom } from '../../../src/core/base/groups.js';
import { LIMITS } from '../../../src/core/base/limits.js';
import { randomIndex, seededRandom, shuffled } from '../../../src/core/base/random.js';
import { AdIndex, adOf, targetsOf } from '../../../src/core/campaigns/ad-index.js';
import { Usage } from '../../../src/core/campaigns/quotas.js';
import { inTurns } from '../../../src/platform/runtime/turns.js';

const campaign: any = { name: 'one', bidder: 'acme', spending: {} };

test('a query finds the ads that a scan of every keyword finds, as ads come and go', async () => {
  const random = seededRandom(1);
  const someWords = (most: number) =>
    shuffled(['a', 'ab', 'b', 'c', 'd', 'e', 'f', 'f'], random).slice(0, 1 + randomIndex(random, most));
  const keywords = integersFrom(0, 60).map(() => [someWords(4), someWords(4)]);
  const ads = keywords.map((own, at) =>
    adOf(campaign, { item: `${at}`, keywords: own.map((words) => words.join(' ')) }),
  );
  const index = new AdIndex();
  await inTurns(index.replace([], ads));
  for (let gone = 0; gone < ads.length; await inTurns(index.replace([ads[gone++]], []))) {
    const asked = someWords(8);
    const found = index.search({ query: asked.join(', ') }).ads.map(({ item }) => Number(item));
    expect(found.toSorted((one, other) => one - other)).toEqual(
      [...keywords.keys()].filter(
        (at) => at >= gone && keywords[at].some((words) => words.every((word) => asked.includes(word))),
      ),
    );
  }
});

test('at every pause in a change, a search finds all the old ads or all the new', () => {
  const [old, next] = ['old', 'new'].map((age) =>
    [1, 2].map((at) =>
      adOf(campaign, { item: `${age}${at}`, categories: ['shoes'], keywords: ['red shoes'] }),
    ),
  );
  const index = new AdIndex();
  Array.from(index.replace([], old));
  let expected = old;
  for (const _ of index.replace(old, next, () => (expected = next)))
    for (const call of [{ category: 'shoes' }, { query: 'red shoes' }])
      expect(index.search(call).ads).toEqual(expected);
  expect(index.search({ category: 'shoes' }).ads).toEqual(next);
});

test('one bidder cannot crowd a keyword, and may replace the ads that it has there', async () => {
  const index = new AdIndex();
  await inTurns(
    index.replace(
      [],
      integersFrom(0, LIMITS.adsPerCategoryOrKeywordMax).map((at) =>
        adOf(campaign, { item: `${at}`, keywords: ['red shoes'] }),
      ),
    ),
  );
  const coming = [targetsOf({ item: 'new', keywords: ['Shoes, red'] })];
  expect(await inTurns(index.crowdingOf('acme', coming, new Set(['two'])))).toContain(
    'for the keyword red shoes',
  );
  expect(await inTurns(index.crowdingOf('acme', coming, new Set(['one'])))).toBeUndefined();
  expect(await inTurns(index.crowdingOf('zeta', coming, new Set(['two'])))).toBeUndefined();
});

test('a bidder that has used its share of terms leaves room for others', () => {
  const ad = { item: 'boot', categories: Array<string>(98).fill('shoes'), keywords: ['red shoes'] };
  const usageOf = (bidder: string, count: number) => {
    const usage = new Usage();
    usage.count({ bidder, ads: Array(count).fill(ad) }, 1);
    return usage;
  };
  const held = usageOf('acme', LIMITS.termsPerBidderMax / 100);
  expect(() => held.checkRoomFor(usageOf('acme', 1))).toThrow('acme would have more than 2000000');
  expect(() => held.checkRoomFor(usageOf('zeta', 1))).not.toThrow();
  held.count({ bidder: 'acme', ads: [ad] }, -1);
  expect(() => held.checkRoomFor(usageOf('acme', 1))).not.toThrow();
});
