import { wideHash } from '../../core/base/hash.js';
import type { Win } from '../../core/billing/billing.js';
import { BILLING_COLUMN } from '../../core/billing/unpaid-bids.js';
import type { BaseRequest, Format } from '../../core/contracts/format.js';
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
  const winners = paidShares && winnersByPlace(past.request, auction.wins, format.winningBids?.(past.trace));
  format.addSamples(past, builder, (bidder, place) => {
    builder.addRow();
    builder.setNumber(COLUMN.auction, key);
    builder.setNumber(COLUMN.time, auction.atMs);
    builder.setLabel(COLUMN.bidder, bidder);
    if (!paidShares) return;
    builder.setNumber(COLUMN.traffic, 1);
    const winner = place === undefined ? undefined : winners?.get(place);
    if (winner === undefined) return builder.setNumber(BILLING_COLUMN.chance, 0);
    const clickChance = auction.priceUnit === 'click' ? format.clickChance?.(past, winner) : undefined;
    builder.setNumber(BILLING_COLUMN.chance, clickChance ?? 1);
    builder.setNumber(BILLING_COLUMN.paid, paidShares[winner]);
  });
}

/** Where a format gives no `places`, a win is that of the bids with its bidder and id. */
function winnersByPlace(
  request: BaseRequest,
  wins: Win[],
  places: number[] | undefined,
): Map<number, number> {
  if (places) return new Map(places.map((place, winner) => [place, winner]));
  const nameOf = (bidder: string, id = ''): string => JSON.stringify([bidder, id]);
  const byName = new Map(wins.map(({ bidder, bid }, winner) => [nameOf(bidder, bid), winner]));
  const winners = new Map<number, number>();
  for (const [place, { bidder, id }] of request.bids.entries()) {
    const winner = byName.get(nameOf(bidder, id));
    if (winner !== undefined) winners.set(place, winner);
  }
  return winners;
}
