import { afterAll, beforeAll, expect, test } from 'vitest';
import { randomIndex, seededRandom } from '../../../dist/core/base/random.js';
import { FORMAT_NAMES } from '../../../dist/core/formats/registry.js';
import { chargePages, nanosOf, parseCsv, totalNanos } from '../../support/books.js';
import { type Server, startServer } from '../../support/server.js';

let server: Server;
beforeAll(async () => void (server = await startServer()));
afterAll(() => server.stop());

const BIDDERS = ['acme', 'zen', 'Müller & Söhne', 'a/b?c=d', '__proto__'];
const HOUR_MS = 3_600_000;
// March in Berlin begins at +01:00 and ends at +02:00.
const [MARCH_MS, APRIL_MS] = ['2031-02-28T23:00:00Z', '2031-03-31T22:00:00Z'].map(Date.parse);
const MONTHS = { '2031-02': '2031-03', '2031-03': '2031-04', '2031-04': '2031-05' };
const STOPS_MS = [
  MARCH_MS - 1,
  ...Array.from({ length: 8 }, (_, step) => MARCH_MS + step * 101 * HOUR_MS),
  APRIL_MS - 1,
  APRIL_MS,
  APRIL_MS + 30 * HOUR_MS,
];

type Draw = () => number;
const each = (bid: () => object) => BIDDERS.map((bidder) => ({ bidder, ...bid() }));
const singlePrice = (price: Draw) => ({ slots: 2, bids: each(() => ({ price: price() })) });
const multiUnit = (price: Draw) => ({
  units: 7,
  bids: each(() => ({ steps: [{ price: price(), quantity: 3 }] })),
});
const tender = (price: Draw) => ({
  lots: [{ id: 'milk', quantity: 50 }],
  bids: each(() => ({ lot: 'milk', price: price(), capacity: 20 })),
});
const bundles = (price: Draw) => ({ bids: each(() => ({ values: { a: price(), b: price() } })) });

const CASES: [string, string, object, (price: Draw) => object][] = [
  ['myerson', 'click', {}, singlePrice],
  ['second-price', 'sale', {}, singlePrice],
  ['first-price', 'thousand', {}, singlePrice],
  ['pay-as-bid', 'sale', {}, multiUnit],
  ['uniform-price', 'sale', {}, multiUnit],
  ['procurement', 'sale', { maxUnitPrice: 10 }, tender],
  ['bundles', 'sale', { items: ['a', 'b'], bidders: BIDDERS.length }, bundles],
];

test('the cases cover every format', () => {
  expect(CASES.map(([format]) => format).toSorted()).toEqual(FORMAT_NAMES.toSorted());
});

test.each(CASES)(
  'a month of %s, by the %s, is invoiced to the last digit',
  async (format, priceUnit, own, auctionOf) => {
    const random = seededRandom(7);
    const price = () => (1 + randomIndex(random, 9_000_000)) / 1e6;
    const clock = new Date(STOPS_MS[0]).toISOString();
    const market = await server.createMarket({ format, priceUnit, timeZone: 'Europe/Berlin', clock, ...own });
    const get = (path: string) => server.call('GET', market + path);
    const moveTo = (atMs: number) => server.call('POST', `${market}/clock`, { to: new Date(atMs) });

    // The test keeps books of its own, from the auctions' answers alone.
    const expected: { month: string; bidder: string; nanos: bigint }[] = [];
    const wins: { auction: string; bidder: string; price: bigint; balance: bigint; canBill: boolean }[] = [];
    const billing = priceUnit === 'thousand' ? 'impression' : 'click';
    let marchWhenClosed: unknown;
    for (const atMs of STOPS_MS) {
      await moveTo(atMs);
      const month = atMs < MARCH_MS ? '2031-02' : atMs < APRIL_MS ? '2031-03' : '2031-04';
      const book = (win: (typeof wins)[number], nanos: bigint) => {
        win.balance += nanos;
        expected.push({ month, bidder: win.bidder, nanos });
      };
      const march = await get('/statements?month=2031-03');
      expect(march.closed).toBe(atMs >= APRIL_MS);
      if (march.closed) marchWhenClosed ??= march;

      const auctions = Array.from({ length: 6 }, (_, at) => ({ id: `${atMs}-${at}`, ...auctionOf(price) }));
      for (const { id, winners } of (await server.call('POST', `${market}/auctions/batch`, { auctions }))
        .results)
        for (const { bidder, payment } of winners) {
          const nanos = nanosOf(payment.toFixed(6)) / (priceUnit === 'thousand' ? 1000n : 1n);
          const win = { auction: id, bidder, price: nanos, balance: 0n, canBill: priceUnit !== 'sale' };
          wins.push(win);
          if (priceUnit === 'sale') book(win, nanos);
        }
      // Any earlier win may have an event, so many come late.
      const events = wins.flatMap((win, at) => {
        const event = { id: `${atMs}-${at}`, auction: win.auction, bidder: win.bidder };
        const draw = random();
        if (draw < 0.3) {
          if (win.canBill) book(win, win.price);
          win.canBill = false;
          return { ...event, type: billing };
        }
        if (draw < 0.35) {
          if (win.balance > 0n) book(win, -win.balance);
          win.canBill = false;
          return { ...event, type: 'void' };
        }
        const part = win.balance / 3n;
        if (draw > 0.45 || part === 0n) return [];
        book(win, -part);
        return { ...event, type: 'refund', amount: Number(part) / 1e9 };
      });
      const { results } = await server.call('POST', `${market}/events/batch`, { events });
      expect(results.filter(({ error }) => error)).toEqual([]);
    }

    async function checkBooks() {
      expect(await get('/statements?month=2031-03')).toEqual(marchWhenClosed);
      for (const [month, next] of Object.entries(MONTHS)) {
        const period = `from=${month}-01&to=${next}-01`;
        const due = (who?: string) =>
          expected.filter((line) => line.month === month && (who ?? line.bidder) === line.bidder);
        const dueNanos = (who?: string) => due(who).reduce((total, { nanos }) => total + nanos, 0n);
        const [all, report] = [
          await get(`/statements?month=${month}`),
          await get(`/report?by=bidder&${period}`),
        ];
        const totals = [
          [all.total],
          [report.total.billedRevenue],
          parseCsv(await get(`/statements?month=${month}&format=csv`)).map(({ total }) => total),
          parseCsv(await get(`/charges?${period}&format=csv`)).map(({ amount }) => amount),
        ];
        expect(dueNanos()).not.toBe(0n);
        expect(totals.map(totalNanos)).toEqual(totals.map(() => dueNanos()));
        for (const bidder of BIDDERS) {
          const name = encodeURIComponent(bidder);
          const statement = await get(`/statements/${name}?month=${month}`);
          const charges = (await chargePages(server, market, `bidder=${name}&${period}&limit=25`)).flat();
          expect(charges.map(({ amount }) => nanosOf(amount))).toEqual(due(bidder).map(({ nanos }) => nanos));
          const ownTotals = [
            [statement.total],
            [statement.charged, statement.voided, statement.refunded],
            statement.days.map(({ total }) => total),
            all.statements.filter((line) => line.bidder === bidder).map(({ total }) => total),
            report.rows.filter((row) => row.bidder === bidder).map(({ billedRevenue }) => billedRevenue),
          ];
          expect(ownTotals.map(totalNanos)).toEqual(ownTotals.map(() => dueNanos(bidder)));
        }
      }
    }
    await checkBooks();
    expect([marchWhenClosed]).not.toContainEqual(expect.objectContaining({ voided: '0' }));
    expect([marchWhenClosed]).not.toContainEqual(expect.objectContaining({ refunded: '0' }));

    await server.call('PATCH', market, { retentionDays: 1 });
    await moveTo(APRIL_MS + 100 * 24 * HOUR_MS);
    expect((await get('/auctions')).auctions).toEqual([]);
    await checkBooks();
  },
);
