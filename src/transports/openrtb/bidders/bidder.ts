import { unescape } from 'node:querystring';
import { gzipSync } from 'node:zlib';
import type { Dispatcher } from 'undici';
import { LIMITS } from '../../../core/base/limits.js';
import { type Answer, isHeard } from '../../../core/bidding/partners/outcomes.js';
import type { Awaitable } from '../../../platform/runtime/awaitable.js';
import { nextTurn } from '../../../platform/runtime/turns.js';
import type { Imp } from '../protocol/bid-request.js';
import { type Offer, readBidResponse } from '../protocol/bid-response.js';
import { readJson } from '../protocol/long-integers.js';
import { alpha3Of } from '../protocol/countries.js';
import { CircuitBreaker } from './circuit-breaker.js';
import { type BidderLabels, type Health, healthOf } from './health.js';
import { call, type HttpAnswer } from './http-call.js';
import { NoticeSender } from './notice-sender.js';
import type { RateCap } from './rate-caps.js';
import type { BidderSettings } from './settings.js';

export type Registration = BidderLabels & BidderSettings;

/** The connections that all bidders share. Notices have their own, so they never delay a bid request. */
export interface Agents {
  bids: Dispatcher;
  /** Opens a new connection for each request. */
  resends: Dispatcher;
  notices: Dispatcher;
}

export interface Reply {
  outcome: Answer;
  /** Empty for anything but a bid response. */
  offers: Offer[];
  /** Undefined if nothing came back. */
  latencyMs: number | undefined;
}

export interface Inquiry {
  /** Never rejects. */
  reply: Promise<Reply>;
  /** The reply, once it has come, unless that was too late. */
  inTime: Reply | undefined;
  /** Says that the auction goes on without the reply, if it has not come. */
  giveUp(): void;
}

/** A late answer is still read for this long, which keeps its connection and tells the bidder why it lost. */
const LATE_ANSWER_MS = 1_000;
/** Missing a shorter deadline is the caller's doing, and must not rest a bidder for everyone else. */
const FAIR_WAIT_MS = 30;
/** Many answers can arrive together, so a longer one is read in a turn of its own. */
const SHORT_ANSWER_LENGTH_MAX = 32 * 1024;

/** A registered bidder: the only way to call it, with bid requests and with notices. */
export class Bidder {
  readonly notices: NoticeSender;
  readonly health: Health;
  private readonly countries: Set<string | undefined>;
  private readonly rest = new CircuitBreaker();
  private readonly target: { origin: string; path: string; headers: string[] };
  private openRequestCount = 0;
  private isReplaced = false;

  constructor(
    readonly registration: Registration,
    private readonly agents: Agents,
    readonly cap: RateCap | undefined,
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
    this.countries = new Set(registration.countries.map(alpha3Of));
    this.health = healthOf(registration);
  }

  takesCountry(alpha3: string): boolean {
    return this.countries.size === 0 || this.countries.has(alpha3);
  }

  takesImp(imp: Imp): boolean {
    const { mediaTypes } = this.registration;
    return mediaTypes.length === 0 || mediaTypes.some((type) => imp[type]);
  }

  isRestingAt(nowMs: number): boolean {
    return this.openRequestCount >= LIMITS.openRequestsPerBidderMax || this.rest.isRestingAt(nowMs);
  }

  /** For a bidder that is not resting. */
  ask(requestId: string, body: Buffer, waitMs: number): Inquiry {
    const askedMs = performance.now();
    this.rest.mayAsk(askedMs);
    this.openRequestCount++;
    const { origin, path, headers } = this.target;
    const sent = this.registration.gzip ? gzipSync(body, { level: 1 }) : body;
    const options = { origin, path, method: 'POST', headers, body: sent };
    let asked = call(this.agents.bids, options);
    let lateTimer: NodeJS.Timeout | undefined;
    const replyOf = (answer: HttpAnswer | undefined): Awaitable<Reply> =>
      answer && answer.text.length > SHORT_ANSWER_LENGTH_MAX
        ? nextTurn().then(() => read(answer))
        : read(answer);
    const read = (answer: HttpAnswer | undefined): Reply => {
      const [outcome, offers] = readAnswer(answer, this.registration.bidder, requestId);
      const reply = { outcome, offers, latencyMs: answer && performance.now() - askedMs };
      this.openRequestCount--;
      if (lateTimer) {
        clearTimeout(lateTimer);
      } else {
        inquiry.inTime = reply;
        this.conclude(outcome, askedMs);
      }
      return reply;
    };
    const inquiry: Inquiry = {
      reply: asked.answer.then((answer) => {
        if (!asked.wasCutOff() || !this.maySendAgain(askedMs, waitMs)) return replyOf(answer);
        // The bidder may have closed an idle connection as the request left, and its other idle ones too.
        asked = call(this.agents.resends, options);
        return asked.answer.then(replyOf);
      }),
      inTime: undefined,
      giveUp: () => {
        if (inquiry.inTime) return;
        lateTimer = setTimeout(() => asked.abort(), LATE_ANSWER_MS).unref();
        if (waitMs >= FAIR_WAIT_MS) this.conclude('timed-out', askedMs);
      },
    };
    return inquiry;
  }

  /** While half of its time is left. The bidder may have read the first try, so both count against its cap. */
  private maySendAgain(askedMs: number, waitMs: number): boolean {
    const nowMs = performance.now();
    return nowMs - askedMs < waitMs / 2 && (this.cap?.takes(nowMs) ?? true);
  }

  private conclude(outcome: Answer, askedMs: number): void {
    const wasResting = this.rest.isResting;
    if (isHeard(outcome)) this.rest.succeeded();
    else this.rest.failed(askedMs, performance.now());
    if (!this.isReplaced && this.rest.isResting !== wasResting) this.health.reportRest(!wasResting);
  }

  /** Its settings have changed or it was removed. Requests still under way no longer say whether it rests. */
  retire(): void {
    this.isReplaced = true;
    this.health.reportRest(false);
  }
}

function readAnswer(answer: HttpAnswer | undefined, bidder: string, requestId: string): [Answer, Offer[]] {
  if (!answer || answer.status >= 300) return ['failed', []];
  if (answer.text.trim() === '') return ['no-bid', []];
  try {
    const offers = readBidResponse(readJson(answer.text), bidder, requestId);
    return offers ? [offers.length > 0 ? 'bid' : 'no-bid', offers] : ['malformed', []];
  } catch {
    return ['malformed', []];
  }
}
