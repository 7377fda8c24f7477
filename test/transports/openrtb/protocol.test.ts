import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { LIMITS } from '../../../src/core/base/limits.js';
import { Problem } from '../../../src/core/base/problem.js';
import { CircuitBreaker } from '../../../src/transports/openrtb/bidders/circuit-breaker.js';
import { readBidRequest } from '../../../src/transports/openrtb/protocol/bid-request.js';
import { readJson, writeJson } from '../../../src/transports/openrtb/protocol/long-integers.js';
import { fillMacros } from '../../../src/transports/openrtb/protocol/macros.js';
import { featuresOf } from '../../../src/transports/openrtb/sale/features.js';
import { mutationsOf, RICH_REQUEST, RICH_RESPONSE } from './mutations.js';
import { sell } from './sell.js';

describe('a bid request', () => {
  it.each([
    [{ imp: [{ id: '1' }] }, 'id is required'],
    [{ id: 'r', imp: [] }, 'imp must'],
    [{ id: 'r', imp: [{}] }, 'imp[0].id is required'],
    [{ id: 'r', imp: [{ id: '1' }, { id: '1' }] }, 'imp[1].id repeats'],
    [{ id: 'r', imp: [{ id: '1', bidfloor: -1 }] }, 'imp[0].bidfloor must'],
    [{ id: 'r', imp: [{ id: '1', pmp: { deals: [{}] } }] }, 'imp[0].pmp.deals[0].id is required'],
    [{ id: 'r', imp: [{ id: '1' }], badv: 'a.example' }, 'badv must'],
  ])('%j is refused by field', (request, detail) => {
    expect(() => readBidRequest(request)).toThrow(detail);
  });

  it('gives features that describe the place and not the person', () => {
    const request = readBidRequest(RICH_REQUEST);
    expect(featuresOf(request, request.imp[0], Date.UTC(2030, 0, 1, 13))).toEqual({
      domain: 'news.example',
      publisher: 'pub-1',
      adUnitCode: 'top',
      mediaType: 'banner',
      size: '300x250',
      country: 'DEU',
      deviceType: 'phone',
      os: 'android',
      hour: 13,
    });
  });
});

describe('macros', () => {
  it.each([
    ['p=${AUCTION_PRICE}&q=${AUCTION_PRICE}', 'p=1.25&q=1.25'],
    ['p=${AUCTION_PRICE:B64}', 'p=MS4yNQ=='],
    ['p=%24%7BAUCTION_PRICE%7D', 'p=1.25'],
    ['a=${AUCTION_AD_ID}&l=${AUCTION_LOSS}', 'a=&l=0'],
    ['${auction_price} ${AUCTION_OTHER} ${CLICK_URL}', '${auction_price} ${AUCTION_OTHER} ${CLICK_URL}'],
    ['<a href="?i=${AUCTION_ID}">', '<a href="?i=%22%3E%26%24%7BAUCTION_PRICE%7D%C3%A9">'],
  ])('%s', (text, expected) => {
    expect(fillMacros(text, { PRICE: 1.25, LOSS: 0, ID: '">&${AUCTION_PRICE}é' })).toBe(expected);
  });

  it('cannot swell an answer without bound', () => {
    const markup = fillMacros('${AUCTION_BID_ID}'.repeat(10_000), { BID_ID: 'x'.repeat(10_000) });
    expect(markup.length).toBeLessThanOrEqual(LIMITS.macroCharactersMax);
  });
});

describe('resting', () => {
  it('starts after ten failures in a row, lengthens, and ends with one success', () => {
    const rest = new CircuitBreaker();
    for (let ms = 1; ms <= 10; ms++) {
      expect(rest.mayAsk(ms)).toBe(true);
      rest.failed(ms, ms);
    }
    expect([1009, 1010, 1011, 3009, 3010].map((ms) => rest.mayAsk(ms))).toEqual([
      false,
      true,
      false,
      false,
      true,
    ]);
    rest.succeeded();
    expect(rest.mayAsk(3011)).toBe(true);
  });

  it('needs three rounds of failures, however many fail together', () => {
    const rest = new CircuitBreaker();
    for (let count = 0; count < 100; count++) rest.failed(0, 100);
    rest.failed(100, 200);
    expect(rest.isResting).toBe(false);
    rest.failed(200, 300);
    expect(rest.isResting).toBe(true);
  });
});

describe('fuzzing', () => {
  it('refuses a damaged request with a problem, or sells it', async () => {
    let soldCount = 0;
    const property = fc.asyncProperty(mutationsOf(RICH_REQUEST), async (request) => {
      const sale = await sell({ id: undefined, imp: undefined, ...request }, { a: RICH_RESPONSE }).catch(
        (error) => error,
      );
      if (sale instanceof Error) expect(sale).toBeInstanceOf(Problem);
      else soldCount += Math.sign(sale.paid.length);
    });
    await fc.assert(property, { seed: 1, numRuns: 1_000 });
    expect(soldCount).toBeGreaterThan(150);
  });

  it('lets a damaged response cost only its own bids', async () => {
    const property = fc.asyncProperty(mutationsOf(RICH_RESPONSE), async (response) => {
      const { bids } = await sell(RICH_REQUEST, { a: response, honest: 1.5 });
      expect(bids.filter(({ impid }) => impid === '1')).toHaveLength(1);
      for (const { price, ext } of bids) {
        expect(price).toBeGreaterThanOrEqual(0);
        if (ext.origbidcur === 'USD') expect(price).toBeLessThanOrEqual(ext.origbidcpm as number);
      }
    });
    await fc.assert(property, { seed: 2, numRuns: 1_000 });
  });
});

describe('long integers', () => {
  it('survive reading and writing, whatever text stands beside them', () => {
    const text = fc.string({ unit: fc.constantFrom('"', '\\', '\n', ':', '9007199254740993') });
    const long = fc.bigInt(2n ** 53n, 2n ** 128n);
    const value = fc.array(
      fc.oneof(
        text,
        long,
        long.map((n) => -n),
        fc.maxSafeInteger(),
        fc.double({ min: 0, max: 1e15 }),
      ),
    );
    fc.assert(
      fc.property(value, (sent) => {
        expect(readJson(writeJson(sent))).toEqual(sent);
      }),
      { seed: 1 },
    );
  });

  it('are found beside a string of millions of escapes', () => {
    expect(readJson(`["${'\\n'.repeat(8e6)}",9007199254740993]`)[1]).toBe(9007199254740993n);
  });
});
