import type { Dispatcher } from 'undici';
import { LIMITS } from '../../../core/base/limits.js';
import { type BidderLabels, healthOf, type NoticeKind, type NoticeOutcome } from './health.js';
import { call, type HttpCall } from './http-call.js';

export function countNotice(labels: BidderLabels, kind: NoticeKind, outcome: NoticeOutcome): void {
  healthOf(labels).countNotice(kind, outcome);
}

export function getNotice(dispatcher: Dispatcher, url: URL, headers?: string[]): HttpCall {
  return call(dispatcher, {
    origin: url.origin,
    path: url.pathname + url.search,
    method: 'GET',
    headers,
    idempotent: false,
  });
}

/** Calls one bidder's notice URLs, on the origins that were registered for it. */
export class NoticeSender {
  private readonly origins: Set<string>;
  private openCount = 0;

  constructor(
    private readonly registration: BidderLabels & { url: string; noticeOrigins: string[] },
    private readonly dispatcher: Dispatcher,
  ) {
    this.origins = new Set([new URL(registration.url).origin, ...registration.noticeOrigins]);
  }

  /** The address as a URL, if a notice may go there. */
  allowed(address: string): URL | undefined {
    const url = address.length <= LIMITS.noticeUrlLengthMax ? URL.parse(address) : null;
    return url?.protocol.startsWith('http') && this.origins.has(url.origin) ? url : undefined;
  }

  /** Calls a win or loss notice once, and gives the body of a 200 answer. It never rejects. */
  async send(kind: NoticeKind, address: string): Promise<string | undefined> {
    const url = this.allowed(address);
    // Loss notices are the first to go, as no money hangs on them.
    const room = LIMITS.openNoticesPerBidderMax / (kind === 'loss' ? 2 : 1);
    if (!url || this.openCount >= room) {
      countNotice(this.registration, kind, url ? 'dropped' : 'refused');
      return undefined;
    }
    this.openCount++;
    const answer = await getNotice(this.dispatcher, url).answer;
    this.openCount--;
    countNotice(this.registration, kind, answer && answer.status < 300 ? 'sent' : 'failed');
    return answer?.status === 200 ? answer.text : undefined;
  }
}
