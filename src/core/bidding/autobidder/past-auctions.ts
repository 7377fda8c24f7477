/** What a buyer knows of auctions that it may not have bid in. */
import { LIMITS } from '../../base/limits.js';
import { fromMicros, toMicros } from '../../base/money.js';

/** All the bids for some units, or only the lowest price that was accepted. */
export type PastAuction =
  { units: number; steps: { priceMicros: number; quantity: number }[] } | { cutOffMicros: number };

/** Fractions such as 0.1 and 0.2 add up to a hair over 0.3. */
const QUANTITY_TOLERANCE = 1e-7;
/** A grid has at least this many steps under the value, however round the past prices are. */
const STEPS_MIN = 20;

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

/** The largest power of ten that all past prices are multiples of, which is taken for the auction's price step. */
function tickMicrosOf(pricesToBeatMicros: number[], maxValueMicros: number): number {
  const fits = (tick: number): boolean =>
    tick * STEPS_MIN <= maxValueMicros && pricesToBeatMicros.every((price) => price % tick <= 1);
  let tick = 1;
  while (fits(10 * tick)) tick *= 10;
  return tick;
}

/** Prices from `lowest` to `maxValue` in steps of the auction's own, or of the least round multiple of it that fits. */
export function gridFor(
  pricesToBeatMicros: number[][],
  {
    lowest,
    maxValue,
    priceStep,
    stepsMax,
  }: { lowest: number; maxValue: number; priceStep?: number; stepsMax: number },
): { minPrice: number; priceStep: number } {
  const tickMicros = priceStep
    ? toMicros(priceStep)
    : tickMicrosOf(pricesToBeatMicros.flat().filter(Number.isFinite), toMicros(maxValue));
  const fitting = Math.min(stepsMax, Math.floor(LIMITS.autobidderSizeMax / pricesToBeatMicros[0].length)) - 1;
  const least = Math.max(1, toMicros(maxValue - lowest) / tickMicros / fitting);
  const power = 10 ** Math.floor(Math.log10(least));
  const multiple = [1, 2, 5, 10].find((digit) => digit * power >= least)! * power;
  return { minPrice: lowest, priceStep: fromMicros(multiple * tickMicros) };
}
