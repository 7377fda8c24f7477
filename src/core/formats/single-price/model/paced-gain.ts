import { toMicros } from '../../../base/money.js';
import { sum } from '../../../base/statistics.js';
import type { Trace } from '../clearing/clear.js';
import type { Auction } from '../terms/request.js';

/**
 * What a model gains once pacing has answered it. A paced campaign spends its budget whatever clicks cost, so it brings
 * what it does with no model, or nothing if the reserve is above its full price. Only other bids pay more.
 */
export function gainOncePaced(auction: Auction, served: Trace, plain: Trace): number {
  const { bids, positions, cost = 0 } = auction;
  const gainOf = ({ won, paid }: Trace, counts: (place: number) => boolean): number =>
    sum(
      won.map((place, slot) =>
        counts(place)
          ? (positions?.[slot] ?? 1) * ((bids[place].quality ?? 1) * paid[slot] - toMicros(cost))
          : 0,
      ),
    );
  const { reserve = 0 } = served;
  const staysIn = (place: number): boolean => {
    const { price, pacing } = bids[place];
    return (
      pacing !== undefined && toMicros(price) >= pacing * (Array.isArray(reserve) ? reserve[place] : reserve)
    );
  };
  return gainOf(served, (place) => bids[place].pacing === undefined) + gainOf(plain, staysIn);
}
