// What the OpenRTB benchmarks share: peers, a market with targeting and publishers, consent, and load.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Agent } from 'undici';
import { call } from '../../dist/transports/openrtb/bidders/http-call.js';
import { type Server, TOKEN } from '../../test/support/server.js';
import { tcString } from '../../test/transports/openrtb/consent-strings.js';

export const COUNTRIES = ['DEU', 'FRA', 'ITA', 'ESP', 'POL'];
export const PUBLISHER_COUNT = 40;
export const USER_AGENT = 'Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 Chrome/130.0 Safari/537.36';
/** Every request falls under the GDPR, with one of these strings. Each consents to 700 vendors, as real ones do. */
const VENDORS = Array.from({ length: 700 }, (_, at) => 2 * at + 1);
const CONSENTS = Array.from({ length: 1_000 }, (_, tenths) => tcString({ vendors: VENDORS, tenths }));

export const agent = new Agent();
const headers = { authorization: `Bearer ${TOKEN}`, 'content-type': 'application/json' };
let userCount = 0;

/** Sends one new request, and says whether its answer was as it should be. */
export type Sender = () => Promise<boolean>;

export function post(origin: string, path: string, body: string) {
  return call(agent, { origin, path, method: 'POST', headers, body }).answer;
}

/** As JSON. */
export function nextUser() {
  return `{"id":"u1","consent":"${CONSENTS[userCount++ % CONSENTS.length]}"}`;
}

export async function startPeer(...args: string[]): Promise<{ origins: string[]; pid: number }> {
  const child = fork(new URL('peers.ts', import.meta.url), args);
  const [origins] = await once(child, 'message');
  child.unref();
  child.channel!.unref();
  return { origins, pid: child.pid! };
}

/** Each bidder has a vendor id and targeting, which every request passes. Each publisher has a floor and a share. */
export async function marketWith(server: Server, bidders: object[], settings = {}) {
  const market = await server.createMarket({ priceUnit: 'thousand', ...settings });
  const targeting = { countries: COUNTRIES, mediaTypes: ['banner', 'video'] };
  for (const [at, own] of bidders.entries())
    await server.call('PUT', `${market}/bidders/b${at}`, { vendorId: VENDORS[at], ...targeting, ...own });
  for (let at = 0; at < PUBLISHER_COUNT; at++)
    await server.call('PUT', `${market}/publishers/p${at}`, { floor: 0.05, revenueShare: 0.8 });
  return market;
}

/** Sends at a fixed rate whatever comes back. A wrong answer counts as never answered. */
export async function latenciesAt(rate: number, send: Sender, durationMs: number) {
  const startMs = performance.now();
  const latencies: Promise<number>[] = [];
  for (
    let nowMs = startMs;
    nowMs - startMs < durationMs;
    nowMs = await sleep(1).then(() => performance.now())
  ) {
    while (latencies.length < ((nowMs - startMs) * rate) / 1000) {
      const sentMs = performance.now();
      latencies.push(send().then((isRight) => (isRight ? performance.now() - sentMs : Infinity)));
    }
  }
  return Float64Array.from(await Promise.all(latencies)).sort();
}
