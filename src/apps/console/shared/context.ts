import { createContext, use } from 'react';
import type { Answer } from './api.js';
import { FORMATS, type FormatWords } from './formats.js';
import { formatAxisMoney, formatMoney, formatPrice } from './text.js';

export type Session = Answer<'/v1/session'>;
export type Market = Answer<'/v1/markets/{market}'>;

export const SessionContext = createContext<Session | null>(null);
export const MarketContext = createContext<Market | null>(null);

export function useIsAdmin(): boolean {
  return use(SessionContext)!.rights.includes('admin');
}

export interface MarketTools {
  market: Market;
  format: FormatWords;
  /** The path parameters of the market's routes. */
  path: { market: string };
  /** The console's address of one of the market's pages. */
  href: (page: string) => string;
  /** Rounded for reading. */
  money: (amount: number | string) => string;
  axisMoney: (amount: number) => string;
  /** To the last millionth. */
  price: (amount: number | string) => string;
}

export function toolsFor(market: Market): MarketTools {
  return {
    market,
    format: FORMATS[market.format!],
    path: { market: market.name },
    href: (page) => `/markets/${market.name}/${page}`,
    money: (amount) => formatMoney(amount, market.currency!),
    axisMoney: (amount) => formatAxisMoney(amount, market.currency!),
    price: (amount) => formatPrice(amount, market.currency!),
  };
}

export function useMarket(): MarketTools {
  return toolsFor(use(MarketContext)!);
}
