import { placedAuctionOf } from '../journal/auction-records.js';
import { type JournalRecord, RECORD_SEPARATOR } from '../journal/blocks.js';
import { chargeOf } from '../journal/charge-records.js';
import { Calendar } from '../markets/calendar.js';
import { type Bidding, PartyTotals } from './party-totals.js';

/** A commit as it waits to be posted. */
export interface Unposted {
  commit: number;
  atMs: number;
  bidders: string | null;
  auctions: string | null;
  charges: string | null;
}

export function addUp({
  marketId,
  timeZone,
  commits,
}: {
  marketId: number;
  timeZone: string;
  commits: Unposted[];
}): unknown[][] {
  const totals = new PartyTotals({ id: marketId, calendar: new Calendar(timeZone) });
  for (const commit of commits) add(totals, commit);
  return totals.toStatements();
}

function add(totals: PartyTotals, { commit, atMs, bidders, auctions, charges }: Unposted): void {
  const recordsIn = (heads: string | null): JournalRecord[] =>
    (heads?.split(RECORD_SEPARATOR) ?? []).map((head, place) => ({
      commit,
      place,
      atMs,
      head,
      body: undefined,
      quotedReserveMicros: null,
    }));
  const biddings: Bidding[][] = JSON.parse(bidders ?? '[]');
  for (const record of recordsIn(auctions))
    totals.addAuction(placedAuctionOf(record), biddings[record.place]);
  for (const record of recordsIn(charges)) totals.addCharge(chargeOf(record));
}
