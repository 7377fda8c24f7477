import { addToGroup } from '../../core/base/groups.js';
import { wideHash } from '../../core/base/hash.js';
import { BILLING_COLUMN } from '../../core/billing/unpaid-bids.js';
import type { Format } from '../../core/contracts/format.js';
import type { BaseSettings } from '../../core/contracts/settings.js';
import type { SampleBuilder } from '../../core/samples/builder.js';
import { COLUMN } from '../../core/samples/table.js';
import { pastAuctionOf } from '../auctions/past-auction.js';
import type { StoredAuction } from '../journal/auction-records.js';

/** Adds the samples of an auction that ran here. For a learner, `paidShares` says what each win was billed. */
export function addLiveRows(
  builder: SampleBuilder,
  format: Format,
  auction: StoredAuction,
  settings: BaseSettings,
  paidShares?: (number | undefined)[],
): void {
  const key = wideHash(auction.id);
  const past = pastAuctionOf(auction, settings);
  const places = format.winningBids?.(past.trace);
  // Where a format does not say which bids won, a bidder's wins go to its first rows.
  const winners = new Map<string | number | undefined, number[]>();
  for (const [winner, { bidder }] of auction.wins.entries())
    addToGroup(winners, places?.[winner] ?? bidder, winner);
  format.addSamples(past, builder, (bidder, place) => {
    builder.addRow();
    builder.setNumber(COLUMN.auction, key);
    builder.setNumber(COLUMN.time, auction.atMs);
    builder.setLabel(COLUMN.bidder, bidder);
    if (!paidShares) return;
    builder.setNumber(COLUMN.traffic, 1);
    const winner = winners.get(places ? place : bidder)?.shift();
    if (winner === undefined) return builder.setNumber(BILLING_COLUMN.chance, 0);
    const clickChance = auction.priceUnit === 'click' ? format.clickChance?.(past, winner) : undefined;
    builder.setNumber(BILLING_COLUMN.chance, clickChance ?? 1);
    builder.setNumber(BILLING_COLUMN.paid, paidShares[winner]);
  });
}
