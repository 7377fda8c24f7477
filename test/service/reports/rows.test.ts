import { afterAll, beforeAll, expect, test } from 'vitest';
import { parseCsv } from '../../support/books.js';
import { type Server, startServer } from '../../support/server.js';

let server: Server;
let market: string;
const report = (query: string) => server.call('GET', `${market}/report?${query}`);

beforeAll(async () => {
  server = await startServer();
  market = await server.createMarket({
    format: 'first-price',
    priceUnit: 'click',
    timeZone: 'Europe/Berlin',
    clock: '2031-02-28T12:00:00+01:00',
  });
  const post = (path: string, body: object) => server.call('POST', `${market}/${path}`, body);
  const bid = (bidder: string, price: number, more = {}) => ({ bidder, price, ...more });
  await post('auctions', { id: 'a', bids: [bid('old', 5), bid('gone', 1), bid('acme', 1)] });
  await post('clock', { to: '2031-03-01T00:30:00+01:00' });
  await post('auctions', {
    id: 'b',
    publisher: 'daily',
    slots: 3,
    bids: [bid('acme', 3, { seat: 's', deal: 'd' })],
  });
  await post('auctions', { id: 'c', publisher: 'daily', bids: [bid('acme', 2), bid('new', 1)] });
  await post('auctions', { id: 'd', publisher: 'weekly', bids: [bid('acme', 1), bid('new', 4)] });
  await post('auctions', { id: 'e', publisher: 'empty', bids: [] });
  await post('events', { id: '1', type: 'click', auction: 'a', bidder: 'old' });
  await post('events', { id: '2', type: 'click', auction: 'b', bidder: 'acme' });
});
afterAll(() => server.stop());

test('rows by bidder cover whole local days, and say who came and left', async () => {
  const { rows, days, bidders } = await report('by=bidder&from=2031-03-01T10:00:00Z&to=2031-03-01T11:00:00Z');
  expect(days).toEqual({ first: '2031-03-01', last: '2031-03-01' });
  expect(rows).toMatchObject([
    { bidder: 'old', billedRevenue: '5', clearedRevenue: '0', bids: 0, winRate: null, meanPrice: null },
    {
      bidder: 'acme',
      billedRevenue: '3',
      clearedRevenue: '5',
      bids: 3,
      wins: 2,
      winRate: 2 / 3,
      meanPrice: 2.5,
    },
    { bidder: 'new', billedRevenue: '0', clearedRevenue: '4', bids: 2, wins: 1, billedWins: 0 },
  ]);
  expect(bidders).toEqual({
    days,
    daysBefore: { first: '2031-02-28', last: '2031-02-28' },
    came: ['new'],
    left: ['gone', 'old'],
  });
  expect((await report('by=bidder&to=2031-03-01')).days).toEqual({ first: null, last: '2031-02-28' });
  expect(parseCsv(await report('by=bidder&from=2031-03-01&format=csv'))).toMatchObject([
    { bidder: 'old', billed_revenue: '5', change: 'left', first_day: '2031-03-01' },
    { bidder: 'acme', mean_price: '2.5', change: '' },
    { bidder: 'new', change: 'came' },
    { bidder: 'gone', billed_revenue: '', change: 'left' },
  ]);
});

test('with no period, rows cover everything and the last 30 days are compared', async () => {
  const { rows, bidders } = await report('by=bidder');
  expect(rows.map(({ bids }) => bids)).toEqual([1, 4, 1, 2]);
  expect(bidders).toMatchObject({ days: { first: '2031-01-31', last: '2031-03-01' }, left: [] });
  expect(bidders.came).toEqual(['acme', 'gone', 'new', 'old']);
});

test('slots are counted by publisher alone', async () => {
  expect((await report('by=publisher')).rows).toMatchObject([
    { publisher: null, auctions: 1, slots: 1, slotsFilled: 1, billedRevenue: '5' },
    { publisher: 'daily', auctions: 2, slots: 4, slotsFilled: 2, bids: 3 },
    { publisher: 'empty', auctions: 1, slots: 1, slotsFilled: 0, bids: 0 },
    { publisher: 'weekly', auctions: 1, slotsFilled: 1 },
  ]);
  const { rows } = await report('by=deal,seat,publisher,bidder&from=2031-03-01');
  expect(rows).toHaveLength(6);
  expect(rows[1]).toMatchObject({
    bidder: 'acme',
    seat: 's',
    deal: 'd',
    publisher: 'daily',
    billedRevenue: '3',
  });
  expect(rows[1]).not.toHaveProperty('slots');
});

test("periods are labelled in the market's time zone", async () => {
  expect(await report('interval=month')).toMatchObject({
    timeZone: 'Europe/Berlin',
    byTime: [{ label: '2031-02' }, { from: '2031-02-28T23:00:00.000Z', label: '2031-03' }],
  });
  expect((await report('interval=hour')).byTime[1].label).toBe('2031-03-01T00:00+01:00');
  expect(parseCsv(await report('interval=day&format=csv'))[2]).toMatchObject({
    by: 'day',
    label: '2031-03-01',
    time_zone: 'Europe/Berlin',
  });
});
