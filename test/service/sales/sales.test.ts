import Papa from 'papaparse';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { seededRandom } from '../../../src/core/base/random.js';
import { until } from '../../support/processes.js';
import { clientFor, type Server, startServer } from '../../support/server.js';

const clock = '2031-05-01T09:00:00Z';
const closesAt = '2031-05-14T17:00:00Z';

let server: Server;
beforeAll(async () => {
  server = await startServer();
});
afterAll(() => server.stop());

const rowsOf = (csv: string) =>
  Papa.parse<Record<string, string>>(csv, { header: true, skipEmptyLines: true }).data;

function saleIn(market: string, name = 'may') {
  const path = `${market}/sales/${name}`;
  const bidPath = (auction: string, bidder: string) =>
    `${path}/auctions/${encodeURIComponent(auction)}/bids/${encodeURIComponent(bidder)}`;
  return {
    path,
    bidPath,
    open: (auctions: object[]) => server.call('PUT', path, { closesAt, auctions }),
    bid: (auction: string, bidder: string, bid: object) => server.call('PUT', bidPath(auction, bidder), bid),
    refusal: async (auction: string, bidder: string, bid: object) => {
      const { status, body } = await server.send('PUT', bidPath(auction, bidder), bid);
      return `${status} ${body.detail}`;
    },
    close: () => server.call('POST', `${market}/clock`, { to: closesAt }),
    winners: async (auction: string) => (await server.call('GET', `${market}/auctions/${auction}`)).winners,
  };
}

async function keyFor(bidder: string) {
  const { token } = await server.call('POST', '/v1/keys', {
    name: bidder,
    rights: ['bid', 'read'],
    bidders: [bidder],
  });
  return clientFor(server.url, token);
}

/** Tools fetch about 60% of their estimate, and furniture 120%. */
async function learnedMarket(settings: object) {
  const random = seededRandom(5);
  const rows = Array.from({ length: 500 }, (_, lot) => {
    const [category, factor] = lot % 2 ? ['Tools', 0.6] : ['Furniture', 1.2];
    const estimate = Math.round(200 + 600 * random());
    return Array.from({ length: 1 + Number(lot % 3 === 0) }, (_, at) =>
      [lot, `b${lot}-${at}`, (estimate * factor * (0.5 + random())).toFixed(2), estimate, category].join(),
    );
  });
  const market = await server.createMarket({ clock, format: 'second-price', ...settings });
  await server.importCsv(market, `auction_id,bidder_id,price,signal,category\n${rows.flat().join('\n')}`);
  expect((await server.runJob(`${market}/refits`)).status).toBe('succeeded');
  return market;
}

test('bids are placed, changed and withdrawn in secret, and cleared once at the close', async () => {
  const market = await server.createMarket({ clock, format: 'second-price' });
  const sale = saleIn(market);
  const auctions = [{ id: 'a', floor: 100, cost: 80 }, { id: 'b/1', reserve: 50 }, { id: 'c' }];
  const opened = await sale.open(auctions);
  expect(opened).toMatchObject({
    status: 'open',
    auctions: [{ reserve: 100 }, { reserve: 50 }, { reserve: 0 }],
  });
  const [ash, elm] = [await keyFor('ash'), await keyFor('elm')];
  await ash.call('PUT', sale.bidPath('a', 'ash'), { price: 990.17 });
  const receipt = await ash.call('PUT', sale.bidPath('a', 'ash'), { price: 310.17 });
  expect(receipt).toEqual({ auction: 'a', bidder: 'ash', placedAt: '2031-05-01T09:00:00.000Z' });
  await elm.call('PUT', sale.bidPath('a', 'elm'), { price: 220.17 });
  await elm.call('PUT', sale.bidPath('b/1', 'elm'), { price: 40.17 });
  await sale.bid('a', 'oak', { price: 300.17 });
  for (const _ of [1, 2]) await server.call('DELETE', sale.bidPath('a', 'oak'));
  for (const method of ['PUT', 'DELETE'])
    expect((await elm.send(method, sale.bidPath('a', 'ash'), { price: 1 })).status).toBe(403);
  expect((await elm.send('PUT', sale.bidPath('a', 'elm'), { price: 1, quality: 900 })).status).toBe(403);
  expect((await elm.send('DELETE', sale.path)).status).toBe(403);

  const reads = [
    'sales',
    'sales/may',
    'sales/may/results',
    'auctions',
    'auctions/a',
    'bids?format=csv',
    'report',
    'changes',
  ];
  for (const path of reads)
    expect(JSON.stringify((await server.send('GET', `${market}/${path}`)).body)).not.toMatch(/\d0\.17\b/);
  const probe = { id: 'a', bids: [{ bidder: 'spy', price: 5000 }] };
  expect((await server.call('POST', `${market}/auctions?dryRun=true`, probe)).winners[0].payment).toBe(0);
  expect((await server.call('GET', sale.path)).auctions[0]).toMatchObject({ cost: 80, bids: 2 });
  const seen = await ash.call('GET', sale.path);
  expect([seen.auctions[0], seen.receipts]).toEqual([{ id: 'a', reserve: 100 }, [receipt]]);

  await sale.close();
  await sale.close();
  expect((await server.call('GET', sale.path)).status).toBe('closed');
  expect(await sale.refusal('a', 'oak', { price: 500 })).toMatch(/^409 .*closed at/);
  expect((await ash.send('DELETE', sale.bidPath('a', 'ash'))).status).toBe(409);
  expect(await sale.open(auctions)).toEqual(opened);
  expect((await server.call('GET', `${market}/charges`)).charges).toMatchObject([
    { bidder: 'ash', amount: '220.17' },
  ]);
  expect(rowsOf(await server.call('GET', `${sale.path}/results`))).toMatchObject([
    { auction: 'a', reserve: '100', result: 'won', bidder: 'ash', price: '310.17', payment: '220.17' },
    { auction: 'b/1', result: 'unsold', bidder: '' },
    { auction: 'c', result: 'no-bids' },
  ]);
  expect(rowsOf(await elm.call('GET', `${sale.path}/results?rows=bids`))).toMatchObject([
    { auction: 'a', result: 'outbid', bidder: 'elm', payment: '' },
    { auction: 'b/1', result: 'below-reserve', bidder: 'elm' },
  ]);
});

test('a sale holds its ids until it is cancelled, and can be put off but not brought forward', async () => {
  const market = await server.createMarket({ clock });
  const [sale, other] = [saleIn(market), saleIn(market, 'june')];
  const statusOf = async (...call: Parameters<Server['send']>) => (await server.send(...call)).status;
  const sell = (id: string) => statusOf('POST', `${market}/auctions`, { id, bids: [] });
  await sell('sold');
  await Promise.all([1, 2, 3].map(() => sale.open([{ id: 'a' }])));
  await sale.bid('a', 'ash', { price: 3 });
  expect([await sell('a'), await statusOf('POST', `${market}/reserves`, { id: 'a' })]).toEqual([422, 422]);
  for (const id of ['a', 'sold'])
    await expect(other.open([{ id: 'b' }, { id }])).rejects.toThrow(/422.*id (a|sold) /);
  await expect(sale.open([{ id: 'a', floor: 1 }])).rejects.toThrow('422');
  await expect(other.open([{ id: 'b' }, { id: 'b' }])).rejects.toThrow(
    'auctions[1]: the id b is there twice',
  );
  await expect(other.open([{ id: 'b', positions: [1, 2] }])).rejects.toThrow('auctions[0]: positions[1]');
  expect(await statusOf('PUT', other.path, { closesAt: clock, auctions: [{ id: 'b' }] })).toBe(400);
  expect(await statusOf('PATCH', market, { currency: 'EUR' })).toBe(409);

  expect(await statusOf('PATCH', sale.path, { closesAt: '2031-05-02T00:00:00Z' })).toBe(409);
  expect(await statusOf('PATCH', sale.path, { closesAt: '2031-06-01' })).toBe(400);
  await server.call('PATCH', sale.path, { closesAt: '2031-06-01T00:00:00Z' });
  await sale.close();
  await sale.bid('a', 'elm', { price: 4 });
  for (const _ of [1, 2]) await server.call('DELETE', sale.path);
  expect(await sale.refusal('a', 'ash', { price: 5 })).toBe('409 the sale may was cancelled');
  expect((await server.call('GET', `${market}/sales`)).sales).toMatchObject([
    { name: 'may', status: 'cancelled' },
  ]);
  await expect(sale.open([{ id: 'a' }])).rejects.toThrow('was cancelled');
  expect([await sell('a'), await sell('b')]).toEqual([200, 200]);
});

describe('under a model that reads a category', () => {
  let market: string;
  beforeAll(async () => {
    market = await learnedMarket({});
  });

  test('an auction that leaves out what its quote said is held to the quote', async () => {
    for (const category of ['Tools', 'Furniture']) {
      const quote = { id: category, signal: 400, features: { category } };
      const { reserve } = await server.call('POST', `${market}/reserves`, quote);
      const auction = { id: category, signal: 400, bids: [{ bidder: 'ash', price: reserve + 1 }] };
      expect((await server.call('POST', `${market}/auctions`, auction)).winners[0].payment).toBe(reserve);
    }
  });

  test("what a catalogue's sale published is what clears, whatever changes meanwhile", async () => {
    const lots = Array.from({ length: 30 }, (_, at) => `${at + 6};Tools;400;;`);
    const catalogue = `May sale\n\nLot;Category;Estimate;Cost;Floor\n1;Tools;400;;\n2;Furniture;400;;\n3;Tools;400;150,00;\n4;Tools;400;;333\n5;Cars;20000;;\n6;Tools;400;;withdrawn\n`;
    const upload = (name: string, text: string) =>
      server.call('PUT', `${market}/sales/${name}/catalogue?closesAt=${closesAt}`, text, {
        'content-type': 'text/csv',
      });
    const { auctions } = await upload('may', catalogue);
    expect(auctions).toHaveLength(5);
    const [tools, furniture, costly, floored, cars] = auctions;
    expect(furniture.reserve).toBeGreaterThan(1.5 * tools.reserve);
    expect(costly.reserve).toBeGreaterThan(Math.max(150, tools.reserve));
    expect([tools.reserve % 5, furniture.reserve % 10, floored.reserve, tools.warning]).toEqual([
      0,
      0,
      333,
      undefined,
    ]);
    expect(cars.warning).toMatch(/signal 20000 is outside the range seen.*category "Cars" was never seen/);
    await server.call('PATCH', market, { holdout: 0.5 });
    const mixed = (await upload('june', `Lot;Category;Estimate;Cost;Floor\n${lots.join('\n')}`)).auctions;
    expect(new Set(mixed.map(({ reserve }) => reserve))).toEqual(new Set([0, tools.reserve]));

    const all = [...auctions, ...mixed];
    for (const { id, reserve } of all)
      await saleIn(market, id.split('-')[0]).bid(id, 'ash', { price: reserve });
    await server.call('PATCH', market, { floor: 50_000, priceStep: 7, maxReserve: 50_000, holdout: 1 });
    await server.call('DELETE', `${market}/active-model`);
    await saleIn(market).close();
    for (const { id, reserve } of all) {
      const stored = await server.call('GET', `${market}/auctions/${id}`);
      expect(stored).toMatchObject({ winners: [{ payment: reserve }], request: { toldFloor: reserve } });
    }
  });
});

test('a multi-unit sale refuses a ladder that would spoil its lot', async () => {
  const sale = saleIn(await server.createMarket({ clock, format: 'uniform-price' }));
  expect((await sale.open([{ id: 'a', units: 3, cost: 2 }])).auctions).toEqual([{ id: 'a', reserve: 2 }]);
  expect(await sale.refusal('a', 'ash', { ladder: [4, 5] })).toMatch(/^400 .*above the price before it/);
  expect(await sale.refusal('a', 'ash', { values: [4] })).toBe('400 values cannot be given in a sale');
  await sale.bid('a', 'ash', { ladder: [9, 8] });
  await sale.bid('a', 'elm', { steps: [{ price: 5, quantity: 2 }] });
  await sale.close();
  expect(await sale.winners('a')).toMatchObject([
    { units: 2, payment: 10 },
    { units: 1, payment: 5 },
  ]);
});

test('a bundle sale takes no more bidders than it has seats', async () => {
  const settings = { clock, format: 'bundles', items: ['x', 'y'], bidders: 2, valuation: 'combinatorial' };
  const sale = saleIn(await server.createMarket(settings));
  await sale.open([{ id: 'a' }]);
  expect(await sale.refusal('a', 'ash', { values: { z: 1 } })).toMatch(/^400 .*z is not/);
  await sale.bid('a', 'ash', { values: { x: 3, 'x+y': 10 } });
  await sale.bid('a', 'elm', { values: { y: 9 } });
  expect(await sale.refusal('a', 'oak', { values: { x: 1 } })).toMatch(/^413 auction a is full/);
  await sale.bid('a', 'elm', { values: { y: 4 } });
  await sale.close();
  expect(await sale.winners('a')).toEqual([{ bidder: 'ash', items: ['x', 'y'], payment: 4 }]);
});

test("a supplier's PUT holds all of its quotes", async () => {
  const sale = saleIn(await server.createMarket({ clock, format: 'procurement', maxUnitPrice: 10 }));
  const lots = [
    { id: 'gloves', quantity: 10 },
    { id: 'masks', quantity: 5 },
  ];
  expect((await sale.open([{ id: 't', lots }])).auctions).toEqual([{ id: 't', reserve: 10 }]);
  expect(await sale.refusal('t', 'ash', { lot: 'hats', price: 1 })).toMatch(/^400 .*not one of the lots/);
  await sale.bid('t', 'ash', {
    bids: [
      { lot: 'gloves', price: 2 },
      { lot: 'masks', price: 3 },
    ],
  });
  await sale.bid('t', 'elm', { lot: 'gloves', price: 4 });
  // Its charge makes the cheapest quotes the dearest.
  await sale.bid('t', 'oak', { supplierCharge: 500, bids: lots.map(({ id }) => ({ lot: id, price: 1 })) });
  await sale.close();
  const winners = await sale.winners('t');
  expect(winners.map(({ bidder, lot }) => `${bidder} ${lot}`)).toEqual(['ash gloves', 'ash masks']);
  // Without ash, the gloves would cost 40 and the masks their cap of 50.
  expect(winners[0].payment + winners[1].payment).toBeCloseTo(90, 6);
});

test('by real time, exactly the bids that were taken take part', async () => {
  const market = await server.createMarket();
  const sale = saleIn(market);
  await server.call('PUT', sale.path, { closesAt: new Date(Date.now() + 1500), auctions: [{ id: 'a' }] });
  const taken: string[] = [];
  await Promise.all(
    [0, 1, 2, 3].map(async (sender) => {
      for (let count = 0; ; count++) {
        const { status } = await server.send('PUT', sale.bidPath('a', `${sender}-${count}`), { price: 1 });
        if (status !== 200) return expect(status).toBe(409);
        taken.push(`${sender}-${count}`);
      }
    }),
  );
  await until('the close', async () => (await server.call('GET', sale.path)).status === 'closed');
  const { bids } = await server.call('GET', `${market}/auctions/a`);
  expect(bids.map(({ bidder }) => bidder)).toEqual(taken.sort());
});
