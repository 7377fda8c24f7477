import { AMOUNT_MAX_MICROS, fromMicros, toMicros } from '../base/money.js';

/** Shares are in parts per million. */
export const WHOLE_SHARE_PPM = 1_000_000;
const WHOLE = BigInt(WHOLE_SHARE_PPM);

/** What a publisher's auction is sold under. It is stored with the auction, so a later change moves no money. */
export interface PublisherTerms {
  /** The publisher's part of what bidders pay. */
  sharePpm: number;
  /** The least that a winner pays, so that the publisher's part reaches its own floor. */
  grossFloorMicros: number;
}

/** For a publisher that is not registered, and for an auction without one. */
export const PLAIN_TERMS: PublisherTerms = { sharePpm: WHOLE_SHARE_PPM, grossFloorMicros: 0 };

/** The publisher's part of an amount in any whole unit, rounded down. */
export function netOf(gross: bigint, sharePpm: number): bigint {
  return sharePpm === WHOLE_SHARE_PPM ? gross : (gross * BigInt(sharePpm)) / WHOLE;
}

export function netPriceOf(grossPrice: number, sharePpm: number): number {
  if (sharePpm === WHOLE_SHARE_PPM) return grossPrice;
  return fromMicros(Number(netOf(BigInt(toMicros(grossPrice)), sharePpm)));
}

/** The lowest price whose net reaches a floor, or the highest price there is if none does. */
export function grossFloorOf(netMicros: number, sharePpm: number): number {
  if (netMicros === 0 || sharePpm === WHOLE_SHARE_PPM) return netMicros;
  if (sharePpm === 0) return AMOUNT_MAX_MICROS;
  const share = BigInt(sharePpm);
  return Math.min(Number((BigInt(netMicros) * WHOLE + share - 1n) / share), AMOUNT_MAX_MICROS);
}

/**
 * The publisher's part of a charge that moves a win's balance. It is the change in the net balance, so refunds in any
 * pieces take back exactly what was paid out.
 */
export function payoutNanosOf(balanceBeforeNanos: bigint, chargeNanos: bigint, sharePpm: number): bigint {
  return netOf(balanceBeforeNanos + chargeNanos, sharePpm) - netOf(balanceBeforeNanos, sharePpm);
}

interface Floored {
  floor?: number;
}

/** The auction with no floor under this one, a bid's own included. It is the same object if none was. */
export function withLeastFloor<Request extends Floored & { bids: object[] }>(
  request: Request,
  leastMicros: number,
): Request {
  const isUnder = ({ floor }: Floored): boolean => floor !== undefined && toMicros(floor) < leastMicros;
  if (leastMicros === 0 || ![{ floor: request.floor ?? 0 }, ...request.bids].some(isUnder)) return request;
  const floor = fromMicros(leastMicros);
  const bids = request.bids.map((bid) => (isUnder(bid) ? { ...bid, floor } : bid));
  return { ...request, floor: Math.max(request.floor ?? 0, floor), bids };
}
