// The worst legal request to every operation, and to each Kafka topic: at a tenth of the limits, at them, and past them.
// It gives the longest stall of the serving thread in CPU time, and the service's peak memory. Linux only.
//   npx tsx bench/isolation.ts [SCENE...]      With PROFILE=1, it also says what ran during each long stall.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { Profiler } from 'node:inspector';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { createGunzip } from 'node:zlib';
import { startKafka } from '../test/support/kafka.js';
import { startPostgres } from '../test/support/postgres.js';
import { removeDir, scratchDir } from '../test/support/processes.js';
import { type Server, startServer } from '../test/support/server.js';
import { culpritsOf } from './isolation/culprits.js';
import { type Cost, costOf, send, SWOLLEN, withBodies } from './isolation/player.js';
import { type Build, type Call, operationOf, type Scene, type Stage, type Step } from './isolation/scene.js';
import { operationsWithoutCase, SCENES } from './isolation/scenes.js';
import { OPERATIONS, Sizes } from './isolation/sizes.js';

const STALL_MS_MAX = 50;
const SHARES = { tenth: 0.1, full: 1, past: 1.1 };
type Size = keyof typeof SHARES;

const missing = operationsWithoutCase();
if (missing.length > 0) throw new Error(`no case for ${missing.join(', ')}`);
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SCENES);
if (!names.every((name) => name in SCENES)) throw new Error(`scenes: ${Object.keys(SCENES).join(', ')}`);

const rows = new Map<string, Partial<Record<Size, Cost>>>();
const failures: string[] = [];
const dir = scratchDir();
let stage: Stage;

const bidder = createServer((request, response) => {
  if (request.method !== 'POST') return void response.end();
  void json(request.headers['content-encoding'] ? request.pipe(createGunzip()) : request).then(
    (body) => response.setHeader('content-type', 'application/json').end(JSON.stringify(stage.reply(body))),
    () => response.destroy(),
  );
});
await once(bidder.listen(0, '127.0.0.1'), 'listening');

async function play(step: Step, size: Size, answers: Map<string, string>) {
  const [name, build]: [string, Build] = typeof step === 'string' ? [step, () => ({})] : step;
  const [operation, sizes] = [operationOf(step), new Sizes(SHARES[size])];
  let calls: Call[] = withBodies(operation, [await build(sizes, stage)].flat(), sizes);
  Object.assign(stage.params, calls.at(-1)!.params);
  if (size === 'past') {
    const swollen = OPERATIONS.get(operation)?.schema ? [{ body: SWOLLEN }] : [];
    calls = [...(sizes.isLimited ? calls.slice(-1) : []), ...swollen];
    if (calls.length === 0) return;
  }
  await costOf(stage);
  try {
    const answer = await send(operation, calls, stage, size === 'past');
    if (size !== 'past') {
      answers.set(operation, answer);
      await calls[0].after?.();
    }
  } finally {
    rows.set(name, { ...rows.get(name), [size]: await costOf(stage) });
  }
}

async function playAll({ settings, steps }: Scene, size: Size, server: Server, kafka: Stage['kafka']) {
  const answers = new Map<string, string>();
  stage = {
    server,
    kafka,
    market: await server.createMarket(settings, size),
    params: { market: size },
    answerOf: (operation) => JSON.parse(answers.get(operation)!),
    bidderUrl: `http://127.0.0.1:${(bidder.address() as AddressInfo).port}`,
    reply: () => ({}),
  };
  for (const step of steps)
    for (const own of size === 'full' ? (['past', size] as const) : [size])
      await play(step, own, answers).catch((error: Error) => {
        failures.push(`${String([step].flat()[0])}, ${own}: ${error.message}`);
        console.log(failures.at(-1));
      });
}

function show(name: string, costs: Partial<Record<Size, Cost>>, profile?: Profiler.Profile) {
  const sizes = Object.keys(SHARES) as Size[];
  const cells = (figure: 'stallMs' | 'megabytes') =>
    sizes.map((size) => (costs[size]?.[figure].toFixed(0) ?? '').padStart(6)).join('');
  const long = sizes.filter((size) => (costs[size]?.stallMs ?? 0) > STALL_MS_MAX);
  console.log(`${name.padEnd(44)}${cells('stallMs')} |${cells('megabytes')}${long.length > 0 ? '  !' : ''}`);
  if (profile) for (const size of long) console.log(`    ${size}: ${culpritsOf(profile, costs[size]!)}`);
}

/** Each scene has a service of its own, so that the memory is its own too. */
async function run(name: string, databaseUrl: string) {
  const profilePath = process.env.PROFILE ? join(dir, `${name}.cpuprofile`) : '';
  const kafka = name === 'kafka' ? await startKafka() : undefined;
  const server = await startServer({ DATABASE_URL: databaseUrl, PROFILE_PATH: profilePath, ...kafka?.env }, [
    '--import',
    new URL('isolation/probe.mjs', import.meta.url).href,
  ]);
  const [before, failuresBefore] = [rows.size, failures.length];
  try {
    for (const size of ['tenth', 'full'] as const) await playAll(SCENES[name], size, server, kafka!);
  } finally {
    await server.stop();
    if (failures.length > failuresBefore) console.log(server.output.stderr.slice(-4_000));
    await kafka?.stop();
  }
  const profile = profilePath ? JSON.parse(readFileSync(profilePath, 'utf8')) : undefined;
  for (const [step, costs] of [...rows].slice(before)) show(step, costs, profile);
}

console.log(`${''.padEnd(44)}  longest stall, ms |   peak memory, MB`);
console.log(`${''.padEnd(44)} tenth  full  past | tenth  full  past`);
const postgres = await startPostgres({ fsync: 'off' });
try {
  for (const name of names) await run(name, await postgres.createDatabase());
} finally {
  await postgres.stop();
  removeDir(dir);
  bidder.close().closeAllConnections();
}
const worstOf = (figure: 'stallMs' | 'megabytes') =>
  [...rows.values()].map((costs) => Math.max(...Object.values(costs).map((cost) => cost[figure])));
const stalls = worstOf('stallMs').sort((one, other) => one - other);
const longCount = stalls.filter((stallMs) => stallMs > STALL_MS_MAX).length;
console.log(
  `${rows.size} cases. Longest stall: median ${stalls[stalls.length >> 1].toFixed(0)} ms, worst ${stalls.at(-1)!.toFixed(0)} ms, ` +
    `${longCount} over ${STALL_MS_MAX} ms. Peak memory: ${Math.max(...worstOf('megabytes')).toFixed(0)} MB. Wrong answers: ${failures.length}.`,
);
process.exitCode = longCount + failures.length > 0 ? 1 : 0;
