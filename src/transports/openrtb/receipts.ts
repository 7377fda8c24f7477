import { Injectable } from '@nestjs/common';
import { avalanche, hashText } from '../../core/base/hash.js';
import { Problem } from '../../core/base/problem.js';
import { withFields } from '../../core/base/with-fields.js';
import { type TokenClaim, tokenFor } from '../../core/billing/tokens.js';
import type { ClearedAuction } from '../../service/auctions/clear.js';
import { Pipeline } from '../../service/auctions/pipeline.js';
import type { RetryCheck } from '../../service/auctions/submission.js';
import type { Market } from '../../service/markets/market.js';
import { type BidRequest, withoutShopper } from './protocol/bid-request.js';
import type { JsonObject } from './protocol/json.js';
import { readJson, writeJson } from './protocol/long-integers.js';
import type { LossCode } from './protocol/loss-codes.js';
import { type AnswerBid, type BidResponse, withEachBid } from './sale/answer.js';
import { publisherOf } from './sale/features.js';
import { auctionIdOf } from './sale/imp-auctions.js';

/** An answer for the caller. */
export interface Sale {
  response: BidResponse;
  /** The response as JSON, where that was written already. */
  json?: string;
}

/** What is stored with each imp's auction, as its attachment's `openrtb`. */
export interface Receipt {
  /** Each registered bidder's outcome, from `packOutcomes`. */
  asked?: string;
  /** The bids that are not in the auction. Those for no known imp are with the first. */
  refused?: { bidder: string; seat?: string; price: number; currency: string; code: LossCode }[];
  /** These three are with the first imp only. A null answer is a 204. The answer has no markup, which is kept apart. */
  fingerprint?: number;
  answer?: BidResponse | null;
  /** What each winner's token is made from. The tokens can bill, so they are not stored where a reader sees them. */
  claims?: (TokenClaim & { bid: string | undefined })[];
}

export function claimsOf(auctions: ClearedAuction[]): Receipt['claims'] {
  const claims = auctions.flatMap(({ id, wins, tokenExpiryMinute }) =>
    wins.map(({ bid }, winner) => ({ auction: id, bid, winner, expiryMinute: tokenExpiryMinute })),
  );
  return claims.length > 0 ? claims : undefined;
}

/** The answer for the caller, with a token and an impression URL in each winner's `ext`. */
export function answerOf(
  { answer = null, claims }: Receipt,
  secret: string,
  impressionsAddress: string,
): BidResponse | null {
  if (!answer || !claims) return answer;
  const tokens = new Map(claims.map((claim) => [`${claim.bid} ${claim.auction}`, tokenFor(claim, secret)]));
  const withToken = (bid: AnswerBid): AnswerBid => {
    const token = tokens.get(`${bid.ext.bid} ${bid.ext.auction}`)!;
    return { ...bid, ext: withFields(bid.ext, { token, impressionUrl: impressionsAddress + token }) };
  };
  return withEachBid(answer, withToken);
}

/** Gives each imp's auction its receipt. */
export function attach(receipts: Receipt[], auctions: ClearedAuction[], isTest: boolean): void {
  for (const [at, auction] of auctions.entries()) {
    auction.hasAttachment = true;
    auction.isTest = isTest;
    auction.attachmentJson = writeJson({ openrtb: receipts[at] });
  }
}

function receiptOf(attachmentJson: string | null): Receipt | undefined {
  return attachmentJson === null ? undefined : (readJson(attachmentJson) as { openrtb?: Receipt }).openrtb;
}

/** Stands in for a request, which holds personal data and so is not stored. It is too short to give that away. */
export function fingerprintOf(value: unknown, seed = 0): number {
  if (typeof value !== 'object' || value === null) return hashText(String(value), seed);
  let total = seed;
  for (const key of Object.keys(value))
    total = (total + fingerprintOf((value as JsonObject)[key], hashText(key, seed))) | 0;
  return avalanche(total);
}

export function retryCheckOf(
  request: BidRequest,
  collected: unknown,
  impressionsAddress: string,
): RetryCheck<Sale | null> & { fingerprint: number } {
  // A retry has less time left than the first try.
  const fingerprint = fingerprintOf([
    withFields(request, { imp: request.imp.map(withoutShopper), tmax: 0 }),
    collected,
  ]);
  const publisher = publisherOf(request);
  return {
    publisher,
    isAnothers: (stored) => stored.publisher !== publisher,
    ids: request.imp.map((imp, at) => auctionIdOf(request.id, imp, at)),
    fingerprint,
    content: () => fingerprint,
    firstTry(stored, { secret }) {
      // A fingerprint is short enough to forge, so it does not open another publisher's answer.
      const receipt = stored.publisher === publisher ? receiptOf(stored.attachment) : undefined;
      const { keptAnswer } = stored;
      const response = keptAnswer
        ? (readJson(keptAnswer) as BidResponse)
        : answerOf(receipt ?? {}, secret, impressionsAddress);
      return { content: receipt?.fingerprint, answer: response && { response } };
    },
  };
}

/** How many of the latest request ids a replica is sure to know without asking the database. */
const RECENT_COUNT = 50_000;

/** Null means that nothing was sold. */
type Sold = Sale | null | Problem;

/** Gives a retry the first answer. The database decides; memory only spares the bidders a second request. */
@Injectable()
export class Receipts {
  private readonly underWay = new Map<string, Promise<Sold>>();
  private recent = new Set<string>();
  private older = new Set<string>();

  constructor(private readonly pipeline: Pipeline) {}

  /** Sells a request, unless it is known to be a retry. */
  async once(market: Market, retry: RetryCheck<Sale | null>, sell: () => Promise<Sold>): Promise<Sold> {
    const key = `${market.id}\n${retry.ids[0]}\n${retry.publisher ?? ''}`;
    for (let first; (first = this.underWay.get(key));) await first.catch(() => {});
    const isKnown = this.recent.has(key) || this.older.has(key);
    const selling = isKnown
      ? this.pipeline.firstAnswer(market, retry).then((first) => (first === undefined ? sell() : first))
      : sell();
    this.underWay.set(key, selling);
    try {
      return await selling;
    } finally {
      this.underWay.delete(key);
      if (this.recent.add(key).size > RECENT_COUNT) [this.older, this.recent] = [this.recent, new Set()];
    }
  }
}
