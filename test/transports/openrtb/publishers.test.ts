import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { grossFloorOf, netOf, payoutNanosOf } from '../../../src/core/billing/revenue-share.js';
import { clientFor, type Server, startServer } from '../../support/server.js';
import { bids, mockBidder } from './mock-bidder.js';

let server: Server;
beforeAll(async () => void (server = await startServer()), 60_000);
afterAll(() => server.stop());

async function exchange(prices: Record<string, number>) {
  const path = await server.createMarket({ priceUnit: 'thousand', clock: '2027-01-15T12:00:00Z' });
  const bidders: Record<string, Awaited<ReturnType<typeof mockBidder>>> = {};
  for (const [name, price] of Object.entries(prices)) {
    bidders[name] = await mockBidder(bids(price));
    await server.call('PUT', `${path}/bidders/${name}`, { url: `${bidders[name].origin}/bid` });
  }
  const sell = (id: string, publisher?: string, fields = {}, client = clientFor(server.url)) =>
    client.send('POST', `${path}/openrtb`, {
      id,
      at: 1,
      tmax: 8_000,
      imp: [{ id: '1' }],
      site: { publisher: { id: publisher } },
      ...fields,
    });
  return { path, bidders, sell };
}

async function keyFor(grant: object) {
  const { token } = await server.call('POST', '/v1/keys', {
    name: 'k',
    rights: ['read', 'auction'],
    ...grant,
  });
  return clientFor(server.url, token);
}

const wonBid = ({ body }) => body.seatbid[0].bid[0];

describe('a revenue share', () => {
  const share = fc.integer({ min: 1, max: 1_000_000 });

  it('raises a floor to the lowest price that pays it', () => {
    const property = fc.property(fc.integer({ min: 1, max: 1e9 }), share, (floor, ppm) => {
      const gross = BigInt(grossFloorOf(floor, ppm));
      expect(netOf(gross, ppm)).toBeGreaterThanOrEqual(floor);
      expect(netOf(gross - 1n, ppm)).toBeLessThan(floor);
    });
    fc.assert(property, { seed: 1 });
  });

  it('is taken back exactly by refunds in any pieces', () => {
    const property = fc.property(fc.array(fc.bigInt(1n, 10n ** 18n)), share, (pieces, ppm) => {
      let balance = pieces.reduce((total, piece) => total + piece, 0n);
      let paid = payoutNanosOf(0n, balance, ppm);
      for (const piece of pieces) {
        paid += payoutNanosOf(balance, -piece, ppm);
        balance -= piece;
      }
      expect(paid).toBe(0n);
    });
    fc.assert(property, { seed: 1 });
  });
});

describe('a publisher', () => {
  it('is registered, changed, listed and removed', async () => {
    const path = `${await server.createMarket()}/publishers`;
    const odd = encodeURIComponent('a/b é');
    expect(await server.call('PUT', `${path}/${odd}`, { floor: 1, revenueShare: 0.8 })).toEqual({
      id: 'a/b é',
      floor: 1,
      revenueShare: 0.8,
      paused: false,
    });
    expect(await server.call('PATCH', `${path}/${odd}`, { paused: true })).toMatchObject({
      floor: 1,
      paused: true,
    });
    await server.call('PUT', `${path}/news`);
    expect(await server.call('GET', `${path}?limit=1`)).toMatchObject({ next: 'a/b é' });
    const news = { id: 'news', floor: 0, revenueShare: 1, paused: false };
    expect(await server.call('GET', `${path}?after=${odd}`)).toEqual({ publishers: [news], next: null });
    const key = await keyFor({ publishers: ['news'] });
    expect((await key.call('GET', path)).publishers).toEqual([news]);
    expect((await key.send('GET', `${path}/${odd}`)).status).toBe(403);
    for (const body of [{ revenueShare: 80 }, { floor: -1 }, { share: 1 }, { floor: 1, revenueShare: 0 }])
      expect((await server.send('PUT', `${path}/news`, body)).status).toBe(400);
    await server.call('DELETE', `${path}/news`);
    for (const method of ['GET', 'PATCH', 'DELETE'])
      expect((await server.send(method, `${path}/news`)).status).toBe(404);
  });

  it('is never paid under its floors, which bidders are told gross', async () => {
    const { path, bidders, sell } = await exchange({ a: 2.4 });
    await server.call('PUT', `${path}/publishers/news`, { floor: 1, revenueShare: 0.8 });
    expect(wonBid(await sell('1', 'news', { at: 2 }))).toMatchObject({ price: 1, adm: 'paid 1.25' });
    expect((await sell('2', 'news', { imp: [{ id: '1', bidfloor: 2 }] })).status).toBe(204);
    const deals = [
      { id: 'auction', bidfloor: 4 },
      { id: 'fixed', at: 3, bidfloor: 3 },
      { id: 'too-low', at: 3, bidfloor: 1.2 },
    ];
    await sell('3', 'news', { imp: [{ id: '1', pmp: { deals }, banner: { ext: { bidfloor: 8 } } }] });
    const told = bidders.a.requests.map(({ imp }) => imp[0]);
    expect(told.map(({ bidfloor }) => bidfloor)).toEqual([1.25, 2.5, 1.25]);
    expect(told[2].banner.ext.bidfloor).toBe(10);
    expect(told[2].pmp.deals).toEqual([{ id: 'auction', bidfloor: 5 }, deals[1]]);
  });

  it('has its floor and its pause in any auction that names it, and a retry keeps its answer', async () => {
    const { path, bidders, sell } = await exchange({ a: 3 });
    await server.call('PUT', `${path}/publishers/news`, { floor: 1, revenueShare: 0.5 });
    const auction = { id: 'rest', publisher: 'news', bids: [{ bidder: 'b', price: 5, floor: 0.1 }] };
    const first = await server.call('POST', `${path}/auctions`, auction);
    expect(first.winners).toMatchObject([{ payment: 2 }]);
    const sold = await sell('r', 'news');
    await server.call('PUT', `${path}/publishers/news`, { floor: 9, paused: true });
    expect(await server.call('POST', `${path}/auctions`, auction)).toEqual(first);
    expect((await sell('r', 'news')).body).toEqual(sold.body);
    expect((await server.send('POST', `${path}/auctions`, { ...auction, id: 'new' })).status).toBe(409);
    expect((await sell('new', 'news')).status).toBe(204);
    expect(bidders.a.requests).toHaveLength(1);
  });

  it('has request ids of its own, and reaches only its own wins', async () => {
    const { path, bidders, sell } = await exchange({ a: 3 });
    const [news, blog] = await Promise.all(['news', 'blog'].map((id) => keyFor({ publishers: [id] })));
    const imp = [{ id: '1' }, { id: '2' }];
    const first = await sell('1001', 'news', { imp }, news);
    const others = await Promise.all([
      sell('1001', 'blog', { imp }, blog),
      sell('1001', 'shop'),
      sell('1001'),
    ]);
    expect(wonBid(first).ext.auction).toBe('1001');
    expect(new Set([first, ...others].map((answer) => wonBid(answer).ext.auction)).size).toBe(4);
    expect(others.map(({ body }) => body.id)).toEqual(['1001', '1001', '1001']);
    expect((await sell('1001', 'blog', { imp }, blog)).body).toEqual(others[0].body);
    expect((await sell('1001', 'blog', {}, blog)).status).toBe(422);
    expect(bidders.a.requests).toHaveLength(4);

    const blogsId = wonBid(others[0]).ext.auction;
    expect((await server.call('GET', `${path}/auctions/1001`)).request.publisher).toBe('news');
    expect((await server.call('GET', `${path}/auctions/1001?publisher=blog`)).id).toBe(blogsId);
    expect((await blog.call('GET', `${path}/auctions/1001`)).id).toBe(blogsId);
    const event = (client, type, auction = '1001') =>
      client.send('POST', `${path}/events`, { id: type + auction, type, auction, bidder: 'a' });
    await event(news, 'impression');
    await event(blog, 'impression');
    await event(blog, 'void');
    expect((await event(news, 'void', blogsId)).status).toBe(404);
    expect((await server.call('GET', `${path}/payouts?month=2027-01`)).payouts).toMatchObject([
      { publisher: 'blog', payout: '0' },
      { publisher: 'news', payout: '0.003' },
    ]);
  });

  it("never has a win billed or voided by an event that may mean another publisher's", async () => {
    const { path, sell } = await exchange({ a: 3 });
    const imp = [{ id: '1' }, { id: '2' }];
    let count = 0;
    const send = async (fields: object, client = clientFor(server.url)) => {
      const event = { id: `e${count++}`, type: 'impression', auction: '1001', bidder: 'a', ...fields };
      const { body } = await client.send('POST', `${path}/events`, event);
      return body.charged ?? body.detail;
    };
    const news = wonBid(await sell('1001', 'news', { imp })).ext;
    expect(await send({ id: 'early', auction: '1001:2' })).toBe('0.003');
    const blog = wonBid(await sell('1001', 'blog', { imp })).ext;
    expect(await send({ id: 'early', auction: '1001:2' })).toBe('0.003');

    for (const fields of [{}, { type: 'void' }, { type: 'refund', auction: '1001:2' }, { winner: 0 }])
      expect(await send(fields)).toContain('ambiguous');
    expect(await send({}, await keyFor({ publishers: ['news', 'blog'] }))).toContain('ambiguous');
    expect(await send({ bid: blog.bid })).toContain('did not win');
    expect(await send({ publisher: 'shop' })).toContain('no auction');
    expect(await send({ publisher: 'news' }, await keyFor({ publishers: ['blog'] }))).toContain(
      'must be blog',
    );

    for (const { auction, bid } of [news, blog]) expect(await send({ auction, bid })).toBe('0.003');
    expect(await send({ type: 'void', publisher: 'blog' })).toBe('-0.003');
    expect((await server.call('GET', `${path}/payouts?month=2027-01`)).payouts).toMatchObject([
      { publisher: 'blog', payout: '0' },
      { publisher: 'news', payout: '0.006' },
    ]);
  });

  it('is paid the share of the auction, in a statement that never changes and shows nothing gross', async () => {
    const { path, sell } = await exchange({ a: 7.77 });
    await server.call('PUT', `${path}/publishers/news`, { revenueShare: 0.7 });
    const news = await keyFor({ publishers: ['news'] });
    expect(wonBid(await sell('1', 'news', {}, news)).price).toBe(5.439);
    await Promise.all([sell('2', 'news'), sell('3', 'blog')]);
    await server.call('PUT', `${path}/publishers/news`, { revenueShare: 0.1 });
    const event = (type, auction, fields = {}, client = news) =>
      client.call('POST', `${path}/events`, { id: type + auction, type, auction, bidder: 'a', ...fields });
    expect((await event('impression', '1')).charged).toBe('0.005439');
    for (const auction of ['2', '3']) await event('impression', auction, {}, server);
    await event('refund', '1', { amount: '0.000000333' }, server);
    await server.call('POST', `${path}/clock`, { to: '2027-02-01T00:00:00Z' });
    await event('void', '1');

    const statement = (month: string, client = news) =>
      client.call('GET', `${path}/publishers/news/statement?month=${month}`);
    const january = {
      billedWins: 2,
      earned: '0.010878',
      voided: '0',
      refunded: '-0.000000234',
      payout: '0.010877766',
    };
    expect(await statement('2027-01')).toMatchObject({
      closed: true,
      ...january,
      days: [{ day: '2027-01-15', ...january }],
    });
    expect(await statement('2027-02')).toMatchObject({ closed: false, payout: '-0.005438766' });
    const gross = { billedRevenue: '0.015539667', payout: january.payout, margin: '0.004661901' };
    expect(await statement('2027-01', server)).toMatchObject(gross);
    expect((await server.call('GET', `${path}/report?by=publisher&to=2027-02-01`)).rows).toMatchObject([
      { publisher: 'news', ...gross },
      { publisher: 'blog', payout: '0.00777', margin: '0' },
    ]);
    expect((await statement('2027-01&format=csv')).split(/\r?\n/)[1]).toBe(
      'news,2027-01-15,2,0.010878,0,-0.000000234,0.010877766,USD,UTC,true',
    );
    expect((await news.send('GET', `${path}/publishers/blog/statement?month=2027-01`)).status).toBe(403);

    const reads = [
      'charges',
      'report',
      'report?by=bidder',
      'statements?month=2027-01',
      'payouts?month=2027-01',
    ];
    for (const read of [...reads, 'auctions', 'auctions/1', 'bids?format=csv']) {
      const seen = JSON.stringify(await news.call('GET', `${path}/${read}`));
      expect(seen, read).toMatch(/5\.?439|10877766/);
      expect(seen, read).not.toMatch(/7\.77|0\.00777|0\.0155|blog/);
    }
    const bidder = await keyFor({ bidders: ['a'] });
    for (const read of ['charges', 'report?by=publisher', 'auctions/1'])
      expect(JSON.stringify(await bidder.call('GET', `${path}/${read}`))).not.toMatch(
        /payout|margin|revenueShare/,
      );
  });
});
