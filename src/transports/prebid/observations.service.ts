import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { addToGroup, getOrCreate } from '../../core/base/groups.js';
import { wideHash } from '../../core/base/hash.js';
import { fromMicros } from '../../core/base/money.js';
import {
  type Observation,
  OBSERVATION_LABELS,
  type Reading,
  readObservation,
} from '../../core/formats/single-price/first-price/observation.js';
import { drawnOf } from '../../core/formats/single-price/first-price/prebid-file.js';
import type { RuleTable } from '../../core/formats/single-price/first-price/rule-table.js';
import { bidSumsOf } from '../../core/learning/experiments/totals.js';
import {
  addMoments,
  type Experiment,
  liftAsShare,
  liftOverHoldout,
  noMoments,
} from '../../core/learning/lift.js';
import { momentsByPage } from '../../core/learning/page-clusters.js';
import { Database } from '../../platform/database/database.js';
import type { Queries } from '../../platform/database/sql.js';
import { Batcher } from '../../platform/runtime/batcher.js';
import { mapInTurns, Turn } from '../../platform/runtime/turns.js';
import type { Market } from '../../service/markets/market.js';
import { Editions } from './editions.js';
import { floorsOf, singlePriceSettingsOf } from './market-floors.js';
import { inMarketCurrency } from './observed-currencies.js';
import type { ObservationReceipt, ObservationSummary } from './prebid.dto.js';
import { type Sender, senderOf, storeWithinAllowance } from './sender-allowance.js';

interface Arrival extends Reading {
  marketId: number;
  id: string;
  day: number;
  page: string | undefined;
  sender: Sender | undefined;
}

/** Auctions that ran elsewhere: stored as samples, and tallied by what the floors' draw gave them. */
@Injectable()
export class ObservationsService {
  private readonly commits = new Batcher((arrivals: Arrival[]) => this.commit(arrivals));

  constructor(
    private readonly database: Database,
    private readonly editions: Editions,
  ) {}

  /** `untrustedAddress` is given for a key that browsers hold. */
  async record(market: Market, sent: Observation[], untrustedAddress?: string): Promise<ObservationReceipt> {
    const nowMs = market.nowMs();
    const sender =
      untrustedAddress === undefined ? undefined : senderOf(untrustedAddress, market.secret, nowMs);
    const editions = this.editions.of(market);
    const settings = singlePriceSettingsOf(market);
    const { observations, bidsLeftOut } = await inMarketCurrency(
      sent,
      settings.currency,
      editions.rateOf,
      !sender,
    );
    const imported = new Map<string | undefined, RuleTable<number> | undefined>();
    for (const { modelVersion } of observations)
      if (!imported.has(modelVersion))
        imported.set(modelVersion, await editions.importedUnder(drawnOf(modelVersion)));
    const context = {
      settings,
      floors: floorsOf(market),
      importedUnder: (modelVersion: string | undefined) => imported.get(modelVersion),
      sender: sender?.number,
      nowMs,
    };
    const arrivals = await mapInTurns(observations, (observation) => {
      const reading = readObservation(observation, context);
      const id = storageIdOf(observation.id ?? randomUUID(), sender);
      const day = market.calendar.dayNumberOf(reading.timeMs);
      return { ...reading, marketId: market.id, id, day, page: observation.page, sender };
    });
    const accepted = (await this.commits.submit(arrivals)).filter(Boolean).length;
    return { accepted, duplicates: sent.length - accepted, ...(bidsLeftOut > 0 && { bidsLeftOut }) };
  }

  async summary(market: Market, days: number): Promise<ObservationSummary> {
    const tallies = await this.database.prisma.observationTally.findMany({
      where: { marketId: market.id, day: { gt: market.calendar.dayNumberOf(market.nowMs()) - days } },
    });
    const auctions = Object.fromEntries(OBSERVATION_LABELS.map((label) => [label, 0]));
    const experiments = new Map<number, Experiment>();
    for (const {
      day,
      label,
      auctions: all,
      unvalued,
      revenue: sum,
      revenueSquares: squares,
      pagePairs,
      pairedRevenue,
    } of tallies) {
      auctions[label] += all;
      if (label === 'undrawn') continue;
      const experiment = getOrCreate(experiments, day, () => ({ model: noMoments(), holdout: noMoments() }));
      const pages = { count: all - unvalued, sum, squares, pagePairs, pairedRevenue };
      addMoments(label === 'skipped' ? experiment.holdout : experiment.model, momentsByPage(pages));
    }
    const lift = liftOverHoldout([...experiments.values()]);
    const share = (amount: number): number | null => liftAsShare(amount, lift!.modelGain);
    return {
      auctions,
      gainAtUnchangedBids: lift
        ? { estimate: share(lift.mean), low: share(lift.low), high: share(lift.high) }
        : null,
    };
  }

  private async commit(arrivals: Arrival[]): Promise<boolean[]> {
    const byMarketId = new Map<number, Arrival[]>();
    await mapInTurns(arrivals, (arrival) => addToGroup(byMarketId, arrival.marketId, arrival));
    return this.database.transaction(async (transaction) => {
      const stored = new Set<Arrival>();
      for (const [marketId, own] of [...byMarketId].sort(([one], [other]) => one - other)) {
        const added = await storeWithinAllowance(transaction, marketId, own);
        await tally(transaction, marketId, added);
        await mapInTurns(added, (arrival) => stored.add(arrival));
      }
      return mapInTurns(arrivals, (arrival) => stored.has(arrival));
    });
  }
}

/** An untrusted sender has ids of its own, so that it cannot take those of others. */
function storageIdOf(id: string, sender: Sender | undefined): string {
  return sender ? `sent/${sender.number}/${sender.day}/${wideHash(id)}` : `observed/${id}`;
}

/** The columns of `observation_tallies` that are added up. */
const NO_TALLY = {
  auctions: 0,
  unvalued: 0,
  revenue: 0,
  revenue_squares: 0,
  filled: 0,
  bids: 0,
  priced_bids: 0,
  log_prices: 0,
  page_pairs: 0,
  paired_revenue: 0,
};
const SUMS = Object.keys(NO_TALLY) as (keyof typeof NO_TALLY)[];

async function tally(transaction: Queries, marketId: number, added: Arrival[]): Promise<void> {
  const totals = new Map<string, typeof NO_TALLY & { day: number; label: string }>();
  const pages = new Map<string, { count: number; revenue: number }>();
  const turn = new Turn();
  for (const { day, label, revenueMicros, bids, page, sender } of added) {
    if (turn.isOver) await turn.next();
    const total = getOrCreate(totals, `${day} ${label}`, () => ({ day, label, ...NO_TALLY }));
    total.auctions++;
    if (revenueMicros === undefined) {
      total.unvalued++;
      continue;
    }
    const { pricedBids, logPrices } = bidSumsOf(bids);
    const revenue = fromMicros(revenueMicros);
    const fresh = { count: 0, revenue: 0 };
    const before = page
      ? getOrCreate(pages, `${day} ${label} ${sender?.number} ${page}`, () => fresh)
      : fresh;
    // What this auction adds to each of its page's sums.
    total.revenue += revenue;
    total.revenue_squares += revenue * (revenue + 2 * before.revenue);
    total.page_pairs += 2 * before.count;
    total.paired_revenue += before.revenue + before.count * revenue;
    before.count++;
    before.revenue += revenue;
    total.filled += Number(revenueMicros > 0);
    total.bids += bids.length;
    total.priced_bids += pricedBids;
    total.log_prices += logPrices;
  }
  await transaction.query(
    `INSERT INTO observation_tallies AS t (market_id, day, label, ${SUMS.join()})
     SELECT $1, * FROM unnest($2::int[], $3::text[], ${SUMS.map((_, at) => `$${at + 4}::float8[]`).join()}) ORDER BY 2, 3
     ON CONFLICT (market_id, day, label) DO UPDATE SET ${SUMS.map((sum) => `${sum} = t.${sum} + excluded.${sum}`).join()}`,
    [
      marketId,
      ...(['day', 'label', ...SUMS] as const).map((column) =>
        [...totals.values()].map((total) => total[column]),
      ),
    ],
  );
}
