import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { addBidSamples } from '../../../src/core/formats/single-price/bid-log.js';
import { SampleBuilder } from '../../../src/core/samples/builder.js';
import { auctionOf, withFloorsTold } from '../../../src/transports/openrtb/sale/imp-auctions.js';
import { clientFor, type Server, startServer } from '../../support/server.js';
import { bids, mockBidder } from './mock-bidder.js';

let server: Server;
beforeAll(async () => {
  server = await startServer();
});
afterAll(() => server.stop());

const noBid = (_request, response) => void response.writeHead(204).end();
const from = (country: string, publisher = 'p') => ({
  device: { geo: { country } },
  site: { publisher: { id: publisher } },
});

async function exchange(bidders: Record<string, object>, settings = {}) {
  const path = await server.createMarket({ priceUnit: 'thousand', ...settings });
  for (const [name, body] of Object.entries(bidders))
    await server.call('PUT', `${path}/bidders/${name}`, body);
  let count = 0;
  return {
    path,
    sell: (fields = {}) =>
      server.send('POST', `${path}/openrtb`, {
        id: `r${count++}`,
        tmax: 8_000,
        imp: [{ id: '1' }],
        ...fields,
      }),
    outcomes: async (id: string) =>
      (await server.call('GET', `${path}/auctions/${id}`)).bidders.map(({ outcome }) => outcome),
    read: (rest: string) => server.call('GET', `${path}/bidders/${rest}`),
  };
}

describe('secrets', () => {
  it('are sent, never shown, and kept through a pause and a view that is sent back', async () => {
    const urls: string[] = [];
    const a = await mockBidder(
      (request, response) => (urls.push(response.req.url!), noBid(request, response)),
    );
    const query = '?key=SECRET%2F1&key=SECRET+2&SECRET3==&empty=';
    const url = `${a.origin.replace('//', '//SECRET4:SECRET5@')}/bid${query}`;
    const market = await exchange({ a: { url, headers: { 'X-Key': 'SECRET6', 'X-Old': 'SECRET7' } } });
    const path = `${market.path}/bidders/a`;
    const paused = await server.call('PATCH', path, { paused: true, headers: { 'x-old': null } });
    expect(paused).toMatchObject({ headers: { 'x-key': '***' }, health: { status: 'paused' } });
    await market.sell();
    expect(await market.outcomes('r0')).toEqual(['paused']);
    await server.call('PUT', path, { ...paused, paused: false });
    await market.sell();
    expect(urls).toEqual([`/bid${query}`]);
    expect(a.headers[0]).toMatchObject({
      'x-key': 'SECRET6',
      authorization: `Basic ${btoa('SECRET4:SECRET5')}`,
    });
    expect(a.headers[0]).not.toHaveProperty('x-old');
    const shown = await Promise.all(
      [`${market.path}/bidders`, `${market.path}/changes`, '/metrics'].map((at) => server.call('GET', at)),
    );
    expect(JSON.stringify([shown, paused, server.output])).not.toContain('SECRET');

    await server.call('PUT', path, { url: a.origin });
    await market.sell();
    expect(Object.keys(a.headers[1])).not.toContain('authorization');
    expect(Object.keys(a.headers[1])).not.toContain('x-key');
  });

  it("in a URL's path are not shown to a key that only reads, and are kept when its view is sent back", async () => {
    const { path } = await exchange({ a: { url: 'http://a.invalid/bid/SECRET' } });
    const { token } = await server.call('POST', '/v1/keys', { name: 'reader', rights: ['read'] });
    const { bidders } = await clientFor(server.url, token).call('GET', `${path}/bidders`);
    expect(bidders[0].url).toBe('http://a.invalid/***');
    expect((await server.call('PUT', `${path}/bidders/a`, bidders[0])).url).toBe(
      'http://a.invalid/bid/SECRET',
    );
  });

  it.each([
    [{ headers: { 'a b': 'x' } }, 'header name'],
    [{ headers: { a: 'x\r\nb: y' } }, 'headers.a must be printable'],
    [{ headers: { a: 1 } }, 'headers.a must'],
    [{ headers: { Host: 'x' } }, 'headers.host cannot'],
    [{ headers: { a: 'x', A: 'y' } }, 'twice'],
    [{ headers: { a: '***' } }, 'none is stored'],
    [{ url: 'http://a.invalid/?key=***' }, 'none is stored'],
    [{ countries: ['US', 'Germany'] }, 'countries[1]'],
    [{ mediaTypes: ['display'] }, 'mediaTypes[0]'],
    [{ requestsPerSecond: 0 }, 'requestsPerSecond'],
    [{ pause: true }, 'pause is not'],
  ])('%j is refused', async (fields, detail) => {
    const { path } = await exchange({});
    const { status, body } = await server.send('PUT', `${path}/bidders/a`, {
      url: 'http://a.invalid',
      ...fields,
    });
    expect([status, body.detail]).toEqual([400, expect.stringContaining(detail)]);
  });
});

describe('a bidder is asked', () => {
  it('only from its countries, and an auction with nobody to ask is not learned from', async () => {
    const a = await mockBidder(noBid);
    const market = await exchange({ a: { url: a.origin, countries: ['us', 'BRA'] } });
    const sources = [from('USA'), from('br'), { user: { geo: { country: 'US' } } }, from('JPN'), {}];
    for (const source of sources) await market.sell(source);
    expect(a.requests.map(({ id }) => id)).toEqual(['r0', 'r1', 'r2']);
    const [heard, unheard] = await Promise.all(
      ['r2', 'r4'].map((id) => server.call('GET', `${market.path}/auctions/${id}`)),
    );
    expect(heard.request).not.toHaveProperty('unheard');
    expect(unheard).toMatchObject({
      request: { unheard: true },
      bidders: [{ bidder: 'a', outcome: 'untargeted' }],
    });
  });

  it('only about its media, and cannot buy the rest', async () => {
    const a = await mockBidder(({ id }) => ({
      id,
      seatbid: [
        {
          bid: [
            { id: 'x', impid: '1', price: 9, adm: 'x' },
            { id: 'y', impid: '2', price: 9, adm: 'y', mtype: 1 },
            { id: 'z', impid: '2', price: 2, adm: 'z' },
          ],
        },
      ],
    }));
    const market = await exchange({ a: { url: a.origin, mediaTypes: ['video'] } });
    const imp = [
      { id: '1', banner: {} },
      { id: '2', banner: {}, video: {} },
    ];
    const { body } = await market.sell({ imp, at: 1 });
    expect(a.requests[0].imp).toEqual([{ id: '2', video: {} }]);
    expect(body.seatbid[0].bid.map(({ id }) => id)).toEqual(['z']);
    expect([await market.outcomes('r0'), await market.outcomes('r0:2')]).toEqual([['untargeted'], ['bid']]);
    expect((await market.read('a')).health.bids).toEqual({ 0: 1, 3: 1, 204: 1 });
  });

  it('with its own time-out, while others are still waited for', async () => {
    let answerLate = () => {};
    const a = await mockBidder((...call) => new Promise((end) => (answerLate = () => end(bids(9)(...call)))));
    const b = await mockBidder(async (...call) => {
      await new Promise((end) => setTimeout(end, 200));
      await expect.poll(() => a.requests).toHaveLength(1);
      answerLate();
      return bids(1)(...call);
    });
    const market = await exchange({ a: { url: a.origin, timeoutMs: 50 }, b: { url: b.origin } });
    expect((await market.sell()).body.seatbid[0].bid[0].ext.bidder).toBe('b');
    expect([a.requests[0].tmax, b.requests[0].tmax > 1_000]).toEqual([50, true]);
    expect(await market.outcomes('r0')).toEqual(['timed-out', 'bid']);
  });

  it.each(['destroy', 'resetAndDestroy', 'end'])(
    'again when a kept connection is closed by %s',
    async (close) => {
      const used = new Set();
      const a = await mockBidder((request, response, origin) => {
        if (used.has(response.socket)) return void response.socket![close]();
        used.add(response.socket);
        return bids(1, { nurl: undefined })(request, response, origin);
      });
      const market = await exchange({ a: { url: a.origin } });
      for (let count = 0; count < 6; count++) expect((await market.sell()).status).toBe(200);
      expect(a.requests.length).toBeGreaterThan(6);
      expect((await market.read('a')).health.requests).toEqual({ bid: 6 });
    },
  );

  it('within its cap, about what it bids on', async () => {
    const a = await mockBidder((request, response, origin) =>
      request.device.geo.country === 'USA' ? bids(1)(request, response, origin) : noBid(request, response),
    );
    const market = await exchange({ a: { url: a.origin, requestsPerSecond: 20 } });
    // So many at once that a slow machine, too, offers more than the cap.
    const countries = Array.from({ length: 20 }, () => ['USA', 'BRA', 'JPN', 'MEX']).flat();
    const startMs = performance.now();
    while (a.requests.length < 60) await Promise.all(countries.map((country) => market.sell(from(country))));
    expect(a.requests.length).toBeLessThanOrEqual(20 * Math.ceil((performance.now() - startMs) / 1000));
    const latest = a.requests.slice(-30).filter(({ device }) => device.geo.country === 'USA');
    expect(latest.length).toBeGreaterThan(15);
    expect((await market.read('a')).health.skipped.capped).toBeGreaterThan(0);
  });
});

it.each([
  [[true, true], 3, 1],
  [[true, false], 1, 1],
  [[false, false], 0, 0],
])('silence counts only under the floors of bidders that answered: %j', (areHeard, toldFloor, rowCount) => {
  const impAuction = { imp: { id: '1' }, auction: { id: 'r' } };
  const request = auctionOf(withFloorsTold(impAuction, ['a', 'b'], [1e6, 3e6], areHeard), []);
  const builder = new SampleBuilder();
  const past = { request, trace: {}, settings: { format: 'second-price' }, quotedReserveMicros: null };
  addBidSamples(past as never, builder, () => builder.addRow());
  expect([request.toldFloor, builder.rowCount]).toEqual([toldFloor, rowCount]);
});

describe("a bidder's record", () => {
  const failsInBrazil = (request, response, origin) =>
    request.device.geo.country.startsWith('BR')
      ? void response.writeHead(500).end()
      : bids(2)(request, response, origin);

  it("is reported by the market's hours, countries and publishers, for a time", async () => {
    const [a, b] = [await mockBidder(failsInBrazil), await mockBidder(bids(3))];
    const market = await exchange(
      { a: { url: a.origin }, b: { url: b.origin, countries: ['JP'] } },
      { clock: '2030-01-01T10:20:00Z', timeZone: 'Asia/Kolkata' },
    );
    const moveTo = (to: string) => server.call('POST', `${market.path}/clock`, { to });
    for (const source of [from('US'), from('usa'), from('BR', '=q\u0000')]) await market.sell(source);
    expect((await market.read('a/report')).total.requests).toBe(3);
    await market.sell(from('US'));
    await moveTo('2030-01-01T10:40:00Z');
    await market.sell(from('JP'));
    expect(await market.outcomes('r2')).toEqual(['failed', 'untargeted']);

    const report = await market.read('a/report?by=hour,country,publisher');
    expect(report.total).toMatchObject({ requests: 5, bids: 4, wins: 3, errors: 1, winRate: 0.75 });
    expect(report.total.p95LatencyMs).toBeGreaterThan(0);
    expect(report.rows).toMatchObject([
      { hour: '2030-01-01T15:00+05:30', country: 'BRA', publisher: '=q\ufffd', requests: 1, errors: 1 },
      { hour: '2030-01-01T15:00+05:30', country: 'USA', publisher: 'p', requests: 3, wins: 3 },
      { hour: '2030-01-01T16:00+05:30', country: 'JPN', wins: 0, losses: { 102: 1 } },
    ]);
    expect((await market.read('b/report?by=day')).rows).toMatchObject([
      { day: '2030-01-01', requests: 1, skipped: { untargeted: 4 } },
    ]);
    expect((await market.read('a/report?from=2030-01-01T10:35:00Z')).total.requests).toBe(1);
    expect((await market.read('a/report?country=us&publisher=p')).total.requests).toBe(3);
    const [heading, first] = (await market.read('a/report?by=publisher&format=csv')).split(/\r?\n/);
    expect(heading).toMatch(/bidder,publisher,requests,.*p95_latency_ms.*loss_102/);
    expect(first).toMatch(/^a,"?'=q/);

    const key = await server.call('POST', '/v1/keys', { name: 'a', rights: ['read'], bidders: ['a'] });
    const statusOf = async (client, rest) =>
      (await client.send('GET', `${market.path}/bidders/${rest}`)).status;
    const own = clientFor(server.url, key.token);
    expect([await statusOf(own, 'a/report'), await statusOf(own, 'b/report')]).toEqual([200, 403]);
    expect([await statusOf(server, 'c/report'), await statusOf(server, 'a/report?by=os')]).toEqual([
      404, 400,
    ]);

    const keyOfB = await server.call('POST', '/v1/keys', { name: 'b', rights: ['read'], bidders: ['b'] });
    const seenByB = (query: string) =>
      clientFor(server.url, keyOfB.token).call('GET', `${market.path}/bidders/b/report?by=country${query}`);
    expect((await seenByB('')).rows).toMatchObject([{ country: 'JPN', requests: 1 }]);
    expect(JSON.stringify([await seenByB(''), await seenByB('&format=csv')])).not.toContain('skip');

    await moveTo('2030-05-01T00:00:00Z');
    expect((await market.read('a/report')).rows).toEqual([]);
  });

  it('shows recent health, and totals to Prometheus', async () => {
    const a = await mockBidder(failsInBrazil);
    const market = await exchange({ a: { url: a.origin } }, { clock: '2030-01-01T10:00:00Z' });
    for (const country of ['US', 'BR', 'BR']) await market.sell(from(country));
    expect((await market.read('a')).health).toMatchObject({ status: 'unreliable', requests: { failed: 2 } });
    await server.call('POST', `${market.path}/clock`, { to: '2030-01-01T10:06:00Z' });
    expect((await market.read('a')).health.status).toBe('idle');
    await market.sell(from('US'));
    const { status, requests } = (await market.read('a')).health;
    expect([status, requests]).toEqual(['healthy', { bid: 1 }]);
    const labels = `market="${market.path.split('/').at(-1)}",bidder="a"`;
    const metrics = await server.call('GET', '/metrics');
    expect(metrics).toContain(`outcry_bidder_requests_total{${labels},outcome="failed"} 2`);
    expect(metrics).toContain(`outcry_bidder_latency_seconds_bucket{${labels},le="+Inf"} 4`);
  });
});
