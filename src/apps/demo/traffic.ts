import { setTimeout as sleep } from 'node:timers/promises';
import { seededRandom } from '../../core/base/random.js';
import { log } from '../../platform/runtime/log.js';
import { type OutcryClient, unwrap } from '../client/index.js';
import { DEMO_MARKETS, type DemoMarket } from './markets.js';
import { openSale } from './sales.js';
import type { Venue } from './venue.js';

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
/** Enough to learn a first model, and for the experiment that follows it to settle. */
const HISTORY_DAYS = 35;
/** Each weekday's traffic against the mean, from Sunday. */
const WEEK_SHAPE = [0.7, 1.1, 1.15, 1.15, 1.1, 1, 0.8];
/** Budgets are paced over the day, so their clock moves within it. Finer steps would slow the start. */
const PACING_STEP_MS = 6 * HOUR_MS;
/** In days from today. */
const SALE_CLOSES = { 'simulated-past': -2, 'simulated-next': 7 };
/** One auction a tick. Any more, and today would dwarf the history in every chart. */
const TICK_MS = 4000;
/** After this long the traffic thins and old auctions go, so that a forgotten demo does not fill the disk. */
const BUSY_MS = 30 * 60_000;
const QUIET_TICK_MS = 30_000;
/** Each model is learned from this many times the auctions of the one before. */
const REFIT_GROWTH = 4;
const QUICK_AUDIT = { auctions: 100, effort: 0.2 };

/** Gives each market some weeks of history on a clock of its own, and then sends it auctions until the signal. */
export async function startTraffic(client: OutcryClient, signal: AbortSignal): Promise<void> {
  const sellers = DEMO_MARKETS.map(
    (market, seed) =>
      new Seller(market, { client, params: { path: { market: market.name } }, random: seededRandom(seed) }),
  );
  await Promise.all(sellers.map((seller) => seller.makeHistory()));
  for (const seller of sellers) void seller.keepSelling(signal);
}

class Seller {
  private sentCount = 0;
  private refitAt: number;
  private readonly nextId = (): string => `simulated-auction-${++this.sentCount}`;

  constructor(
    private readonly market: DemoMarket,
    private readonly venue: Venue,
  ) {
    this.refitAt = market.learnsAfter ?? Infinity;
  }

  async makeHistory(): Promise<void> {
    const { market, venue } = this;
    const nowMs = Date.now();
    // Buyers and the experiment both go by whole days.
    const startMs = nowMs - (nowMs % DAY_MS) - HISTORY_DAYS * DAY_MS;
    const body = { ...market.settings, refit: false as const, clock: new Date(startMs).toISOString() };
    await unwrap(venue.client.PUT('/v1/markets/{market}', { params: venue.params, body }));
    await market.prepare?.(venue);
    if (market.sale)
      for (const [name, days] of Object.entries(SALE_CLOSES))
        await openSale(name, startMs + (HISTORY_DAYS + days) * DAY_MS, market.sale, venue);
    for (let dayMs = startMs; dayMs < nowMs; dayMs += DAY_MS) {
      const endMs = Math.min(dayMs + DAY_MS, nowMs);
      await this.sellDay(dayMs, endMs);
      await this.learnIfDue();
      await this.moveClock(endMs);
    }
    venue.isLive = true;
  }

  async keepSelling(signal: AbortSignal): Promise<void> {
    const { market } = this;
    const { client, params } = this.venue;
    const quietFromMs = Date.now() + BUSY_MS;
    for (let tickCount = 0; !signal.aborted; tickCount++) {
      const isQuiet = Date.now() > quietFromMs;
      const tick = sleep(isQuiet ? QUIET_TICK_MS : TICK_MS);
      try {
        if (tickCount === 0 && market.isAudited)
          await unwrap(client.POST('/v1/markets/{market}/audits', { params, body: QUICK_AUDIT }));
        if (isQuiet)
          await unwrap(client.PATCH('/v1/markets/{market}', { params, body: { retentionDays: 1 } }));
        await this.moveClock(Date.now());
        await this.sell(1);
        await this.learnIfDue();
      } catch (error) {
        if (!signal.aborted)
          log.error({ market: market.name }, `simulated traffic was refused: ${(error as Error).message}`);
      }
      await tick;
    }
  }

  private async sellDay(fromMs: number, toMs: number): Promise<void> {
    const { market } = this;
    const dayCount = (WEEK_SHAPE[new Date(fromMs).getUTCDay()] * (toMs - fromMs)) / DAY_MS;
    if (!market.sellHours) return this.sell(Math.ceil(market.auctionsPerDay! * dayCount));
    for (let stepMs = fromMs; stepMs < toMs; stepMs += PACING_STEP_MS) {
      if (stepMs > fromMs) await this.moveClock(stepMs);
      await market.sellHours(Math.ceil(Math.min(PACING_STEP_MS, toMs - stepMs) / HOUR_MS), this.nextId);
    }
  }

  private async sell(length: number): Promise<void> {
    await this.market.sell(Array.from({ length }, this.nextId), this.venue);
  }

  private async learnIfDue(): Promise<void> {
    if (this.sentCount < this.refitAt) return;
    this.refitAt *= REFIT_GROWTH;
    const { client, params } = this.venue;
    let refit = await unwrap(client.POST('/v1/markets/{market}/refits', { params, body: {} }));
    while (refit.finishedAt === null) {
      await sleep(100);
      refit = await unwrap(
        client.GET('/v1/markets/{market}/refits/{id}', {
          params: { path: { ...params.path, id: refit.id } },
        }),
      );
    }
  }

  private async moveClock(toMs: number): Promise<void> {
    const { client, params } = this.venue;
    await unwrap(
      client.POST('/v1/markets/{market}/clock', { params, body: { to: new Date(toMs).toISOString() } }),
    );
  }
}
