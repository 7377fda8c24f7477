import { describe, expect, it } from 'vitest';
import { randomIndex, randomNormal, shuffled } from '../../../../../src/core/base/random.js';
import { knownAfterSale } from '../../../../../src/core/formats/single-price/signals/after-sale.js';
import { featureColumns } from '../../../../../src/core/formats/single-price/model/cells.js';
import { standsForBidder } from '../../../../../src/core/formats/single-price/signals/identity.js';
import { auctionsOf, samplesOf } from './support.js';

function caughtBy(screen, auctions) {
  const samples = samplesOf(auctions);
  return [...screen(samples, featureColumns(samples)).keys()].map((column) => column.replace('feature:', ''));
}

describe.each([150, 3_000])('columns known only after the sale, in %i auctions', (count) => {
  it('are caught by their values, whatever their names, and strong predictors are not', () => {
    const auctions = auctionsOf(count, 1, (random) => {
      const appraisal = Math.exp(randomNormal(random));
      const strong = Array.from({ length: 2 + randomIndex(random, 3) }, () => random() < 0.4);
      const prices = strong.map((isStrong) =>
        Number((appraisal * (isStrong ? 3 : 1) * (1 + 0.2 * random())).toFixed(4)),
      );
      const [first, second] = prices.toSorted((a, b) => b - a);
      const nextBid = first * (1.01 + 0.05 * random());
      return prices.map((price, at) => {
        const rank = 1 + prices.filter((other) => other > price).length;
        const leaks = {
          a: price * 1.1,
          b: first,
          c: second + 0.05,
          d: rank,
          e: rank === 1 ? 'yes' : 'no',
          f: rank === 1 && price > 2 ? 'x' : undefined,
          g: rank === 1 ? second : 0,
          h: prices.length,
          j: nextBid,
          i: rank <= 2 ? 'placed' : 'unplaced',
        };
        const filled = Object.entries(leaks).filter(([, value]) => value !== undefined);
        const honest = {
          appraisal,
          segment: strong[at] ? 'high' : 'low',
          floor: appraisal / 2,
          hour: randomIndex(random, 24),
        };
        return { bidder: `b${at}`, price, features: { ...Object.fromEntries(filled), ...honest } };
      });
    });
    expect(caughtBy(knownAfterSale, auctions).join('')).toBe('abcdefghij');
  });

  it('are caught by their names where each auction has one bid', () => {
    const auctions = auctionsOf(count, 2, (random) => {
      const price = 10 * random();
      const features = {
        Sold: Number(price > 4),
        'Hammer price (EUR)': price * random(),
        tier: Number(price > 6),
        window: 1,
      };
      return [{ bidder: 'b', price, features }];
    });
    expect(caughtBy(knownAfterSale, auctions)).toEqual(['hammerprice(eur)', 'sold']);
  });
});

describe('features that stand for the bidder', () => {
  const someOf = (random, bidders) => shuffled([...Array(bidders).keys()], random).slice(0, 4);

  it('are its ids, and traits that single it out together', () => {
    const auctions = auctionsOf(2_000, 3, (random) => {
      const hour = randomIndex(random, 24);
      return someOf(random, 200).map((bidder) => ({
        bidder: `b${bidder}`,
        price: random(),
        features: {
          creative: `${bidder}-${randomIndex(random, 5)}`,
          rating: Math.sin(bidder),
          industry: `i${bidder % 5}`,
          region: `r${Math.floor(bidder / 5) % 5}`,
          hour,
          size: randomIndex(random, 3),
        },
      }));
    });
    expect(caughtBy(standsForBidder, auctions)).toEqual(['creative', 'region', 'rating']);
  });

  it.each([
    ['one', () => 0],
    ['several', (keyword) => keyword],
  ])('are its ids but not the search, where each bidder keeps %s standing prices', (_, bidFor) => {
    const auctions = auctionsOf(2_000, 4, (random) => {
      const keyword = randomIndex(random, 8);
      return someOf(random, 40).map((bidder) => ({
        bidder: `b${bidder}`,
        price: 2 + Math.sin(bidder + 100 * bidFor(keyword)),
        features: { keyword: `k${keyword}`, ad: `${bidder}-${keyword}` },
      }));
    });
    expect(caughtBy(standsForBidder, auctions)).toEqual(['ad']);
  });

  it('are not the context of an auction, even with few bidders and round prices', () => {
    const auctions = auctionsOf(2_000, 5, (random) => {
      const features = { site: `s${randomIndex(random, 300)}`, appraisal: random() };
      return [0, 0, 1].map((bidder) => ({
        bidder: `b${bidder}`,
        price: 1 + randomIndex(random, 4),
        features,
      }));
    });
    expect(caughtBy(standsForBidder, auctions)).toEqual([]);
  });
});
