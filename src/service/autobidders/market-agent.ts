import { Injectable, type OnModuleInit } from '@nestjs/common';
import { LIMITS } from '../../core/base/limits.js';
import { asRefusal, Problem } from '../../core/base/problem.js';
import { NAME_PATTERN } from '../../core/base/schema.js';
import { type Participant, settleEntries, withEntries } from '../../core/bidding/autobidder/in-market.js';
import { roundValuesMicros } from '../../core/bidding/autobidder/settings.js';
import { autobidderOf, multiUnitFormat } from '../../core/formats/multi-unit/format.js';
import type { MultiUnitRequest, MultiUnitSettings } from '../../core/formats/multi-unit/request.js';
import type { Queries } from '../../platform/database/sql.js';
import { AuctionStore } from '../auctions/auction-store.js';
import { type Agent, type AuctionResult, AuctionsService } from '../auctions/auctions.service.js';
import { clear, type ClearedAuction, type Submission } from '../auctions/clear.js';
import type { Market } from '../markets/market.js';
import { type Autobidder, AutobidderStore, noSuchAutobidder } from './autobidder-store.js';
import { forOneSlice, Lanes } from './lanes.js';
import { Solver } from './solver.js';

interface Sale {
  market: Market;
  submission: Submission;
  /** The autobidders to read for it. */
  names: string[];
}

type Attempt = ClearedAuction | Problem | undefined;

function saleOf(market: Market, submission: Submission): Sale {
  const named = (submission.request as MultiUnitRequest).bids.flatMap((bid) => autobidderOf(bid) ?? []);
  // Clearing refuses the others, and nobody waits in line for an autobidder that is not theirs.
  const names = named
    .slice(0, LIMITS.autobiddersPerAuctionMax)
    .filter((name) => NAME_PATTERN.test(name) && submission.caller?.maySpend(name) !== false);
  return { market, submission, names };
}

const namesOf = (sales: Sale[]): string[] => [...new Set(sales.flatMap(({ names }) => names))].sort();

/** The first sales: at least one, and no more than name as many autobidders as one auction may. */
function firstSales(sales: Sale[]): Sale[] {
  const seen = new Set<string>();
  const end = sales.findIndex(({ names }) =>
    names.some((name) => seen.add(name).size > LIMITS.autobiddersPerAuctionMax),
  );
  return end < 0 ? sales : sales.slice(0, end);
}

function allowedAutobidder(
  { market, submission: { caller } }: Sale,
  name: string,
  found: Map<string, Autobidder>,
): Autobidder {
  if (caller && !caller.maySpend(name)) throw new Problem('forbidden', `this key may not bid for ${name}`);
  const autobidder = found.get(name);
  if (!autobidder) throw noSuchAutobidder(name);
  const [{ kafka }, { currency }] = [autobidder.settings, autobidder.plan];
  if (!caller && !kafka)
    throw new Problem('forbidden', `${name} bids in auctions from Kafka only with its setting "kafka": true`);
  if (currency !== market.settings.currency)
    throw new Problem(
      'invalid-input',
      `the currency of ${name} is ${currency}, and the market's is ${market.settings.currency}`,
    );
  return autobidder;
}

/** Bids for the autobidders that an auction names, and commits the auction and their spend together. */
@Injectable()
export class MarketAgent implements Agent, OnModuleInit {
  private readonly lanes = new Lanes((sales: Sale[]) => this.commitSome(firstSales(sales)));

  constructor(
    private readonly auctions: AuctionsService,
    private readonly auctionStore: AuctionStore,
    private readonly store: AutobidderStore,
    private readonly solver: Solver,
  ) {}

  onModuleInit(): void {
    this.auctions.agent = this;
  }

  isNamedIn(market: Market, submissions: Submission[]): boolean {
    return (
      market.format === multiUnitFormat &&
      submissions.some(({ request }) => (request as MultiUnitRequest).bids.some((bid) => bid.values))
    );
  }

  commit(market: Market, submissions: Submission[]): Promise<(AuctionResult | undefined)[]> {
    const sales = submissions.map((submission) => saleOf(market, submission));
    const bytes = submissions.reduce((total, { requestJson }) => total + requestJson.length, 0);
    return this.lanes.submit(namesOf(sales).join(), sales, bytes);
  }

  async dryRun(market: Market, submissions: Submission[]): Promise<AuctionResult[]> {
    const results: AuctionResult[] = [];
    for (const submission of submissions) {
      const sale = saleOf(market, submission);
      const attempt = await this.clearSale(sale, await this.store.load(sale.names), true).catch(asRefusal);
      results.push(attempt instanceof Problem ? attempt : attempt.answerJson);
    }
    return results;
  }

  /** An id that turns out to be taken undoes the commit, which is then made again without that auction. */
  private commitSome(sales: Sale[]): Promise<(AuctionResult | undefined)[]> {
    const taken = new Set<Sale>();
    return this.store.change(namesOf(sales), [], async (found) => {
      const attempts = await forOneSlice(sales, async (sale): Promise<Attempt> =>
        taken.has(sale) ? undefined : this.clearSale(sale, found, false).catch(asRefusal),
      );
      const cleared = [...attempts.keys()].filter((at) => attempts[at] && !(attempts[at] instanceof Problem));
      const alongside = async (transaction: Queries): Promise<boolean> => {
        const isStored = await this.auctionStore.insert(
          transaction,
          cleared.map((at) => attempts[at] as ClearedAuction),
        );
        cleared.forEach((at, place) => isStored[place] || taken.add(sales[at]));
        return !isStored.includes(false);
      };
      return {
        result: attempts.map((attempt) => (attempt instanceof Problem ? attempt : attempt?.answerJson)),
        changed: namesOf(cleared.map((at) => sales[at])).map((name) => found.get(name)!),
        ...(cleared.length > 0 && { alongside }),
      };
    });
  }

  /** Changes the accounts only once nothing can refuse the auction. */
  private async clearSale(
    sale: Sale,
    found: Map<string, Autobidder>,
    dryRun: boolean,
  ): Promise<ClearedAuction> {
    const { market, submission } = sale;
    const given = submission.request as MultiUnitRequest;
    const entries: Participant[] = [];
    for (const [at, bid] of given.bids.entries()) {
      if (!bid.values) continue;
      if (bid.ladder)
        throw new Problem('invalid-input', `bids[${at}] needs exactly one of ladder, steps and values`);
      if (entries.length === LIMITS.autobiddersPerAuctionMax)
        throw new Problem('too-large', `bids names more than ${LIMITS.autobiddersPerAuctionMax} autobidders`);
      const autobidder = allowedAutobidder(sale, autobidderOf(bid)!, found);
      const { name, plan, account } = autobidder;
      if (entries.some((entry) => entry.account === account))
        throw new Problem('invalid-input', `bids[${at}] names the autobidder ${name} a second time`);
      const valuesMicros = roundValuesMicros(plan, bid.values, `bids[${at}].values`);
      entries.push({ at, plan, account, bid: await this.solver.bid(autobidder, valuesMicros) });
    }
    const request = withEntries(given, entries);
    const cleared = await clear(market, { ...submission, request }, market.termsFor(request.id), dryRun);
    if (entries.length > 0) settleEntries(request, market.settings as unknown as MultiUnitSettings, entries);
    return cleared;
  }
}
