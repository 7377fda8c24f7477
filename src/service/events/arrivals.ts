// From an event as it was sent to the wins that it concerns, as far as its sender may reach them.
import { hash } from 'node:crypto';
import { Problem } from '../../core/base/problem.js';
import { needsOneWin } from '../../core/billing/billing.js';
import type { AuctionEvent, EventRequest } from '../../core/billing/events.js';
import type { Purchase } from '../../core/billing/purchases.js';
import { claimOf } from '../../core/billing/tokens.js';
import { type Caller, KEYLESS } from '../../platform/auth/caller.js';
import type { PlacedAuction } from '../journal/auction-records.js';
import { idsKnownAs } from '../journal/own-ids.js';
import type { Market } from '../markets/market.js';
import type { SentPurchase } from './purchases.service.js';
import { winnersNamedBy, type WinRef } from './win-ledger.js';

export interface SentEvent {
  market: Market;
  request: EventRequest | Purchase;
  /** Who clicked, for a protocol whose auctions need not say. */
  user?: string;
  /** Absent for an event from Kafka. */
  caller?: Caller;
}

/** An event whose token has been read. */
export interface Arrival {
  market: Market;
  event: AuctionEvent;
  caller: Caller | undefined;
  /** What its auction may be stored as. With a publisher, or a publisher's key, it may be named by the id of its request. */
  auctionIds: string[];
  /** The id that it is stored under. */
  key: string;
  /** Of its token, if it came with one. */
  expiryMinute: number | undefined;
  user: string | undefined;
  /** Who clicked, once that is known. */
  shopper?: string;
}

export function arrivalOf({ market, request, caller, user }: SentEvent): Arrival | SentPurchase {
  if (request.type === 'purchase') {
    // Sales raise the bids of campaigns with a target, so a publisher could profit from making them up.
    if (caller?.party) throw new Problem('forbidden', 'a key that lists publishers cannot report purchases');
    return { market, request };
  }
  const claim = request.token === undefined ? undefined : claimOf(request.token, market.secret);
  const {
    id,
    type,
    bidder,
    bid,
    amount,
    reason,
    publisher,
    auction = claim!.auction,
    winner = claim?.winner,
  } = request;
  const event = { id, type, auction, publisher, bidder, bid, winner, amount, reason };
  if (publisher !== undefined) caller?.checkSellsFor(publisher, 'publisher');
  const publishers = publisher === undefined ? caller?.publishers : [publisher];
  const expiryMinute = claim?.expiryMinute;
  const auctionIds = claim ? [auction] : idsKnownAs(market, auction, publishers);
  if (caller !== KEYLESS) {
    if (event.id === undefined) throw new Problem('invalid-input', 'id is required');
    // Each publisher has ids of its own.
    const key = caller?.party
      ? `\t${hash('sha256', JSON.stringify(caller.publishers), 'base64')} ${event.id}`
      : event.id;
    return { market, event, caller, auctionIds, key, expiryMinute, user };
  }
  if (!claim || (event.type !== 'impression' && event.type !== 'click'))
    throw new Problem(
      'unauthenticated',
      "without a key, only an impression or a click with its winner's token is taken",
    );
  // Whoever sees a page can send these. So a win has room for one of each type, under a key that no id can be.
  const key = `\t${event.type} ${claim.expiryMinute} ${claim.winner} ${claim.auction}`;
  return { market, event: { ...event, reason: undefined }, caller, auctionIds, key, expiryMinute, user };
}

/** Whether nothing in it tells one publisher's auction from another's with the same id. */
export function namesNoPublisher({ event, caller, expiryMinute }: Arrival): boolean {
  return expiryMinute === undefined && event.publisher === undefined && !caller?.party;
}

/** `namesakeIds` are those of other publishers' auctions that were sent with the id that it gives. */
export function winsConcerned(
  { market, event, caller, auctionIds, expiryMinute }: Arrival,
  found: Map<string, PlacedAuction>,
  namesakeIds: string[] = [],
): WinRef[] {
  const [auction, ...namesakes] = [...new Set([...auctionIds, ...namesakeIds])]
    .flatMap((id) => found.get(id) ?? [])
    .filter(
      ({ publisher }) =>
        (event.publisher ?? publisher) === publisher && caller?.reachesPublisher(publisher) !== false,
    );
  // An id may be used again after retention, and a token for the earlier auction must not bill the later.
  const isAnother = expiryMinute !== undefined && expiryMinute !== auction?.tokenExpiryMinute;
  if (!auction || isAnother) throw new Problem('not-found', `there is no auction ${event.auction}`);
  const winners = winnersNamedBy(event, auction);
  if (winners.length === 0) {
    const who =
      event.bid === undefined && event.winner === undefined
        ? `bidder ${event.bidder}`
        : `that bid of bidder ${event.bidder}`;
    throw new Problem('invalid-input', `${who} did not win auction ${event.auction}`);
  }
  if (namesakes.some((namesake) => winnersNamedBy(event, namesake).length > 0))
    throw new Problem(
      'invalid-input',
      `bidder ${event.bidder} won auctions of several publishers with the id ${event.auction}, so the ${event.type} is ambiguous: give its publisher or its token`,
    );
  if (winners.length > 1 && needsOneWin(event.type, auction)) {
    const detail = `bidder ${event.bidder} has ${winners.length} wins in auction ${event.auction}, so the ${event.type} is ambiguous`;
    throw new Problem(
      'invalid-input',
      `${detail}: give its bid, its token, or its place in winners as winner`,
    );
  }
  return winners.map((winner) => ({ marketId: market.id, auction, winner }));
}
