// What the serving benchmarks share: varied ten-bid auctions, a trained market, and wrk.
import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { randomIndex, randomNormal, seededRandom } from '../../dist/core/base/random.js';
import { quantile as quantileOfAscending } from '../../dist/core/base/statistics.js';
import { removeDir, scratchDir } from '../../test/support/processes.js';
import { type Server, TOKEN } from '../../test/support/server.js';

export const CONNECTIONS = 128;

const random = seededRandom(1);
const dir = scratchDir();
process.on('exit', () => removeDir(dir));
let runs = 0;

const SITES = Array.from({ length: 40 }, () => Math.exp(0.8 * randomNormal(random)));

/** With features, the site moves values in a way that the signal does not show. */
function drawAuction(withFeatures: boolean) {
  const site = randomIndex(random, SITES.length);
  const bids = Array.from({ length: 10 }, () => {
    const signal = Math.exp(0.5 * randomNormal(random));
    const price = signal * (withFeatures ? SITES[site] : 1) * Math.exp(0.7 * randomNormal(random));
    return {
      bidder: `buyer-${randomIndex(random, 5000)}`,
      price: +price.toFixed(4),
      signal: +signal.toFixed(3),
    };
  });
  const features = withFeatures ? { site: `site-${site}`, hour: randomIndex(random, 24) } : undefined;
  return { floor: +(0.2 * random()).toFixed(2), features, bids };
}

/** Auctions as JSON, each from just after its opening brace, so that an id can go in front. */
export function bodies(withFeatures = false) {
  return Array.from({ length: 2003 }, () => JSON.stringify(drawAuction(withFeatures)).slice(1));
}

export function bidLog(auctionCount: number, withFeatures = false) {
  const lines = Array.from({ length: auctionCount }, (_, id) => {
    const { bids, features = {} } = drawAuction(withFeatures);
    return bids
      .map((bid) => [`past-${id}`, ...Object.values(bid), ...Object.values(features)].join())
      .join('\n');
  });
  return [`auction_id,bidder_id,price,signal${withFeatures ? ',site,hour' : ''}`, ...lines].join('\n');
}

/** A market with the default holdout and a learned model in service. */
export async function trainedMarket(server: Server, withFeatures = false, settings = {}) {
  const market = await server.createMarket({ holdout: 0.05, autoRollback: false, ...settings });
  await server.importCsv(market, bidLog(2000, withFeatures));
  const { model, reason } = await server.runJob(`${market}/refits`, {}, 600_000);
  if (!model) throw new Error(`the refit failed: ${reason}`);
  await server.call('POST', `${market}/models/${model}/activate`);
  const { hasNetwork } = await server.call('GET', `${market}/models/${model}`);
  if (hasNetwork !== withFeatures) throw new Error('the model is not of the kind that was to be timed');
  return market;
}

export interface Load {
  url: string;
  paths: string[];
  bodies: string[];
  seconds: number;
  connections?: number;
  auctionsPerRequest?: number;
  /** The mean pause between a connection's requests. */
  pauseMs?: number;
  mayRefuse?: boolean;
  /** Repeats the ids of that earlier run. */
  run?: number;
}

export async function wrk({
  url,
  paths,
  bodies,
  seconds,
  connections = CONNECTIONS,
  auctionsPerRequest = 1,
  pauseMs = 0,
  mayRefuse,
  run = ++runs,
}: Load) {
  const files = [bodies, paths].map((lines, index) => {
    writeFileSync(join(dir, `${run}-${index}.txt`), lines.join('\n'));
    return join(dir, `${run}-${index}.txt`);
  });
  const script = new URL('load.lua', import.meta.url).pathname;
  const { stdout } = await promisify(execFile)(
    'wrk',
    [
      '-t1',
      `-c${connections}`,
      `-d${seconds}s`,
      '--timeout=30s',
      '-s',
      script,
      url,
      '--',
      ...files,
      TOKEN,
      `${auctionsPerRequest}`,
      `${run}`,
    ],
    { env: { ...process.env, PAUSE_MS: `${pauseMs}` } },
  );
  const result: Record<'requests' | 'seconds' | 'refused' | 'failed' | 'p50Ms' | 'p99Ms', number> =
    JSON.parse(stdout.trim().split('\n').at(-1)!);
  if (result.failed > 0 || (result.refused > 0 && !mayRefuse)) throw new Error(`requests failed: ${stdout}`);
  return { ...result, run, rate: ((result.requests - result.refused) * auctionsPerRequest) / result.seconds };
}

/** Linux only. */
export function memoryMegabytes(pid: number, field: 'VmRSS' | 'VmHWM') {
  return Math.round(
    Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]) / 1024,
  );
}

export function quantile(values: number[], share: number) {
  return quantileOfAscending(
    values.toSorted((a, b) => a - b),
    share,
  );
}

/** Runs the contenders in turn, round after round, so that all meet the same machine. The first round warms up. */
export async function medians<Figures extends Record<string, number>>(
  contenders: Record<string, () => Promise<Figures>>,
  rounds = 5,
) {
  const runs = Object.keys(contenders).map((name) => ({ name, results: [] as Figures[] }));
  for (let round = 0; round <= rounds; round++) {
    for (const { name, results } of runs) results.push(await contenders[name]());
  }
  const at = (share: number, [first, ...timed]: Figures[]) =>
    Object.fromEntries(
      Object.keys(first).map((figure) => [
        figure,
        quantile(
          timed.map((result) => result[figure]),
          share,
        ),
      ]),
    ) as Figures;
  return Object.fromEntries(
    runs.map(({ name, results }) => [name, { ...at(0.5, results), highest: at(1, results) }]),
  );
}

export async function medianRates(
  contenders: Record<string, () => Promise<{ rate: number }>>,
  rounds?: number,
) {
  const figures = Object.entries(await medians(contenders, rounds));
  return Object.fromEntries(figures.map(([name, { rate }]) => [name, Math.round(rate)]));
}
