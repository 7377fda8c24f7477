import type { Bidder } from './bidders/bidder.js';
import type { ExchangeRequest } from './bidding.js';
import type { Offer } from './protocol/bid-response.js';
import { within } from './protocol/deadline.js';
import { LOSS } from './protocol/loss-codes.js';
import { filled, macroValuesOf } from './sale/answer.js';
import { hasMarkup } from './sale/markup.js';
import type { Settled } from './sale/settle.js';

export interface Seller<Cleared> {
  settle: () => Promise<Settled<Cleared>>;
  isRetry: () => Promise<boolean>;
  /** Told how long each wait for markup took. */
  waited: (waitedMs: number) => void;
}

/** The bidders whose latest win notice, of those that had to give markup, gave none. */
const unreliable = new WeakSet<Bidder>();

/**
 * Settles a sale so that every winner has an ad. A registered bidder may give its markup only in answer to its win notice,
 * so that notice is called before the commit, and the sale is settled again with what came. An unregistered bidder's
 * `nurl` is the caller's to fetch.
 */
export async function settleWithMarkup<Cleared>(
  { request, converter, bidders, deadline }: ExchangeRequest,
  offers: Offer[],
  { settle, isRetry, waited }: Seller<Cleared>,
): Promise<Settled<Cleared>> {
  const waiting = new Set(offers.filter(({ bidder, bid }) => bidders.has(bidder) && !hasMarkup(bid)));
  // Without its `nurl`, a bid is not notified twice, and is refused if it still has no markup.
  const conclude = (offer: Offer, adm?: string): void => {
    offer.bid = { ...offer.bid, adm, nurl: undefined };
    waiting.delete(offer);
  };
  for (const offer of waiting) {
    const { nurl } = offer.bid;
    if (typeof nurl !== 'string' || !bidders.get(offer.bidder)!.notices.allowed(nurl)) conclude(offer);
  }
  for (let hasCalled = false; ;) {
    const sale = await settle();
    if (waiting.size === 0) return sale;
    const unproven = sale.results.filter(({ offer }) => waiting.has(offer));
    // A loser's `nurl` cannot be tried, since that would tell it that it had won. So its bidder's record decides.
    const doubted = unproven.filter(
      ({ offer, code }) => code === LOSS.outbid && unreliable.has(bidders.get(offer.bidder)!),
    );
    const wins = unproven.filter(({ code }) => code === LOSS.won);
    // No bidder is told of a win when its markup could no longer arrive.
    const isLate = wins.length > 0 && performance.now() >= deadline.answerMs;
    if (isLate || doubted.length > 0) {
      for (const { offer } of isLate ? unproven : doubted) conclude(offer);
      continue;
    }
    // A retry's sale is never stored, and must cause no notices.
    if (wins.length === 0 || (!hasCalled && (await isRetry()))) return sale;
    hasCalled = true;

    const arrived = new Map<Offer, string | undefined>();
    const calls = wins.map(async (win) => {
      const url = filled(win.offer, 'nurl', macroValuesOf(win, request, converter))!;
      arrived.set(win.offer, await bidders.get(win.offer.bidder)!.notices.send('win', url));
    });
    // The other half of the time is kept for the next winner, and for the commit.
    const calledMs = performance.now();
    await within((deadline.answerMs - calledMs) / 2, Promise.all(calls));
    waited(performance.now() - calledMs);
    for (const { offer } of wins) {
      conclude(offer, arrived.get(offer));
      unreliable.delete(bidders.get(offer.bidder)!);
    }
    // A bidder that failed gets no second try, or its many bids could use up the time.
    const failed = new Set(wins.flatMap(({ offer }) => (hasMarkup(offer.bid) ? [] : offer.bidder)));
    for (const name of failed) unreliable.add(bidders.get(name)!);
    for (const offer of waiting) if (failed.has(offer.bidder)) conclude(offer);
  }
}
