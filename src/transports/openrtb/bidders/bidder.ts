import { unescape } from 'node:querystring';
import { gzipSync } from 'node:zlib';
import type { Dispatcher } from 'undici';
import { LIMITS } from '../../../core/base/limits.js';
import { type Offer, readBidResponse } from '../protocol/bid-response.js';
import { readJson } from '../protocol/long-integers.js';
import type { LossCode } from '../protocol/loss-codes.js';
import { CircuitBreaker } from './circuit-breaker.js';
import { BIDDER_METRICS, type BidderLabels, type RequestOutcome } from './health.js';
import { call, type HttpAnswer } from './http-call.js';
import { NoticeSender } from './notice-sender.js';
import type { BidderSettings } from './settings.js';

export type Registration = BidderLabels & BidderSettings;

/** The connections that all bidders share. Notices have their own, so they never delay a bid request. */
export interface Agents {
  bids: Dispatcher;
  notices: Dispatcher;
}

export interface Inquiry {
  /** Never rejects, and is empty for anything but a bid response. */
  offers: Promise<Offer[]>;
  /** Says that the auction has gone on without this answer. */
  giveUp(): void;
}

/** A late answer is still read for this long, which keeps its connection and tells the bidder why it lost. */
const LATE_ANSWER_MS = 1_000;
/** Missing a shorter deadline is the caller's doing, and must not rest a bidder for everyone else. */
const FAIR_WAIT_MS = 30;

/** A registered bidder: the only way to call it, with bid requests and with notices. */
export class Bidder {
  readonly notices: NoticeSender;
  private readonly rest = new CircuitBreaker();
  private readonly target: { origin: string; path: string; headers: string[] };
  private openRequestCount = 0;

  constructor(
    readonly registration: Registration,
    private readonly agents: Agents,
  ) {
    const { origin, pathname, search, username, password } = new URL(registration.url);
    const credentials = Buffer.from(`${unescape(username)}:${unescape(password)}`).toString('base64');
    const headers = {
      'content-type': 'application/json',
      'accept-encoding': 'gzip',
      'x-openrtb-version': '2.6',
      ...(registration.gzip && { 'content-encoding': 'gzip' }),
      ...((username || password) && { authorization: `Basic ${credentials}` }),
      ...registration.headers,
    };
    this.target = { origin, path: pathname + search, headers: Object.entries(headers).flat() };
    this.notices = new NoticeSender(registration, agents.notices);
    this.reportRest(false);
  }

  /** Undefined while the bidder rests. */
  ask(requestId: string, body: Buffer, waitMs: number): Inquiry | undefined {
    const askedMs = performance.now();
    if (this.openRequestCount >= LIMITS.openRequestsPerBidderMax || !this.rest.mayAsk(askedMs)) {
      this.countRequest('rested');
      return undefined;
    }
    this.openRequestCount++;
    const { origin, path, headers } = this.target;
    const sent = this.registration.gzip ? gzipSync(body, { level: 1 }) : body;
    const asked = call(this.agents.bids, { origin, path, method: 'POST', headers, body: sent });
    let isAnswered = false;
    let lateTimer: NodeJS.Timeout | undefined;
    const offers = asked.answer.then((answer) => {
      const { market, bidder } = this.registration;
      const nowMs = performance.now();
      const [outcome, found] = readAnswer(answer, bidder, requestId);
      isAnswered = true;
      this.openRequestCount--;
      if (answer) BIDDER_METRICS.latency.observe({ market, bidder }, (nowMs - askedMs) / 1000);
      if (lateTimer) clearTimeout(lateTimer);
      else this.conclude(outcome, askedMs);
      return found;
    });
    const giveUp = (): void => {
      if (isAnswered) return;
      lateTimer = setTimeout(() => asked.abort(), LATE_ANSWER_MS).unref();
      if (waitMs < FAIR_WAIT_MS) this.countRequest('timed-out');
      else this.conclude('timed-out', askedMs);
    };
    return { offers, giveUp };
  }

  countBid(code: LossCode): void {
    const { market, bidder } = this.registration;
    BIDDER_METRICS.bids.inc({ market, bidder, code });
  }

  private conclude(outcome: RequestOutcome, askedMs: number): void {
    this.countRequest(outcome);
    const wasResting = this.rest.isResting;
    if (outcome === 'bid' || outcome === 'no-bid') this.rest.succeeded();
    else this.rest.failed(askedMs, performance.now());
    if (this.rest.isResting !== wasResting) this.reportRest(!wasResting);
  }

  reportRest(isResting: boolean): void {
    const { market, bidder } = this.registration;
    BIDDER_METRICS.rested.set({ market, bidder }, Number(isResting));
  }

  private countRequest(outcome: RequestOutcome): void {
    const { market, bidder } = this.registration;
    BIDDER_METRICS.requests.inc({ market, bidder, outcome });
  }
}

function readAnswer(
  answer: HttpAnswer | undefined,
  bidder: string,
  requestId: string,
): [RequestOutcome, Offer[]] {
  if (!answer || answer.status >= 300) return ['failed', []];
  if (answer.text.trim() === '') return ['no-bid', []];
  try {
    const offers = readBidResponse(readJson(answer.text), bidder, requestId);
    return offers ? [offers.length > 0 ? 'bid' : 'no-bid', offers] : ['malformed', []];
  } catch {
    return ['malformed', []];
  }
}
