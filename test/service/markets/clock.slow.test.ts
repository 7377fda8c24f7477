import { afterAll, beforeAll, expect, test } from 'vitest';
import { TWO_BIDS as bids, uniformAuctions } from '../../support/bids.js';
import { type Server, startServer } from '../../support/server.js';

let server: Server;
beforeAll(async () => void (server = await startServer()));
afterAll(() => server.stop());

const START = '2031-03-01T00:00:00.000Z';
const after = (days: number) => new Date(Date.parse(START) + days * 86_400_000).toISOString();
const moveTo = (market: string, to: string) => server.call('POST', `${market}/clock`, { to });
const sell = (market: string, auctions: object[]) =>
  server.call('POST', `${market}/auctions/batch`, { auctions });
const statusOf = async (method: string, path: string, body?: object) =>
  (await server.send(method, path, body)).status;

test('a clock is set at creation, and only moves forward', async () => {
  const [market, live] = [await server.createMarket({ clock: START }), await server.createMarket()];
  expect(await moveTo(market, after(1))).toEqual({ clock: after(1), activeModel: null });
  expect(await statusOf('POST', `${market}/clock`, { to: after(1) })).toBe(200);
  expect(await statusOf('POST', `${market}/clock`, { to: START })).toBe(409);
  expect(await statusOf('POST', `${market}/clock`, { to: '2031-02-31T00:00:00Z' })).toBe(400);
  expect(await statusOf('POST', `${live}/clock`, { to: after(1) })).toBe(409);
  expect(await statusOf('PATCH', live, { clock: START })).toBe(409);
  for (const clock of [after(2), null]) expect(await statusOf('PATCH', market, { clock })).toBe(409);
  expect(await statusOf('PUT', '/v1/markets/odd-clock', { clock: 'soon' })).toBe(400);

  // Neither the first request again, nor what was read, nor other settings move it.
  for (const body of [{ clock: START }, await server.call('GET', market), { floor: 1 }])
    expect((await server.call('PUT', market, body)).clock).toBe(after(1));
  expect(await server.call('GET', live)).not.toHaveProperty('clock');
});

test.each([START, '2001-03-01T00:00:00.000Z'])(
  'all that happens in a market at %s is dated then',
  async (clock) => {
    const market = await server.createMarket({ clock });
    const expiringIn = (ms: number) => ({
      id: `a${ms}`,
      bids,
      expiresAt: new Date(Date.parse(clock) + ms).toISOString(),
    });
    expect(await statusOf('POST', `${market}/auctions`, expiringIn(-1))).toBe(400);
    await sell(market, [expiringIn(1), ...uniformAuctions(600, 'u')]);
    await server.call('POST', `${market}/events`, { id: 'e', auction: 'a1', bidder: 'acme', type: 'void' });
    const refit = await server.runJob(`${market}/refits`);
    const auction = await server.call('GET', `${market}/auctions/a1`);
    const dated = [
      auction,
      ...auction.events,
      refit,
      { createdAt: refit.finishedAt },
      await server.importCsv(market, 'price\n1\n2'),
      ...(await server.call('GET', `${market}/models`)).models,
      ...(await server.call('GET', `${market}/changes`)).changes,
    ];
    expect(dated.map(({ createdAt }) => createdAt)).toEqual(Array(8).fill(clock));
    expect((await server.call('GET', `${market}/report`)).byTime).toMatchObject([{ from: clock }]);
  },
);

test('on the default settings, a rehearsed fortnight learns, serves a model and measures it', async () => {
  const market = '/v1/markets/defaults';
  await server.call('PUT', market, { clock: START });
  const refits = async () => (await server.call('GET', `${market}/refits`)).refits;
  await sell(market, uniformAuctions(900, 'first'));
  expect(await moveTo(market, '2031-03-01T00:14:59Z')).toMatchObject({ activeModel: null });
  expect(await refits()).toEqual([]);

  // The schedule was missed 96 times, and runs once. Without new samples it does not run.
  expect(await moveTo(market, after(1))).toMatchObject({ activeModel: 1 });
  await moveTo(market, after(2));
  expect(await refits()).toMatchObject([{ requestedBy: 'schedule', status: 'succeeded', promoted: true }]);

  for (const day of [6, 11, 14]) {
    const { results } = await sell(market, uniformAuctions(980 + day, `day${day}-`));
    expect(results.every(({ model, holdout }) => (model === null) === holdout)).toBe(true);
    await moveTo(market, after(day));
  }
  expect(await refits()).toHaveLength(4);
  const { total, byTime } = await server.call('GET', `${market}/report?interval=day`);
  expect(byTime.map(({ from }) => from)).toEqual([0, 2, 6, 11].map(after));
  // The 991 of day 6 fall on a day off. Of the other 1,980 it is one in twenty, give or take four standard deviations.
  expect(Math.abs(total.holdoutAuctions - 991 - 99)).toBeLessThan(39);
  // A lone bid pays nothing without a reserve, and half of the signal on average with the best one.
  expect(total.gainAtUnchangedBids.perAuction.low).toBeGreaterThan(1);
});

test('a model that collapses is out of service by the time the clock has moved', async () => {
  const market = await server.createMarket({ clock: START, holdout: 0.5 });
  await sell(market, uniformAuctions(600, 'a'));
  expect(await server.runJob(`${market}/refits`)).toMatchObject({ promoted: true });
  const cheap = bids.map(({ bidder, price }) => ({ bidder, price: price / 100, signal: 3 }));
  await sell(
    market,
    Array.from({ length: 200 }, (_, n) => ({ id: `cheap${n}`, bids: cheap })),
  );
  expect(await moveTo(market, after(9))).toMatchObject({ activeModel: null });
});

test('retention and the joining of old totals go by the clock', async () => {
  const market = await server.createMarket({ clock: '2031-03-01T10:30:00Z', retentionDays: 30 });
  await sell(market, [{ id: 'old', bids }]);
  await moveTo(market, after(30));
  expect(await statusOf('GET', `${market}/auctions/old`)).toBe(200);
  await sell(market, [{ id: 'new', bids }]);
  await moveTo(market, after(33));
  expect(await statusOf('GET', `${market}/auctions/old`)).toBe(404);
  expect(await statusOf('GET', `${market}/auctions/new`)).toBe(200);
  const report = async () => server.call('GET', `${market}/report?interval=minute`);
  expect((await report()).total).toMatchObject({ auctions: 2, billedRevenue: '4' });
  expect(await report()).toMatchObject({ byTime: [{ from: START }, { from: after(30) }] });
});

test.each([
  // Clocks go forward on 9 March, so that day has 23 hours.
  ['America/New_York', ['2031-03-09T05:00:00.000Z', '2031-03-10T04:00:00.000Z'], '2031-03-01T05:00:00.000Z'],
  ['Asia/Kathmandu', ['2031-03-08T18:15:00.000Z', '2031-03-09T18:15:00.000Z'], '2031-02-28T18:15:00.000Z'],
])('days and months begin where %s has them', async (timeZone, days, month) => {
  const market = await server.createMarket({ clock: days[0], timeZone });
  for (const [n, offsetMs] of [-1000, 0, 1000].entries()) {
    await moveTo(market, new Date(Date.parse(days[1]) + offsetMs).toISOString());
    await sell(market, [{ id: `a${n}`, bids }]);
  }
  for (const to of [after(10), after(60)]) {
    await moveTo(market, to);
    const report = (query: string) => server.call('GET', `${market}/report?${query}`);
    expect((await report('interval=day')).byTime).toMatchObject([
      { from: days[0], auctions: 1 },
      { from: days[1], auctions: 2 },
    ]);
    expect((await report('interval=month')).byTime).toMatchObject([{ from: month, auctions: 3 }]);
    expect((await report('from=2031-03-10')).total.auctions).toBe(2);
  }
});

test("a clock given as a date starts with the market's own day", async () => {
  const market = await server.createMarket({ clock: '2031-03-01', timeZone: 'Asia/Tokyo' });
  expect(await moveTo(market, '2031-03-01')).toMatchObject({ clock: '2031-02-28T15:00:00.000Z' });
});

test.each(['Mars/Olympus', '+05:00', '', 'Berlin'])('%j is no time zone', async (timeZone) => {
  expect((await server.send('PUT', '/v1/markets/zoned', { timeZone })).body.detail).toContain('IANA name');
});
