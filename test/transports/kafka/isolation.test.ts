import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { partitionOf } from '../../../src/transports/kafka/partition.js';
import { TWO_BIDS as bids } from '../../support/bids.js';
import { type Kafka, kcatPath, startKafka } from '../../support/kafka.js';
import { hasPostgres, type Postgres, queryOnce, startPostgres } from '../../support/postgres.js';
import { lacks } from '../../support/processes.js';
import { type Server, startServer } from '../../support/server.js';
import { startStrictBroker, type StrictBroker } from '../../support/strict-broker.js';

describe.skipIf(lacks('kcat', kcatPath) || lacks('a Postgres server', hasPostgres))('over Kafka', () => {
  let kafka: Kafka;
  let broker: StrictBroker;
  let postgres: Postgres;
  let server: Server;
  let url: string;
  const resultsOf = async (name: string) =>
    (await kafka.read('outcry.auction-results')).filter(({ market }) => market === name);
  const outbox = () => queryOnce(url, 'SELECT topic, messages FROM outbox');
  const ids = Array.from({ length: 18 }, (_, n) => `a${n + 10}`);

  beforeAll(async () => {
    [kafka, postgres] = await Promise.all([startKafka(), startPostgres()]);
    [broker, url] = await Promise.all([startStrictBroker(kafka.directAddress), postgres.createDatabase()]);
    server = await startServer({ ...kafka.env, KAFKA_BROKERS: broker.address, DATABASE_URL: url });
  });
  afterAll(async () => {
    await server.stop();
    broker.stop();
    await Promise.all([kafka.stop(), postgres.stop()]);
  });

  test("a result past the topic's own limit becomes a pointer, and the others go out once", async () => {
    const market = await server.createMarket({}, 'large');
    broker.batchBytesMax = 20_000;
    const auctions = ids.map((id, at) => ({
      id,
      bids: Array.from({ length: at === 5 ? 1000 : 200 }, (_, n) => ({ bidder: `bidder-${n}`, price: n })),
    }));
    await server.call('POST', `${market}/auctions/batch`, { auctions });
    await expect.poll(outbox).toEqual([]);
    const results = await resultsOf('large');
    expect(results.map(({ id }): string => id).sort()).toEqual(ids);
    expect(results.filter(({ winners }) => !winners)).toEqual([
      { version: 1, market: 'large', id: ids[5], tooLarge: true },
    ]);
  });

  test('results for a partition without a leader wait, and the others go out once', async () => {
    const market = await server.createMarket({}, 'split');
    broker.leaderless.add('outcry.auction-results/0');
    await server.call('POST', `${market}/auctions/batch`, { auctions: ids.map((id) => ({ id, bids })) });
    const sent = async () => (await resultsOf('split')).map(({ id }): string => id).sort();
    const free = ids.filter((id) => partitionOf(Buffer.from(`split/${id}`), 4) !== 0);
    await expect.poll(() => server.output.stderr).toContain('refuses messages');
    expect(await sent()).toEqual(free);
    broker.leaderless.clear();
    await expect.poll(outbox).toEqual([]);
    expect(await sent()).toEqual(ids);
  });

  test('a market whose model cannot be opened keeps its messages, without their user, and holds up no other', async () => {
    const market = await server.createMarket({ priceUnit: 'click' }, 'broken');
    await server.createMarket({}, 'sound');
    await server.call('PUT', `${market}/campaigns/winter`, {
      bidder: 'acme',
      ads: [{ item: 'boot', price: 1 }],
    });
    await server.importCsv(
      market,
      `auction,price\n${Array.from({ length: 400 }, (_, n) => `${n >> 1},${1 + (n % 17)}`).join('\n')}`,
    );
    await server.runJob(`${market}/refits`);
    await queryOnce(
      url,
      `UPDATE models SET parameters = parameters || ' ';
       UPDATE markets SET active_model = NULL, revision = revision + 1 WHERE name = 'broken'`,
    );
    await server.call('GET', market);
    await queryOnce(
      url,
      `UPDATE markets SET active_model = 1, revision = revision + 1 WHERE name = 'broken'`,
    );
    await server.call('GET', market);

    const shopping = { market: 'broken', user: 'a-shopper', items: [{ id: 'boot' }] };
    const requests = [
      { ...shopping, id: 'a' },
      { market: 'sound', id: 'b', bids },
    ];
    await kafka.produce('outcry.auction-requests', requests, '-p', '0');
    await expect.poll(() => resultsOf('sound')).toHaveLength(1);
    const click = { market: 'broken', id: 'c', type: 'click', auction: 'a', bidder: 'acme' };
    const purchase = { ...shopping, id: 'p', type: 'purchase', items: [{ id: 'boot', price: 80 }] };
    await kafka.produce('outcry.events', [click, purchase], '-p', '0');
    const waiting = async () =>
      (await outbox())
        .filter(({ topic }) => topic.startsWith('waiting'))
        .flatMap(({ messages }) => JSON.parse(messages).messages.map(({ base64 }: any) => atob(base64)));
    await expect.poll(waiting).toHaveLength(3);
    expect((await waiting()).join()).not.toContain('a-shopper');

    await server.call('DELETE', `${market}/active-model`);
    await expect.poll(outbox).toEqual([]);
    expect(await resultsOf('broken')).toMatchObject([{ id: 'a', winners: [{ bidder: 'acme' }] }]);
    expect(await kafka.read('outcry.recorded-events')).toMatchObject([
      { event: 'c' },
      { event: 'p', sales: '80' },
    ]);
    expect(await kafka.read('outcry.dead-letters')).toEqual([]);
    const later = { type: 'purchase', id: 'q', user: 'a-shopper', items: [{ id: 'boot', price: 5 }] };
    expect(await server.call('POST', `${market}/events`, later)).toMatchObject({ attributed: '5' });
  });

  test('a stopped reader and its lag are metrics', async () => {
    broker.damage = 'damaged';
    await kafka.produce('outcry.samples', ['damaged'], '-p', '0');
    const metrics = () => server.call('GET', '/metrics');
    await expect.poll(metrics).toContain('outcry_consumer_lag{topic="samples"} 1');
    expect(await metrics()).toMatch(/^outcry_consumer_stopped_seconds\{topic="samples"\} (0\.|[1-9])/m);
    expect(await metrics()).toContain('outcry_consumer_stopped_seconds{topic="events"} 0\n');
  });
});
