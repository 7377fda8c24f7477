/** What a bid says beyond one price for any number of units. */
import { toMicros } from '../../../base/money.js';
import { invalid } from '../../../base/problem.js';
import { checkPackages } from './packages.js';
import type { ProcurementBid, ProcurementRequest } from './request.js';

/** An order of `from` up to `to` units costs this price for every unit, and the fixed charge once. */
export interface Tier {
  from: number;
  to: number;
  priceMicros: number;
  fixedMicros: number;
}

/** Whether all that a bid offers is taken, or none of it. */
function isWhole(bid: ProcurementBid): boolean {
  return bid.lumpSum !== undefined || bid.package !== undefined;
}

export function checkTerms({ bids }: ProcurementRequest): void {
  for (let at = 0; at < bids.length; at++) {
    const { price, lumpSum, minQuantity, discounts } = bids[at];
    if (!isWhole(bids[at])) {
      if (price === undefined) throw invalid(`bids[${at}].price is required, or else lumpSum`);
    } else if ((price ?? minQuantity ?? discounts) !== undefined)
      throw invalid(
        `bids[${at}].${lumpSum === undefined ? 'package' : 'lumpSum'} cannot go with price, minQuantity or discounts`,
      );
    if (!discounts) continue;
    let before = minQuantity ?? 0;
    for (const discount of discounts) {
      if (discount.minQuantity <= before)
        throw invalid(`bids[${at}].discounts must each have a higher minQuantity than the price before`);
      before = discount.minQuantity;
    }
  }
  checkPackages(bids);
}

export function hasTiers(bid: ProcurementBid): boolean {
  const { minQuantity = 0, fixedCharge = 0, discounts } = bid;
  return isWhole(bid) || minQuantity > 1 || fixedCharge > 0 || !!discounts?.length;
}

/** The orders that a bid accepts, up to `capacity` units, smallest first. None if its minimum is above that. */
export function tiersOf(bid: ProcurementBid, capacity: number): Tier[] {
  const { lumpSum = 0, price = 0, minQuantity = 1, fixedCharge = 0, discounts = [] } = bid;
  if (isWhole(bid)) {
    const fixedMicros = toMicros(lumpSum) + toMicros(fixedCharge);
    return [{ from: capacity, to: capacity, priceMicros: 0, fixedMicros }];
  }
  return [{ minQuantity, price, fixedCharge }, ...discounts]
    .map((tier, at) => ({
      from: Math.max(1, tier.minQuantity),
      to: Math.min(capacity, (discounts.at(at)?.minQuantity ?? Infinity) - 1),
      priceMicros: toMicros(tier.price),
      fixedMicros: toMicros(tier.fixedCharge ?? fixedCharge),
    }))
    .filter(({ from, to }) => from <= to);
}

export function tierAt(tiers: Tier[], quantity: number): Tier | undefined {
  return tiers.find(({ from, to }) => from <= quantity && quantity <= to);
}

export function quotedMicros({ priceMicros, fixedMicros }: Tier, quantity: number): number {
  return priceMicros * quantity + fixedMicros;
}

/** The orders whose price, with its fixed charge spread over them, is within a limit for a unit. */
export function tiersWithin(tiers: Tier[], limitMicros: number, unitsMax = Infinity): Tier[] {
  return tiers.flatMap((tier) => {
    const roomMicros = limitMicros - tier.priceMicros;
    if (roomMicros < 0) return [];
    const from = Math.max(tier.from, tier.fixedMicros && Math.ceil(tier.fixedMicros / roomMicros));
    const to = Math.min(tier.to, unitsMax);
    return from <= to ? [{ ...tier, from, to }] : [];
  });
}

/** The highest that each supplier states, so that bids which were placed apart never contradict each other. */
export function supplierChargesOf(bids: ProcurementBid[]): Map<string, number> {
  const chargesMicros = new Map<string, number>();
  for (const { bidder, supplierCharge } of bids)
    if (supplierCharge)
      chargesMicros.set(bidder, Math.max(toMicros(supplierCharge), chargesMicros.get(bidder) ?? 0));
  return chargesMicros;
}

export function limitsSuppliers({
  maxSuppliers,
  maxShare = 1,
}: {
  maxSuppliers?: number;
  maxShare?: number;
}): boolean {
  return maxSuppliers !== undefined || maxShare < 1;
}

export function hasTerms(request: ProcurementRequest): boolean {
  return (
    limitsSuppliers(request) ||
    request.lots.some(limitsSuppliers) ||
    request.bids.some((bid) => hasTiers(bid) || bid.supplierCharge)
  );
}

/** Rounded down. The allowance is for 0.29 * 100, which is 28.999999999999996. */
export function unitsInShare(quantity: number, share = 1): number {
  return Math.floor(quantity * share * (1 + 1e-14));
}
