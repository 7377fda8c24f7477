// What a request costs an exchange with fifteen partners, where nine in ten go unsold: CPU at a steady rate, and disk.
// Each sale has its win and loss notices, its impression and its billing notice.
// Usage: npx tsx bench/openrtb/sizing.ts [--rate N] [--seconds N]
import { randomUUID } from 'node:crypto';
import { parseArgs } from 'node:util';
import { randomIndex, seededRandom } from '../../dist/core/base/random.js';
import { sum } from '../../dist/core/base/statistics.js';
import { call } from '../../dist/transports/openrtb/bidders/http-call.js';
import { queryOnce, startPostgres } from '../../test/support/postgres.js';
import { type Server, startServer } from '../../test/support/server.js';
import { cpuMicrosOf, familyCpuMicrosOf, postgresPidOf } from '../cpu.js';
import {
  agent,
  COUNTRIES,
  latenciesAt,
  marketWith,
  nextUser,
  post,
  PUBLISHER_COUNT,
  startPeer,
  USER_AGENT,
} from './rig.js';

const PARTNER_COUNT = 15;
const WARM_UP_MS = 8_000;
const SIZES = [
  { w: 300, h: 250 },
  { w: 336, h: 280 },
  { w: 300, h: 600 },
];

const { values: options } = parseArgs({
  options: { rate: { type: 'string', default: '900' }, seconds: { type: 'string', default: '40' } },
});
const rate = Number(options.rate);
const random = seededRandom(1);
const pick = <Value>(values: Value[]) => values[randomIndex(random, values.length)];

function bidRequest() {
  const publisher = randomIndex(random, PUBLISHER_COUNT);
  const domain = `site-${randomIndex(random, 5)}.publisher-${publisher}.example`;
  const tagid = random() < 0.1 ? 'top' : `slot-${randomIndex(random, 20)}`;
  const rest = JSON.stringify({
    id: randomUUID(),
    imp: [{ id: '1', tagid, bidfloor: randomIndex(random, 50) / 100, banner: pick(SIZES) }],
    site: { domain, page: `https://${domain}/world/story`, publisher: { id: `p${publisher}` } },
    device: {
      ua: USER_AGENT,
      ip: '192.0.2.1',
      devicetype: pick([2, 4, 5]),
      os: pick(['ios', 'android', 'windows']),
      geo: { country: pick(COUNTRIES) },
    },
    regs: { gdpr: 1 },
  });
  return `{"user":${nextUser()},${rest.slice(1)}`;
}

/** The bidders' hourly rows grow with the hours and not with the requests, so they are counted apart. */
async function diskOf(url: string): Promise<Record<'bytes' | 'logBytes' | 'hourRowBytes', number>> {
  const [sizes] = await queryOnce(
    url,
    `SELECT sum(pg_total_relation_size(relid))::float8 AS bytes, (pg_current_wal_lsn() - '0/0')::float8 AS "logBytes",
       (SELECT avg(pg_column_size(bidder_hours))::float8 FROM bidder_hours) AS "hourRowBytes"
     FROM pg_stat_user_tables WHERE relname <> 'bidder_hours'`,
  );
  return sizes;
}

function failed(what: string, answer: object | undefined) {
  console.error(`${what} got`, answer ?? 'no answer');
  return false;
}

async function measure(server: Server, url: string, partners: object[]) {
  const market = await marketWith(server, partners, { clock: '2030-01-01T00:00:00Z' });
  let [sentCount, soldCount] = [0, 0];
  const send = async () => {
    sentCount++;
    const answer = await post(server.url, `${market}/openrtb`, bidRequest());
    if (answer?.status === 204) return true;
    if (answer?.status !== 200) return failed('a bid request', answer);
    soldCount++;
    const path = new URL(JSON.parse(answer.text).seatbid[0].bid[0].ext.impressionUrl).pathname;
    const shown = await call(agent, { origin: server.url, path, method: 'GET' }).answer;
    return shown?.status === 200 || failed('an impression', shown);
  };
  const counts = async () => {
    const metrics: string = await server.call('GET', '/metrics');
    const calls = [...metrics.matchAll(/^outcry_bidder_requests_total\S* (\d+)/gm)].map(([, count]) =>
      Number(count),
    );
    return {
      sentCount,
      soldCount,
      calls: sum(calls),
      service: cpuMicrosOf(server.pid),
      postgres: familyCpuMicrosOf(await postgresPidOf(url)),
    };
  };

  const empty = await diskOf(url);
  await latenciesAt(rate / 2, send, WARM_UP_MS);
  const before = await counts();
  const latencies = await latenciesAt(rate, send, Number(options.seconds) * 1000);
  if (latencies.includes(Infinity)) throw new Error('a request failed');
  const [after, fresh] = [await counts(), await diskOf(url)];
  const each = (name: keyof typeof after) => (after[name] - before[name]) / latencies.length;
  await server.call('POST', `${market}/clock`, { to: '2030-01-03T00:00:00Z' });
  const [later, packed] = [await counts(), await diskOf(url)];
  return {
    'share sold': Number(each('soldCount').toFixed(3)),
    calls: Number(each('calls').toFixed(1)),
    'p99, ms': Math.round(latencies[Math.floor(0.99 * latencies.length)]),
    'service, µs': Math.round(each('service')),
    'Postgres, µs': Math.round(each('postgres')),
    'upkeep in both, µs': Math.round(
      (later.service + later.postgres - after.service - after.postgres) / sentCount,
    ),
    'bytes, new': Math.round((fresh.bytes - empty.bytes) / sentCount),
    'bytes, two days old': Math.round((packed.bytes - empty.bytes) / sentCount),
    'bytes of log': Math.round((packed.logBytes - empty.logBytes) / sentCount),
    "bytes of a partner's hourly row": Math.round(packed.hourRowBytes),
  };
}

const postgres = await startPostgres({ shared_buffers: '1GB' });
try {
  const { origins } = await startPeer('bidders', `${PARTNER_COUNT}`);
  for (const requestsPerSecond of [null, Math.round(rate / 3)]) {
    const url = await postgres.createDatabase();
    const server = await startServer({ DATABASE_URL: url });
    try {
      const partners = origins.map((origin) => ({ url: `${origin}/choosy`, requestsPerSecond }));
      console.log(
        `Each request, at ${rate} a second, ${requestsPerSecond ? 'capped at a third' : 'uncapped'}`,
      );
      console.table(await measure(server, url, partners));
    } finally {
      await server.stop();
    }
  }
} finally {
  await agent.destroy();
  await postgres.stop();
}
