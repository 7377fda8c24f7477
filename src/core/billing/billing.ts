import { NANOS_PER_MICRO, nanosToDecimalString, toMicros } from '../base/money.js';
import { Problem } from '../base/problem.js';
import type { BaseRequest, BaseWinner, Format } from '../contracts/format.js';
import type { AuctionEvent, EventType } from './events.js';

export const PRICE_UNITS = ['sale', 'click', 'thousand'] as const;
export type PriceUnit = (typeof PRICE_UNITS)[number];

export type ChargeType = 'sale' | EventType;

/** What makes a win billable. A sale is billed with its auction. */
export const BILLED_BY: Record<PriceUnit, ChargeType> = {
  sale: 'sale',
  click: 'click',
  thousand: 'impression',
};

export interface Win {
  bidder: string;
  bid?: string;
  seat?: string;
  deal?: string;
  campaign?: string;
  item?: string;
  /** Of a campaign's win: the quality that its ad bid with, and the weight of its slot. */
  quality?: number;
  position?: number;
  /** Whether that quality was the caller's. */
  isQualityGiven?: boolean;
  /** Of a sale that was billed with its auction: whether a prepaid balance paid for it. */
  isPrepaid?: boolean;
  /** As the answer gives it: for a sale, a click or a thousand impressions. */
  paymentMicros: number;
}

/** What holds for showing a win that was sold over OpenRTB. */
export interface Delivery {
  /** An impression that comes later than this after the auction is not billed. 0 sets no limit. */
  expirySeconds: number;
  /** Whether its bidder is owed a billing notice. */
  hasNotice: boolean;
}

/** What the payments of one auction are for. */
export interface Billing {
  priceUnit: PriceUnit;
  impressions: number;
}

/** What has happened to a win. */
export interface WinState {
  /** A bit for each type of event that it has had, and `PREPAID`. */
  seen: number;
  /** Its charges, added up. */
  balanceNanos: bigint;
}

/** The bits are stored. */
const SEEN: Record<EventType, number> = { impression: 1, click: 2, void: 4, refund: 8 };
/** A prepaid balance paid its charge, so what is given back goes there. */
export const PREPAID = 16;

export function hasSeen({ seen }: WinState, type: EventType): boolean {
  return (seen & SEEN[type]) !== 0;
}

export function winsOf(format: Format, request: BaseRequest, winners: BaseWinner[], trace: unknown): Win[] {
  const places = format.winningBids?.(trace);
  return winners.map(({ bidder, bid, payment }, at) => {
    const placed = places && request.bids[places[at]];
    const paymentMicros = toMicros(payment);
    if (placed?.campaign === undefined)
      return { bidder, bid, seat: placed?.seat, deal: placed?.deal, paymentMicros };
    const { campaign, item, quality } = placed;
    return {
      bidder,
      campaign,
      item,
      quality: quality as number | undefined,
      position: request.positions?.[at],
      isQualityGiven: hasQualityFor(request, item),
      paymentMicros,
    };
  });
}

function hasQualityFor(request: BaseRequest, item: string | undefined): boolean {
  const { items = [] } = request as { items?: { id: string; quality?: number }[] };
  return items.some(({ id, quality }) => quality !== undefined && id === item);
}

/** What a win costs once it is billed. */
export function priceNanos({ paymentMicros }: Win, { priceUnit, impressions }: Billing): bigint {
  if (priceUnit !== 'thousand') return BigInt(paymentMicros) * NANOS_PER_MICRO;
  if (impressions === 1) return BigInt(paymentMicros);
  // A count of impressions may be a fraction. It is taken to the millionth, and half a nano is rounded up.
  return (BigInt(paymentMicros) * BigInt(toMicros(impressions)) + 500_000n) / 1_000_000n;
}

export function stateAtAuction(win: Win, billing: Billing): WinState {
  return {
    seen: win.isPrepaid ? PREPAID : 0,
    balanceNanos: billing.priceUnit === 'sale' ? priceNanos(win, billing) : 0n,
  };
}

/** The share of a win's price that stands billed. Undefined while it is neither billed nor void. */
export function paidShareOf(state: WinState | undefined, win: Win, billing: Billing): number | undefined {
  const billedBy = BILLED_BY[billing.priceUnit];
  if (state && hasSeen(state, 'void')) return 0;
  if (billedBy !== 'sale' && !(state && hasSeen(state, billedBy))) return undefined;
  return state && hasSeen(state, 'refund')
    ? Number(state.balanceNanos) / Number(priceNanos(win, billing))
    : 1;
}

/** Whether an event can move money for one win only, and so must say which. */
export function needsOneWin(type: EventType, { priceUnit }: Billing): boolean {
  return type === 'refund' || type === BILLED_BY[priceUnit];
}

/**
 * A win is billed at most once, and never once it is void. A void takes back what is still billed, and a refund some
 * or all of it. `chargeNanos` is undefined where the event makes no charge.
 */
export function afterEvent(
  state: WinState,
  { type, amount }: Pick<AuctionEvent, 'type' | 'amount'>,
  win: Win,
  billing: Billing,
): WinState & { chargeNanos: bigint | undefined } {
  let chargeNanos: bigint | undefined;
  if (type === 'refund') chargeNanos = -refundNanos(state, amount);
  else if (type === 'void') chargeNanos = state.balanceNanos > 0n ? -state.balanceNanos : undefined;
  else if (type === BILLED_BY[billing.priceUnit] && !hasSeen(state, type) && !hasSeen(state, 'void'))
    chargeNanos = priceNanos(win, billing);
  return {
    seen: state.seen | SEEN[type],
    balanceNanos: state.balanceNanos + (chargeNanos ?? 0n),
    chargeNanos,
  };
}

function refundNanos({ balanceNanos }: WinState, amount: number | string | undefined): bigint {
  if (balanceNanos === 0n)
    throw new Problem('wrong-state', 'nothing is billed for that win, so nothing can be refunded');
  if (amount === undefined) return balanceNanos;
  const nanos = amountToNanos(amount);
  if (nanos === 0n) throw new Problem('invalid-input', 'amount must be at least 0.000000001');
  if (nanos > balanceNanos)
    throw new Problem(
      'invalid-input',
      `amount is more than the ${nanosToDecimalString(balanceNanos)} that is still billed for that win`,
    );
  return nanos;
}

export function amountToNanos(amount: number | string): bigint {
  if (typeof amount === 'string') {
    const [whole, fraction = ''] = amount.split('.');
    return BigInt(whole + fraction.padEnd(9, '0'));
  }
  // Above a million, a double no longer holds the digits past the millionths.
  return amount < 1e6 ? BigInt(Math.round(amount * 1e9)) : BigInt(toMicros(amount)) * NANOS_PER_MICRO;
}
