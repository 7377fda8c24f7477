// The exchange with five local bidders: its rate against a bare proxy, and how often it keeps to tmax while one bidder hangs.
// Usage: npx tsx bench/openrtb.ts [--embedded] [--seconds N]
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Agent } from 'undici';
import { call } from '../dist/transports/openrtb/bidders/http-call.js';
import { tcString } from '../test/transports/openrtb/consent-strings.js';
import { hasPostgres, startPostgres } from '../test/support/postgres.js';
import { startServer, TOKEN } from '../test/support/server.js';

const CALLERS = 64;
const ROUNDS = 3;
const TMAX_MS = 120;
/** Every request falls under the GDPR, with one of these strings. Each consents to 700 vendors, as real ones do. */
const VENDORS = Array.from({ length: 700 }, (_, at) => 2 * at + 1);
const CONSENTS = Array.from({ length: 1_000 }, (_, tenths) => tcString({ vendors: VENDORS, tenths }));

const { values: options } = parseArgs({
  options: { embedded: { type: 'boolean' }, seconds: { type: 'string', default: '1.3' } },
});
const roundMs = Number(options.seconds) * 1000;
const agent = new Agent();
const headers = { authorization: `Bearer ${TOKEN}`, 'content-type': 'application/json' };
let sentCount = 0;

async function startPeer(...args: string[]): Promise<string[]> {
  const child = fork(new URL('openrtb/peers.ts', import.meta.url), args);
  const [origins] = await once(child, 'message');
  child.unref();
  child.channel!.unref();
  return origins;
}

/** Returns a function that sends one new request, and says whether it sold. */
function senderTo(origin: string, path: string, impCount: number, tmax = 5_000) {
  const rest = JSON.stringify({
    at: 2,
    tmax,
    imp: Array.from({ length: impCount }, (_, at) => ({
      id: `${at + 1}`,
      tagid: `slot${at}`,
      bidfloor: 0.1,
      banner: { w: 300, h: 250, battr: [6] },
    })),
    site: { domain: 'news.example', page: 'https://news.example/world/story', publisher: { id: 'p1' } },
    device: {
      ua: 'Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 Chrome/130.0 Safari/537.36',
      ip: '192.0.2.1',
      devicetype: 2,
      geo: { country: 'DEU' },
    },
    regs: { gdpr: 1 },
    badv: ['blocked.example'],
    bcat: ['IAB25', 'IAB26'],
  }).slice(1);
  return async () => {
    const user = `{"id":"u1","consent":"${CONSENTS[sentCount % CONSENTS.length]}"}`;
    const body = `{"id":"r${sentCount++}","user":${user},${rest}`;
    return (await call(agent, { origin, path, method: 'POST', headers, body }).answer)?.status === 200;
  };
}
type Sender = ReturnType<typeof senderTo>;

async function peakRate(send: Sender, durationMs: number) {
  const startMs = performance.now();
  let count = 0;
  const caller = async () => {
    for (; performance.now() - startMs < durationMs; count++)
      if (!(await send())) throw new Error('a request did not sell');
  };
  await Promise.all(Array.from({ length: CALLERS }, caller));
  return (count * 1000) / (performance.now() - startMs);
}

/** Sends at a fixed rate whatever comes back. A request that does not sell counts as never answered. */
async function latenciesAt(rate: number, send: Sender, durationMs: number) {
  const startMs = performance.now();
  const latencies: Promise<number>[] = [];
  for (
    let nowMs = startMs;
    nowMs - startMs < durationMs;
    nowMs = await sleep(1).then(() => performance.now())
  ) {
    while (latencies.length < ((nowMs - startMs) * rate) / 1000) {
      const sentMs = performance.now();
      latencies.push(send().then((sold) => (sold ? performance.now() - sentMs : Infinity)));
    }
  }
  return Float64Array.from(await Promise.all(latencies)).sort();
}

const postgres = hasPostgres && !options.embedded ? await startPostgres() : undefined;
const server = await startServer(postgres ? { DATABASE_URL: await postgres.createDatabase() } : {});
try {
  const bidders = await startPeer('bidders');
  const [[nodeProxy], [undiciProxy]] = [
    await startPeer('node:http', ...bidders),
    await startPeer('undici', ...bidders),
  ];
  const marketWith = async (pathOf: (bidder: number) => string) => {
    const market = await server.createMarket({ priceUnit: 'thousand' });
    for (const [at, origin] of bidders.entries())
      await server.call('PUT', `${market}/bidders/b${at}`, {
        url: origin + pathOf(at),
        vendorId: VENDORS[at],
      });
    return `${market}/openrtb`;
  };
  const [plain, noticed, hanging] = [
    await marketWith(() => '/bid'),
    await marketWith(() => '/notices'),
    await marketWith((at) => (at === 0 ? '/hang' : '/bid')),
  ];
  const cases = [
    { name: 'bare proxy on node:http', imps: 1, send: senderTo(nodeProxy, '/', 1) },
    { name: 'bare proxy on undici', imps: 1, send: senderTo(undiciProxy, '/', 1) },
    { name: 'Outcry', imps: 1, send: senderTo(server.url, plain, 1) },
    { name: 'Outcry, with five notices', imps: 1, send: senderTo(server.url, noticed, 1) },
    { name: 'bare proxy on node:http', imps: 10, send: senderTo(nodeProxy, '/', 10) },
    { name: 'Outcry', imps: 10, send: senderTo(server.url, plain, 10) },
  ].map((entry) => ({ ...entry, rates: [] as number[] }));
  for (const { send } of cases) await peakRate(send, 2 * roundMs);
  // After that warm-up the cases take turns, so that noise falls on all alike.
  for (let round = 0; round < ROUNDS; round++)
    for (const { send, rates } of cases) rates.push(await peakRate(send, roundMs));
  const medians = cases.map(({ rates }) => rates.sort((a, b) => a - b)[ROUNDS >> 1]);
  console.log(`Five bidders, ${CALLERS} callers, ${postgres ? 'Postgres' : 'the embedded database'}`);
  console.table(
    cases.map(({ name, imps }, at) => ({
      name,
      imps,
      'requests/s': Math.round(medians[at]),
      'of the bare proxy': Number(
        (medians[at] / medians[cases.findIndex((base) => base.imps === imps)]).toFixed(2),
      ),
    })),
  );

  const latencies = await latenciesAt(medians[2] / 2, senderTo(server.url, hanging, 1, TMAX_MS), 8 * roundMs);
  const share = latencies.filter((ms) => ms <= TMAX_MS).length / latencies.length;
  const at = (quantile: number) => latencies[Math.floor(quantile * (latencies.length - 1))].toFixed(1);
  console.log(
    `At half of peak with one bidder hanging, ${(share * 100).toFixed(2)}% of ${latencies.length} requests sold within a tmax of ${TMAX_MS} ms`,
  );
  console.log(`(median ${at(0.5)} ms, 99.9th percentile ${at(0.999)} ms, slowest ${at(1)} ms)`);
} finally {
  await agent.destroy();
  await server.stop();
  await postgres?.stop();
}
