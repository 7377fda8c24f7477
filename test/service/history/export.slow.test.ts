import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { get, type IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import Papa from 'papaparse';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { LIMITS } from '../../../dist/core/base/limits.js';
import { queryOnce, startPostgres } from '../../support/postgres.js';
import { CLI, removeDir, scratchDir, until } from '../../support/processes.js';
import { type Server, startServer, TOKEN } from '../../support/server.js';
import { FORMATS, keyFor, RIVALS_TRACES } from './markets.js';

const dir = scratchDir();
const CLOCK = '2030-01-01T12:34:56.789Z';
let postgres: Awaited<ReturnType<typeof startPostgres>>;
let databaseUrl: string;
let server: Server;
beforeAll(async () => {
  postgres = await startPostgres();
  databaseUrl = await postgres.createDatabase();
  server = await startServer({ DATABASE_URL: databaseUrl });
}, 60_000);
afterAll(async () => {
  await server.stop();
  await postgres.stop();
  removeDir(dir);
});

async function fileOf({ url, token }, market: string, query: string) {
  const response = await fetch(`${url}${market}/bids?${query}`, {
    headers: { authorization: `Bearer ${token}` },
  });
  expect(response.status).toBe(200);
  return Buffer.from(await response.arrayBuffer());
}

async function linesOf(client, market: string, query = '') {
  const text = (await fileOf(client, market, `format=ndjson&${query}`)).toString();
  return text
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}

/** Runs SQL on a Parquet file, which it knows as `bids`. DuckDB is kept from fetching extensions. */
async function duck(file: Buffer, sql: string): Promise<any[]> {
  const path = join(dir, 'duck.parquet');
  writeFileSync(path, file);
  const database = await DuckDBInstance.create(':memory:', {
    autoinstall_known_extensions: 'false',
    threads: '1',
  });
  const connection = await database.connect();
  await connection.run(`CREATE VIEW bids AS FROM read_parquet('${path}')`);
  const rows = (await connection.runAndReadAll(sql)).getRowObjectsJson();
  connection.closeSync();
  database.closeSync();
  return rows;
}

function outcryBids(market: string, ...flags: string[]) {
  const env = { OUTCRY_URL: server.url, OUTCRY_TOKEN: TOKEN };
  return spawnSync(process.execPath, [CLI, 'bids', '--market', market.split('/').at(-1)!, ...flags], {
    env,
    cwd: dir,
    encoding: 'utf8',
  });
}

describe.each(Object.entries(FORMATS))('%s', (_, { settings, auction, rows }) => {
  let market: string;
  beforeAll(async () => {
    market = await server.createMarket({ ...settings, clock: CLOCK });
    await server.call('POST', `${market}/auctions`, { id: 'both', publisher: 'news', ...auction });
  });

  test('the three kinds of file hold the same rows', async () => {
    const lines = await linesOf(server, market);
    const common = {
      time: CLOCK,
      auction: 'both',
      publisher: 'news',
      currency: 'USD',
      priceUnit: 'sale',
      model: null,
      holdout: false,
      test: false,
    };
    expect(lines).toMatchObject([
      { ...common, bidder: 'acme', won: true, ...rows[0] },
      { ...common, bidder: 'rival', won: false, payment: null, ...rows[1] },
    ]);

    const textOf = (cell) =>
      cell === null ? '' : typeof cell === 'object' ? JSON.stringify(cell) : String(cell);
    const { data } = Papa.parse((await fileOf(server, market, 'format=csv')).toString(), {
      skipEmptyLines: true,
    });
    expect(data).toEqual([Object.keys(lines[0]), ...lines.map((line) => Object.values(line).map(textOf))]);

    const parquet = await fileOf(server, market, 'format=parquet');
    const read = await duck(
      parquet,
      'SELECT to_json(b) AS line FROM (SELECT * REPLACE (epoch_ms(time) AS time) FROM bids) b',
    );
    expect(read.map(({ line }) => JSON.parse(line))).toEqual(
      lines.map((line) => ({ ...line, time: Date.parse(CLOCK) })),
    );
    expect(
      await duck(
        parquet,
        'SELECT typeof(time) AS time, typeof(price) AS type, price::text AS price FROM bids LIMIT 1',
      ),
    ).toEqual([{ time: 'TIMESTAMP WITH TIME ZONE', type: 'DECIMAL(18,6)', price: rows[0].price.toFixed(6) }]);
  });

  test('a limited key exports only its own side', async () => {
    await server.call('POST', `${market}/auctions`, { id: 'other', publisher: 'blog', ...auction });
    const { price, payment } = rows[0] as any;
    const own = await linesOf(await keyFor(server, { bidders: ['acme'] }), market);
    expect(own).toMatchObject(
      ['both', 'other'].map((id) => ({ auction: id, bidder: 'acme', price, payment })),
    );
    expect(JSON.stringify(own)).not.toMatch(RIVALS_TRACES);
    expect(Object.keys(own[0]).join()).not.toMatch(/minToWin|reserve|signal|features|score|holdout/);

    const publisher = await keyFor(server, { publishers: ['news'] });
    const sold = await linesOf(publisher, market);
    expect(sold).toMatchObject([{ auction: 'both', bidder: 'acme', payment }]);
    expect(Object.keys(sold[0]).join()).not.toMatch(/price,|steps|values|attributes|minToWin|score|reason/);
    expect((await publisher.send('GET', `${market}/bids?bidder=rival`)).status).toBe(403);
    expect(await linesOf(server, market, 'bidder=rival&publisher=blog')).toMatchObject([
      { auction: 'other', bidder: 'rival' },
    ]);
  });
});

test('an empty period is a whole file, and a bad query is refused', async () => {
  const market = await server.createMarket();
  expect(await duck(await fileOf(server, market, ''), 'SELECT count(price)::int AS count FROM bids')).toEqual(
    [{ count: 0 }],
  );
  expect((await fileOf(server, market, 'format=csv')).toString()).toMatch(/^time,auction,.*\r\n$/);
  expect(await linesOf(server, market)).toEqual([]);
  for (const query of ['format=xlsx', 'to=never', 'limit=5'])
    expect((await server.send('GET', `${market}/bids?${query}`)).status).toBe(400);
});

test("users' text stays text in a spreadsheet, and is unchanged elsewhere", async () => {
  const market = await server.createMarket();
  const names = ['=1+1', '@SUM(A1)', '-2+3\n"x",y', 'Zoë 🎯'];
  await server.call('POST', `${market}/auctions`, {
    id: '+cmd',
    signal: -1.5,
    bids: names.map((bidder) => ({ bidder, price: 1 })),
  });
  const { data } = Papa.parse<any>((await fileOf(server, market, 'format=csv')).toString(), {
    header: true,
    skipEmptyLines: true,
  });
  expect(data.map(({ auction, bidder, signal }) => [auction, bidder, signal])).toEqual(
    names.map((name, at) => ["'+cmd", at < 3 ? `'${name}` : name, '-1.5']),
  );
  expect(
    (await duck(await fileOf(server, market, ''), 'SELECT bidder FROM bids')).map(({ bidder }) => bidder),
  ).toEqual(names);
});

test('an auction whose rows are too large for one string is exported whole', async () => {
  const market = await server.createMarket();
  const names = Array.from({ length: LIMITS.featuresPerBidMax }, (_, at) =>
    `${at}`.padEnd(LIMITS.idLengthMax, 'n'),
  );
  const features = Object.fromEntries(names.map((name) => [name, 'x'.repeat(LIMITS.featureLengthMax)]));
  const bids = Array.from({ length: Math.ceil(2 ** 29 / JSON.stringify(features).length) }, () => ({
    bidder: 'b',
    price: 1,
  }));
  await server.call('POST', `${market}/auctions`, { id: 'wide', features, bids });
  const { body } = await fetch(`${server.url}${market}/bids?format=ndjson`, {
    headers: { authorization: `Bearer ${TOKEN}` },
  });
  let lines = 0;
  for await (const chunk of body!) {
    const bytes = Buffer.from(chunk);
    for (let at = -1; (at = bytes.indexOf(10, at + 1)) >= 0;) lines++;
  }
  expect(lines).toBe(bids.length);
}, 60_000);

describe('a market of many blocks and row groups', () => {
  const [DAYS, PER_DAY, BIDS] = [3, 1000, 50];
  let market: string;
  beforeAll(async () => {
    market = await server.createMarket({ format: 'first-price', clock: CLOCK });
    for (let day = 1; day <= DAYS; day++) {
      await server.call('POST', `${market}/clock`, { to: `2030-01-0${day}T13:00:00Z` });
      await server.call('PATCH', market, { floor: day / 10 });
      for (let batch = 0; batch < 4; batch++) {
        const auctions = Array.from({ length: PER_DAY / 4 }, (_, at) => ({
          id: `${day}-${batch}-${at}`,
          features: { page: 'x'.repeat(200) },
          bids: Array.from({ length: BIDS }, (_, bid) => ({ bidder: `b${bid}`, price: 1 + (bid + 1) / 1e6 })),
        }));
        await server.call('POST', `${market}/auctions/batch`, { auctions });
      }
    }
  }, 60_000);

  const inProgress = async () =>
    Number(/^outcry_exports_in_progress (\d+)/m.exec(await server.call('GET', '/metrics'))![1]);
  /** An export that nobody reads. */
  async function unread(token = TOKEN): Promise<IncomingMessage> {
    const request = get(`${server.url}${market}/bids?format=ndjson`, {
      headers: { authorization: `Bearer ${token}` },
      agent: false,
    });
    return (
      await once(
        request.on('error', () => {}),
        'response',
      )
    )[0];
  }

  test('the command writes a period, each day under its own settings, to the last digit', async () => {
    expect(outcryBids(market, '--from', '2030-01-02', '--out', 'bids.parquet')).toMatchObject({
      status: 0,
      stdout: '',
    });
    const sql =
      'SELECT floor::text AS floor, count(*)::int AS bids, sum(payment)::text AS paid FROM bids GROUP BY 1 ORDER BY 1';
    expect(await duck(readFileSync(join(dir, 'bids.parquet')), sql)).toEqual(
      ['0.200000', '0.300000'].map((floor) => ({ floor, bids: PER_DAY * BIDS, paid: '1000.050000' })),
    );
    expect(
      outcryBids(market, '--to', '2030-01-02', '--bidder', 'b7').stdout.trimEnd().split('\r\n'),
    ).toHaveLength(1 + PER_DAY);
    expect(outcryBids(market, '--out', 'bids.xlsx')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('--format'),
    });
    expect(outcryBids('missing')).toMatchObject({ status: 1, stderr: expect.stringContaining('missing') });
  }, 60_000);

  test('exports wait for their callers, leave room for the operator, and end when the callers leave', async () => {
    const { token } = await keyFor(server, { bidders: Array.from({ length: BIDS }, (_, bid) => `b${bid}`) });
    const held: IncomingMessage[] = [];
    while (held.length <= LIMITS.exportsAtOnceMax / 2) held.push(await unread(token!));
    held.push(await unread());
    expect(held.map(({ statusCode }) => statusCode)).toEqual([200, 200, 200, 200, 503, 200]);
    expect(await inProgress()).toBe(5);
    for (const response of held) response.destroy();
    await until('the exports to end', async () => (await inProgress()) === 0);
  }, 60_000);

  test('a failure midway breaks the download, and the command keeps the file that was there', async () => {
    await queryOnce(
      databaseUrl,
      `UPDATE recent_blocks SET bodies = 'x' || bodies WHERE number = (SELECT max(number) FROM recent_blocks WHERE kind = 0)`,
    );
    await expect(fileOf(server, market, 'format=csv')).rejects.toThrow('terminated');
    writeFileSync(join(dir, 'kept.csv'), 'as before');
    expect(outcryBids(market, '--out', 'kept.csv')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('broke off'),
    });
    expect(readFileSync(join(dir, 'kept.csv'), 'utf8')).toBe('as before');
    expect(readdirSync(dir).filter((name) => name.endsWith('partial'))).toEqual([]);
    expect(await inProgress()).toBe(0);
  }, 60_000);
});
