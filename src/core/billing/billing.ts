import { type Static, Type } from '@sinclair/typebox';
import type { BaseWinner } from '../contracts/format.js';
import { toMicros } from '../base/money.js';
import { Closed, Id, Label, OneOf } from '../base/schema.js';

export const AuctionEvent = Closed({
  id: Id,
  auction: Id,
  bidder: Label,
  bid: Type.Optional(
    Type.String({ description: "One of the bidder's winning bids. Without it, all of them." }),
  ),
  type: OneOf(['impression', 'click', 'void']),
});
export type AuctionEvent = Static<typeof AuctionEvent>;

export type BilledWinner = BaseWinner & { bid?: string };

/** The event that makes a win billable. A sale needs none. */
const BILLED_BY: Record<string, AuctionEvent['type'] | undefined> = {
  click: 'click',
  thousand: 'impression',
};

export function concerns(event: AuctionEvent, winner: Omit<BilledWinner, 'payment'>): boolean {
  return event.bidder === winner.bidder && (event.bid === undefined || event.bid === winner.bid);
}

/** A win is billed at most once, and never if it is void. The order of the events does not matter. */
export function billedMicros(winners: BilledWinner[], events: AuctionEvent[], priceUnit: string): bigint {
  const billedBy = BILLED_BY[priceUnit];
  let total = 0n;
  for (const winner of winners) {
    const saw = (type: string): boolean =>
      events.some((event) => event.type === type && concerns(event, winner));
    if (!saw('void') && (!billedBy || saw(billedBy))) total += BigInt(toMicros(winner.payment));
  }
  return total;
}
