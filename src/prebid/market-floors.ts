import type { WithFloors } from '../core/first-price/learners.js';
import type { FloorParameters } from '../core/first-price/model.js';
import { Problem } from '../core/problem.js';
import { singleParameterFormat } from '../core/single-parameter/format.js';
import type { Settings } from '../core/single-parameter/request.js';
import type { Market } from '../markets/market.js';
import type { MarketSettings } from '../markets/settings.js';

export function singlePriceSettingsOf({ format, settings }: Market): MarketSettings & Settings {
  if (format.names === singleParameterFormat.names) return settings;
  throw new Problem('wrong-state', `a ${settings.format} market has no first-price floors`);
}

/** The first-price floors in service. A model in shadow mode serves none. */
export function floorsOf(market: Market): FloorParameters | undefined {
  const model = market.dryRunTerms().model as WithFloors | null;
  return market.settings.shadow ? undefined : model?.floors?.parameters;
}
