import { afterAll, beforeAll, expect, test } from 'vitest';
import { LongSearch } from '../../../src/core/contracts/format.js';
import { randomIndex, seededRandom } from '../../../src/core/base/random.js';
import { singlePriceFormat as format } from '../../../src/core/formats/single-price/format.js';
import { formatNamed } from '../../../src/core/formats/registry.js';
import { uniformLog } from '../../support/bids.js';
import { until } from '../../support/processes.js';
import { type Server, startServer } from '../../support/server.js';

let server: Server;
beforeAll(async () => void (server = await startServer()));
afterAll(() => server.stop());

function tangledAuction(bidCount: number, conflictCount: number) {
  const random = seededRandom(1);
  const anyBidder = () => `b${randomIndex(random, bidCount)}`;
  return {
    id: `a-${bidCount}`,
    conflicts: Array.from({ length: conflictCount }, () => [anyBidder(), anyBidder()]),
    bids: Array.from({ length: bidCount }, (_, n) => ({
      bidder: `b${n}`,
      price: 5 + random() / 10,
      signal: 3,
    })),
  };
}

test('a long search gives the same answer on another thread, with the model and in its shadow', async () => {
  const market = await server.createMarket({ holdout: 0 });
  await server.importCsv(market, uniformLog());
  await server.runJob(`${market}/refits`);
  const model = await format.loadModel(await server.call('GET', `${market}/models/1`));
  const auction = tangledAuction(60, 150);
  const context = { settings: { format: 'myerson', floor: 0 }, model, secret: '', nowMs: 0 };
  expect(() => format.clear(auction, { ...context, isHurried: true })).toThrow(LongSearch);
  const learned = format.clear(auction, context).outcome;
  expect(await server.call('POST', `${market}/auctions`, auction)).toMatchObject({ ...learned, model: 1 });

  await server.call('PATCH', market, { shadow: true });
  const shadowed = { ...auction, id: 'shadowed' };
  const plain = format.clear(shadowed, { ...context, model: null }).outcome;
  expect(plain).not.toEqual(learned);
  expect(await server.call('POST', `${market}/auctions`, shadowed)).toMatchObject({ ...plain, model: null });
});

test('a search past the limit is refused, and the rest of its batch goes through', async () => {
  const auctions = [tangledAuction(128, 400), tangledAuction(1, 0)];
  expect(
    (await server.call('POST', `${await server.createMarket()}/auctions/batch`, { auctions })).results,
  ).toMatchObject([
    {
      error: { status: 413, code: 'too-large', detail: expect.stringContaining('cannot be cleared exactly') },
    },
    { winners: [{ bidder: 'b0' }] },
  ]);
});

test.each([
  {
    what: 'bids for many positions',
    settings: { format: 'second-price' },
    fields: { positions: Array.from({ length: 100 }, (_, at) => 1 / (at + 1)) },
    bid: (at: number) => ({ price: 1 + at / 100 }),
  },
  {
    what: 'ladders',
    settings: { format: 'uniform-price' },
    fields: { units: 500 },
    bid: (at: number) => ({ ladder: [9, 8, 7, 6, 5, 4].map((price) => price + at / 2000) }),
  },
  {
    what: 'quotes',
    settings: { format: 'procurement', maxUnitPrice: 50 },
    fields: { lots: [{ id: 'l', quantity: 500 }] },
    bid: (at: number) => ({ price: 1 + at / 100, capacity: 3 }),
  },
])(
  'a large auction of $what is cleared and explained on other threads',
  async ({ settings, fields, bid }) => {
    const market = await server.createMarket(settings);
    const auction = {
      id: 'large',
      ...fields,
      bids: Array.from({ length: 1_200 }, (_, at) => ({ bidder: `b${at}`, ...bid(at) })),
    };
    const own = formatNamed(settings.format);
    const context = { settings: await server.call('GET', market), model: null, secret: '', nowMs: 0 };
    expect(() => own.clear(auction, { ...context, isHurried: true })).toThrow(LongSearch);
    const { outcome, trace } = own.clear(auction, context);
    const past = {
      request: auction,
      trace,
      settings: context.settings,
      holdout: false,
      quotedReserveMicros: null,
    };
    const bids = own.explain(past).bids.map(({ bidder, reason }) => ({ bidder, reason }));
    expect(await server.call('POST', `${market}/auctions`, auction)).toMatchObject(outcome);
    expect(await server.call('GET', `${market}/auctions/large`)).toMatchObject({ ...outcome, bids });
    expect(await server.call('POST', `${market}/what-if`, auction)).toMatchObject({ ...outcome, bids });
  },
);

test('a batch that is sold in runs answers each auction in its place', async () => {
  const market = await server.createMarket({ format: 'first-price' });
  const features = { text: 'x'.repeat(2_000) };
  const auctions = Array.from({ length: 700 }, (_, at) => ({
    id: `run-${at}`,
    features,
    bids: [{ bidder: 'acme', price: at === 400 ? -1 : at + 1 }],
  }));
  const { results } = await server.call('POST', `${market}/auctions/batch`, { auctions });
  expect(results).toMatchObject(
    auctions.map(({ id }, at) =>
      at === 400 ? { id, error: { status: 400 } } : { id, winners: [{ payment: at + 1 }] },
    ),
  );
  expect((await server.call('GET', `${market}/auctions/run-699`)).request).toEqual(auctions[699]);
});

test('the searches of a batch whose caller has left are dropped, and another market does not wait for them', async () => {
  const [busy, other] = [await server.createMarket(), await server.createMarket()];
  const hard = tangledAuction(60, 150);
  const auctions = [
    tangledAuction(1, 0),
    ...Array.from({ length: 80 }, (_, at) => ({ ...tangledAuction(128, 400), id: `${at}` })),
    hard,
  ];
  const leaving = new AbortController();
  const batch = fetch(`${server.url}${busy}/auctions/batch`, {
    method: 'POST',
    headers: { authorization: `Bearer ${server.token}` },
    body: JSON.stringify({ auctions }),
    signal: leaving.signal,
  });
  await expect.poll(() => server.call('GET', '/metrics')).toContain('\noutcry_requests_in_progress 1\n');
  await server.call('POST', `${other}/auctions`, hard);
  leaving.abort();
  await expect(batch).rejects.toThrow('aborted');
  await until('the commit', async () => (await server.send('GET', `${busy}/auctions/a-1`)).status === 200);
  expect((await server.call('GET', `${busy}/auctions`)).auctions).toMatchObject([{ id: 'a-1' }]);
});
