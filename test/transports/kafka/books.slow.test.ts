import { spawn } from 'node:child_process';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { seededRandom } from '../../../src/core/base/random.js';
import { TWO_BIDS, uniformLog } from '../../support/bids.js';
import { type Kafka, kcatPath, startKafka } from '../../support/kafka.js';
import { lacks } from '../../support/processes.js';
import { clientFor, type Server, startServer } from '../../support/server.js';
import { BOOK_TOPICS, keyedBy, monthOf, sumOf, Warehouse } from '../../support/warehouse.js';

describe.skipIf(lacks('kcat', kcatPath))('the books over Kafka', () => {
  let kafka: Kafka;
  let server: Server;
  let topics: Record<string, { key: string; value: any }[]>;
  const valuesOf = (topic: string, market: string) =>
    topics[topic].map(({ value }) => value).filter((value) => value.market === market);
  const billed = async (market: string) =>
    (await server.call('GET', `/v1/markets/${market}/report`)).total.billedRevenue;

  beforeAll(async () => {
    kafka = await startKafka();
    server = await startServer(kafka.env);
    topics = Object.fromEntries(
      [...BOOK_TOPICS, 'dead-letters'].map((topic) => [topic, kafka.follow(`outcry.${topic}`)]),
    );
  });
  afterAll(async () => {
    await server.stop();
    await kafka.stop();
  });

  test('a topic that does not exist holds up no other, and catches up once it does', async () => {
    kafka.hiddenTopics.add('outcry.charges');
    const market = await server.createMarket({ priceUnit: 'click' }, 'missing');
    for (const id of ['a', 'b']) {
      await server.call('POST', `${market}/auctions`, { id, bids: TWO_BIDS });
      await server.call('POST', `${market}/events`, { id, auction: id, bidder: 'acme', type: 'click' });
      await expect.poll(() => server.output.stderr).toContain('publishing charges failed');
    }
    const counts = () => BOOK_TOPICS.map((topic) => valuesOf(topic, 'missing').length);
    await expect.poll(counts).toEqual([2, 0, 2]);
    kafka.hiddenTopics.clear();
    await expect.poll(counts).toEqual([2, 2, 2]);
  });

  test('a refund waits for the click that it overtook, holding up nothing, and one with no click is a dead letter', async () => {
    const market = await server.createMarket({ priceUnit: 'click' }, 'early');
    const ids = ['a', 'b', 'c', 'unclicked'];
    for (const id of ids) await server.call('POST', `${market}/auctions`, { id, bids: TWO_BIDS });
    const event = (type: string, auction: string) => ({
      market: 'early',
      id: `${type}-${auction}`,
      auction,
      bidder: 'acme',
      type,
      amount: type === 'refund' ? 0.5 : undefined,
    });
    const produce = (partition: string, ...events: object[]) =>
      kafka.produce('outcry.events', events, '-p', partition);
    await produce('0', event('refund', 'a'), event('refund', 'unclicked'), event('impression', 'a'));
    await produce('1', event('refund', 'b'), event('refund', 'c'), event('impression', 'b'));
    await expect.poll(() => valuesOf('recorded-events', 'early').length).toBe(2);
    // Each partition has the click that the other is waiting for.
    await produce('0', event('click', 'b'));
    await produce('1', event('click', 'a'), event('click', 'c'));
    await expect.poll(() => billed('early')).toBe('4.5');
    await expect
      .poll(() => valuesOf('dead-letters', 'early'))
      .toMatchObject([{ id: 'refund-unclicked', code: 'wrong-state', topic: 'events', partition: 0 }]);
  });

  test('a consumer that drops repeats rebuilds the statements and every report', async () => {
    const [name, random] = ['books', seededRandom(3)];
    const settings = {
      priceUnit: 'thousand',
      timeZone: 'Asia/Tokyo',
      holdout: 0.3,
      clock: '2031-01-31T14:00:00Z',
    };
    const market = await server.createMarket(settings, name);
    const pick = (...items: any[]) => items[Math.floor(random() * items.length)];
    const sent = { events: 0 };
    const post = (event: object, client = clientFor(server.url)) =>
      client.call('POST', `${market}/events`, event);
    const ways = [
      async (events) => {
        for (const event of [...events, ...events]) await post(event);
      },
      (events) => server.call('POST', `${market}/events/batch`, { events: [...events, ...events] }),
      async ([{ type, token }, ...rest]) => {
        await post({ type, token }, clientFor(server.url, null));
        for (const event of rest) await post(event);
      },
      (events) =>
        kafka.produce(
          'outcry.events',
          [...events, ...events].map((event) => ({ market: name, ...event })),
          '-p',
          '2',
        ),
    ];
    const sell = async (id: string, bidCount = 4) => {
      const bids = Array.from({ length: bidCount }, (_, n) => ({
        id: `${id}-bid-${n}`,
        bidder: pick('acme', 'zen', 'Müller, "M"'),
        seat: pick(undefined, 'north'),
        deal: pick(undefined, undefined, 'spring'),
        price: Math.ceil(random() * 3e6) / 1e6,
      }));
      const facts = { publisher: pick(undefined, 'news', 'sport'), signal: pick(undefined, 0.3, 0.9) };
      const auction = { id, bids, slots: 2, impressions: pick(1, 2.5), floor: pick(0.1, 0.1, 2.9), ...facts };
      return (await server.call('POST', `${market}/auctions`, auction)).winners.map(({ token }) => token);
    };
    const report = async (tokens: string[]) => {
      for (const [n, token] of tokens.entries()) {
        const followers = pick(
          [],
          [{ type: 'refund', amount: 1.23e-7 }, { type: 'void' }],
          [{ type: 'refund' }],
        );
        const events = [{ type: 'impression' }, ...followers];
        await ways[n % ways.length](events.map((event) => ({ id: `e${sent.events++}`, token, ...event })));
      }
      await expect
        .poll(() => new Set(valuesOf('recorded-events', name).map(({ id }) => id)).size)
        .toBe(sent.events);
    };

    const january: string[] = [];
    for (let n = 0; n < 30; n++) january.push(...(await sell(`jan${n}`)));
    await report(january.splice(0, 24));
    await server.importCsv(market, uniformLog());
    await server.runJob(`${market}/refits`);
    // February has begun in Tokyo, though not in UTC. Some of January's wins are shown only now.
    await server.call('POST', `${market}/clock`, { to: '2031-01-31T15:30:00Z' });
    const february = await sell('too large to publish whole', 5000);
    for (let n = 0; n < 20; n++) february.push(...(await sell(`feb${n}`)));
    await report([...january, ...february]);

    const { total, byTime, byModel, bySignal } = await server.call('GET', `${market}/report?interval=month`);
    const { charges } = await server.call('GET', `${market}/charges`);
    const warehouse = new Warehouse(name);
    await expect
      .poll(() => {
        for (const topic of BOOK_TOPICS) warehouse.take(topic, valuesOf(topic, name));
        return [warehouse.auctions.length, warehouse.charges.length];
      })
      .toEqual([51, charges.length]);
    expect([...warehouse.clashes, ...valuesOf('dead-letters', name)]).toEqual([]);
    expect(warehouse.auctions.filter(({ requestTooLarge }) => requestTooLarge)).toHaveLength(1);
    expect(keyedBy('id', warehouse.charges)).toMatchObject(keyedBy('id', charges));
    expect(new Set(charges.map(({ type }) => type))).toEqual(new Set(['impression', 'refund', 'void']));
    expect(sumOf(warehouse.events.map(({ charged }) => charged))).toBe(total.billedRevenue);

    for (const by of ['bidder', 'seat', 'publisher', 'deal'])
      expect(warehouse.rows(by)).toEqual(
        keyedBy(by, (await server.call('GET', `${market}/report?by=${by}`)).rows),
      );
    for (const month of ['2031-01', '2031-02']) {
      const { statements } = await server.call('GET', `${market}/statements?month=${month}`);
      expect(statements).toHaveLength(3);
      expect(statements.map(({ bidder }) => warehouse.statement(bidder, month))).toEqual(statements);
    }
    expect([byTime.length, byModel.length, bySignal.length]).toEqual([2, 2, 3]);
    expect(total).toMatchObject(warehouse.figures());
    for (const row of byTime)
      expect(row).toMatchObject(warehouse.figures((one) => monthOf(one) === row.label));
    for (const row of byModel)
      expect(row).toMatchObject(warehouse.figures((one) => one.modelInService === row.model));
    for (const row of bySignal) {
      const isInside = ({ signalBand: band }) =>
        band ? row.signalFrom <= band[0] && band[1] <= row.signalTo : row.signalFrom === null;
      expect(row).toMatchObject(warehouse.figures(isInside));
    }

    const example = spawn(process.execPath, ['examples/consume-charges.mjs'], {
      env: { KAFKA_BROKERS: kafka.directAddress },
    });
    let printed = '';
    example.stdout.on('data', (chunk) => (printed += chunk));
    try {
      await expect
        .poll(() => printed.split('\n').findLast((line) => line.startsWith('books 2031-02: acme')))
        .toBe(`books 2031-02: acme owes ${warehouse.statement('acme', '2031-02').total} USD`);
    } finally {
      example.kill('SIGKILL');
    }
  });
});
