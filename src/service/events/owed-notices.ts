import { int4Array, int8Array, textArray } from '../../platform/database/binary-arrays.js';
import type { FunctionCall } from '../../platform/database/sql.js';
import type { AuctionFinder } from '../journal/auction-finder.js';
import type { PlacedAuction } from '../journal/auction-records.js';
import type { Market } from '../markets/market.js';

/** A win whose first impression is being stored, and whose bidder must be told of it. */
export interface OwedNotice {
  auction: PlacedAuction;
  winner: number;
  amountNanos: bigint;
  /** Undefined where it is among the auction's kept parts. */
  content: string | undefined;
}

/** Earlier releases stored billing notices in the attachment. For such an auction, this gives them by winner. */
export async function attachedNoticesOf(
  finder: AuctionFinder,
  market: Market,
  { id, wins }: PlacedAuction,
): Promise<(string | undefined)[]> {
  const attachment = (await finder.find(market, [id])).get(id)?.attachment ?? '{}';
  const notices: { bid: string }[] = JSON.parse(attachment).openrtb?.billing ?? [];
  return wins.map((win) => JSON.stringify(notices.find(({ bid }) => bid === win.bid)));
}

export function queueingOf(notices: OwedNotice[]): FunctionCall | undefined {
  if (notices.length === 0) return undefined;
  const values = {
    commits: int8Array(notices, ({ auction }) => BigInt(auction.commit)),
    places: int4Array(notices, ({ auction }) => auction.place),
    winners: int4Array(notices, ({ winner }) => winner),
    bidders: textArray(notices, ({ auction, winner }) => auction.wins[winner].bidder),
    auctions: textArray(notices, ({ auction }) => auction.id),
    amounts: textArray(notices, ({ amountNanos }) => String(amountNanos)),
    contents: textArray(notices, ({ content }) => content),
  };
  return { name: 'queue_notices', values };
}
