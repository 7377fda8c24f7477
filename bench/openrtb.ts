// The exchange with five local bidders: its rate against a bare proxy, and how often it keeps to tmax while one bidder hangs.
// Usage: npx tsx bench/openrtb.ts [--embedded] [--seconds N]
import { parseArgs } from 'node:util';
import { hasPostgres, startPostgres } from '../test/support/postgres.js';
import { startServer } from '../test/support/server.js';
import { cpuMicrosOf } from './cpu.js';
import {
  agent,
  latenciesAt,
  marketWith,
  nextUser,
  post,
  type Sender,
  startPeer,
  USER_AGENT,
} from './openrtb/rig.js';

const CALLERS = 64;
const ROUNDS = 3;
const TMAX_MS = 120;

const { values: options } = parseArgs({
  options: { embedded: { type: 'boolean' }, seconds: { type: 'string', default: '1.3' } },
});
const roundMs = Number(options.seconds) * 1000;
let sentCount = 0;

/** Returns a function that sends one new request, and says whether it sold. */
function senderTo(origin: string, path: string, impCount: number, tmax = 5_000): Sender {
  const rest = JSON.stringify({
    at: 2,
    tmax,
    imp: Array.from({ length: impCount }, (_, at) => ({
      id: `${at + 1}`,
      tagid: `slot${at}`,
      bidfloor: 0.1,
      banner: { w: 300, h: 250, battr: [6] },
    })),
    site: { domain: 'news.example', page: 'https://news.example/world/story', publisher: { id: 'p0' } },
    device: {
      ua: USER_AGENT,
      ip: '192.0.2.1',
      devicetype: 2,
      geo: { country: 'DEU' },
    },
    regs: { gdpr: 1 },
    badv: ['blocked.example'],
    bcat: ['IAB25', 'IAB26'],
  }).slice(1);
  return async () => {
    const body = `{"id":"r${sentCount++}","user":${nextUser()},${rest}`;
    return (await post(origin, path, body))?.status === 200;
  };
}

async function atPeak({ send, pid }: { send: Sender; pid: number }, durationMs: number) {
  const [startMs, startMicros] = [performance.now(), cpuMicrosOf(pid)];
  let count = 0;
  const caller = async () => {
    for (; performance.now() - startMs < durationMs; count++)
      if (!(await send())) throw new Error('a request did not sell');
  };
  await Promise.all(Array.from({ length: CALLERS }, caller));
  return {
    rate: (count * 1000) / (performance.now() - startMs),
    cpuMicros: (cpuMicrosOf(pid) - startMicros) / count,
  };
}

const postgres = hasPostgres && !options.embedded ? await startPostgres() : undefined;
const server = await startServer(postgres ? { DATABASE_URL: await postgres.createDatabase() } : {});
try {
  const { origins: bidders } = await startPeer('bidders', '5');
  const [nodeProxy, undiciProxy] = [
    await startPeer('node:http', ...bidders),
    await startPeer('undici', ...bidders),
  ];
  const routeWith = async (pathOf: (bidder: number) => string) =>
    `${await marketWith(
      server,
      bidders.map((origin, at) => ({ url: origin + pathOf(at) })),
    )}/openrtb`;
  const [plain, noticed, hanging] = [
    await routeWith(() => '/bid'),
    await routeWith(() => '/notices'),
    await routeWith((at) => (at === 0 ? '/hang' : '/bid')),
  ];
  const proxy = ({ origins, pid }: typeof nodeProxy, imps: number) => ({
    imps,
    pid,
    send: senderTo(origins[0], '/', imps),
  });
  const outcry = (route: string, imps: number) => ({
    imps,
    pid: server.pid,
    send: senderTo(server.url, route, imps),
  });
  const cases = [
    { name: 'bare proxy on node:http', ...proxy(nodeProxy, 1) },
    { name: 'bare proxy on undici', ...proxy(undiciProxy, 1) },
    { name: 'Outcry', ...outcry(plain, 1) },
    { name: 'Outcry, with five notices', ...outcry(noticed, 1) },
    { name: 'bare proxy on node:http', ...proxy(nodeProxy, 10) },
    { name: 'Outcry', ...outcry(plain, 10) },
  ].map((entry) => ({ ...entry, rounds: [] as { rate: number; cpuMicros: number }[] }));
  for (const entry of cases) await atPeak(entry, 2 * roundMs);
  // After that warm-up the cases take turns, so that noise falls on all alike.
  for (let round = 0; round < ROUNDS; round++)
    for (const entry of cases) entry.rounds.push(await atPeak(entry, roundMs));
  const medians = cases.map(({ rounds }) => rounds.sort((a, b) => a.rate - b.rate)[ROUNDS >> 1]);
  console.log(`Five bidders, ${CALLERS} callers, ${postgres ? 'Postgres' : 'the embedded database'}`);
  console.table(
    cases.map(({ name, imps }, at) => ({
      name,
      imps,
      'requests/s': Math.round(medians[at].rate),
      'of the bare proxy': Number(
        (medians[at].rate / medians[cases.findIndex((base) => base.imps === imps)].rate).toFixed(2),
      ),
      'its CPU, µs': Math.round(medians[at].cpuMicros),
    })),
  );

  const latencies = await latenciesAt(
    medians[2].rate / 2,
    senderTo(server.url, hanging, 1, TMAX_MS),
    8 * roundMs,
  );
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
