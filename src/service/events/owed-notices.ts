import { int4Array, int8Array, textArray } from '../../platform/database/binary-arrays.js';
import type { FunctionCall } from '../../platform/database/sql.js';
import type { PlacedAuction } from '../journal/auction-records.js';

/** A win whose first impression is being stored, and whose bidder must be told of it. */
export interface OwedNotice {
  auction: PlacedAuction;
  winner: number;
  /** Undefined where the impression makes no charge, as in a market that bills clicks. */
  amountNanos: bigint | undefined;
}

export function queueingOf(notices: OwedNotice[]): FunctionCall | undefined {
  if (notices.length === 0) return undefined;
  const values = {
    commits: int8Array(notices, ({ auction }) => BigInt(auction.commit)),
    places: int4Array(notices, ({ auction }) => auction.place),
    winners: int4Array(notices, ({ winner }) => winner),
    bidders: textArray(notices, ({ auction, winner }) => auction.wins[winner].bidder),
    auctions: textArray(notices, ({ auction }) => auction.id),
    amounts: textArray(notices, ({ amountNanos }) => amountNanos?.toString()),
  };
  return { name: 'queue_notices', values };
}
