import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { kcatPath, startKafka } from '../../support/kafka.js';
import {
  hasPostgres,
  pgBouncerPath,
  queryOnce,
  startPgBouncer,
  startPostgres,
} from '../../support/postgres.js';
import { lacks } from '../../support/processes.js';
import { clientFor, startServer } from '../../support/server.js';

const SETTINGS = { maxUnits: 2, priceStep: 0.1, maxValue: 1, alpha: 0.5, rounds: 100, feedback: 'full' };
const range = (count) => Array.from({ length: count }, (_, at) => at);
const total = (amounts) => Math.round(amounts.reduce((sum, amount) => sum + amount * 1e6, 0)) / 1e6;

async function create(server, name, settings = {}) {
  await server.call('PUT', `/v1/autobidders/${name}`, { ...SETTINGS, ...settings });
  return `/v1/autobidders/${name}`;
}

async function playRound(server, path, round, pricesToBeat = [0.25, 0.45], values = [0.9, 0.8]) {
  const { ladder } = await server.call('POST', `${path}/bids`, { round, values });
  const unitsWon = ladder.filter((price, unit) => price >= pricesToBeat[unit]).length;
  return { ladder, ...(await server.call('POST', `${path}/outcomes`, { round, unitsWon, pricesToBeat })) };
}

const sale = (id, autobidder) => ({
  id,
  units: 2,
  signal: 1,
  features: { day: 'monday' },
  bids: [
    { bidder: 'buyer', autobidder, values: [0.9, 0.8] },
    { bidder: 'rival', ladder: [0.45, 0.25], signal: 2, features: { age: 30 } },
  ],
});

/** Twenty bids of 1 arrive together, over all the replicas, with 10 left. */
async function spendTheLastTen(servers) {
  const settings = {
    maxUnits: 1,
    priceStep: 1,
    maxValue: 9,
    alpha: 0.1,
    rounds: 1,
    budget: 100,
    learner: 'leader',
  };
  const path = await create(servers[0], 'last', settings);
  const { spent } = await playRound(servers[0], path, 'lesson', [1], [9]);
  await create(servers[0], 'last', { ...settings, budget: spent + 10 });
  const post = (at, route, body) =>
    servers[at % servers.length].call('POST', `${path}/${route}`, { round: `r${at}`, ...body });
  const prices = (await Promise.all(range(20).map((at) => post(at, 'bids', { values: [9] })))).map(
    ({ ladder }) => ladder[0],
  );
  expect(prices.toSorted((a, b) => a - b)).toEqual([...Array(10).fill(0), ...Array(10).fill(1)]);
  expect(await servers[0].call('GET', path)).toMatchObject({ spent, held: 10, available: 0 });
  await Promise.all(
    [...range(20), ...range(20)].map((at) =>
      post(at, 'outcomes', { unitsWon: prices[at], pricesToBeat: [1] }),
    ),
  );
  expect(await servers[0].call('GET', path)).toMatchObject({
    spent: spent + 10,
    held: 0,
    available: 0,
    roundsSettled: 21,
  });
}

describe('on the embedded database', () => {
  let server;
  beforeAll(async () => void (server = await startServer()));
  afterAll(() => server.stop());
  const statusOf = async (...call) => (await server.send(...call)).status;

  test('of twenty charges of 1 against the last 10, exactly ten succeed', () => spendTheLastTen([server]));

  test('learns the prices to beat, and reports spend, utility and regret', async () => {
    const path = await create(server, 'learns');
    const rounds = [];
    for (const at of range(70)) rounds.push(await playRound(server, path, `r${at}`));
    expect(rounds.at(-1)).toMatchObject({ ladder: [0.5, 0.5], payment: 1 });
    const status = await server.call('GET', path);
    expect(status.spent).toBe(total(rounds.map(({ payment }) => payment)));
    expect(status.utility + status.regret).toBeCloseTo(70 * 1.2, 5);
    expect(status.history.map(({ spent }) => spent)).toEqual([
      0,
      ...range(35).map((at) => rounds[2 * at + 1].spent),
    ]);
    expect((await server.call('GET', '/v1/autobidders')).autobidders).toContainEqual(
      expect.objectContaining({ name: 'learns', spent: status.spent }),
    );
  });

  test('past auctions give a ladder, and start an autobidder that has spent nothing', async () => {
    const csv = { 'content-type': 'text/csv' };
    const file = ['Date,Cut-off price', ...range(20).map((at) => `2026-03-${30 - at},${70 - at / 2}`)].join(
      '\n',
    );
    const ask = (query) => server.send('POST', `/v1/ladders?values=80,78,75&${query}`, file, csv);
    const { body } = await ask('pricing=pay-as-bid&lot=100&budget=15000');
    expect(body).toMatchObject({ auctions: 20, ladder: [expect.closeTo(71, 0), expect.closeTo(71, 0), 0] });
    expect((await ask('pricing=pay-as-bid&budget=lots')).body.detail).toMatch(/^budget/);
    expect((await ask('')).body.detail).toMatch(/pricing/);

    const settings = {
      maxUnits: 3,
      minPrice: 65,
      priceStep: 0.01,
      maxValue: 80,
      alpha: 1,
      feedback: 'bandit',
    };
    const path = await create(server, 'primed', settings);
    const start = () => server.send('PUT', `${path}/past-auctions`, file, csv);
    await start();
    expect((await start()).body).toMatchObject({ pastAuctions: 20, spent: 0, roundsBid: 0 });
    expect(await statusOf('PUT', path, { ...SETTINGS, ...settings, minPrice: 66 })).toBe(409);
    const bid = (round, floor) => server.call('POST', `${path}/bids`, { round, values: [80, 78], floor });
    for (const price of (await bid('a')).ladder) expect(Math.abs(price - 71.5)).toBeLessThan(1);
    expect((await bid('b', 79)).ladder).toEqual([79, 0]);
    expect((await start()).status).toBe(409);
  });

  test("keeps to a market's floor and price step from its first bid", async () => {
    const market = await server.createMarket({ format: 'pay-as-bid', floor: 60, priceStep: 2.5 });
    await create(server, 'floored', { maxUnits: 3, priceStep: 1, maxValue: 80, alpha: 1 });
    const bids = [{ bidder: 'floored', values: [80, 78, 50] }];
    const { ladders } = await server.call('POST', `${market}/auctions`, { id: 'a', units: 3, bids });
    expect(ladders[0].ladder).toEqual([60, 60, 0]);
  });

  test('repeats are answered alike, late outcomes count, and impossible ones are refused', async () => {
    const path = await create(server, 'strict', { budget: 50, feedback: 'bandit' });
    await playRound(server, path, 'lesson');
    const bid = (round, values = [0.9, 0.8]) => server.send('POST', `${path}/bids`, { round, values });
    const report = (round, unitsWon) => server.send('POST', `${path}/outcomes`, { round, unitsWon });
    const [first, second] = [await bid('a'), await bid('b'), await bid('c')];
    expect((await bid('a')).body).toEqual(first.body);
    expect((await server.call('GET', `${path}/bids`)).bids.map(({ round }) => round)).toEqual([
      'a',
      'b',
      'c',
    ]);
    const answer = (await report('b', 2)).body;
    expect(answer.payment).toBe(total(second.body.ladder));
    const refused = [
      await bid('a', [0.9, 0.7]),
      await bid('x', [0.1, 0.2]),
      await bid('x', [2]),
      await report('a', 3),
      await report('b', 1),
      await report('x', 0),
    ];
    expect(refused.map(({ status }) => status)).toEqual([422, 400, 400, 400, 422, 404]);
    expect([(await report('a', 0)).status, (await report('b', 2)).body]).toEqual([200, answer]);
    expect([await statusOf('DELETE', `${path}/bids/c`), (await report('c', 0)).status]).toEqual([204, 409]);
    expect(await server.call('GET', path)).toMatchObject({ spent: answer.spent, held: 0, roundsSettled: 3 });
    expect(await statusOf('PUT', path, { ...SETTINGS, budget: 50 })).toBe(409);
    expect([await statusOf('DELETE', path), await statusOf('GET', path)]).toEqual([204, 404]);
  });

  test('in a market, the spend is the payments, whatever is retried, refused or only tried', async () => {
    const [market, path] = [
      await server.createMarket({ format: 'pay-as-bid' }),
      await create(server, 'inside', { budget: 8 }),
    ];
    const auctions = [...range(30), 3].map((at) => sale(`a${at}`, 'inside'));
    const bad = { ...sale('bad', 'inside'), expiresAt: '2001-01-01T00:00:00Z' };
    const { results } = await server.call('POST', `${market}/auctions/batch`, {
      auctions: [...auctions, bad, sale('who', 'nobody')],
    });
    expect(results.slice(30)).toMatchObject([
      results[3],
      { error: { code: 'expired' } },
      { error: { status: 404 } },
    ]);
    expect(await server.call('POST', `${market}/auctions`, auctions[5])).toEqual(results[5]);
    expect(
      (await server.call('POST', `${market}/auctions?dryRun=true`, sale('dry', 'inside'))).ladders,
    ).toHaveLength(1);
    const paid = total(
      results
        .slice(0, 30)
        .map(({ winners }) => winners.find(({ bidder }) => bidder === 'buyer')?.payment ?? 0),
    );
    expect(paid).toBeGreaterThan(1);
    expect(await server.call('GET', path)).toMatchObject({ spent: paid, held: 0, roundsSettled: 30 });
    expect((await server.call('GET', `${market}/auctions/a0`)).bids).toMatchObject([
      { bidder: 'buyer' },
      { bidder: 'rival' },
    ]);
    expect(
      await statusOf(
        'POST',
        `${await server.createMarket({ format: 'pay-as-bid', currency: 'EUR' })}/auctions`,
        auctions[0],
      ),
    ).toBe(400);
  });

  test('only a key for the autobidder spends its budget', async () => {
    const [market, path] = [
      await server.createMarket({ format: 'uniform-price' }, 'keyed'),
      await create(server, 'mine'),
    ];
    const tryKey = async (key, id) => {
      const client = clientFor(
        server.url,
        (await server.call('POST', '/v1/keys', { name: id, ...key })).token,
      );
      const calls = [
        ['POST', `${market}/auctions`, sale(id, 'mine')],
        ['POST', `${path}/bids`, { round: id, values: [1] }],
        ['GET', path],
        ['GET', market],
      ];
      return (await Promise.all(calls.map((call) => client.send(...call)))).map(({ status }) => status);
    };
    const rights = ['auction', 'bid', 'read'];
    expect(await tryKey({ rights: ['auction'] }, 'k1')).toEqual([403, 403, 403, 403]);
    expect(await tryKey({ rights, markets: ['keyed'] }, 'k2')).toEqual([403, 403, 403, 200]);
    expect(await tryKey({ rights, markets: ['keyed'], autobidders: ['other'] }, 'k3')).toEqual([
      403, 403, 403, 200,
    ]);
    expect(await tryKey({ rights, autobidders: ['mine'] }, 'k4')).toEqual([403, 200, 200, 403]);
    expect(await tryKey({ rights, markets: ['keyed'], autobidders: ['mine'] }, 'k5')).toEqual([
      200, 200, 200, 200,
    ]);
  });

  test('the largest autobidder bids, and a larger one is refused', async () => {
    const large = { ...SETTINGS, maxUnits: 50, priceStep: 0.01, learner: 'exponential-weights' };
    const path = await create(server, 'large', large);
    const { ladder } = await server.call('POST', `${path}/bids`, { round: 'r', values: Array(50).fill(1) });
    expect(ladder).toHaveLength(50);
    expect(await statusOf('PUT', '/v1/autobidders/larger', { ...large, maxUnits: 51 })).toBe(400);
  });

  test('what it learned, spent and holds survives a crash', async () => {
    const [path, twin] = [
      await create(server, 'lasting', { budget: 20 }),
      await create(server, 'twin', { budget: 20 }),
    ];
    const ladders = [];
    for (const at of range(8)) ladders.push((await playRound(server, twin, `r${at}`)).ladder);
    for (const at of range(4)) await playRound(server, path, `r${at}`);
    await server.call('POST', `${path}/bids`, { round: 'r4', values: [0.9, 0.8] });
    await server.kill();
    server = await startServer({ DATA_DIR: server.dataDir });
    for (const at of [4, 5, 6, 7])
      expect((await playRound(server, path, `r${at}`)).ladder).toEqual(ladders[at]);
    expect(await server.call('GET', path)).toEqual({ ...(await server.call('GET', twin)), name: 'lasting' });
  });
});

describe.skipIf(lacks('Postgres and PgBouncer', hasPostgres && pgBouncerPath))(
  'on two replicas behind PgBouncer',
  () => {
    let postgres, bouncer, DATABASE_URL;
    const servers = [];
    beforeAll(async () => {
      postgres = await startPostgres();
      bouncer = await startPgBouncer(postgres);
      DATABASE_URL = bouncer.through(await postgres.createDatabase());
      servers.push(await startServer({ DATABASE_URL }), await startServer({ DATABASE_URL }));
    });
    afterAll(async () => {
      for (const part of [...servers, bouncer, postgres]) await part.stop();
    });

    test('of twenty charges of 1 against the last 10, exactly ten succeed', () => spendTheLastTen(servers));

    test('auctions sent to both at once charge two autobidders once each', async () => {
      const market = await servers[0].createMarket({ format: 'pay-as-bid', floor: 0.1 });
      for (const name of ['p', 'q']) await create(servers[0], name, { budget: 6, rounds: 20 });
      const bids = ['p', 'q'].map((bidder) => ({ bidder, values: [0.9, 0.8] }));
      const sendAll = async (server, order) => {
        const post = (at) =>
          server.call('POST', `${market}/auctions`, {
            id: `a${at}`,
            units: 3,
            bids: at % 2 ? bids : bids.toReversed(),
          });
        const answers = [];
        for (const at of order)
          [answers[at], answers[at + 20]] = await Promise.all([post(at), post(at + 20)]);
        return answers;
      };
      const [first, second] = await Promise.all([
        sendAll(servers[0], range(20)),
        sendAll(servers[1], range(20).toReversed()),
      ]);
      expect(second).toEqual(first);
      for (const name of ['p', 'q']) {
        const paid = total(
          first.flatMap(({ winners }) =>
            winners.filter(({ bidder }) => bidder === name).map(({ payment }) => payment),
          ),
        );
        expect(await servers[1].call('GET', `/v1/autobidders/${name}`)).toMatchObject({
          spent: paid,
          roundsSettled: 40,
        });
        expect(paid).toBeGreaterThan(5);
        expect(paid).toBeLessThanOrEqual(6);
      }
    });

    test('retention deletes only rounds that closed long ago, and changes no account', async () => {
      const [server] = servers;
      const paths = [await create(server, 'kept'), await create(server, 'trimmed')];
      for (const path of paths) await playRound(server, path, 'old');
      const trimmed = await create(server, 'trimmed', { retentionDays: 30 });
      for (const round of ['open', 'late', 'withdrawn'])
        await server.call('POST', `${trimmed}/bids`, { round, values: [0.9, 0.8] });
      await server.call('DELETE', `${trimmed}/bids/withdrawn`);
      await queryOnce(DATABASE_URL, `UPDATE autobidder_rounds SET changed_at = now() - interval '31 days'`);
      await playRound(server, trimmed, 'late');
      const status = await server.call('GET', trimmed);

      // A process looks as it starts, and then once a minute.
      servers.push(await startServer({ DATABASE_URL }));
      const left = `SELECT autobidder, round FROM autobidder_rounds WHERE autobidder IN ('kept', 'trimmed') ORDER BY 1, 2`;
      await expect
        .poll(() => queryOnce(DATABASE_URL, left))
        .toEqual([
          { autobidder: 'kept', round: 'old' },
          { autobidder: 'trimmed', round: 'late' },
          { autobidder: 'trimmed', round: 'open' },
        ]);
      expect(await server.call('GET', trimmed)).toEqual(status);
    });
  },
);

test.skipIf(lacks('kcat', kcatPath))(
  'an auction from Kafka charges once, and only an autobidder that allows it',
  async ({ onTestFinished }) => {
    const kafka = await startKafka();
    onTestFinished(() => kafka.stop());
    const server = await startServer(kafka.env);
    onTestFinished(() => server.stop());
    await server.createMarket({ format: 'pay-as-bid' }, 'streamed');
    const paths = [await create(server, 'open', { kafka: true }), await create(server, 'shut')];
    const [results, dead] = [kafka.follow('outcry.auction-results'), kafka.follow('outcry.dead-letters')];
    const sales = [sale('a', 'open'), sale('a', 'open'), sale('b', 'shut'), sale('c', 'open')];
    await kafka.produce(
      'outcry.auction-requests',
      sales.map((auction) => ({ ...auction, market: 'streamed' })),
      '-p',
      '0',
    );
    await expect.poll(() => [results.length, dead.length]).toEqual([2, 1]);
    const payments = results.flatMap(({ value }) => value.winners).filter(({ bidder }) => bidder === 'buyer');
    expect(await Promise.all(paths.map((path) => server.call('GET', path)))).toMatchObject([
      { roundsSettled: 2, spent: total(payments.map(({ payment }) => payment)) },
      { roundsBid: 0 },
    ]);
  },
);
