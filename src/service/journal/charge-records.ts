// How a charge is written in a block. Stored data depends on it: a later field goes at the end of the list.

import { nanosToDecimalString } from '../../core/base/money.js';
import type { ChargeType } from '../../core/billing/billing.js';
import { WHOLE_SHARE_PPM } from '../../core/billing/revenue-share.js';
import type { JournalRecord, Position } from './blocks.js';

/** Money that a win made due, or that a void or a refund took back. It never changes. */
export interface NewCharge {
  auction: string;
  bidder: string;
  amountNanos: bigint;
  type: ChargeType;
  bid?: string;
  seat?: string;
  publisher?: string;
  deal?: string;
  campaign?: string;
  item?: string;
  /** The id of the event that caused it. */
  event?: string;
  reason?: string;
  /** A prepaid balance paid it, or took it back. */
  prepaid?: true;
  /** The publisher's part of it. Absent where that is all of it. */
  payout?: { sharePpm: number; nanos: bigint };
  /** A billing notice was queued with it. */
  hasNotice?: true;
}

export interface Charge extends NewCharge, Position {
  atMs: number;
}

/** A charge as REST and Kafka give it. */
export interface ChargeView extends Omit<NewCharge, 'amountNanos' | 'payout' | 'hasNotice'> {
  id: string;
  at: string;
  amount: string;
  revenueShare?: number;
  payout?: string;
}

export function chargeText({
  auction,
  bidder,
  amountNanos,
  type,
  bid,
  seat,
  publisher,
  deal,
  campaign,
  item,
  event,
  reason,
  prepaid,
  payout,
  hasNotice,
}: NewCharge): string {
  const fields = [
    auction,
    bidder,
    String(amountNanos),
    type,
    event,
    bid,
    publisher,
    seat,
    deal,
    reason,
    campaign,
    item,
    prepaid,
    payout && [payout.sharePpm, String(payout.nanos)],
    hasNotice,
  ];
  while (fields.at(-1) === undefined) fields.pop();
  return JSON.stringify(fields);
}

export function chargeOf({ head, commit, place, atMs }: JournalRecord): Charge {
  const [auction, bidder, nanos, type, ...optional] = JSON.parse(head);
  const [event, bid, publisher, seat, deal, reason, campaign, item, prepaid, payout, hasNotice] =
    optional.map((field: unknown) => field ?? undefined);
  return {
    commit,
    place,
    atMs,
    auction,
    bidder,
    amountNanos: BigInt(nanos),
    type,
    bid,
    seat,
    publisher,
    deal,
    campaign,
    item,
    event,
    reason,
    prepaid,
    payout: payout && { sharePpm: payout[0], nanos: BigInt(payout[1]) },
    hasNotice,
  };
}

/** What `ChargeView` has beside `id` and `at`. */
export function chargeFields({
  bidder,
  auction,
  amountNanos,
  type,
  bid,
  seat,
  publisher,
  deal,
  campaign,
  item,
  event,
  reason,
  prepaid,
  payout,
}: NewCharge): Omit<ChargeView, 'id' | 'at'> {
  return {
    bidder,
    auction,
    amount: nanosToDecimalString(amountNanos),
    type,
    bid,
    seat,
    publisher,
    deal,
    campaign,
    item,
    event,
    reason,
    prepaid,
    revenueShare: payout && payout.sharePpm / WHOLE_SHARE_PPM,
    payout: payout && nanosToDecimalString(payout.nanos),
  };
}

export function viewOfCharge(charge: Charge): ChargeView {
  return {
    id: `${charge.commit}-${charge.place}`,
    at: new Date(charge.atMs).toISOString(),
    ...chargeFields(charge),
  };
}

export function partiesOfCharge(record: JournalRecord): (string | undefined)[] {
  const { bidder, publisher } = chargeOf(record);
  return [bidder, publisher];
}
