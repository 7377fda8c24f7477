import { request } from 'node:http';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { seededRandom } from '../../../src/core/base/random.js';
import { formatNamed } from '../../../src/core/formats/registry.js';
import { labelAt } from '../../../src/core/samples/table.js';
import { Sql } from '../../../src/platform/database/sql.js';
import { loadSamples } from '../../../src/service/samples/load-samples.js';
import { storeStreamedSamples } from '../../../src/service/samples/streamed.js';
import { hasPostgres, startPostgres } from '../../support/postgres.js';
import { lacks } from '../../support/processes.js';
import { startServer, TOKEN } from '../../support/server.js';

const CSV = { 'content-type': 'text/csv' };
const lines = (from, to, line) => Array.from({ length: to - from }, (_, at) => line(from + at)).join('\n');
/** Two bids an auction. */
const log = (from, to) =>
  `auction_id,bidder_id,price\n${lines(from, to, (id) => `a${id},x,${id % 97}\na${id},y,${id % 13}.5`)}\n`;

describe('imports', () => {
  let server;
  beforeAll(async () => void (server = await startServer()));
  afterAll(() => server.stop());
  const samplesOf = async (market) => (await server.call('GET', market)).samples;

  it('an upload that is sent again with its requestId is answered as before, even while the first arrives', async () => {
    const market = await server.createMarket();
    const send = () => server.importCsv(market, 'price\n1\n2\n', '?requestId=march');
    const answers = [...(await Promise.all([send(), send()])), await send()];
    expect(answers[0].accepted).toBe(2);
    expect((await server.call('GET', `${market}/imports`)).imports).toEqual([answers[0]]);
    expect(answers.slice(1)).toEqual([answers[0], answers[0]]);
  });

  it('an outline gives the headings and first rows of a file that cannot be imported as it is', async () => {
    const csv = `Sales, spring\n\nLot;Sum;Sum\n${'a;1,5\n'.repeat(9)}`;
    expect(
      await server.call('POST', '/v1/files/outline?expect=price', csv, { 'content-type': 'text/csv' }),
    ).toEqual({
      headers: ['Lot', 'Sum', 'Sum'],
      rows: Array.from({ length: 5 }, () => ['a', '1,5', '']),
    });
  });

  it('stores a log once, however it is saved, until it is withdrawn', async () => {
    const market = await server.createMarket();
    const first = await server.importCsv(market, log(0, 50), '?name=march.csv');
    expect(first).toMatchObject({ accepted: 100, duplicates: 0, pricing: 'myerson', name: 'march.csv' });
    expect(first.columns.map(({ readAs }) => readAs)).toEqual(['auction_id', 'bidder_id', 'price']);
    const again = gzipSync(log(0, 50).replaceAll(',', ';').replaceAll('.', ','));
    const second = await server.call('POST', `${market}/samples`, again, {
      ...CSV,
      'content-encoding': 'gzip',
    });
    expect(second).toMatchObject({ accepted: 0, duplicates: 100 });
    expect(await server.importCsv(market, log(40, 60))).toMatchObject({ accepted: 20, duplicates: 20 });
    expect(await samplesOf(market)).toBe(120);
    expect((await server.send('PATCH', market, { currency: 'EUR' })).status).toBe(409);

    await server.call('DELETE', `${market}/imports/${first.id}`);
    expect((await server.send('DELETE', `${market}/imports/${first.id}`)).status).toBe(404);
    expect((await server.call('GET', `${market}/imports`)).imports.map(({ accepted }) => accepted)).toEqual([
      20, 100,
    ]);
    expect(await samplesOf(market)).toBe(120);
    expect(await server.importCsv(market, log(0, 70))).toMatchObject({ accepted: 20, duplicates: 120 });
  });

  it('knows a file without ids by its content, also once it has grown', async () => {
    const market = await server.createMarket();
    const plain = (count) => `price,site\n${lines(0, count, (row) => `${row % 7},s${row % 3}`)}`;
    const counts = async (csv) =>
      server.importCsv(market, csv).then(({ accepted, duplicates }) => [accepted, duplicates]);
    expect(await counts(plain(3))).toEqual([3, 0]);
    expect(await counts('Site;Price\r\ns0;0,00\r\ns1;1,00\r\ns2;2,00')).toEqual([0, 3]);
    expect(await counts(plain(200))).toEqual([200, 0]);
    expect(await counts(plain(250))).toEqual([50, 200]);
    expect(await counts(`${plain(150)}\n9,other`)).toEqual([151, 0]);
  });

  it.each(['text/plain', 'application/x-www-form-urlencoded'])('takes a file sent as %s', async (type) => {
    const answer = await server.call('POST', `${await server.createMarket()}/samples`, log(0, 1), {
      'content-type': type,
    });
    expect(answer.accepted).toBe(2);
  });

  it('skips an auction that ran here, and not another with its id', async () => {
    const market = await server.createMarket();
    const bids = [
      { bidder: 'y', price: 1.5 },
      { bidder: 'x', price: 1 },
    ];
    for (const id of ['a1', 'a2']) await server.call('POST', `${market}/auctions`, { id, bids });
    expect(await server.importCsv(market, log(0, 3))).toMatchObject({
      accepted: 4,
      duplicates: 2,
      notes: [expect.stringMatching(/^1 .* ran here/)],
    });
  });

  it('keeps two exports that each count from 1, even where some bids are alike', async () => {
    const [market, random] = [await server.createMarket(), seededRandom(1)];
    const anExport = () => `auction_id,price\n${lines(0, 300, (id) => `${id},${Math.floor(8 * random())}`)}`;
    await server.importCsv(market, anExport());
    expect(await server.importCsv(market, anExport())).toMatchObject({
      accepted: 300,
      duplicates: 0,
      replaced: 0,
    });
  });

  it('tells auctions apart by their dates, however the earlier file was keyed', async () => {
    const market = await server.createMarket();
    const sale = (date) => lines(0, 20, (lot) => `${date},${lot},${lot + 1}`);
    await server.importCsv(market, `timestamp,auction_id,price\n${sale('2024-01-01')}`);
    const both = `Sale date,Lot,Bid\n${sale('2024-01-01')}\n${sale('2024-01-08')}`;
    expect(await server.importCsv(market, both)).toMatchObject({ accepted: 20, duplicates: 20 });
    expect(await server.importCsv(market, `timestamp,auction_id,price\n${sale('2024-01-15')}`)).toMatchObject(
      { accepted: 20 },
    );
  });

  it.each(['auction_id', 'note'])(
    'replaces a file with a column %s when it is read in another way',
    async (first) => {
      const market = await server.createMarket();
      const rows = lines(0, 40, (row) => `r${row},${row},${row + 100}`);
      await server.importCsv(market, `${first},price,other\n${rows}`);
      const corrected = await server.importCsv(
        market,
        `${first},price,other\n${rows}`,
        '?column=price=other&ignore=price',
      );
      expect(corrected).toMatchObject({ accepted: 40, duplicates: 0, replaced: 40 });
      const headed = await server.importCsv(market, `${first},signal,price\n${rows}`);
      expect((await server.call('GET', `${market}/imports`)).imports.map(({ id }) => id)).toEqual([
        headed.id,
      ]);
      expect(await samplesOf(market)).toBe(40);
    },
  );

  it('answers a dry run as it would the import, and adds nothing', async () => {
    const market = await server.createMarket();
    await server.importCsv(market, log(0, 10));
    const { id, createdAt: _, ...tried } = await server.importCsv(market, log(5, 30), '?dryRun=true');
    expect([id, await samplesOf(market)]).toEqual(['', 20]);
    expect((await server.call('GET', `${market}/imports`)).imports).toHaveLength(1);
    expect(await server.importCsv(market, log(5, 30))).toMatchObject({
      ...tried,
      accepted: 40,
      duplicates: 10,
    });
  });

  it.each([
    [`${log(0, 30_000)}b,x,oops\n${log(0, 90_000)}`, '', CSV, 400, /line 60002: price "oops"/],
    ['', '', CSV, 400, /empty/],
    ['price,timestamp\n1,2172-03-01\n', '', CSV, 400, /future: it reads as 2172-03-01/],
    ['price\n€1\n', '', CSV, 400, /not in USD/],
    [log(0, 1), '?pricing=dutch', CSV, 400, /pricing must be one of/],
    [log(0, 1), '?colour=red', CSV, 400, /colour is not a known field/],
    [log(0, 1), '?name=%00', CSV, 400, /control characters/],
    [`auction_id,price\n${'a,1\n'.repeat(10_001)}`, '', CSV, 413, /share one auction_id/],
    ['{}', '', {}, 415, /text\/csv/],
  ])('refuses bad input %# and stores nothing', async (csv, query, headers, status, detail) => {
    const market = await server.createMarket();
    const answer = await server.send('POST', `${market}/samples${query}`, csv, headers);
    expect([answer.status, answer.body.detail]).toEqual([status, expect.stringMatching(detail)]);
    expect(await samplesOf(market)).toBe(0);
    expect((await server.call('GET', `${market}/imports`)).imports).toEqual([]);
  });

  it('feeds a refit', async () => {
    const market = await server.createMarket();
    await server.importCsv(market, `Bid\n${lines(0, 600, (row) => 5 + (row % 3))}`, '?column=price=Bid');
    expect(await server.runJob(`${market}/refits`)).toMatchObject({
      status: 'succeeded',
      promoted: true,
      samples: 600,
    });
  });
});

describe.skipIf(lacks('Postgres', hasPostgres))('samples on two replicas', () => {
  let postgres, servers, sql;
  beforeAll(async () => {
    postgres = await startPostgres();
    const DATABASE_URL = await postgres.createDatabase();
    servers = await Promise.all([0, 1].map(() => startServer({ DATABASE_URL })));
    sql = new Sql({
      address: { connectionString: DATABASE_URL },
      connections: 1,
      timeoutMs: 30_000,
      embedded: false,
    });
  });
  afterAll(async () => {
    await Promise.all([sql.close(), ...servers.map((server) => server.stop())]);
    await postgres.stop();
  });
  const idOf = async (market) =>
    (await sql.query('SELECT id FROM markets WHERE name = $1', [market.split('/').at(-1)]))[0].id;
  const load = async (market, countMax?) =>
    loadSamples(sql, await idOf(market), formatNamed('myerson'), countMax);
  const pricesByAuction = ({ starts, numbers }) =>
    Array.from(starts.subarray(1), (end, auction) =>
      Array.from(numbers.get('price').subarray(starts[auction], end), (micros) => micros / 1e6),
    );

  /** An upload that has stored a chunk, and waits. */
  async function startUpload(market) {
    const upload = request(`${servers[0].url}${market}/samples`, {
      method: 'POST',
      headers: { ...CSV, authorization: `Bearer ${TOKEN}` },
    });
    upload.on('error', () => {}).write(log(0, 30_000));
    const stored =
      "SELECT FROM sample_chunks c JOIN imports i ON i.id = c.import_id WHERE state = 'arriving' AND market_id = $1";
    await expect.poll(async () => (await sql.query(stored, [await idOf(market)])).length).toBeGreaterThan(0);
    return upload;
  }

  it('stores each auction once when imports race', async () => {
    const market = await servers[0].createMarket();
    const racing = [0, 1, 2, 3, 4, 5].map((at) =>
      servers[at % 2].importCsv(market, log(at * 1000, at * 1000 + 20_000)),
    );
    expect((await Promise.all(racing)).reduce((sum, { accepted }) => sum + accepted, 0)).toBe(50_000);
    expect(await load(market)).toMatchObject({ rowCount: 50_000, auctionCount: 25_000 });
    expect((await servers[1].call('GET', market)).samples).toBe(50_000);
  });

  it('holds what the remaining files hold, as last read, after any imports and withdrawals', async () => {
    const [market, random] = [await servers[0].createMarket(), seededRandom(2)];
    const pick = (count) => Math.floor(count * random());
    const files = [];
    for (let step = 0; step < 40; step++) {
      const server = servers[step % 2];
      if (files.length > 2 && random() < 0.5) {
        await server.call('DELETE', `${market}/imports/${files.splice(pick(files.length), 1)[0].id}`);
      } else {
        const [from, signal] = [pick(60), pick(3)];
        const to = from + 10 + step;
        const rows = lines(from, to, (id) => `a${id},${id},${signal}\na${id},${id}.5,${signal}`);
        const { id } = await server.importCsv(
          market,
          `auction_id,price,signal\n${rows}`,
          signal ? '' : '?ignore=signal',
        );
        files.push({ id, from, to, signal });
      }
      const expected = new Map(
        files.flatMap(({ from, to, signal }) =>
          Array.from({ length: to - from }, (_, at) => [from + at, signal]),
        ),
      );
      const samples = await load(market);
      const signals = samples.numbers.get('signal');
      const held = pricesByAuction(samples).map(([id], auction) => [
        id,
        signals?.[samples.starts[auction]] || 0,
      ]);
      expect(new Map(held)).toEqual(expected);
      expect([samples.rowCount, (await server.call('GET', market)).samples]).toEqual([
        2 * expected.size,
        2 * expected.size,
      ]);
    }
  });

  it('keeps the order of a grown log whose beginning is withdrawn', async () => {
    const market = await servers[0].createMarket();
    const { id } = await servers[0].importCsv(market, `price\n${lines(0, 30_000, String)}`);
    await servers[0].importCsv(market, `price\n${lines(0, 60_000, String)}`);
    await servers[1].call('DELETE', `${market}/imports/${id}`);
    const prices = (await load(market)).numbers.get('price');
    expect([prices.length, prices.every((micros, row) => micros === row * 1e6)]).toEqual([60_000, true]);
  });

  it('compares with an import whose report is that of 0.1.0', async () => {
    const market = await servers[0].createMarket();
    const { id, columns } = await servers[0].importCsv(market, log(0, 50));
    await sql.query('UPDATE imports SET report = $2 WHERE id = $1', [
      id,
      JSON.stringify({ columns, skippedLines: [] }),
    ]);
    expect(await servers[0].call('GET', `${market}/imports/${id}`)).toMatchObject({
      accepted: 100,
      notes: [],
    });
    expect(await servers[0].importCsv(market, log(40, 60))).toMatchObject({ accepted: 20, duplicates: 20 });
    expect(await servers[0].importCsv(market, log(0, 50), '?pricing=first-price')).toMatchObject({
      replaced: 100,
    });
  });

  it('never shows an upload that breaks off, and sweeps it away', async () => {
    const market = await servers[0].createMarket();
    const upload = await startUpload(market);
    expect((await load(market)).rowCount).toBe(0);
    upload.destroy();
    const states = async () =>
      sql.query('SELECT state FROM imports WHERE market_id = $1', [await idOf(market)]);
    await expect.poll(states).toEqual([]);
    expect(
      await sql.query('SELECT FROM sample_chunks WHERE import_id NOT IN (SELECT id FROM imports)'),
    ).toEqual([]);
  });

  it('sweeps away what a dead replica left', async () => {
    const market = await servers[0].createMarket();
    const values = "('left', $1, 'myerson', 'admin', now() - interval '2 hours')";
    await sql.query(
      `INSERT INTO imports (id, market_id, pricing, imported_by, touched_at) VALUES ${values}`,
      [await idOf(market)],
    );
    await servers[0].call(
      'DELETE',
      `${market}/imports/${(await servers[0].importCsv(market, log(0, 1))).id}`,
    );
    await expect
      .poll(async () => sql.query('SELECT id FROM imports WHERE market_id = $1', [await idOf(market)]))
      .toEqual([]);
  });

  it('refuses an import whose market changed currency meanwhile', async () => {
    const market = await servers[0].createMarket();
    const upload = await startUpload(market);
    await servers[1].call('PATCH', market, { currency: 'EUR' });
    expect(
      await new Promise((resolve) =>
        upload.on('response', (answer) => resolve(answer.resume().statusCode)).end(),
      ),
    ).toBe(409);
  });

  it.each(['live', 'streamed', 'imported'])('spreads a busy market over its weeks: %s', async (source) => {
    const [startMs, DAY_MS] = [Date.parse('2026-06-01T00:00Z'), 86_400_000];
    const market = await servers[0].createMarket({ clock: new Date(startMs).toISOString() });
    for (let day = 0; day <= 32; day += 4) {
      const time = new Date(startMs + day * DAY_MS).toISOString();
      await servers[0].call('POST', `${market}/clock`, { to: time });
      const ids = Array.from({ length: 300 }, (_, at) => `${day}-${at}`);
      const bids = ['x', 'y'].map((bidder) => ({ bidder, price: day }));
      if (source === 'live')
        await servers[0].call('POST', `${market}/auctions/batch`, {
          auctions: ids.map((id) => ({ id, bids })),
        });
      else if (source === 'streamed')
        await storeStreamedSamples(
          sql,
          await idOf(market),
          ids.map((id) => ({ id, rows: bids.map(() => ({ price: day * 1e6 })) })),
        );
      else
        await servers[0].importCsv(
          market,
          `auction_id,timestamp,price,bidder_id\n${ids.flatMap((id) => bids.map(({ bidder }) => [id, time, day + Number(bidder === 'x') / 2, bidder])).join('\n')}`,
        );
    }
    const spread = async (countMax) =>
      pricesByAuction(
        await loadSamples(sql, await idOf(market), formatNamed('myerson'), countMax, { spreads: true }),
      );
    const auctions = await spread(700);
    expect(auctions.every((prices) => prices.length === 2)).toBe(true);
    expect(auctions.length).toBeGreaterThan(300);
    expect(auctions.length).toBeLessThanOrEqual(350);
    for (const day of [8, 12, 16, 20, 24, 28, 32])
      expect(auctions.filter((prices) => prices.includes(day)).length).toBeGreaterThan(25);
    expect(await spread(5400)).toHaveLength(2700);
  });

  it.each(['live', 'streamed'])('spreads an old market over its one busy week: %s', async (source) => {
    const [startMs, DAY_MS] = [Date.parse('2026-06-01T00:00Z'), 86_400_000];
    const market = await servers[0].createMarket({ clock: new Date(startMs).toISOString() });
    const days = [24, 25, 26, 27, 28, 29, 30];
    for (const day of [0, ...days]) {
      await servers[0].call('POST', `${market}/clock`, {
        to: new Date(startMs + day * DAY_MS).toISOString(),
      });
      const ids = Array.from({ length: day === 0 ? 1 : 300 }, (_, at) => `${day}-${at}`);
      const auctions = ids.map((id) => ({ id, bids: [{ bidder: 'x', price: day }] }));
      if (source === 'live') await servers[0].call('POST', `${market}/auctions/batch`, { auctions });
      else
        await storeStreamedSamples(
          sql,
          await idOf(market),
          ids.map((id) => ({ id, rows: [{ price: day * 1e6 }] })),
        );
    }
    const prices = pricesByAuction(
      await loadSamples(sql, await idOf(market), formatNamed('myerson'), 700, { spreads: true }),
    ).flat();
    expect(prices).toHaveLength(700);
    for (const day of days.slice(1))
      expect(prices.filter((price) => price === day).length).toBeGreaterThan(50);
  });

  it.each([
    [
      'procurement',
      { maxUnitPrice: 10 },
      {
        lots: ['a', 'b'].map((id) => ({ id, quantity: 1 })),
        bids: [
          { bidder: 'x', lot: 'a', price: 5 },
          { bidder: 'x', lot: 'b', price: 2 },
          { bidder: 'y', lot: 'a', price: 4 },
        ],
      },
      [5, 4],
    ],
    [
      'pay-as-bid',
      {},
      {
        units: 3,
        bids: [
          { bidder: 'x', id: 'low', ladder: [1] },
          { bidder: 'x', id: 'high', ladder: [9, 8, 2] },
          { bidder: 'y', ladder: [5] },
        ],
      },
      [1, 2, 5],
    ],
  ])('leaves out the very bids whose win was voided: %s', async (format, settings, auction, left) => {
    const market = await servers[0].createMarket({ format, ...settings });
    await servers[0].call('POST', `${market}/auctions`, { id: 'a', ...auction });
    await servers[0].call('POST', `${market}/events`, { id: 'e', auction: 'a', type: 'void', bidder: 'x' });
    expect(pricesByAuction(await loadSamples(sql, await idOf(market), formatNamed(format)))).toEqual([left]);
  });

  it('loads every source in whole auctions, oldest first', async () => {
    const market = await servers[0].createMarket();
    await servers[0].importCsv(
      market,
      'auction_id,price,timestamp,site\nb,3,2024-01-02,x\na,1,2024-01-01,7\nb,4,2024-01-02,\na,2.000001,2024-01-01,y',
      '?pricing=first-price',
    );
    await servers[0].importCsv(market, 'price\n5\n6');
    const streamed = [
      ['z', 7],
      ['a', 8],
      ['z', 0],
    ].map(([id, price]) => ({ id, rows: [{ price: price * 1e6, pricing: 'myerson' }] }));
    expect(await storeStreamedSamples(sql, await idOf(market), streamed)).toHaveLength(2);
    expect(await storeStreamedSamples(sql, await idOf(market), streamed)).toEqual([]);
    await servers[1].call('POST', `${market}/openrtb/clear`, {
      request: { id: 'test', test: 1, imp: [{ id: '1' }] },
      responses: [
        {
          bidder: 'b',
          response: { id: 'test', seatbid: [{ bid: [{ id: 'b', impid: '1', price: 5, adm: 'ad' }] }] },
        },
      ],
    });
    await servers[1].call('POST', `${market}/auctions`, {
      id: 'a',
      bids: [9, 10].map((price) => ({ bidder: `b${price}`, price })),
    });

    const samples = await load(market);
    expect(pricesByAuction(samples)).toEqual([[1, 2.000001], [3, 4], [5], [6], [7], [8], [9, 10]]);
    expect([3, 4, 9].map((row) => labelAt(samples.labels.get('pricing'), row))).toEqual([
      'first-price',
      'myerson',
      'myerson',
    ]);
    expect([samples.numbers.get('feature:site')[0], labelAt(samples.labels.get('feature:site'), 1)]).toEqual([
      7,
      'y',
    ]);
    expect(pricesByAuction(await load(market, 7))).toEqual([[5], [6], [7], [8], [9, 10]]);
  });

  it('pages through live auctions and chunks, and keeps the newest', async () => {
    const market = await servers[0].createMarket();
    await servers[0].importCsv(market, `price\n${lines(0, 250_000, String)}`);
    for (let batch = 0; batch < 6; batch++) {
      const ids = Array.from({ length: 1000 }, (_, at) => 250_000 + batch * 1000 + at);
      await servers[0].call('POST', `${market}/auctions/batch`, {
        auctions: ids.map((price) => ({ id: `${price}`, bids: [{ bidder: 'x', price }] })),
      });
    }
    for (const count of [256_000, 20_000, 500]) {
      const prices = (await load(market, count)).numbers.get('price');
      expect([
        prices.length,
        prices.every((micros, row) => micros === (256_000 - count + row) * 1e6),
      ]).toEqual([count, true]);
    }
  });
});
