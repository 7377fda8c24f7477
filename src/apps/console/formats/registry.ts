import type { MarketTools } from '../shared/context.js';
import type { ConsoleFormat, FormatName, Market } from '../shared/format.js';
import { formatAxisMoney, formatMoney, formatPrice } from '../shared/text.js';
import { bundles } from './bundles/format.js';
import { payAsBid, uniformPrice } from './multi-unit/format.js';
import { procurement } from './procurement/format.js';
import { firstPrice, myerson, secondPrice } from './single-price/format.js';

export const FORMATS: Record<FormatName, ConsoleFormat> = {
  myerson,
  'second-price': secondPrice,
  'first-price': firstPrice,
  'pay-as-bid': payAsBid,
  'uniform-price': uniformPrice,
  bundles,
  procurement,
};

export const DEFAULT_FORMAT: FormatName = 'myerson';

const PER_UNIT = { sale: '', click: ' per click', thousand: ' per thousand' };

export function isFormatName(name: string): name is FormatName {
  return Object.hasOwn(FORMATS, name);
}

export function toolsFor(market: Market): MarketTools {
  // The service always sends these. They are optional because requests share their schema.
  const { format = DEFAULT_FORMAT, currency = 'USD', priceUnit = 'sale' } = market;
  return {
    market,
    format: FORMATS[format],
    path: { market: market.name },
    href: (page) => `/markets/${market.name}/${page}`,
    money: (amount) => formatMoney(amount, currency),
    axisMoney: (amount) => formatAxisMoney(amount, currency),
    price: (amount) => formatPrice(amount, currency),
    perUnit: (words) => words + PER_UNIT[priceUnit],
  };
}
