import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { LIMITS } from '../../../src/core/base/limits.js';
import { seededRandom } from '../../../src/core/base/random.js';
import { type Server, startServer, TOKEN } from '../../support/server.js';
import { tcString } from './consent-strings.js';
import { bids, mockBidder } from './mock-bidder.js';
import { mutationsOf, RICH_REQUEST, RICH_RESPONSE } from './mutations.js';
import { bidding } from './sell.js';

let server: Server;
beforeAll(async () => {
  server = await startServer();
  await server.call('PUT', '/v1/currency-rates', { base: 'EUR', rates: { USD: 1.1 } });
});
afterAll(() => server.stop());

async function exchange(bidders: Record<string, { origin: string }>, settings = {}) {
  const path = await server.createMarket({ priceUnit: 'thousand', ...settings });
  for (const [name, { origin }] of Object.entries(bidders))
    await server.call('PUT', `${path}/bidders/${name}`, { url: `${origin}/bid` });
  return {
    path,
    sell: (fields = {}) =>
      server.send('POST', `${path}/openrtb`, { id: 'r', tmax: 8_000, imp: [{ id: '1' }], ...fields }),
    health: async (name) => (await server.call('GET', `${path}/bidders/${name}`)).health,
    stored: (id = 'r') => server.call('GET', `${path}/auctions/${id}`),
    event: (id, fields = {}) =>
      server.call('POST', `${path}/events`, { id, auction: 'r', bidder: 'a', type: 'impression', ...fields }),
  };
}

const winners = ({ body }) =>
  body.seatbid.flatMap(({ bid }) => bid.map(({ ext, price }) => [ext.bidder, price]));

describe('a sale', () => {
  it('answers with the winner, tells each bidder once, and bills once', async () => {
    const [a, b] = [await mockBidder(bids(3)), await mockBidder(bids(2))];
    const market = await exchange({ a, b });
    const [answer, twin] = await Promise.all([market.sell(), market.sell()]);
    const ext = {
      bidder: 'a',
      origbidcpm: 3,
      origbidcur: 'USD',
      auction: 'r',
      bid: '#1',
      token: expect.any(String),
      impressionUrl: expect.stringContaining(`${server.url}${market.path}/impressions/`),
    };
    expect(answer.body).toEqual({
      id: 'r',
      cur: 'USD',
      seatbid: [{ seat: 'seat', bid: [{ id: 'bid-1', impid: '1', price: 2, adm: 'paid 2', ext }] }],
    });
    expect(twin.body).toEqual(answer.body);
    expect((await market.sell({ tmax: 7_000 })).body).toEqual(answer.body);
    expect((await market.sell({ at: 1 })).body.code).toBe('id-reused');
    expect(a.requests).toHaveLength(1);

    await market.event('click', { type: 'click' });
    await Promise.all([market.event('e1'), market.event('e1'), market.event('e2')]);
    await market.sell({ id: 'last' });
    await expect
      .poll(() => a.notices.toSorted())
      .toEqual(['/bill/r/1?price=2', '/win/last/1?price=2', '/win/r/1?price=2']);
    await expect.poll(() => b.notices).toEqual(['/loss/r/1?code=102', '/loss/last/1?code=102']);
    expect(await market.health('b')).toMatchObject({ rested: false, requests: { bid: 2 }, bids: { 102: 2 } });
    expect(await server.call('GET', '/metrics')).toMatch(
      /outcry_bidder_bids_total\{.*bidder="b",code="102"\} 2/,
    );
  });

  it('passes the request on whole, and stores nothing of the person', async () => {
    const a = await mockBidder(bids(3, { dur: 15 }));
    const market = await exchange({ a });
    await server.call('PATCH', `${market.path}/bidders/a`, { vendorId: 10, seats: ['s'] });
    const consent = tcString();
    const request = { ...RICH_REQUEST, user: { ...RICH_REQUEST.user, consent } };
    await market.sell(request);
    expect(a.requests[0]).toEqual({ ...request, tmax: expect.any(Number) });
    expect(a.headers[0]['x-openrtb-version']).toBe('2.6');
    const stored = await Promise.all(['r', 'r:2', 'r:3'].map(market.stored));
    expect(stored.map(({ winners }) => winners.length)).toEqual([1, 1, 1]);
    expect(JSON.stringify(stored) + server.output.stdout + server.output.stderr).not.toMatch(
      new RegExp(`secret-|192\\.0\\.2|${consent}|52\\.5123`),
    );
  });

  it("tells the market's rule and our node, and lets no bidder use another's consent or deal", async () => {
    const onDeal = (price) => mockBidder(bids(price, { dealid: 'd' }));
    const [owner, impostor, refused] = [await onDeal(3), await onDeal(9), await mockBidder(bids(8))];
    const settings = { format: 'first-price', exchangeDomain: 'exchange.example' };
    const market = await exchange({ owner, impostor, refused }, settings);
    await server.call('PATCH', `${market.path}/bidders/owner`, { vendorId: 10, seats: ['seat'] });
    await server.call('PATCH', `${market.path}/bidders/impostor`, { vendorId: 20 });
    const answer = await market.sell({
      imp: [{ id: '1', pmp: { deals: [{ id: 'd', wseat: ['seat'] }] } }],
      site: { publisher: { id: 'p1' } },
      regs: { gdpr: 1 },
      user: { consent: tcString({ vendors: [10, 20] }) },
    });
    expect(winners(answer)).toEqual([['owner', 3]]);
    expect(owner.requests).toMatchObject([
      { at: 1, source: { schain: { nodes: [{ asi: 'exchange.example', sid: 'p1' }] } } },
    ]);
    expect([impostor.requests[0].imp[0].pmp, refused.requests]).toEqual([undefined, []]);
    await expect.poll(() => impostor.notices).toEqual(['/loss/r/1?code=104']);
  });

  it('keeps every digit of long integers, in both directions and for a retry', async () => {
    const ext =
      '{"ids":[9007199254740993,-18446744073709551615],"text":"a\\":9007199254740993","f":0.1234567890123456}';
    const response = (id) =>
      `{"id":"${id}","seatbid":[{"seat":9007199254740995,"bid":[{"id":9007199254740997,"impid":"1","price":1,"adm":"ad","x":${ext}}]}]}`;
    const request = (id) =>
      `{"id":"${id}","tmax":8000,"wseat":[9007199254740995],"imp":[{"id":"1","x":${ext}}],"y":${ext}}`;
    const a = await mockBidder((_request, answer) => void answer.end(response('r')));
    const { path } = await exchange({ a });
    const collected = `{"request":${request('c')},"responses":[{"bidder":"b","response":${response('c')}}]}`;
    for (const [route, body] of [
      ['', request('r')],
      ['', request('r')],
      ['/clear', collected],
    ]) {
      const headers = { authorization: `Bearer ${TOKEN}` };
      const answer = await fetch(`${server.url}${path}/openrtb${route}`, { method: 'POST', headers, body });
      expect(await answer.text()).toContain(
        `"seat":"9007199254740995","bid":[{"id":"9007199254740997","impid":"1","price":0,"adm":"ad","x":${ext}`,
      );
    }
    expect(a.texts).toEqual([expect.stringContaining(`"y":${ext},"at":2,"imp":[{"id":"1","x":${ext}}]`)]);
  });

  it('stores all of its imps or none', async () => {
    const market = await exchange({ a: await mockBidder(bids(3)) });
    await server.call('POST', `${market.path}/auctions`, { id: 'r:2', bids: [] });
    expect((await market.sell({ imp: [{ id: '1' }, { id: '2' }] })).status).toBe(422);
    expect((await server.send('GET', `${market.path}/auctions/r`)).status).toBe(404);
  });

  it('shows a bid and a floor in the currency they were compared in', async () => {
    const market = await exchange({
      a: await mockBidder(bids(1.15)),
      b: await mockBidder(bids(1.05)),
      c: await mockBidder(bids(9, {}, { id: 'other' })),
    });
    const answer = await market.sell({ cur: ['EUR'], imp: [{ id: '1', bidfloor: 1, bidfloorcur: 'EUR' }] });
    expect([answer.body.cur, winners(answer)]).toEqual(['EUR', [['a', 1]]]);
    const stored = await market.stored();
    expect(stored.bids[1]).toMatchObject({ price: 1.05, floor: 1.1, reason: 'below-floor' });
    expect(stored.attachment.openrtb.refused).toMatchObject([{ bidder: 'c', price: 9, code: 5 }]);
    expect((await market.health('c')).bids).toEqual({ 5: 1 });
  });

  it('keeps test traffic out of learning and billing', async () => {
    const a = await mockBidder(bids(3));
    const market = await exchange({ a });
    await market.sell({ test: 1 });
    await market.event('e1');
    await market.sell({ id: 'voided' });
    await market.event('e2', { auction: 'voided', type: 'void' });
    await market.event('e3', { auction: 'voided' });
    await market.sell({ id: 'last', test: 1 });
    await expect.poll(() => a.notices.map((path) => path.split('/')[1])).toEqual(['win', 'win', 'win']);
    expect((await server.call('GET', market.path)).samples).toBe(1);
  });

  it('speaks gzip on every leg', async () => {
    const a = await mockBidder((request, response, origin) => {
      response
        .setHeader('content-encoding', 'gzip')
        .end(gzipSync(`\uFEFF${JSON.stringify(bids(3)(request, response, origin))}`));
    });
    const { path } = await exchange({});
    const view = await server.call('PUT', `${path}/bidders/a`, {
      url: a.origin.replace('//', '//me:p%40ss@'),
      gzip: true,
    });
    const answer = await server.send(
      'POST',
      `${path}/openrtb`,
      gzipSync('{"id":"r","tmax":8000,"imp":[{"id":"1"}]}'),
      { 'content-encoding': 'gzip' },
    );
    expect(winners(answer)).toEqual([['a', 0]]);
    expect(a.headers[0]).toMatchObject({
      'content-encoding': 'gzip',
      authorization: `Basic ${btoa('me:p@ss')}`,
    });
    expect(view.url).toBe(`${a.origin}/`);
  });

  it('clears collected responses, and leaves unregistered bidders their notices', async () => {
    const { path } = await exchange({});
    const responses = [
      { bidder: 'x', response: bidding({ price: 3, nurl: 'https://x.example/?p=${AUCTION_PRICE}' }) },
      { bidder: 'y', response: bidding(2) },
      { bidder: 'z', response: 'nonsense' },
    ];
    const answer = await server.call('POST', `${path}/openrtb/clear`, {
      request: { id: 'r', imp: [{ id: '1' }] },
      responses,
    });
    expect(answer.seatbid[0].bid).toMatchObject([{ price: 2, nurl: 'https://x.example/?p=2' }]);
  });

  it('tells bidders the learned floor and holds them to it, outside the holdout', async () => {
    const a = await mockBidder(bids(2));
    const market = await exchange({ a }, { floor: 0.5 });
    const random = seededRandom(1);
    await server.call('POST', `${market.path}/auctions/batch`, {
      auctions: Array.from({ length: 1000 }, (_, at) => ({
        id: `h${at}`,
        bids: [{ bidder: 'a', price: 4 + random() }],
      })),
    });
    expect(await server.runJob(`${market.path}/refits`)).toMatchObject({ promoted: true });
    for (const at of [2, 500]) expect((await market.sell({ id: `r${at}`, at })).status).toBe(204);
    await market.sell({ id: 'high', imp: [{ id: '1', bidfloor: 7 }] });
    await server.call('PATCH', market.path, { holdout: 1 });
    expect(winners(await market.sell())).toEqual([['a', 0.5]]);
    const told = a.requests.map(({ imp }) => imp[0].bidfloor);
    expect(told).toEqual([
      (await market.stored('r2')).bids[0].reserve,
      (await market.stored('r500')).bids[0].reserve,
      7,
      0.5,
    ]);
    expect(Math.min(told[0], told[1])).toBeGreaterThan(3);
  });

  it("learns floors from the request's context", async () => {
    const a = await mockBidder(bids(20));
    const market = await exchange({ a });
    const random = seededRandom(3);
    const worth = { 'games.example': 1, 'finance.example': 8 };
    const auctions = Array.from({ length: 1000 }, (_, at) => {
      const [domain, price] = Object.entries(worth)[at % 2];
      return {
        id: `h${at}`,
        features: { domain },
        bids: [{ bidder: 'a', price: price * (1 + random() / 4) }],
      };
    });
    await server.call('POST', `${market.path}/auctions/batch`, { auctions });
    expect(await server.runJob(`${market.path}/refits`)).toMatchObject({ promoted: true });
    for (const [domain, price] of Object.entries(worth)) {
      const [[, paid]] = winners(await market.sell({ id: domain, site: { domain } }));
      expect(a.requests.at(-1).imp[0].bidfloor).toBe(paid);
      expect(Math.abs(paid / price - 1)).toBeLessThan(0.25);
    }
  });

  it('holds first-price bidders to a floor only if they were told it', async () => {
    const a = await mockBidder(bids(4));
    const market = await exchange({ a }, { format: 'first-price' });
    const random = seededRandom(2);
    await server.call('POST', `${market.path}/auctions/batch`, {
      auctions: Array.from({ length: 1000 }, (_, at) => ({
        id: `h${at}`,
        bids: [{ bidder: 'a', price: 1 + 5 * random() }],
      })),
    });
    expect(await server.runJob(`${market.path}/refits`)).toMatchObject({ promoted: true });
    await Promise.all(Array.from({ length: 300 }, (_, at) => market.sell({ id: `r${at}`, at: 1 })));
    const told = a.requests.map(({ imp }) => imp[0].bidfloor ?? 0);
    const stored = await Promise.all(a.requests.map(({ id }) => market.stored(id)));
    expect(stored.map(({ bids: [bid] }) => bid.reserve)).toEqual(told);
    expect(new Set(told).size).toBeGreaterThan(1);

    const ids = (prefix) => Array.from({ length: 300 }, (_, at) => `${prefix}${at}`);
    const post = (route, body) => server.call('POST', `${market.path}/${route}`, body);
    const sold = async (prefix, fields = {}) => {
      const auctions = ids(prefix).map((id) => ({ id, bids: [{ bidder: 'a', price: 0.01 }], ...fields }));
      return (await post('auctions/batch', { auctions })).results.map(({ winners }) => winners.length > 0);
    };
    const quotes = await Promise.all(ids('quoted').map((id) => post('reserves', { id })));
    expect(await sold('quoted')).toEqual(quotes.map(({ reserve }) => reserve <= 0.01));
    expect(quotes.some(({ reserve }) => reserve > 0.01)).toBe(true);
    expect(await sold('unquoted')).not.toContain(false);
    expect(await sold('told-less', { toldFloor: 0.01 })).not.toContain(false);
    const collected = ids('collected').map((id) =>
      server.send('POST', `${market.path}/openrtb/clear`, {
        request: { id, at: 1, imp: [{ id: '1' }] },
        responses: [{ bidder: 'b', response: bidding(0.01, { id }) }],
      }),
    );
    expect((await Promise.all(collected)).map(winners)).toEqual(ids('').map(() => [['b', 0.01]]));
  });
});

describe('a bad bidder costs only its own bid', () => {
  it('when it is late', async () => {
    const { promise: answered, resolve } = deferred();
    const quick = await mockBidder(bids(2));
    const slow = await mockBidder(async (...call) => (await answered, bids(9)(...call)));
    const market = await exchange({ quick, slow });
    expect(winners(await market.sell({ at: 1, tmax: 1_000 }))).toEqual([['quick', 2]]);
    resolve();
    expect(Math.max(quick.requests[0].tmax, slow.requests[0].tmax)).toBeLessThanOrEqual(900);
    await expect.poll(() => slow.notices).toEqual(['/loss/r/1?code=2']);
    expect((await market.health('slow')).requests).toEqual({ 'timed-out': 1 });
  });

  it.each([
    ['no-bid', (response) => response.writeHead(204).end()],
    ['no-bid', (response) => response.end('{"id":"r","nbr":2}')],
    ['malformed', (response) => response.end('<html>')],
    ['malformed', (response) => response.end('null')],
    [
      'malformed',
      (response) => response.end(JSON.stringify(bidding(Array(LIMITS.bidsPerResponseMax + 1).fill(9)))),
    ],
    ['failed', (response) => response.writeHead(500).end(JSON.stringify(bidding(9)))],
    ['failed', (response) => response.writeHead(307, { location: '/bid' }).end()],
    ['failed', (response) => response.destroy()],
    ['failed', (response) => response.end(' '.repeat(LIMITS.bidResponseBytesMax + 1))],
    [
      'failed',
      (response) =>
        response
          .setHeader('content-encoding', 'gzip')
          .end(gzipSync(' '.repeat(LIMITS.bidResponseBytesMax + 1))),
    ],
    ['failed', (response) => response.setHeader('content-encoding', 'gzip').end('plain')],
  ])('case %#: %s', async (outcome, answer) => {
    const bad = await mockBidder((_request, response) => void answer(response));
    const market = await exchange({ bad, good: await mockBidder(bids(2)) });
    expect(winners(await market.sell())).toEqual([['good', 0]]);
    expect((await market.health('bad')).requests).toEqual({ [outcome]: 1 });
    expect(bad.requests).toHaveLength(1);
  });

  it('and one that keeps failing is rested until it recovers', async () => {
    let isUp = false;
    const flaky = await mockBidder((request, response, origin) =>
      isUp ? bids(9)(request, response, origin) : void response.writeHead(503).end(),
    );
    const good = await mockBidder(bids(2, { nurl: null, lurl: null }));
    const market = await exchange({ flaky, good });
    let count = 0;
    while (count < 15) await market.sell({ id: `r${count++}` });
    expect(await market.health('flaky')).toMatchObject({
      rested: true,
      requests: { rested: expect.any(Number) },
    });
    expect(good.connectionCount).toBeLessThan(3);
    isUp = true;
    await expect.poll(async () => winners(await market.sell({ id: `r${count++}` }))).toEqual([['flaky', 2]]);
    expect((await market.health('flaky')).rested).toBe(false);
  });
});

describe('notices', () => {
  it('go only to registered origins, and follow no redirect', async () => {
    const other = await mockBidder(bids(0));
    const redirect = (_path, response) =>
      response.writeHead(302, { location: `${other.origin}/redirected` }).end();
    const a = await mockBidder(bids(3), redirect);
    const b = await mockBidder((request, response, origin) =>
      bids(2, { lurl: `${origin}@${other.origin.slice(7)}/\${AUCTION_ID}` })(request, response, origin),
    );
    const market = await exchange({ a, b });
    await market.sell();
    await expect.poll(async () => (await market.health('a')).notices).toEqual({ 'win-failed': 1 });
    expect((await market.health('b')).notices).toEqual({ 'loss-refused': 1 });
    await server.call('PUT', `${market.path}/bidders/b`, {
      url: b.origin,
      noticeOrigins: [`${other.origin}/`],
    });
    await market.sell({ id: 'allowed' });
    await expect.poll(() => other.notices).toEqual(['/allowed']);
  });

  it('fetch markup that comes with the win, which a retry gets too', async () => {
    const a = await mockBidder(bids(3, { adm: undefined }), (_path, response) =>
      response.end('<b>${AUCTION_PRICE}</b>'),
    );
    const market = await exchange({ a });
    const answer = await market.sell({ at: 1 });
    expect(answer.body.seatbid[0].bid[0].adm).toBe('<b>3</b>');
    expect((await market.sell({ at: 1 })).body).toEqual(answer.body);
    expect(a.notices).toHaveLength(1);
  });

  it.each([
    [7, (response) => response.writeHead(404).end('Not found')],
    [7, (response) => response.end(' ')],
    [7, () => 'never answers'],
    [207, (response) => response.end('<img src="http://a.example/a.png">')],
  ])('case %#: pass over a winner whose markup is no ad, with code %i', async (code, answerWin) => {
    const a = await mockBidder(bids(9, { adm: undefined }), (path, response) =>
      path.startsWith('/win') ? answerWin(response) : response.end(),
    );
    const market = await exchange({ a, b: await mockBidder(bids(2)), c: await mockBidder(bids(1)) });
    expect(winners(await market.sell({ tmax: 2_000, imp: [{ id: '1', secure: 1 }] }))).toEqual([['b', 1]]);
    expect((await market.stored()).winners).toMatchObject([{ bidder: 'b', payment: 1 }]);
    await expect.poll(() => a.notices).toEqual(['/win/r/1?price=2', `/loss/r/1?code=${code}`]);
  });

  it('let a losing bid without markup set the price, unless its bidder last failed to give any', async () => {
    let [price, markup] = [2, ''];
    const a = await mockBidder(
      (...call) => bids(price, { adm: undefined })(...call),
      (_path, response) => response.end(markup),
    );
    const market = await exchange({ a, b: await mockBidder(bids(3)), c: await mockBidder(bids(1)) });
    const sell = async (id: string, priceOfA: number) => {
      price = priceOfA;
      return winners(await market.sell({ id }))[0];
    };
    expect(await sell('trusted', 2)).toEqual(['b', 2]);
    expect(await sell('fails', 9)).toEqual(['b', 1]);
    expect(await sell('doubted', 2)).toEqual(['b', 1]);
    markup = '<b>Ad</b>';
    expect(await sell('delivers', 9)).toEqual(['a', 3]);
    expect(await sell('trusted-again', 2)).toEqual(['b', 2]);
    const wins = a.notices.filter((path) => path.startsWith('/win'));
    expect(wins).toEqual(['/win/fails/1?price=3', '/win/delivers/1?price=3']);
  });

  it('that may not be called give no markup, so their bid sets no price', async () => {
    const { path } = await exchange({ a: await mockBidder(bids(0)) });
    const { origin } = await mockBidder(bids(0));
    const byNotice = (price) => bidding({ price, adm: undefined, nurl: `${origin}/win` });
    const answer = await server.call('POST', `${path}/openrtb/clear`, {
      request: { id: 'r', imp: [{ id: '1', bidfloor: 1 }] },
      responses: [
        { bidder: 'a', response: byNotice(5) },
        { bidder: 'unregistered', response: byNotice(9) },
      ],
    });
    expect(answer.seatbid[0].bid).toMatchObject([{ price: 1, nurl: `${origin}/win` }]);
  });
});

it('the example runs to its end', async () => {
  const env = { OUTCRY_URL: server.url, OUTCRY_TOKEN: server.token! };
  const { stdout } = await promisify(execFile)(process.execPath, ['examples/exchange.mjs', '100'], { env });
  expect(stdout).toMatch(/Round 3: CPM [\d.]+, .*gain.*\nThe full report/);
});

describe('bad input', () => {
  it.each([
    ['bidders/a', { url: 'ftp://files.example' }, 'url'],
    ['bidders/a', { url: 'http://a.example', noticeOrigins: ['http://b.example/path'] }, 'noticeOrigins'],
    ['bidders/a', { url: 'http://a.example', noticeOrigins: 'http://b.example' }, 'noticeOrigins'],
    ['bidders/a%20b', { url: 'http://a.example' }, 'bidder'],
    ['../../currency-rates', { base: 'USD', rates: { EUR: 0 } }, 'rates.EUR'],
    ['../../currency-rates', { base: 'USD', rates: { USD: 2 } }, 'rates.USD'],
  ])('PUT %s %j names the field', async (path, body, field) => {
    const answer = await server.send('PUT', `${await server.createMarket()}/${path}`, body);
    expect([answer.status, answer.body.detail]).toEqual([400, expect.stringContaining(field)]);
  });

  it('never causes a 500', async () => {
    const { path } = await exchange({});
    let count = 0;
    const property = fc.asyncProperty(
      fc.oneof(mutationsOf(RICH_REQUEST), fc.constant(RICH_REQUEST)),
      mutationsOf(RICH_RESPONSE),
      async (request, response) => {
        const id = `r${count++}`;
        const renamed = (message) => (message.id === 'r' ? { ...message, id } : message);
        const body = { request: renamed(request), responses: [{ bidder: 'a', response: renamed(response) }] };
        expect((await server.send('POST', `${path}/openrtb/clear`, body)).status).toBeLessThan(500);
      },
    );
    await fc.assert(property, { seed: 3, numRuns: 200 });
  });
});

function deferred() {
  let resolve!: () => void;
  return { promise: new Promise<void>((settle) => (resolve = settle)), resolve };
}
