// The one way of an auction, from any transport: assign, gather, clear, commit, answer.
import { Injectable } from '@nestjs/common';
import { asRefusal, Problem } from '../../core/base/problem.js';
import { sum } from '../../core/base/statistics.js';
import { idReused } from '../../core/contracts/retries.js';
import { Database } from '../../platform/database/database.js';
import type { Queries } from '../../platform/database/sql.js';
import { andThen, type Awaitable } from '../../platform/runtime/awaitable.js';
import { forOneSlice, Lanes } from '../../platform/runtime/lanes.js';
import { Turn } from '../../platform/runtime/turns.js';
import {
  autobiddersIn,
  Autobidding,
  AutobiddingSession,
  countWithinLimit,
} from '../autobidders/autobidding.js';
import { CampaignBidding, type Hold } from '../campaigns/campaign-bidding.js';
import { AuctionFinder } from '../journal/auction-finder.js';
import { type Namesake, storeNamesakes } from '../journal/own-ids.js';
import { Market, type Terms } from '../markets/market.js';
import { Publishers } from '../publishers/publishers.js';
import { AuctionStore } from './auction-store.js';
import { type AuctionToClear, clear, type ClearedAuction, withPublisherFloor } from './clear.js';
import { clearEach } from './clear-each.js';
import { QuotesService } from './quotes.service.js';
import type { RetryCheck, Submission } from './submission.js';
import { answerToRetry, namesakesAmong, ownIdsOf } from './taken-ids.js';

/** A submission goes round again when a quote came between, or a budget ran out. More rounds mean that its own ids clash. */
const ROUNDS_MAX = 4;

/** A submission on its way through the pipeline. */
interface Attempt<Answer = unknown> {
  market: Market;
  submission: Submission<Answer>;
  /** What its auctions are stored as: the submission's ids, unless another publisher has one of those. */
  ids: readonly string[];
  /** One for each of its auctions. */
  terms: Terms[];
  /** Those that bid in it. Undefined if it asks for none. */
  autobidders: string[] | undefined;
  /** From 1. */
  round: number;
  cleared: ClearedAuction[];
  refusal: Problem | undefined;
  /** `taken` means that one of its ids is stored already or was quoted under other terms, or that a campaign could not pay. */
  state: 'open' | 'committed' | 'taken';
}

@Injectable()
export class Pipeline {
  private readonly autobidderLanes = new Lanes((attempts: Attempt[]) => this.clearAndCommitSpend(attempts));

  constructor(
    private readonly database: Database,
    private readonly store: AuctionStore,
    private readonly finder: AuctionFinder,
    private readonly quotes: QuotesService,
    private readonly autobidding: Autobidding,
    private readonly campaigns: CampaignBidding,
    private readonly publishers: Publishers,
  ) {}

  /**
   * Gives each submission its answer, or the reason for refusing it. Retries and quoted auctions are rare, so it
   * clears and writes first, and reads only where that fails.
   */
  async run<Answer>(
    market: Market,
    submissions: readonly Submission<Answer>[],
  ): Promise<(Answer | Problem)[]> {
    const quoted = needQuotes(market, submissions) ? await this.quotedTerms(market, submissions) : undefined;
    const attempts = submissions.map((submission) =>
      assign(market, submission, (id) => quoted?.get(id) ?? market.termsFor(id)),
    );
    const asking = attempts.flatMap(({ submission, terms }) => submission.askBidders?.(terms) ?? []);
    if (asking.length > 0) await Promise.all(asking);
    await this.clearAndCommit(attempts);
    return this.answer(market, attempts);
  }

  /** Clears under the model in service, and stores and spends nothing. */
  async dryRun<Answer>(
    market: Market,
    submissions: readonly Submission<Answer>[],
  ): Promise<(Answer | Problem)[]> {
    const attempts = submissions.map((submission) => assign(market, submission, () => market.dryRunTerms()));
    await clearEach(
      attempts.filter(({ autobidders }) => !autobidders),
      (attempt) => this.clear(attempt, { dryRun: true }),
    );
    // In turn, so that a batch of them does not take all the database's connections.
    for (const attempt of attempts)
      if (attempt.autobidders)
        await this.clear(attempt, {
          session: await this.autobidding.rehearse(attempt.autobidders),
          dryRun: true,
        });
    return answersOf(attempts);
  }

  /** What a request with these ids was answered before. Undefined if none of them is stored. */
  async firstAnswer<Answer>(
    market: Market,
    retry: RetryCheck<Answer>,
  ): Promise<Answer | Problem | undefined> {
    const stored = await this.finder.find(market, retry.ids);
    const ownIds = ownIdsOf(market, retry, stored);
    if (!ownIds) return answerToRetry(market, retry, retry.ids, stored);
    return answerToRetry(market, retry, ownIds, await this.finder.find(market, ownIds));
  }

  private async clearAndCommit(attempts: Attempt[]): Promise<void> {
    if (attempts.some(({ autobidders }) => autobidders)) {
      const bytes = sum(attempts.map(({ submission }) => submission.bytes ?? 0));
      await this.autobidderLanes.submit(autobiddersOf(attempts).join(), attempts, bytes);
      return;
    }
    const holds: Hold[] = [];
    try {
      const clearing = clearEach(attempts, (attempt) => this.clear(attempt, { holds }));
      if (clearing) await clearing;
      const ready = attempts.filter(isReady);
      const isStored = await this.store.commit(ready.map(({ cleared }) => cleared));
      ready.forEach((attempt, at) => (attempt.state = isStored[at] ? 'committed' : 'taken'));
      for (const { market, cleared, state } of ready)
        if (state === 'committed') this.campaigns.noteStored(market, cleared);
    } finally {
      this.campaigns.release(holds);
    }
  }

  /** Adds the bids of campaigns and autobidders, clears, and books what they won once nothing can refuse the submission. */
  private clear(
    attempt: Attempt,
    { session, holds, dryRun = false }: { session?: AutobiddingSession; holds?: Hold[]; dryRun?: boolean },
  ): Awaitable<void> {
    const { market, submission, ids, terms, round } = attempt;
    const hasOwnIds = ids !== submission.ids;
    const refuse = (error: unknown): void => void (attempt.refusal = asRefusal(error));
    attempt.refusal = undefined;
    try {
      const clearing = submission.clear((index, sent) => {
        const publisherTerms = sent.publisherTerms ?? this.publishers.termsOf(market, sent.request.publisher);
        const floored = withPublisherFloor(sent, publisherTerms);
        const withAds = this.campaigns.addBids(market, floored, terms[index], round === ROUNDS_MAX);
        return andThen(withAds, (auction: AuctionToClear) => {
          auction.publisherTerms = publisherTerms;
          auction.waiter = submission.waiter;
          auction.ownId = hasOwnIds ? ids[index] : undefined;
          const outcome = andThen(
            session?.addBids(market, auction.request, submission.caller) ?? auction.request,
            (request) =>
              clear(
                market,
                request === auction.request ? auction : { ...auction, request },
                terms[index],
                dryRun,
              ),
          );
          const user = dryRun ? undefined : sent.request.user;
          return andThen(outcome, (cleared) => this.campaigns.withShopper(market, cleared, user));
        });
      }, hasOwnIds);
      const booking = andThen(clearing, (cleared) => {
        attempt.cleared = cleared;
        session?.bookSpend();
        for (const auction of cleared)
          if (holds && auction.hasAds && !auction.isTest)
            this.campaigns.expectCharges(market, auction, holds);
      });
      return booking ? booking.catch(refuse) : undefined;
    } catch (error) {
      refuse(error);
    }
  }

  /**
   * Autobidders bid from what earlier auctions left them, so these are cleared in turn and committed with the spend.
   * A taken id undoes the commit, which is then made again without that auction. Returns those that it dealt with.
   */
  private async clearAndCommitSpend(waiting: Attempt[]): Promise<Attempt[]> {
    const attempts = waiting.slice(0, countWithinLimit(waiting.map(({ autobidders }) => autobidders ?? [])));
    const done = await this.autobidding.spend(autobiddersOf(attempts), async (session) => {
      const result = await forOneSlice(attempts, async (attempt) => {
        if (attempt.state === 'open') await this.clear(attempt, { session });
        return attempt;
      });
      const ready = result.filter(isReady);
      const alongside = async (transaction: Queries): Promise<boolean> => {
        const taken = await this.store.insert(
          transaction,
          ready.map(({ cleared }) => cleared),
        );
        for (const at of taken) ready[at].state = 'taken';
        return taken.size === 0;
      };
      return { result, alongside: ready.length > 0 ? alongside : undefined };
    });
    for (const attempt of done.filter(isReady)) attempt.state = 'committed';
    return done;
  }

  /** A stored answer stands, even if the auction has since expired or would now be refused. */
  private async answer<Answer>(market: Market, attempts: Attempt<Answer>[]): Promise<(Answer | Problem)[]> {
    const unstored = attempts.filter(({ state }) => state !== 'committed');
    if (unstored.length === 0) return answersOf(attempts);

    const stored = await this.finder.find(
      market,
      unstored.flatMap(({ ids }) => ids),
    );
    const answers = new Map<Attempt<Answer>, Answer | Problem>();
    const namesakes: Namesake[] = [];
    const turn = new Turn();
    for (const attempt of unstored) {
      const { submission, ids, refusal, round } = attempt;
      const ownIds = ids === submission.ids && ownIdsOf(market, submission, stored);
      if (ownIds) {
        namesakes.push(...namesakesAmong(ids, ownIds, stored));
        // Finding its own ids does not use up a round.
        Object.assign(attempt, { ids: ownIds, round: round - 1 });
        continue;
      }
      const first = await answerToRetry(market, submission, ids, stored, turn);
      if (first !== undefined) answers.set(attempt, first);
      else if (refusal || round === ROUNDS_MAX)
        answers.set(attempt, refusal ?? idReused('an auction', submission.ids[0]));
    }

    // These go ahead of their auctions, so that no event finds an auction and misses its namesake.
    await storeNamesakes(this.database, namesakes);

    // The rest are cleared again. They were quoted under other terms, met another publisher's id, or sold to a campaign whose money had gone.
    const requoted = unstored.filter((attempt) => !answers.has(attempt));
    if (requoted.length > 0) {
      const quoted = await this.quotedTerms(
        market,
        requoted.map(({ submission }) => submission),
      );
      const again = requoted.map(({ submission, ids, terms, round }) => ({
        ...assign(market, submission, (_, at) => quoted.get(ids[at]) ?? terms[at], round + 1),
        ids,
      }));
      await this.clearAndCommit(again);
      (await this.answer(market, again)).forEach((answer, at) => answers.set(requoted[at], answer));
    }
    return Promise.all(
      attempts.map(async (attempt) => (answers.has(attempt) ? answers.get(attempt)! : answerOf(attempt))),
    );
  }

  private quotedTerms(
    market: Market,
    submissions: readonly Submission<unknown>[],
  ): Promise<Map<string, Terms>> {
    return this.quotes.termsOf(
      market,
      submissions.flatMap(({ ids }) => ids),
    );
  }
}

function needQuotes(
  { format, loaded, settings }: Market,
  submissions: readonly Submission<unknown>[],
): boolean {
  if (!loaded || loaded instanceof Problem) return false;
  return submissions.some((submission) =>
    submission.requests().some((request) => format.needsQuote?.(request, loaded.model, settings)),
  );
}

function assign<Answer>(
  market: Market,
  submission: Submission<Answer>,
  termsFor: (id: string, index: number) => Terms,
  round = 1,
): Attempt<Answer> {
  const { ids } = submission;
  const terms = ids.map((id, at) => submission.terms ?? termsFor(id, at));
  const autobidders = autobiddersIn(market, submission);
  return {
    market,
    submission,
    ids,
    terms,
    autobidders,
    round,
    cleared: [],
    refusal: undefined,
    state: 'open',
  };
}

function autobiddersOf(attempts: Attempt[]): string[] {
  return [...new Set(attempts.flatMap(({ autobidders }) => autobidders ?? []))].sort();
}

function isReady({ state, refusal }: Attempt): boolean {
  return state === 'open' && !refusal;
}

function answerOf<Answer>({ submission, cleared, refusal }: Attempt<Answer>): Awaitable<Answer | Problem> {
  return refusal ?? submission.answer(cleared);
}

function answersOf<Answer>(attempts: Attempt<Answer>[]): Awaitable<(Answer | Problem)[]> {
  const answers = attempts.map(answerOf);
  return answers.some((answer) => answer instanceof Promise)
    ? Promise.all(answers.map(async (answer) => answer))
    : (answers as (Answer | Problem)[]);
}
