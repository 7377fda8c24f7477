import type { WithFloors } from '../../core/formats/single-price/first-price/learners.js';
import type { FloorParameters } from '../../core/formats/single-price/first-price/model.js';
import { Problem } from '../../core/base/problem.js';
import { singlePriceFormat } from '../../core/formats/single-price/format.js';
import type { Settings } from '../../core/formats/single-price/terms/request.js';
import type { Market } from '../../service/markets/market.js';
import type { MarketSettings } from '../../service/markets/settings.js';

export function singlePriceSettingsOf({ format, settings }: Market): MarketSettings & Settings {
  if (format.names === singlePriceFormat.names) return settings;
  throw new Problem('wrong-state', `a ${settings.format} market has no first-price floors`);
}

/** The first-price floors in service. A model in shadow mode serves none. */
export function floorsOf(market: Market): FloorParameters | undefined {
  const model = market.dryRunTerms().model as WithFloors | null;
  return market.settings.shadow ? undefined : model?.floors?.parameters;
}
