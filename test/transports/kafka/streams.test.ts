import { spawn } from 'node:child_process';
import lz4 from 'lz4js';
import snappy from 'snappyjs';
import fc from 'fast-check';
import kafkajs from 'kafkajs';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { LIMITS } from '../../../src/core/base/limits.js';
import { DECOMPRESSORS } from '../../../src/transports/kafka/codecs.js';
import { partitionOf } from '../../../src/transports/kafka/partition.js';
import { TWO_BIDS as bids, uniformLog } from '../../support/bids.js';
import { type Kafka, kcatPath, startKafka } from '../../support/kafka.js';
import { hasPostgres, type Postgres, queryOnce, startPostgres } from '../../support/postgres.js';
import { lacks } from '../../support/processes.js';
import { type Server, startServer } from '../../support/server.js';

test('Snappy is read in the framing of Java clients too', () => {
  const block = (text: string) => {
    const bytes = snappy.compress(Buffer.from(text));
    return Buffer.concat([Buffer.from([0, 0, 0, bytes.length]), bytes]);
  };
  const framed = Buffer.concat([
    Buffer.from('82534e41505059000000000100000001', 'hex'),
    block('one '),
    block('two'),
  ]);
  expect(DECOMPRESSORS.Snappy(framed).toString()).toBe('one two');
});

test('an LZ4 frame is given no more memory than a batch may take', () => {
  // By its header, each of these blocks of one letter may hold 4 MB.
  const frame = Buffer.from(`04224d18407000${'020000001078'.repeat(400)}00000000`, 'hex');
  const makeBuffer = vi.spyOn(lz4, 'makeBuffer');
  expect(DECOMPRESSORS.LZ4(frame).toString()).toBe('x'.repeat(400));
  expect(makeBuffer.mock.calls).toEqual([[LIMITS.kafkaBatchBytesMax + 1]]);
  makeBuffer.mockRestore();
});

test('a key goes to the partition that other clients would give it', () => {
  const usual = kafkajs.Partitioners.DefaultPartitioner();
  const agrees = (bytes: Uint8Array, count: number) => {
    const [key, partitionMetadata] = [Buffer.from(bytes), Array(count).fill({ leader: 0 })];
    expect(partitionOf(key, count)).toBe(
      usual({ topic: '', partitionMetadata, message: { key, value: null } }),
    );
  };
  fc.assert(fc.property(fc.uint8Array({ maxLength: 40 }), fc.integer({ min: 1, max: 1000 }), agrees), {
    seed: 1,
    numRuns: 500,
  });
});

describe.skipIf(lacks('kcat', kcatPath) || lacks('a Postgres server', hasPostgres))('over Kafka', () => {
  let kafka: Kafka;
  let postgres: Postgres;
  let server: Server;
  let env: Record<string, string>;
  let results: { key: string; value: any }[];
  const resultsOf = (market: string) => results.filter(({ value }) => value.market === market);
  const samplesOf = async (market: string) => (await server.call('GET', `/v1/markets/${market}`)).samples;

  beforeAll(async () => {
    [kafka, postgres] = await Promise.all([startKafka(), startPostgres()]);
    env = { ...kafka.env, DATABASE_URL: await postgres.createDatabase() };
    const first = await startServer({ DATABASE_URL: env.DATABASE_URL });
    await first.createMarket({}, 'early');
    await first.stop();
    await kafka.produce('outcry.auction-requests', [{ market: 'early', id: 'a', bids }]);
    server = await startServer(env);
    results = kafka.follow('outcry.auction-results');
  });
  afterAll(async () => {
    await server.stop();
    await Promise.all([kafka.stop(), postgres.stop()]);
  });

  test('a request sent before the service started is answered, and so is one sent by REST', async () => {
    await server.call('POST', '/v1/markets/early/auctions', { id: 'b', bids: [] });
    const common = { version: 1, market: 'early', model: null, holdout: false };
    await expect
      .poll(() => resultsOf('early').toSorted((a, b) => a.key.localeCompare(b.key)))
      .toMatchObject([
        { key: 'early/a', value: { ...common, id: 'a', winners: [{ bidder: 'acme', payment: 2 }] } },
        { key: 'early/b', value: { ...common, id: 'b', winners: [] } },
      ]);
    expect((await server.call('POST', '/v1/markets/early/auctions', { id: 'a', bids })).winners).toHaveLength(
      1,
    );
    expect(await samplesOf('early')).toBe(2);
  });

  test('campaigns bid in a request for items, and the result has their bids and not its user', async () => {
    const market = await server.createMarket({}, 'ads');
    await server.call('PUT', `${market}/campaigns/boots`, {
      bidder: 'acme',
      budget: 5,
      ads: [{ item: 'boot', price: 2 }],
    });
    const request = { id: 'a', floor: 1, user: 'a-shopper', items: [{ id: 'boot' }] };
    await kafka.produce('outcry.auction-requests', [{ market: 'ads', ...request }]);
    const ad = { bidder: 'acme', campaign: 'boots', item: 'boot' };
    await expect
      .poll(() => resultsOf('ads'))
      .toMatchObject([
        { value: { winners: [{ ...ad, payment: 1 }], request: { bids: [{ ...ad, price: 2 }] } } },
      ]);
    expect(JSON.stringify(resultsOf('ads'))).not.toContain('a-shopper');
    expect((await server.call('POST', `${market}/auctions`, request)).winners).toMatchObject([ad]);
    expect((await server.call('GET', `${market}/campaigns/boots`)).spent).toBe('1');
  });

  test('a tender with terms is solved, and its result published', async () => {
    await server.createMarket({ format: 'procurement', maxUnitPrice: 10 }, 'tenders');
    const lots = ['x', 'y'].map((id) => ({ id, quantity: 10 }));
    const quotes = [
      { bidder: 'a', lot: 'x', package: 'both', lumpSum: 100 },
      { bidder: 'a', lot: 'y', package: 'both' },
      ...lots.map(({ id }) => ({ bidder: 'b', lot: id, price: 5, minQuantity: 5, supplierCharge: 20 })),
    ];
    await kafka.produce('outcry.auction-requests', [{ market: 'tenders', id: 't', lots, bids: quotes }]);
    const winners = lots.map(({ id }) => ({ bidder: 'a', lot: id, quantity: 10, payment: 60 }));
    await expect.poll(() => resultsOf('tenders')).toMatchObject([{ value: { winners } }]);
  });

  test('the example consumer prints results', async () => {
    const example = spawn(process.execPath, ['examples/consume-results.mjs'], {
      env: { KAFKA_BROKERS: kafka.directAddress },
    });
    let printed = '';
    example.stdout.on('data', (chunk) => (printed += chunk));
    try {
      await expect.poll(() => printed).toContain('early/a: acme pays 2');
    } finally {
      example.kill('SIGKILL');
    }
  });

  test.each(['gzip', 'snappy', 'lz4', 'zstd'])('%s is read', async (codec) => {
    await server.createMarket({}, codec);
    const requests = Array.from({ length: 2000 }, (_, n) => ({ market: codec, id: `a${n}`, bids }));
    await kafka.produce('outcry.auction-requests', requests, '-z', codec, '-X', 'linger.ms=200');
    await expect.poll(() => resultsOf(codec).length).toBe(2000);
  });

  test('an unusable message becomes a dead letter, and the next goes through', async () => {
    await server.createMarket({}, 'mixed');
    const request = { market: 'mixed', id: 'a', bids };
    const messages = [
      'not json',
      '[]',
      { id: 'a', bids },
      { ...request, market: 'nowhere' },
      { ...request, bids: 1 },
      { ...request, id: 'old', expiresAt: '2020-01-01T00:00:00Z' },
      request,
      { ...request, floor: 1 },
      { ...request, id: 'long', bids: 'x'.repeat(150_000) },
    ];
    await kafka.produce('outcry.auction-requests', messages, '-p', '0');
    const letters = kafka.follow('outcry.dead-letters');
    await expect
      .poll(() => letters.map(({ value }) => value.code).toSorted((a, b) => a.localeCompare(b)))
      .toEqual(['expired', 'id-reused', ...Array(5).fill('invalid-input'), 'not-found']);
    expect(letters.find(({ key }) => key === 'mixed/long')?.value).toMatchObject({
      market: 'mixed',
      id: 'long',
    });
    expect(letters.find(({ key }) => key === 'mixed/old')!.value).toMatchObject({
      version: 1,
      reason: expect.stringContaining('expiresAt'),
      value: JSON.stringify(messages[5]),
    });
    await expect.poll(() => resultsOf('mixed').length).toBe(1);
  });

  test('a sample counts once, and refits and promotions are announced', async () => {
    const market = await server.createMarket({}, 'learning');
    const samples = uniformLog()
      .split('\n')
      .slice(1)
      .map((line) => line.split(','))
      .map(([id, price, signal]) => ({ market: 'learning', id, price: +price, signal: +signal, bidder: id }));
    await kafka.produce('outcry.samples', [...samples, ...samples, { ...samples[0], id: 'last' }], '-p', '0');
    await expect.poll(() => samplesOf('learning')).toBe(samples.length + 1);
    await server.runJob(`${market}/refits`);
    await server.call('DELETE', `${market}/active-model`);
    const events = kafka.follow('outcry.model-events');
    await expect
      .poll(() => events.map(({ value }) => value))
      .toMatchObject([
        { type: 'refit', market: 'learning', model: 1, promoted: true },
        { type: 'promotion', model: 1 },
        { type: 'rollback', model: null, previous: 1, actor: 'admin' },
      ]);
  });

  test('an event waits for its auction, and is billed once however often it comes', async () => {
    const market = await server.createMarket({ priceUnit: 'click' }, 'clicks');
    const click = { market: 'clicks', id: 'e', auction: 'a', bidder: 'acme', type: 'click' };
    await Promise.all(
      ['0', '1', '2'].map((partition) => kafka.produce('outcry.events', [click, click], '-p', partition)),
    );
    await kafka.produce('outcry.auction-requests', [{ market: 'clicks', id: 'a', bids }]);
    await expect
      .poll(() => server.call('GET', '/metrics'))
      .toContain('outcry_consumed_total{topic="events",outcome="stored"} 6');
    expect((await server.call('GET', `${market}/report`)).total.billedRevenue).toBe('2');
    expect((await server.call('GET', `${market}/auctions/a`)).events).toHaveLength(1);
  });

  test('a purchase is attributed, and no topic names its user', async () => {
    const path = await server.createMarket({ priceUnit: 'click' }, 'shop');
    await server.call('PUT', `${path}/campaigns/winter`, {
      bidder: 'acme',
      ads: [{ item: 'boot', price: 1 }],
    });
    const [events, letters] = [kafka.follow('outcry.recorded-events'), kafka.follow('outcry.dead-letters')];
    const common = { market: 'shop', user: 'a-shopper', items: [{ id: 'boot' }] };
    await kafka.produce('outcry.auction-requests', [{ ...common, id: 'a' }]);
    const click = { market: 'shop', id: 'c', type: 'click', auction: 'a', bidder: 'acme' };
    const purchase = { ...common, id: 'p', type: 'purchase', items: [{ id: 'boot', price: 80 }] };
    await expect.poll(() => resultsOf('shop').length).toBe(1);
    await kafka.produce('outcry.events', [click, purchase, { ...purchase, id: 'bad', items: [] }], '-p', '0');
    await expect
      .poll(() => events.map(({ value }) => value).find(({ type }) => type === 'purchase'))
      .toMatchObject({
        event: 'p',
        auction: 'a',
        bidder: 'acme',
        campaign: 'winter',
        item: 'boot',
        sales: '80',
      });
    await expect
      .poll(() => letters.find(({ key }) => key === 'shop/bad')?.value.value)
      .toContain('"user":null');
    expect(JSON.stringify([results, events, letters])).not.toContain('a-shopper');
  });

  test('an event whose auction never comes, and a sample whose id is taken, become dead letters', async () => {
    await kafka.produce('outcry.events', [
      { market: 'clicks', id: 'lost', auction: 'b', bidder: 'acme', type: 'click' },
    ]);
    await kafka.produce('outcry.samples', [{ market: 'learning', id: 'last', price: 99 }]);
    const letters = kafka.follow('outcry.dead-letters');
    const codeOf = (wanted: string) => letters.find(({ key }) => key === wanted)?.value.code;
    await expect.poll(() => ['clicks/lost', 'learning/last'].map(codeOf)).toEqual(['not-found', 'id-reused']);
  });

  test('an offset does not pass a message whose write failed, even across a restart', async () => {
    await server.createMarket({}, 'failing');
    await queryOnce(
      env.DATABASE_URL,
      `
      CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'disk full' USING ERRCODE = '53100'; END $$;
      CREATE TRIGGER fail BEFORE INSERT ON recent_blocks FOR EACH ROW WHEN (NEW.heads LIKE '%"second"%') EXECUTE FUNCTION fail()`,
    );
    await kafka.produce(
      'outcry.auction-requests',
      ['first', 'second', 'third'].map((id) => ({ market: 'failing', id, bids })),
      '-p',
      '1',
    );
    await expect.poll(() => server.output.stderr).toContain('will be read again');
    await server.kill();
    await queryOnce(env.DATABASE_URL, 'DROP TRIGGER fail ON recent_blocks');
    server = await startServer(env);
    await expect.poll(() => resultsOf('failing').length).toBe(3);
    expect(await samplesOf('failing')).toBe(6);
  });

  test('auctions are answered while the broker is away, and published once a new one is up', async () => {
    const market = await server.createMarket({}, 'outage');
    kafka.proxy.set('refuse');
    await Promise.all(
      Array.from({ length: 50 }, (_, n) => server.call('POST', `${market}/auctions`, { id: `a${n}`, bids })),
    );
    expect((await server.send('GET', '/health/ready')).status).toBe(200);
    expect(
      Number(/^outcry_outbox_age_seconds (\S+)/m.exec(await server.call('GET', '/metrics'))![1]),
    ).toBeGreaterThan(0);
    await kafka.restart();
    kafka.proxy.set('pass');
    await kafka.produce('outcry.auction-requests', [{ market: 'outage', id: 'after', bids }]);
    results = kafka.follow('outcry.auction-results');
    await expect.poll(() => new Set(resultsOf('outage').map(({ key }) => key)).size).toBe(51);
    await expect.poll(() => queryOnce(env.DATABASE_URL, 'SELECT FROM outbox')).toEqual([]);
  });
});
