import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import ipaddr from 'ipaddr.js';
import { getOrCreate } from '../../core/base/groups.js';
import { hashText } from '../../core/base/hash.js';
import { LIMITS } from '../../core/base/limits.js';
import { fromMicros } from '../../core/base/money.js';
import { invalid } from '../../core/base/problem.js';
import {
  type Observation,
  OBSERVATION_LABELS,
  type Reading,
  readObservation,
} from '../../core/formats/single-price/first-price/observation.js';
import { bidSumsOf } from '../../core/learning/experiments/totals.js';
import {
  addMoments,
  type Experiment,
  liftAsShare,
  liftOverHoldout,
  noMoments,
} from '../../core/learning/lift.js';
import { Database } from '../../platform/database/database.js';
import type { Queries } from '../../platform/database/sql.js';
import { Batcher } from '../../platform/runtime/batcher.js';
import type { Market } from '../../service/markets/market.js';
import { storeStreamedSamples } from '../../service/samples/streamed.js';
import { floorsOf, singlePriceSettingsOf } from './market-floors.js';
import type { ObservationSummary } from './prebid.dto.js';

/** A household or a phone commands a whole IPv6 network. */
const IPV6_PREFIX_BYTES = 6;
/** Few enough that a sender's number does not name an address. */
const SENDER_COUNT = 2 ** 24;

interface Arrival extends Reading {
  marketId: number;
  id: string;
  day: number;
}

/** Auctions that ran elsewhere: stored as samples, and tallied by what the floors' draw gave them. */
@Injectable()
export class ObservationsService {
  private readonly commits = new Batcher((arrivals: Arrival[]) => this.commit(arrivals));

  constructor(private readonly database: Database) {}

  /** Returns how many were new. `untrustedAddress` is given for a key that browsers hold. */
  async record(market: Market, observations: Observation[], untrustedAddress?: string): Promise<number> {
    const settings = singlePriceSettingsOf(market);
    const foreign = observations.findIndex(
      ({ currency }) => currency !== undefined && currency !== settings.currency,
    );
    if (foreign >= 0) {
      throw invalid(`observations[${foreign}].currency must be the market's, ${settings.currency}`);
    }
    const sender = untrustedAddress === undefined ? undefined : senderOf(untrustedAddress, market.secret);
    const context = { settings, floors: floorsOf(market), sender, nowMs: market.nowMs() };
    const today = market.calendar.dayNumberOf(context.nowMs);
    const arrivals = observations.map((observation) => {
      const reading = readObservation(observation, context);
      const id = storageIdOf(observation.id ?? randomUUID(), sender, today);
      return { ...reading, marketId: market.id, id, day: market.calendar.dayNumberOf(reading.timeMs) };
    });
    return (await this.commits.submit(arrivals)).filter(Boolean).length;
  }

  async summary(market: Market, days: number): Promise<ObservationSummary> {
    const tallies = await this.database.prisma.observationTally.findMany({
      where: { marketId: market.id, day: { gt: market.calendar.dayNumberOf(market.nowMs()) - days } },
    });
    const auctions = Object.fromEntries(OBSERVATION_LABELS.map((label) => [label, 0]));
    const experiments = new Map<number, Experiment>();
    for (const { day, label, auctions: all, unvalued, revenue: sum, revenueSquares: squares } of tallies) {
      auctions[label] += all;
      if (label === 'undrawn') continue;
      const experiment = getOrCreate(experiments, day, () => ({ model: noMoments(), holdout: noMoments() }));
      const count = all - unvalued;
      addMoments(label === 'skipped' ? experiment.holdout : experiment.model, { count, sum, squares });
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

  private commit(arrivals: Arrival[]): Promise<boolean[]> {
    const marketIds = [...new Set(arrivals.map(({ marketId }) => marketId))].sort(
      (one, other) => one - other,
    );
    return this.database.transaction(async (transaction) => {
      const stored = new Set<Arrival>();
      for (const marketId of marketIds) {
        const own = arrivals.filter((arrival) => arrival.marketId === marketId);
        const newIds = new Set(await storeStreamedSamples(transaction, marketId, own));
        const added = own.filter(({ id }) => newIds.delete(id));
        await tally(transaction, marketId, added);
        for (const arrival of added) stored.add(arrival);
      }
      return arrivals.map((arrival) => stored.has(arrival));
    });
  }
}

function senderOf(address: string, secret: string): number {
  const bytes = ipaddr.isValid(address) ? ipaddr.process(address).toByteArray() : [];
  return hashText(bytes.slice(0, IPV6_PREFIX_BYTES).join(), hashText(secret)) % SENDER_COUNT;
}

/** An untrusted sender has only so many ids a day, which bounds what it can store on all replicas together. */
function storageIdOf(id: string, sender: number | undefined, day: number): string {
  if (sender === undefined) return `observed/${id}`;
  return `sent/${sender}/${day}/${hashText(id) % LIMITS.senderObservationsPerDayMax}`;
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
};
const SUMS = Object.keys(NO_TALLY) as (keyof typeof NO_TALLY)[];

async function tally(transaction: Queries, marketId: number, added: Arrival[]): Promise<void> {
  const totals = new Map<string, typeof NO_TALLY & { day: number; label: string }>();
  for (const { day, label, revenueMicros, bids } of added) {
    const total = getOrCreate(totals, `${day} ${label}`, () => ({ day, label, ...NO_TALLY }));
    total.auctions++;
    if (revenueMicros === undefined) {
      total.unvalued++;
      continue;
    }
    const { pricedBids, logPrices } = bidSumsOf(bids);
    total.revenue += fromMicros(revenueMicros);
    total.revenue_squares += fromMicros(revenueMicros) ** 2;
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
