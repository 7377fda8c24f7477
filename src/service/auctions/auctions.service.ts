import { setImmediate as nextTurn } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { asRefusal, Problem } from '../../core/base/problem.js';
import { idReused, parseStoredRequest, sameContent } from '../../core/base/retries.js';
import type { BaseRequest } from '../../core/contracts/format.js';
import type { Market, Terms } from '../markets/market.js';
import { AuctionStore } from './auction-store.js';
import { clear, type ClearedAuction, type Submission } from './clear.js';
import { QuotesService } from './quotes.service.js';

/** An auction's answer as JSON, or why it was refused. */
export type AuctionResult = string | Problem;

type Attempt = ClearedAuction | Problem;

/** A submission without its parsed request. */
type Sent = Omit<Submission, 'request'> & { id: string };

/** Makes bids for others from state of its own, and so commits the auctions that name it, along with that state. */
export interface Agent {
  isNamedIn(market: Market, submissions: Submission[]): boolean;
  /** Undefined marks an auction whose id was taken. */
  commit(market: Market, submissions: Submission[]): Promise<(AuctionResult | undefined)[]>;
  dryRun(market: Market, submissions: Submission[]): Promise<AuctionResult[]>;
}

/** The one path from a checked request to a committed answer. */
@Injectable()
export class AuctionsService {
  agent?: Agent;

  constructor(
    private readonly store: AuctionStore,
    private readonly quotes: QuotesService,
  ) {}

  async dryRun(market: Market, submissions: Submission[]): Promise<AuctionResult[]> {
    if (this.agent?.isNamedIn(market, submissions)) return this.agent.dryRun(market, submissions);
    const attempts = await clearEach(market, submissions, () => market.dryRunTerms(), true);
    return attempts.map((attempt) => (attempt instanceof Problem ? attempt : attempt.answerJson));
  }

  /**
   * Retries and quoted auctions are rare, so it clears and writes first, and reads only where that fails.
   * It empties `submissions`: parsed bids that outlived the wait for the commit would keep the collector busy.
   */
  async run(
    market: Market,
    submissions: Submission[],
    quotedTerms?: Map<string, Terms>,
  ): Promise<AuctionResult[]> {
    if (this.agent?.isNamedIn(market, submissions)) {
      const results = await this.agent.commit(market, submissions);
      return this.settleUnstored(market, takeSent(submissions), results);
    }
    if (!quotedTerms && needsQuotes(market, submissions)) {
      const ids = submissions.map(({ request }) => request.id);
      return this.run(market, submissions, await this.quotes.termsOf(market, ids));
    }
    const clearing = clearEach(
      market,
      submissions,
      (id) => quotedTerms?.get(id) ?? market.termsFor(id),
      false,
    );
    const attempts = clearing instanceof Promise ? await clearing : clearing;
    const sent = takeSent(submissions);
    const cleared = attempts.filter((attempt): attempt is ClearedAuction => !(attempt instanceof Problem));
    const isStored = cleared.length > 0 ? await this.store.commit(cleared) : [];
    let next = 0;
    const results = attempts.map((attempt) => {
      if (attempt instanceof Problem) return attempt;
      return isStored[next++] ? attempt.answerJson : undefined;
    });
    if (results.every((result) => typeof result === 'string')) return results;
    return this.settleUnstored(market, sent, results);
  }

  /** A stored answer stands, even if the auction has since expired or would now be refused. */
  private async settleUnstored(
    market: Market,
    sent: Sent[],
    results: (AuctionResult | undefined)[],
  ): Promise<AuctionResult[]> {
    const unstored = [...results.keys()].filter((index) => typeof results[index] !== 'string');
    if (unstored.length === 0) return results as string[];
    const earlier = await this.store.find(
      market.id,
      unstored.map((index) => sent[index].id),
    );
    const quoted = new Map<number, Submission>();
    for (const index of unstored) {
      const { id, requestJson, caller } = sent[index];
      const request = parseStoredRequest<BaseRequest>(requestJson.toString());
      const first = earlier.get(id);
      if (first) {
        results[index] = sameContent(parseStoredRequest(first.request), request)
          ? first.answer
          : idReused('an auction', id);
      } else if (results[index] === undefined) quoted.set(index, { request, requestJson, caller });
    }
    if (quoted.size > 0) {
      const indexes = [...quoted.keys()];
      const terms = await this.quotes.termsOf(
        market,
        indexes.map((index) => sent[index].id),
      );
      const again = await this.run(market, [...quoted.values()], terms);
      indexes.forEach((index, at) => (results[index] = again[at]));
    }
    return results as AuctionResult[];
  }
}

function takeSent(submissions: Submission[]): Sent[] {
  return submissions
    .splice(0)
    .map(({ request, requestJson, caller }) => ({ id: request.id, requestJson, caller }));
}

function needsQuotes({ format, loaded, settings }: Market, submissions: Submission[]): boolean {
  if (!loaded || loaded instanceof Problem) return false;
  return submissions.some(({ request }) => format.needsQuote?.(request, loaded.model, settings));
}

/** A batch of slow auctions lets other requests in after this long. */
const TURN_MS = 20;

function clearEach(
  market: Market,
  submissions: Submission[],
  termsFor: (id: string) => Terms,
  dryRun: boolean,
): Attempt[] | Promise<Attempt[]> {
  const attempts: (Attempt | Promise<Attempt>)[] = [];
  const turnEndsMs = submissions.length > 1 ? performance.now() + TURN_MS : Infinity;
  for (const submission of submissions) {
    if (attempts.length > 0 && performance.now() > turnEndsMs) {
      const rest = nextTurn().then(() =>
        clearEach(market, submissions.slice(attempts.length), termsFor, dryRun),
      );
      return Promise.all([Promise.all(attempts as Promise<Attempt>[]), rest]).then((parts) => parts.flat());
    }
    try {
      const cleared = clear(market, submission, termsFor(submission.request.id), dryRun);
      attempts.push(cleared instanceof Promise ? cleared.catch(asRefusal) : cleared);
    } catch (error) {
      attempts.push(asRefusal(error));
    }
  }
  const isWaiting = attempts.some((attempt) => attempt instanceof Promise);
  return isWaiting ? Promise.all(attempts as Promise<Attempt>[]) : (attempts as Attempt[]);
}
