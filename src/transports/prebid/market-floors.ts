import { Problem } from '../../core/base/problem.js';
import type { FloorParameters } from '../../core/formats/single-price/first-price/model.js';
import { singlePriceFormat } from '../../core/formats/single-price/format.js';
import { isMarketOf, type MarketOf } from '../../service/markets/market-of.js';
import type { Market } from '../../service/markets/market.js';

type SinglePriceMarket = MarketOf<typeof singlePriceFormat>;

function singlePriceMarket(market: Market): SinglePriceMarket {
  if (isMarketOf(market, singlePriceFormat)) return market;
  throw new Problem('wrong-state', `a ${market.settings.format} market has no first-price floors`);
}

export function singlePriceSettingsOf(market: Market): SinglePriceMarket['settings'] {
  return singlePriceMarket(market).settings;
}

/** The first-price floors in service. A model in shadow mode serves none. */
export function floorsOf(market: Market): FloorParameters | undefined {
  const { model } = singlePriceMarket(market).dryRunTerms();
  return market.settings.shadow ? undefined : model?.floors?.parameters;
}
