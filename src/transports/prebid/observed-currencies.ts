import { LIMITS } from '../../core/base/limits.js';
import { invalid } from '../../core/base/problem.js';
import type { RateOf } from '../../core/formats/single-price/first-price/imported-floors.js';
import type { Observation } from '../../core/formats/single-price/first-price/observation.js';
import { mapInTurns } from '../../platform/runtime/turns.js';

/**
 * Converts every amount. A bid in a currency with no rate is left out. A floor or revenue in one refuses a server's
 * request, which can be sent again, and is left out of a page's, which cannot.
 */
export async function inMarketCurrency(
  sent: Observation[],
  marketCurrency: string,
  rateOf: RateOf,
  isTrusted: boolean,
): Promise<{ observations: Observation[]; bidsLeftOut: number }> {
  let bidsLeftOut = 0;
  const observations = await mapInTurns(sent, (observation, at) => {
    const { currency: own = marketCurrency, floor, ownFloor, revenue } = observation;
    const convert = (amount: number | undefined, currency = own): number | undefined => {
      const rate = rateOf(currency.toUpperCase());
      return amount === undefined || rate === undefined
        ? undefined
        : Math.min(amount * rate, LIMITS.amountMax);
    };
    if (isTrusted && convert(1) === undefined) {
      throw invalid(
        `observations[${at}].currency must be the market's, ${marketCurrency}, or have a rate in PUT /v1/currency-rates`,
      );
    }
    const bids = observation.bids.flatMap(({ bidder, price: asSent, currency }) => {
      const price = convert(asSent, currency);
      return price === undefined ? [] : { bidder, price };
    });
    bidsLeftOut += observation.bids.length - bids.length;
    return {
      ...observation,
      bids,
      floor: convert(floor),
      ownFloor: convert(ownFloor),
      revenue: convert(revenue),
    };
  });
  return { observations, bidsLeftOut };
}
