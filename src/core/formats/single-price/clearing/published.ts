// A reserve that bidders were told is the one that clears, whatever a model would make of the auction by then.
import { toMicros } from '../../../base/money.js';
import { downToStep, priceStepMicrosOf } from '../../../base/price-step.js';
import { type Auction, pricingOf, type Settings } from '../terms/request.js';
import { PublishedRule } from '../terms/rules.js';
import { drawnFloorMicros, type Learned, reserveToTellMicros } from './clear.js';

type Lot = Omit<Auction, 'bids'>;

/**
 * Rounds a learned reserve as a saleroom does: in fives from 100 to 200, in tens up to 1,000, and likewise at every
 * scale. It goes down, since a reserve just above a common bid loses far more than one just below.
 */
export function roundedReserveMicros(exactMicros: number, lot: Lot, settings: Settings): number {
  const digits = String(exactMicros);
  const increment = Math.max(1, 10 ** (digits.length - 2) / (digits[0] === '1' ? 2 : 1));
  const rounded = downToStep(downToStep(exactMicros, increment), priceStepMicrosOf(settings));
  return Math.max(rounded, reserveToTellMicros(lot, '', settings, null));
}

export function publishedAt(reserveMicros: number): Learned {
  const rule = new PublishedRule(reserveMicros);
  return { ranking: { ruleFor: () => rule } };
}

/** Whether the auction may have left out what its quote said of the goods, or added a cost. Its bids are then alike. */
export function mayDifferFromQuote(auction: Auction, settings: Settings, readsFeatures: boolean): boolean {
  const { signal, features, cost, toldFloor, reserve, bids } = auction;
  return (
    (signal === undefined || cost !== undefined || (readsFeatures && features === undefined)) &&
    toldFloor === undefined &&
    reserve === undefined &&
    pricingOf(auction, settings) !== 'first-price' &&
    bids.every((bid) => bid.signal === undefined && bid.features === undefined)
  );
}

/** What stands in place of the model's part, if the auction has a published reserve or strays from its quote. */
export function publishedIn(
  auction: Auction,
  settings: Settings,
  learned: Learned | null,
  quotedMicros: number | undefined,
  readsFeatures: boolean,
): Learned | undefined {
  const told = (by: Learned | null): number => reserveToTellMicros(auction, '', settings, by);
  if (auction.reserve !== undefined) {
    const reserveMicros = toMicros(auction.reserve);
    // A first-price floor that was drawn, and then only rounded, is still a trial of the experiment.
    if (
      learned?.lottery === undefined ||
      reserveMicros !== roundedReserveMicros(told(learned), auction, settings)
    )
      return publishedAt(reserveMicros);
    const drawnMicros = Math.min(reserveMicros, drawnFloorMicros(learned, settings));
    return { ...publishedAt(drawnMicros), lottery: learned.lottery };
  }
  if (!learned || quotedMicros === undefined || quotedMicros === Infinity) return undefined;
  if (!mayDifferFromQuote(auction, settings, readsFeatures)) return undefined;
  if (told(learned) === Math.max(quotedMicros, told(null))) return undefined;
  return { ...publishedAt(quotedMicros), signals: learned.signals };
}
