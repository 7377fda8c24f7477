import { expect, test } from 'vitest';
import { integersFrom } from '../../../src/core/base/groups.js';
import { hashText } from '../../../src/core/base/hash.js';
import { randomIndex, seededRandom } from '../../../src/core/base/random.js';
import { shortlist } from '../../../src/core/campaigns/shortlist.js';
import { clearAuction } from '../../../src/core/formats/single-price/clearing/clear.js';
import { type AdEntry, withAds } from '../../../src/core/formats/single-price/terms/ads.js';
import { CurveRule, ReserveRule } from '../../../src/core/formats/single-price/terms/rules.js';

test('a shortlist changes no winner and no payment', () => {
  for (let seed = 0; seed < 600; seed++) {
    const random = seededRandom(seed);
    const pick = <Choice>(...choices: Choice[]) => choices[randomIndex(random, choices.length)];
    const settings: any = {
      format: pick('second-price', 'second-price', 'myerson', 'first-price'),
      floor: pick(0, 0.3, 0.9),
      priceStep: pick(undefined, 0.1),
    };
    const sent = {
      id: `a${seed}`,
      category: 'shoes',
      ...pick<object>(
        {},
        { slots: 4 },
        { positions: [1, 0.5] },
        { positions: integersFrom(1, 21).map((at) => 1 / at) },
      ),
      winsPerBidder: pick(1, 1, 3),
      cost: pick(0, 0, 0.05),
      bids: integersFrom(0, pick(0, 3)).map((at) => ({ bidder: `s${at}`, price: random(), quality: 0.5 })),
    };
    const [sellers, items, prices, qualities] = [
      pick(3, 30, 1000),
      pick(2, 30, 1000),
      pick(2, 10, 1e5),
      pick(1, 5, 1000),
    ];
    // Most of the best ads share a few sellers and items.
    const skewed = (count: number, share: number) =>
      share > 0.5 ? randomIndex(random, 2) : randomIndex(random, count);
    const entries = integersFrom(0, 400).map((at): AdEntry => {
      const share = (1 + randomIndex(random, prices)) / prices;
      return {
        campaign: { name: `c${at}`, bidder: `s${skewed(sellers, seed % 3 === 0 ? share : 0)}` },
        item: `i${skewed(items, seed % 3 === 1 ? share : 0)}`,
        offer: random() < 0.1 ? 'paused' : Math.round(1e6 * share),
        quality: (1 + randomIndex(random, qualities)) / qualities,
      };
    });
    // Each seller has a reserve of its own, and a curve that is ironed flat above it.
    const ruleFor = (_: number, bidder: string) => {
      const reserve = 1000 * (300 + (hashText(bidder, seed) % 700));
      return settings.format === 'myerson'
        ? new CurveRule({ prices: [reserve], scores: [1e5 * (1 + (reserve % 3))], slopes: [seed % 2] }, 1)
        : new ReserveRule(reserve);
    };
    const learned = pick(null, { ranking: { ruleFor } });
    const kept = shortlist(entries, sent, { settings, learned: () => learned, awaitsSignals: false });
    const outcomeOf = (some: AdEntry[]) => clearAuction(withAds(sent, some), settings, learned).outcome;
    expect(kept.length).toBeLessThan(150);
    expect(outcomeOf(kept), `seed ${seed}`).toEqual(outcomeOf(entries));
  }
});

test('every ad is kept in some auctions, even one that makes no bid', () => {
  const entries = integersFrom(0, 300).map((at): AdEntry => ({
    campaign: { name: `c${at}`, bidder: `s${at}` },
    item: `i${at}`,
    offer: at % 10 === 0 ? 'budget-spent' : 1000 * at,
    quality: undefined,
  }));
  const terms = {
    settings: { format: 'second-price', floor: 0 } as any,
    learned: () => null,
    awaitsSignals: false,
  };
  const lists = integersFrom(0, 100).map((at) => shortlist(entries, { id: `a${at}`, bids: [] }, terms));
  expect(new Set(lists.map(({ length }) => length))).toEqual(new Set([100]));
  expect(new Set(lists.flat()).size).toBe(entries.length);
});
