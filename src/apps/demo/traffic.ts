import { setTimeout as sleep } from 'node:timers/promises';
import { type OutcryClient, unwrap } from '../client/index.js';
import { seededRandom } from '../../core/base/random.js';
import { log } from '../../platform/runtime/log.js';
import { DEMO_MARKETS, type DemoMarket, type Venue } from './markets.js';

const TICK_MS = 500;
/** After this long the traffic thins, so that a forgotten demo does not fill the disk. */
const BUSY_MS = 30 * 60_000;
const QUIET_TICK_MS = 30_000;
/** Each model is learned from this many times the auctions of the one before. */
const REFIT_GROWTH = 4;
const QUICK_AUDIT = { auctions: 100, effort: 0.2 };

/** Creates the markets, and sends them auctions until the signal. */
export async function startTraffic(client: OutcryClient, signal: AbortSignal): Promise<void> {
  for (const [seed, market] of DEMO_MARKETS.entries()) {
    const venue = { client, params: { path: { market: market.name } }, random: seededRandom(seed) };
    const body = { ...market.settings, retentionDays: 1 };
    await unwrap(client.PUT('/v1/markets/{market}', { params: venue.params, body }));
    await market.prepare?.(venue);
    void keepSelling(market, venue, signal);
  }
}

async function keepSelling(market: DemoMarket, venue: Venue, signal: AbortSignal): Promise<void> {
  const { client, params } = venue;
  const quietFromMs = Date.now() + BUSY_MS;
  const perTick = Math.ceil((market.auctionsPerSecond * TICK_MS) / 1000);
  let [sent, refitAt, auditAt] = [0, market.learnsAfter ?? Infinity, market.auditedAfter ?? Infinity];
  while (!signal.aborted) {
    const tick = sleep(Date.now() < quietFromMs ? TICK_MS : QUIET_TICK_MS);
    try {
      await market.sell(
        Array.from({ length: perTick }, () => `simulated-auction-${++sent}`),
        venue,
      );
      if (sent >= refitAt) {
        refitAt *= REFIT_GROWTH;
        await unwrap(client.POST('/v1/markets/{market}/refits', { params, body: {} }));
      }
      if (sent >= auditAt) {
        auditAt = Infinity;
        await unwrap(client.POST('/v1/markets/{market}/audits', { params, body: QUICK_AUDIT }));
      }
    } catch (error) {
      if (!signal.aborted)
        log.error({ market: market.name }, `simulated traffic was refused: ${(error as Error).message}`);
    }
    await tick;
  }
}
