import { type Context, createContext, use } from 'react';
import type { Answer } from './api.js';
import type { ConsoleFormat, Market } from './format.js';

export type Session = Answer<'/v1/session'>;

export const SessionContext = createContext<Session | null>(null);
export const MarketContext = createContext<MarketTools | null>(null);

export type Right = 'admin' | 'auction' | 'bid';

export function useSession(): Session {
  return provided(SessionContext);
}

export function useHas(right: Right): boolean {
  return useSession().rights.some((held) => held === right || held === 'admin');
}

export function useIsAdmin(): boolean {
  return useHas('admin');
}

/** Which side a key is limited to, if it lists bidders or publishers. */
export type Party = 'bidders' | 'publishers' | undefined;

export function partyOf({ bidders, publishers }: Session): Party {
  return bidders ? 'bidders' : publishers && 'publishers';
}

export function useParty(): Party {
  return partyOf(useSession());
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
  /** To the last digit. */
  price: (amount: number | string) => string;
  /** Adds what a price buys, as in "Pays per click", unless that is one sale. */
  perUnit: (words: string) => string;
}

export function useMarket(): MarketTools {
  return provided(MarketContext);
}

function provided<Value>(context: Context<Value | null>): Value {
  const value = use(context);
  if (value === null) throw new Error('this component is outside its provider');
  return value;
}
