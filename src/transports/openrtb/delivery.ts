import { LIMITS } from '../../core/base/limits.js';
import type { ClearedAuction } from '../../service/auctions/clear.js';
import { bareAnswerOf } from '../../service/journal/bare-answer.js';
import { ANSWER_PART } from '../../service/journal/kept-parts.js';
import { DAY_MS, MINUTE_MS } from '../../service/markets/calendar.js';
import type { ExchangeRequest } from './bidding.js';
import type { NoticeContent } from './billing-notifier.js';
import type { Outcome, Win } from './outcome.js';
import { fieldsOf, numberOf } from './protocol/json.js';
import { writeJson } from './protocol/long-integers.js';
import { fillMacros } from './protocol/macros.js';
import { answerOf, claimsOf, type Sale } from './receipts.js';
import { withEachBid } from './sale/answer.js';
import { withTracker } from './trackers.js';

/** A billing URL outlasts its bid by this much, since the auction is dated a moment later and by another clock. */
const URL_GRACE_MS = 5 * MINUTE_MS;

/**
 * Gives the answer for the caller, and adds to the auctions and the first receipt what showing their winners will need.
 * Markup and billing URLs go only into parts that expire.
 */
export function prepareDelivery(
  exchangeRequest: ExchangeRequest,
  { wins, receipts: [receipt], answer }: Outcome,
  cleared: ClearedAuction[],
  impressionsAddress: string,
): Sale | null {
  const { market, request } = exchangeRequest;
  receipt.answer = answer && bareAnswerOf(answer);
  if (!answer) return null;
  receipt.claims = claimsOf(cleared);
  const nowMs = market.nowMs();
  const winsByBid = new Map(wins.map((win) => [`${win.result.bidId} ${win.result.offer.impId}`, win]));
  for (const [at, auction] of cleared.entries()) {
    if (auction.wins.length === 0) continue;
    const imp = request.imp[at];
    auction.deliveries = auction.wins.map(({ bid }, part) => {
      const win = winsByBid.get(`${bid} ${imp.id}`);
      const expirySeconds = expirySecondsOf(win?.result.offer.bid) || expirySecondsOf(imp);
      const notice = win && noticeOf(exchangeRequest, win);
      const expiresAtMs = nowMs + (1000 * expirySeconds || market.settings.tokenDays * DAY_MS) + URL_GRACE_MS;
      if (notice) (auction.keptParts ??= []).push({ part, expiresAtMs, content: JSON.stringify(notice) });
      return { expirySeconds, hasNotice: notice !== undefined };
    });
  }

  let whole = answerOf({ answer, claims: receipt.claims }, market.secret, impressionsAddress)!;
  if (market.settings.impressionTrackers) {
    const imps = new Map(request.imp.map((imp) => [imp.id, imp]));
    whole = withEachBid(whole, (bid) =>
      withTracker(bid, imps.get(bid.impid as string)!, bid.ext.impressionUrl!),
    );
  }
  const expiresAtMs = nowMs + LIMITS.markupMinutes * MINUTE_MS;
  const json = writeJson(whole);
  (cleared[0].keptParts ??= []).push({ part: ANSWER_PART, expiresAtMs, content: json });
  return { response: whole, json };
}

/** Of a bid or an imp. 0 if it gives none that can be read. */
function expirySecondsOf(holder: unknown): number {
  const seconds = Math.ceil(numberOf(fieldsOf(holder).exp));
  return seconds > 0 ? Math.min(seconds, (LIMITS.bidExpiryDaysMax * DAY_MS) / 1000) : 0;
}

/** Undefined where Outcry owes none. A URL that may not be called is kept too, so that its notice is seen to fail. */
function noticeOf(
  { request, bidders }: ExchangeRequest,
  { result: { offer }, macros }: Win,
): NoticeContent | undefined {
  const bidder = bidders.get(offer.bidder);
  const { burl } = offer.bid;
  if (!bidder || request.test || typeof burl !== 'string' || burl === '') return undefined;
  const origin = bidder.notices.allowed(fillMacros(burl, macros))?.origin;
  return { burl: burl.length <= LIMITS.noticeUrlLengthMax ? burl : '', macros, origin };
}
