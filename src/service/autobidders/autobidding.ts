import { Injectable } from '@nestjs/common';
import { LIMITS } from '../../core/base/limits.js';
import { invalid, Problem } from '../../core/base/problem.js';
import { NAME_PATTERN } from '../../core/base/schema.js';
import {
  type Participant,
  settleParticipants,
  termsOf,
  withParticipants,
} from '../../core/bidding/autobidder/in-market.js';
import { roundValuesMicros } from '../../core/bidding/autobidder/settings.js';
import type { BaseRequest } from '../../core/contracts/format.js';
import { multiUnitFormat } from '../../core/formats/multi-unit/format.js';
import { autobidderOf } from '../../core/formats/multi-unit/ladders.js';
import type { MultiUnitRequest } from '../../core/formats/multi-unit/request.js';
import { Caller } from '../../platform/auth/caller.js';
import { isMarketOf } from '../markets/market-of.js';
import { Market } from '../markets/market.js';
import { type Autobidder, AutobidderStore, type Change, noSuchAutobidder } from './autobidder-store.js';
import { Solver } from './solver.js';

/** The autobidders to read for some auctions. Undefined if no bid leaves its ladder to one. */
export function autobiddersIn(
  market: Market,
  source: { caller?: Caller; requests(): BaseRequest[] },
): string[] | undefined {
  if (market.format !== multiUnitFormat) return undefined;
  const named = (source.requests() as MultiUnitRequest[]).flatMap(({ bids }) =>
    bids.flatMap((bid) => autobidderOf(bid) ?? []),
  );
  if (named.length === 0) return undefined;
  // Clearing refuses the others, and nobody waits in line for an autobidder that is not theirs.
  return named
    .slice(0, LIMITS.autobiddersPerAuctionMax)
    .filter((name) => NAME_PATTERN.test(name) && source.caller?.maySpend(name) !== false);
}

/** How many auctions can share a commit: at least one, and no more than name as many autobidders as one may. */
export function countWithinLimit(namesByAuction: string[][]): number {
  const seen = new Set<string>();
  const end = namesByAuction.findIndex((names) =>
    names.some((name) => seen.add(name).size > LIMITS.autobiddersPerAuctionMax),
  );
  return end < 0 ? namesByAuction.length : end;
}

/** Autobidders in memory, bidding in one auction after another. */
export class AutobiddingSession {
  /** Those whose accounts have changed. */
  readonly spenders = new Set<Autobidder>();
  private book: (() => void) | undefined;

  constructor(
    private readonly autobidders: Map<string, Autobidder>,
    private readonly solver: Solver,
  ) {}

  /** Returns the request with a ladder in each bid that gives values. It changes no account. */
  async addBids(market: Market, sent: BaseRequest, caller: Caller | undefined): Promise<BaseRequest> {
    this.book = undefined;
    if (!isMarketOf(market, multiUnitFormat)) return sent;
    const given = sent as MultiUnitRequest;
    const participants: Participant[] = [];
    const bidding = new Set<Autobidder>();
    for (const [at, bid] of given.bids.entries()) {
      if (!bid.values) continue;
      if (bid.ladder) throw invalid(`bids[${at}] needs exactly one of ladder, steps and values`);
      if (participants.length === LIMITS.autobiddersPerAuctionMax)
        throw new Problem('too-large', `bids names more than ${LIMITS.autobiddersPerAuctionMax} autobidders`);
      const autobidder = this.allowed(autobidderOf(bid)!, market, caller);
      const { name, plan, account } = autobidder;
      if (bidding.has(autobidder)) throw invalid(`bids[${at}] names the autobidder ${name} a second time`);
      bidding.add(autobidder);
      const valuesMicros = roundValuesMicros(plan, bid.values, `bids[${at}].values`);
      participants.push({
        at,
        plan,
        account,
        bid: await this.solver.bid(autobidder, valuesMicros, termsOf(given, market.settings)),
      });
    }
    if (participants.length === 0) return sent;
    const request = withParticipants(given, participants);
    this.book = (): void => {
      settleParticipants(request, market.settings, participants);
      for (const autobidder of bidding) this.spenders.add(autobidder);
    };
    return request;
  }

  /** Charges the autobidders for what they won with the bids that were last added. */
  bookSpend(): void {
    this.book?.();
    this.book = undefined;
  }

  private allowed(name: string, market: Market, caller: Caller | undefined): Autobidder {
    if (caller && !caller.maySpend(name)) throw new Problem('forbidden', `this key may not bid for ${name}`);
    const autobidder = this.autobidders.get(name);
    if (!autobidder) throw noSuchAutobidder(name);
    const [{ kafka }, { currency }] = [autobidder.settings, autobidder.plan];
    if (!caller && !kafka)
      throw new Problem(
        'forbidden',
        `${name} bids in auctions from Kafka only with its setting "kafka": true`,
      );
    if (currency !== market.settings.currency)
      throw invalid(
        `the currency of ${name} is ${currency}, and the market's is ${market.settings.currency}`,
      );
    return autobidder;
  }
}

/** Lets autobidders bid in Outcry's own auctions. */
@Injectable()
export class Autobidding {
  constructor(
    private readonly store: AutobidderStore,
    private readonly solver: Solver,
  ) {}

  /** Saves what `work` spent, with whatever it writes alongside. If another replica spent first, `work` runs again. */
  spend<Result>(
    names: string[],
    work: (session: AutobiddingSession) => Promise<Omit<Change<Result>, 'changed'>>,
  ): Promise<Result> {
    return this.store.change(names, [], async (autobidders) => {
      const session = new AutobiddingSession(autobidders, this.solver);
      return { ...(await work(session)), changed: [...session.spenders] };
    });
  }

  /** A session whose spend is thrown away. */
  async rehearse(names: string[]): Promise<AutobiddingSession> {
    return new AutobiddingSession(await this.store.load(names), this.solver);
  }
}
