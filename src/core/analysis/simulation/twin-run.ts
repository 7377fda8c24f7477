// Sells to reacting buyers as a server would, beside a twin of the same world that has no reserve and gives the truth.
import { fromMicros } from '../../base/money.js';
import { seededRandom } from '../../base/random.js';
import { sum } from '../../base/statistics.js';
import type { Format } from '../../contracts/format.js';
import type { BaseSettings } from '../../contracts/settings.js';
import type { Plan } from '../../learning/experiments/controller.js';
import { OfflineExperiment } from '../../learning/experiments/offline.js';
import type { Range } from '../../learning/experiments/range.js';
import { addCharge } from '../../learning/experiments/totals.js';
import { orShortage } from '../../learning/refit.js';
import { type Samples, splitIntoAuctions } from '../../samples/table.js';
import { HOURS_PER_DAY } from './buyers.js';
import { rowsOf } from './market.js';
import { type ReactingAuction, ReactingMarket, secondPrice, type World } from './reacting-market.js';

/** A market in memory, whose `refit` puts a model in service if it passes the gate. */
export interface Seller {
  readonly format: Format;
  readonly settings: BaseSettings;
  readonly model: unknown;
  refit(samples: Samples): Promise<unknown>;
}

export interface TwinDay {
  /** From 1. */
  day: number;
  phase: Plan['phase'] | 'waiting';
  strength: number;
  revenue: number;
  /** What the same bids would have paid with no reserve. */
  revenueAtUnchangedBids: number;
  /** What the twin earned, whose buyers never met a reserve. */
  revenueWithoutReserve: number;
}

/** Totals are in money, over the whole run. */
export interface TwinRun {
  revenueWithoutReserve: number;
  gainAtUnchangedBids: number;
  /** What a report would give as `total.added`. */
  added: Range | null;
  trulyAdded: number;
  days: TwinDay[];
}

/** A server refits far more often and on more, which would take minutes here. */
const REFIT_EVERY_DAYS = 14;
const AUCTIONS_PER_REFIT = 4_000;

export async function runBesideTwin(
  seller: Seller,
  { world, seed, dayCount }: { world: Partial<World>; seed: number; dayCount: number },
  afterDay: (day: number) => void = () => {},
): Promise<TwinRun> {
  const [market, twin] = [new ReactingMarket(world, seed), new ReactingMarket(world, seed)];
  // The lots that the experiment draws must not follow the world's own draws.
  const experiment = new OfflineExperiment(seededRandom(seed + 1e6));
  const days: TwinDay[] = [];
  let recent: ReactingAuction[] = [];
  for (let day = 0; day < dayCount; day++) {
    recent = recent.slice(-AUCTIONS_PER_REFIT);
    if (day > 0 && (!seller.model || day % REFIT_EVERY_DAYS === 0)) await refitOn(recent, seller);
    experiment.beginDay(day, seller.model !== null);
    const { phase = 'waiting', strength = 0 } = experiment.plan ?? {};
    const totals = { revenue: 0, revenueAtUnchangedBids: 0, revenueWithoutReserve: 0 };
    for (let hour = 0; hour < HOURS_PER_DAY; hour++) {
      const auctions = market.nextAuctions();
      for (const auction of auctions) recent.push(auction);
      totals.revenue += market.settle(auctions.map((auction) => sell(auction, day, seller, experiment)));
      totals.revenueAtUnchangedBids += sum(auctions.map((auction) => secondPrice(auction, 0).gain));
      totals.revenueWithoutReserve += twin.settle(
        twin.nextAuctions().map((auction) => secondPrice(auction, 0)),
      );
    }
    days.push({ day: day + 1, phase, strength, ...totals });
    afterDay(day + 1);
  }
  const [revenue, atUnchangedBids, revenueWithoutReserve] = (
    ['revenue', 'revenueAtUnchangedBids', 'revenueWithoutReserve'] as const
  ).map((name) => sum(days.map((day) => day[name])));
  return {
    revenueWithoutReserve,
    gainAtUnchangedBids: revenue - atUnchangedBids,
    added: experiment.findings(dayCount).added(),
    trulyAdded: revenue - revenueWithoutReserve,
    days,
  };
}

async function refitOn(auctions: ReactingAuction[], seller: Seller): Promise<void> {
  const rows = rowsOf(
    auctions.map(({ id, signal, bids }) => ({ id, bids: bids.map((bid) => ({ ...bid, signal })) })),
  );
  await orShortage(() => seller.refit(splitIntoAuctions(rows)));
}

function sell(
  auction: ReactingAuction,
  day: number,
  { format, settings, model }: Seller,
  experiment: OfflineExperiment,
): ReturnType<typeof secondPrice> {
  const { outcome, sums } = experiment.sell(day, auction, (strength) => {
    const context = { settings, model: strength > 0 ? model : null, strength, secret: '', nowMs: 0 };
    const { outcome, gainMicros } = format.clear(auction, context);
    return { winners: outcome.winners, gain: fromMicros(gainMicros), filled: outcome.winners.length };
  });
  addCharge(sums, outcome.gain, 0);
  return outcome;
}
