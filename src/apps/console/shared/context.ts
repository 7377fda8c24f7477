import { type Context, createContext, use } from 'react';
import type { Answer } from './api.js';
import type { ConsoleFormat, Market } from './format.js';

export type Session = Answer<'/v1/session'>;

export const SessionContext = createContext<Session | null>(null);
export const MarketContext = createContext<MarketTools | null>(null);

export function useIsAdmin(): boolean {
  return provided(SessionContext).rights.includes('admin');
}

export interface MarketTools {
  market: Market;
  format: ConsoleFormat;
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

export function useMarket(): MarketTools {
  return provided(MarketContext);
}

function provided<Value>(context: Context<Value | null>): Value {
  const value = use(context);
  if (value === null) throw new Error('this component is outside its provider');
  return value;
}
