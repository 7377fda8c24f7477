import { LIMITS } from '../../core/base/limits.js';
import { fromMicros } from '../../core/base/money.js';
import { netPriceOf } from '../../core/billing/revenue-share.js';
import { Turn } from '../../platform/runtime/turns.js';
import type { ClearedAuction } from '../../service/auctions/clear.js';
import type { ExchangeRequest } from './bidding.js';
import type { Offer } from './protocol/bid-response.js';
import { LOSS } from './protocol/loss-codes.js';
import type { MacroValues } from './protocol/macros.js';
import type { Receipt } from './receipts.js';
import {
  adBidOf,
  type AnswerBid,
  answerBidOf,
  type BidResponse,
  bidResponseOf,
  filled,
  macroValuesOf,
} from './sale/answer.js';
import type { Result } from './sale/settle.js';

export interface Win {
  result: Result;
  macros: MacroValues;
}

export interface Outcome {
  results: Result[];
  wins: Win[];
  receipts: Receipt[];
  /** Without tokens. Null if nothing was sold. */
  answer: BidResponse | null;
}

/** The winners as the caller will see them, and a receipt for each imp. */
export function outcomeOf(
  { request, publisherTerms, impAuctions, converter, bidders }: ExchangeRequest,
  results: Result[],
  cleared: ClearedAuction[],
  currency: string,
): Outcome {
  const receipts: Receipt[] = impAuctions.map(() => ({}));
  const placeOf = new Map<string | undefined, number>(impAuctions.map(({ imp }, at) => [imp.id, at]));
  const wins: Win[] = [];
  const bidWins: { offer: Offer; bid: AnswerBid }[] = [];
  for (const result of results) {
    const { offer, code, bidId } = result;
    const { bidder, seat, priceMicros } = offer;
    const place = placeOf.get(offer.impId) ?? 0;
    if (bidId === undefined) {
      const refusal = {
        bidder,
        seat: seat?.slice(0, LIMITS.idLengthMax),
        price: fromMicros(priceMicros),
        currency: offer.currency.slice(0, 3),
        code,
      };
      (receipts[place].refused ??= []).push(refusal);
    }
    if (code !== LOSS.won) continue;
    const macros = macroValuesOf(result, request, converter);
    const isNotified = bidders.has(bidder);
    wins.push({ result, macros });
    bidWins.push({
      offer,
      bid: answerBidOf({ result, macros, auctionId: cleared[place].id, isNotified }, currency, converter),
    });
  }
  const adWins = cleared.flatMap(({ id, wins: all }, at) =>
    all
      .filter(({ campaign }) => campaign !== undefined)
      .map((win) => ({
        offer: win,
        bid: adBidOf(win, id, impAuctions[at].imp.id, converter.fromMarket(win.paymentMicros, currency)),
      })),
  );
  const winners = [...bidWins, ...adWins];
  for (const { bid } of winners) bid.price = netPriceOf(bid.price, publisherTerms.sharePpm);
  return { results, wins, receipts, answer: bidResponseOf(request.id, currency, winners) };
}

/** Tells each losing bid's bidder. */
export async function notifyLosers(
  { request, converter, bidders }: ExchangeRequest,
  results: Result[],
): Promise<void> {
  const turn = new Turn();
  for (const result of results) {
    const bidder = bidders.get(result.offer.bidder);
    if (!bidder || result.code === LOSS.won) continue;
    if (!result.offer.bid.lurl) continue;
    if (turn.isOver) await turn.next();
    const url = filled(result.offer, 'lurl', macroValuesOf(result, request, converter));
    if (url) void bidder.notices.send('loss', url);
  }
}

/** Tells each winner. */
export function notifyWinners({ bidders }: ExchangeRequest, wins: Win[]): void {
  for (const { result, macros } of wins) {
    const bidder = bidders.get(result.offer.bidder);
    const url = filled(result.offer, 'nurl', macros);
    if (url) void bidder?.notices.send('win', url);
  }
}
