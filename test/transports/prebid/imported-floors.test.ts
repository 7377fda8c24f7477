import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { clientFor, type Server, startServer } from '../../support/server.js';
import { bids, mockBidder } from '../openrtb/mock-bidder.js';
import { floorIn } from './matching.js';

let server: Server;
let market: string;
beforeAll(async () => {
  server = await startServer();
  await server.call('PUT', '/v1/currency-rates', { base: 'USD', rates: { EUR: 0.8 } });
  market = await firstPrice();
});
afterAll(() => server.stop());

/** The type that curl gives a file by default. */
const FILE = { 'content-type': 'application/x-www-form-urlencoded' };
const firstPrice = () => server.createMarket({ format: 'first-price', priceUnit: 'thousand' });
const put = (body: unknown, query = '', path = market) =>
  server.send('PUT', `${path}/imported-floors${query}`, body, typeof body === 'string' ? FILE : {});

async function served(requests: Record<string, string>[], query = '', path = market): Promise<number[]> {
  const { modelGroups } = await server.call('GET', `${path}/prebid-floors.json${query}`);
  return requests.map((request) => floorIn(modelGroups[0], request));
}

describe('an import', () => {
  const requests: Record<string, string>[] = [
    { domain: 'a.example', size: '300x250' },
    { domain: 'a.example', size: '1x1' },
    { domain: 'b.example' },
  ];
  const schema = { fields: ['domain', 'size'] };
  const plain = { schema, values: { 'A.example|300x250': 4, 'a.example|*': 0.5 }, default: 1 };

  it.each([
    ['schema 1', plain, [4, 0.5, 1]],
    ['a file with a byte order mark', `\ufeff${JSON.stringify(plain, null, 2)}`, [4, 0.5, 1]],
    ["Prebid.js's settings", { floors: { floorMin: 0.75, skipRate: 20, data: plain } }, [4, 0.75, 1]],
    [
      "a server's request",
      { ext: { prebid: { floors: { floormin: 0.6, floormincur: 'EUR', data: { modelgroups: [plain] } } } } },
      [4, 0.75, 1],
    ],
    ['euros', { ...plain, currency: 'EUR' }, [5, 0.625, 1.25]],
    [
      'two groups',
      {
        floorsSchemaVersion: 2,
        modelGroups: [plain, { schema: { fields: ['size'] }, values: { '1x1': 2 } }],
      },
      [4, 2, 1],
    ],
    [
      'its own delimiter',
      { schema: { ...schema, delimiter: ',' }, values: { 'a.example,*': 2, 'x|y,*': 3, '*,*': null } },
      [2, 2, 0],
    ],
    ['a default alone', { default: 0.123411 }, [0.1235, 0.1235, 0.1235]],
    [
      'a field of its own',
      {
        schema: { fields: ['domain', 'browser'] },
        values: { 'a.example|safari': 0.5, 'a.example|chrome': 3, '*|*': 1 },
      },
      [3, 3, 1],
    ],
    [
      'a spreadsheet',
      'Floors 2026\n\nSite;Ad size;Floor (€);Notes\nhttps://A.example/;300 x 250, 728x90;3,20;top\na.example;All;0,40;\n;;0,80;',
      [4, 0.5, 1],
    ],
    ['a currency for each row', 'domain,floor,currency\na.example,2,EUR\n*,1,USD', [2.5, 2.5, 1]],
  ])('reads %s, and reads back as a file that gives the same', async (_, body, floors) => {
    expect((await put(body)).status).toBe(200);
    expect(await served(requests)).toEqual(floors);
    expect(await served(requests, '?for=server')).toEqual(floors);
    await put(await server.call('GET', `${market}/imported-floors`));
    expect(await served(requests)).toEqual(floors);
  });

  it('says where a file must serve more than a rule asks', async () => {
    const { body } = await put('Country,Device,Floor\nUS,Mobile,2\nUS,,1\n');
    expect(body.notes).toEqual([expect.stringMatching(/^Prebid.js does not know country, deviceType/)]);
    expect(await served([{}])).toEqual([2]);
    expect(
      await served([{ country: 'USA', deviceType: 'phone' }, { country: 'USA' }, {}], '?for=server'),
    ).toEqual([2, 1, 0]);
  });

  it('follows the rate, and keeps the first one if it goes', async () => {
    await put({ currency: 'EUR', default: 2 });
    for (const [rates, floor] of [
      [{ EUR: 0.5 }, 4],
      [{}, 2.5],
      [{ EUR: 0.8 }, 2.5],
    ]) {
      await server.call('PUT', '/v1/currency-rates', { base: 'USD', rates });
      expect(await served([{}])).toEqual([floor]);
    }
  });

  it.each([
    [{ ...plain, currency: 'JPY' }, /"JPY", which has no rate/],
    [{ schema, values: { 'a.example': 1 } }, /rule "a.example" must have one value for each of domain, size/],
    [{ schema, values: { '*|*': -1 } }, /must be a number from 0/],
    [{ values: { a: 1 } }, /schema.fields/],
    [{ rules: [] }, /has no floors/],
    ['{"schema": {', /not valid JSON/],
    ['// Ours\n{"default": 1}', /not valid JSON/],
    ['', /empty/],
    ['domain,browser,floor\na.example,safari,1', /"browser" is none of/],
    ['size,floor\nleaderboard,1', /line 2: size "leaderboard" must be a width and a height/],
    ['domain,floor\na.example,', /line 2/],
    [
      `gptSlot,floor\n${Array.from({ length: 2001 }, (_, n) => `s${n},1`).join('\n')}`,
      /more than 2000 rules/,
    ],
  ])('is refused with the cause, and changes nothing (%#)', async (body, detail) => {
    await put({ default: 7 });
    expect((await put(body)).body.detail).toMatch(detail);
    expect(await served([{}])).toEqual([7]);
  });
});

it("a publisher's key reads, replaces and removes its own floors, and no others", async () => {
  const own = await firstPrice();
  const keyWith = async (more: object) =>
    clientFor(
      server.url,
      (
        await server.call('POST', '/v1/keys', {
          name: 'key',
          rights: ['auction', 'read'],
          markets: [own.split('/').at(-1)],
          ...more,
        })
      ).token,
    );
  const [news, general] = [await keyWith({ publishers: ['news'] }), await keyWith({})];
  const path = `${own}/publishers/news/imported-floors`;
  await put({ default: 1 }, '', own);
  await news.call('PUT', path, { default: 3 });
  await news.call('PUT', path, { default: 2 });
  expect((await news.call('GET', path)).modelGroups[0].values).toEqual({ '*': 2 });
  expect((await news.call('GET', `${own}/prebid-floors.json?publisher=news`)).modelGroups[0].default).toBe(2);
  expect(await served([{}], '?publisher=other', own)).toEqual([1]);
  for (const method of ['GET', 'PUT', 'DELETE']) {
    for (const other of [`${own}/publishers/other/imported-floors`, `${own}/imported-floors`])
      expect((await news.send(method, other, method === 'PUT' ? { default: 0 } : undefined)).status).toBe(
        403,
      );
  }
  expect((await news.send('GET', `${own}/prebid-floors.json?publisher=other`)).status).toBe(403);
  expect((await general.send('DELETE', path)).status).toBe(403);
  await news.call('DELETE', path);
  expect((await news.send('GET', path)).status).toBe(404);
  expect(await served([{}], '?publisher=news', own)).toEqual([1]);
});

describe('over OpenRTB', () => {
  let path: string;
  let sold = 0;
  const sell = (imp: object, price: number, fields = {}, bid = {}) => {
    const id = `r${sold++}`;
    const request = {
      id,
      at: 1,
      imp: [{ id: '1', ...imp }],
      site: { domain: 'a.example', publisher: { id: 'news' } },
      ...fields,
    };
    const response = { id, seatbid: [{ bid: [{ id: 'b', impid: '1', price, adm: 'ad', ...bid }] }] };
    return server.send('POST', `${path}/openrtb/clear`, {
      request,
      responses: [{ bidder: 'acme', response }],
    });
  };
  beforeAll(async () => {
    path = await firstPrice();
    await put({ default: 0.5 }, '', path);
    await server.call('PUT', `${path}/publishers/news/imported-floors`, {
      schema: { fields: ['domain', 'adUnitCode', 'mediaType', 'size', 'country', 'deviceType'] },
      values: {
        'a.example|*|*|*|*|*': 1,
        'a.example|*|banner|300x250|*|*': 2,
        'a.example|/1/top|*|*|*|*': 3,
        'a.example|*|video-outstream|*|*|*': 4,
        'a.example|*|video|*|*|*': 5,
        'a.example|*|*|*|us|tablet': 6,
      },
    });
  });

  const banner = { format: [{ w: 300, h: 250 }] };
  it.each([
    ['one size', 2, { banner }, {}],
    ['several sizes', 2, { banner: { format: [...banner.format, { w: 1, h: 1 }] } }, {}],
    ['a lower floor of the media type', 2, { banner: { ...banner, ext: { bidfloor: 0.1 } } }, {}],
    ['a higher floor of its own', 9, { banner, bidfloor: 9 }, {}],
    ['a GPID', 3, { tagid: 'other', ext: { gpid: '/1/Top' } }, {}],
    ['outstream video', 4, { video: {} }, {}],
    ['instream video with a floor by the second', 5, { video: { placement: 1, mincpmpersec: 0.01 } }, {}],
    ['a tablet', 6, {}, { device: { ua: 'Mozilla/5.0 (iPad)', geo: { country: 'USA' } } }],
    ['another publisher', 0.5, { banner }, { site: { domain: 'a.example', publisher: { id: 'blog' } } }],
  ])('an imp with %s has a floor of %d', async (_, floor, imp, fields) => {
    const [under, at] = [
      await sell(imp, floor - 0.01, fields, { dur: 15 }),
      await sell(imp, floor, fields, { dur: 15 }),
    ];
    expect([under.status, at.status]).toEqual([204, 200]);
  });

  it.each([
    [2, { w: 300, h: 250, mtype: 1 }],
    [1, { w: 1, h: 1, mtype: 1 }],
    [4, { mtype: 2 }],
  ])('a bid meets the floor of %d for its own format, %j', async (floor, bid) => {
    const imp = { banner: { format: [...banner.format, { w: 1, h: 1 }] }, video: {} };
    const [under, at] = [await sell(imp, floor - 0.01, {}, bid), await sell(imp, floor, {}, bid)];
    expect([under.status, at.status]).toEqual([204, 200]);
  });

  it('bidders are told the price that pays the publisher its floor', async () => {
    const bidder = await mockBidder(bids(4));
    await server.call('PUT', `${path}/publishers/news`, { revenueShare: 0.5 });
    await server.call('PUT', `${path}/bidders/acme`, { url: `${bidder.origin}/bid` });
    const site = { domain: 'a.example', publisher: { id: 'news' } };
    const answer = await server.call('POST', `${path}/openrtb`, {
      id: 'live',
      tmax: 8_000,
      imp: [{ id: '1', banner }],
      site,
    });
    expect([bidder.requests[0].imp[0].bidfloor, answer.seatbid[0].bid[0].price]).toEqual([4, 2]);
  });
});
