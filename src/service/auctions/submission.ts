import { withLeastFloor } from '../../core/billing/revenue-share.js';
import { withTokens } from '../../core/billing/tokens.js';
import type { BaseRequest, Format } from '../../core/contracts/format.js';
import { checkedRequest } from '../../core/formats/registry.js';
import { parseSentRequest } from '../../core/formats/single-price/terms/ads.js';
import { Caller } from '../../platform/auth/caller.js';
import { andThen, type Awaitable } from '../../platform/runtime/awaitable.js';
import type { Waiter } from '../../platform/runtime/thread-pool.js';
import type { StoredAuction } from '../journal/auction-records.js';
import { Market, type Terms } from '../markets/market.js';
import { answerWithTokensJsonOf, type AuctionToClear, type ClearedAuction } from './clear.js';

/** Clears the submission's auction with this index. */
export type ClearAuction = (index: number, auction: AuctionToClear) => Awaitable<ClearedAuction>;

/** What tells a retry from another request with the same id. */
export interface RetryCheck<Answer> {
  /** Of its auctions. The first is stored with all that a retry needs. */
  readonly ids: readonly string[];
  readonly publisher?: string;
  /** Whether a stored auction with one of its ids is another publisher's. If so, it is stored under ids of its own. */
  isAnothers?(stored: StoredAuction): boolean;
  /** What it says, in the form in which `firstTry` gives that back. */
  content(stored: StoredAuction): unknown;
  firstTry(stored: StoredAuction, market: Market): { content: unknown; answer: Answer };
}

/** What a transport hands to the pipeline: auctions that are committed together or not at all. */
export interface Submission<Answer> extends RetryCheck<Answer> {
  /** Absent for one that came without a key, from Kafka. */
  readonly caller?: Caller;
  /** What it holds while it waits for its autobidders. */
  readonly bytes?: number;
  /** Those of all its auctions, if they were fixed when a sale opened. */
  readonly terms?: Terms;
  /** Absent where the work goes on whether or not anybody waits. */
  readonly waiter?: Waiter;
  /** Its auctions, with the bids that were sent in them. */
  requests(): BaseRequest[];
  /** Asks outside bidders, who are told the floors of these terms. */
  askBidders?(terms: Terms[]): Promise<void>;
  /** May clear an auction several times. The last outcome of each is returned, and stored. */
  clear(clearAuction: ClearAuction, hasOwnIds: boolean): Awaitable<ClearedAuction[]>;
  /** Called once its auctions are committed. */
  answer(cleared: ClearedAuction[]): Awaitable<Answer>;
}

/** One auction with its bids, as REST and Kafka take it. Its answer is JSON. */
export class SentAuction implements Submission<string> {
  readonly ids: string[];
  readonly publisher: string | undefined;
  /** Dropped once it is cleared, since parsed bids that outlived the commit would keep the collector busy. */
  private parsed: BaseRequest | undefined;

  /** `body` is what `json` parses to. A body that is no auction of the format throws. */
  constructor(
    format: Format,
    body: unknown,
    private readonly json: Buffer,
    readonly caller?: Caller,
    readonly terms?: Terms,
    readonly waiter?: Waiter,
  ) {
    this.parsed = checkedRequest(format, body);

    this.ids = [this.parsed.id];
    this.publisher = this.parsed.publisher;
  }

  get bytes(): number {
    return this.json.length;
  }

  isAnothers({ publisher }: StoredAuction): boolean {
    return publisher !== undefined && this.publisher !== undefined && publisher !== this.publisher;
  }

  /** A user is never stored, and so cannot be compared. A publisher's floor is stored as the auction's. */
  content({ publisherTerms }: StoredAuction): object {
    return { ...withLeastFloor(this.request(), publisherTerms.grossFloorMicros), user: undefined };
  }

  private request(): BaseRequest {
    return this.parsed ?? parseSentRequest(this.json.toString());
  }

  firstTry(
    { request, answer, tokenExpiryMinute }: StoredAuction,
    { secret }: Market,
  ): { content: BaseRequest; answer: string } {
    return { content: parseSentRequest(request), answer: withTokens(answer, tokenExpiryMinute, secret) };
  }

  requests(): BaseRequest[] {
    return [this.request()];
  }

  clear(clearAuction: ClearAuction): Awaitable<ClearedAuction[]> {
    const request = this.request();
    this.parsed = undefined;
    return andThen(clearAuction(0, { request, requestJson: this.json }), Array.of);
  }

  answer([auction]: ClearedAuction[]): string {
    return answerWithTokensJsonOf(auction);
  }
}
