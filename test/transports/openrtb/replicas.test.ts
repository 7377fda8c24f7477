import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { hasPostgres, type Postgres, startPostgres } from '../../support/postgres.js';
import { lacks } from '../../support/processes.js';
import { type Server, startServer } from '../../support/server.js';
import { bids, mockBidder } from './mock-bidder.js';

describe.skipIf(lacks('Postgres', hasPostgres))('two replicas', () => {
  let postgres: Postgres;
  let replicas: Server[];
  beforeAll(async () => {
    postgres = await startPostgres();
    const env = { DATABASE_URL: await postgres.createDatabase() };
    replicas = await Promise.all([startServer(env), startServer(env)]);
  });
  afterAll(async () => {
    await Promise.all(replicas.map((replica) => replica.stop()));
    await postgres.stop();
  });

  it('fetch no markup for a retry', async () => {
    const a = await mockBidder(bids(3, { adm: undefined }), (_path, response) => response.end('ad'));
    const market = await replicas[0].createMarket();
    await replicas[0].call('PUT', `${market}/bidders/a`, { url: a.origin });
    const sell = (replica, id) =>
      replica.call('POST', `${market}/openrtb`, { id, tmax: 8_000, imp: [{ id: '1' }] });
    let probes = 0;
    await expect.poll(() => sell(replicas[1], `probe${probes++}`)).toHaveProperty('seatbid');
    const answer = await sell(replicas[0], 'r');
    expect(await sell(replicas[1], 'r')).toEqual(answer);
    expect(a.notices.filter((path) => path.includes('/r/'))).toEqual(['/win/r/1?price=0']);
  });

  it('give each publisher that races for one id its own auction, and its own answer again', async () => {
    const market = await replicas[0].createMarket({ priceUnit: 'thousand' });
    const bid = ['1', '2'].map((impid) => ({ id: impid, impid, price: 3, adm: 'ad' }));
    const sellAll = (first: number) =>
      Promise.all(
        ['news', 'blog', 'shop'].map((id, at) =>
          replicas[(first + at) % 2].call('POST', `${market}/openrtb/clear`, {
            request: { id: '1001', at: 1, imp: [{ id: '1' }, { id: '2' }], site: { publisher: { id } } },
            responses: [{ bidder: 'a', response: { id: '1001', seatbid: [{ bid }] } }],
          }),
        ),
      );
    const answers = await sellAll(0);
    expect(await sellAll(1)).toEqual(answers);
    expect((await replicas[1].call('GET', `${market}/auctions`)).auctions).toHaveLength(6);
    const event = { id: 'v', type: 'void', auction: '1001:2', bidder: 'a' };
    expect((await replicas[1].send('POST', `${market}/events`, event)).body.detail).toContain('ambiguous');
  });

  it('keep to one cap between them, and each shows the traffic of both', async () => {
    const a = await mockBidder((_request, response) => void response.writeHead(204).end());
    const market = await replicas[0].createMarket({ priceUnit: 'thousand' });
    await replicas[0].call('PUT', `${market}/bidders/a`, { url: a.origin, requestsPerSecond: 10 });
    await replicas[1].call('GET', `${market}/bidders/a`);
    const sentBy = (at: number) => a.requests.filter(({ id }) => id.startsWith(`${at}-`)).length;
    const startMs = performance.now();
    let count = 0;
    while (Math.min(sentBy(0), sentBy(1)) < 5) {
      await Promise.all(
        replicas.map((replica, at) =>
          replica.call('POST', `${market}/openrtb`, {
            id: `${at}-${count++}`,
            tmax: 8_000,
            imp: [{ id: '1' }],
          }),
        ),
      );
      expect(a.requests.length).toBeLessThanOrEqual(10 * Math.ceil((performance.now() - startMs) / 1000));
    }
    const [requests, skips] = [a.requests.length, count - a.requests.length];
    await expect
      .poll(() => replicas[0].call('GET', `${market}/bidders/a/report`), { timeout: 10_000 })
      .toMatchObject({ total: { requests, skips } });
    await expect
      .poll(() => replicas[1].call('GET', `${market}/bidders/a`), { timeout: 10_000 })
      .toMatchObject({ health: { requests: { 'no-bid': requests }, skipped: { capped: skips } } });
  });

  it('share bidders and rates, give one answer, and send each notice once', async () => {
    const [first, second] = replicas;
    let price = 0;
    const a = await mockBidder((...call) => bids(++price, {}, { cur: 'EUR' })(...call));
    const market = await first.createMarket({ priceUnit: 'thousand' });
    await first.call('PUT', `${market}/bidders/a`, { url: a.origin });
    await first.call('PUT', '/v1/currency-rates', { base: 'USD', rates: { EUR: 0.9 } });
    const sell = (replica, id, imps = ['1', '2']) =>
      replica.call('POST', `${market}/openrtb`, { id, at: 1, tmax: 8_000, imp: imps.map((id) => ({ id })) });
    let probes = 0;
    await expect.poll(() => sell(second, `probe${probes++}`, ['1'])).toHaveProperty('seatbid');

    const ids = Array.from({ length: 20 }, (_, at) => `r${at}`);
    const answers = await Promise.all(
      replicas.map((replica) => Promise.all(ids.map((id) => sell(replica, id)))),
    );
    expect(answers[0]).toEqual(answers[1]);
    const events = ids.flatMap((id) =>
      replicas.map((replica, at) =>
        replica.call('POST', `${market}/events`, {
          id: `${id}-${at}`,
          auction: `${id}:2`,
          bidder: 'a',
          type: 'impression',
        }),
      ),
    );
    await Promise.all(events);

    // A stop waits for the notices on their way, so none can follow.
    await Promise.all(replicas.map((replica) => replica.stop()));
    expect(replicas.map(({ output }) => output.stdout + output.stderr).join()).not.toMatch(
      /not (stored|posted)/,
    );
    const calls = a.notices.map((path) => path.split('?')[0]).filter((path) => /\/r\d/.test(path));
    expect(calls.toSorted()).toEqual(
      ids.flatMap((id) => [`/win/${id}/1`, `/win/${id}/2`, `/bill/${id}/2`]).toSorted(),
    );
  });
});
