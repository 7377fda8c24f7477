import { Problem } from '../../core/base/problem.js';
import { withFields } from '../../core/base/with-fields.js';
import { floorToTellMicros, singlePriceFormat } from '../../core/formats/single-price/format.js';
import type { Auction } from '../../core/formats/single-price/terms/request.js';
import { isMarketOf, type MarketOf, type TermsOf } from '../../service/markets/market-of.js';
import { isServed } from '../../service/markets/arms.js';
import { type Market } from '../../service/markets/market.js';
import type { ImpAuction } from './sale/imp-auctions.js';

export type ExchangeMarket = MarketOf<typeof singlePriceFormat>;

export function exchangeMarketOf(market: Market): ExchangeMarket {
  if (isMarketOf(market, singlePriceFormat)) return market;
  throw new Problem(
    'wrong-state',
    `OpenRTB needs a market of format ${singlePriceFormat.names.join(', ')}, not ${market.settings.format}`,
  );
}

/** The floor that an imp's auction will hold each bidder to, in the order of the names. */
export async function floorsToTellMicros(
  market: ExchangeMarket,
  { auction }: ImpAuction,
  terms: TermsOf<typeof singlePriceFormat>,
  bidders: string[],
): Promise<number[]> {
  const hasModel = isServed(terms.arm);
  const asIfBid = (): Auction =>
    withFields(auction, { bids: bidders.map((bidder) => ({ bidder, price: 0 })) });
  const [signals] =
    hasModel && terms.inferences
      ? await terms.inferences.submit([withFields(asIfBid(), { atMs: terms.atMs })])
      : [];
  const { settings, secret } = market;
  const [model, nowMs] = [hasModel ? terms.model : null, market.nowMs()];
  return bidders.map((bidder, at) =>
    floorToTellMicros(auction, bidder, {
      settings,
      model,
      strength: terms.strength,
      inference: signals?.subarray(at, at + 1),
      secret,
      nowMs,
    }),
  );
}
