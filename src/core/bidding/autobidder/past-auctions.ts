/** What a buyer knows of auctions that it may not have bid in. */
import { LIMITS } from '../../base/limits.js';
import { toMicros } from '../../base/money.js';

/** All the bids for some units, or only the lowest price that was accepted. */
export type PastAuction =
  { units: number; steps: { priceMicros: number; quantity: number }[] } | { cutOffMicros: number };

/** Fractions such as 0.1 and 0.2 add up to a hair over 0.3. */
const QUANTITY_TOLERANCE = 1e-7;

/**
 * For each of the latest auctions, the lowest bid that would have won each further lot in full. A tie is not counted
 * on, so it is a micro above the bid that it displaces.
 */
export function pricesToBeatIn(
  auctions: PastAuction[],
  { unitCount, lot = 1, floor = 0 }: { unitCount: number; lot?: number; floor?: number },
): number[][] {
  const floorMicros = toMicros(floor);
  return auctions.slice(-LIMITS.pastAuctionsMax).map((auction) => {
    const beating = (priceMicros: number): number => Math.max(floorMicros, priceMicros + 1);
    if ('cutOffMicros' in auction)
      return Array.from({ length: unitCount }, () => beating(auction.cutOffMicros));
    const prices = Array.from({ length: unitCount }, (_, unit) =>
      (unit + 1) * lot > auction.units + QUANTITY_TOLERANCE ? Infinity : floorMicros,
    );
    let [unit, left] = [prices.lastIndexOf(floorMicros), auction.units];
    for (const step of auction.steps.toSorted((one, other) => other.priceMicros - one.priceMicros)) {
      left -= step.quantity;
      while (unit >= 0 && (unit + 1) * lot > left + QUANTITY_TOLERANCE)
        prices[unit--] = beating(step.priceMicros);
    }
    return prices;
  });
}
