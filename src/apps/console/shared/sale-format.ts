import type { ReactNode } from 'react';
import type { Answer } from './api.js';
import type { Path } from './paths.js';

export type Sale = Answer<'/v1/markets/{market}/sales/{sale}'>;

/** One of a sale's auctions, with the fields of its format. */
export type Lot<Fields = object> = Sale['auctions'][number] & Fields & { features?: Record<string, unknown> };

export type Price = (amount: number) => string;

export interface BidFieldsProps<Fields> {
  lot: Lot<Fields>;
  /** The bundles or attributes that a bid gives a number for. */
  asked: string[];
  /** Gives the props of the form's field for a part of the bid. */
  at: <Value>(...path: Path) => {
    value: Value;
    onChange: (value: unknown) => void;
    error: string | undefined;
  };
}

/** A row of a sale's results. Those of its cells that are empty are left out. */
export interface ResultRow extends Record<string, unknown> {
  auction: string;
  result: string;
  bidder?: string;
  payment?: number;
}

/** What the console knows of a format's sales. `Bid` is a bid as its form holds it. */
export interface SaleFormat<Bid extends object = object, Fields = object> {
  words: typeof SALE_WORDS;
  /** The words for each column of a catalogue, beside the lot's number. */
  catalogueColumns: Record<string, string>;
  catalogueExample: string;
  /** What a lot holds, where that is more than one thing. */
  offerOf?(lot: Lot<Fields>): string;
  emptyBid(lot: Lot<Fields>): Bid;
  BidFields(this: void, props: BidFieldsProps<Fields>): ReactNode;
  /** Messages by the name of a field. */
  check?(bid: Bid, asked: string[]): Record<string, string | false>;
  /** The bid as it is sent, where that is not as it was typed. */
  bodyOf?(bid: Bid): Bid;
  describeBid(bid: Bid, price: Price): string;
  /** Whether some of its prices are on the wrong side of the reserve. */
  missesReserve(bid: Bid, reserve: number): boolean;
  bidOfResult(row: ResultRow): Bid;
  /** What a winner gets, where that may be a part of the lot. */
  winningsOf?(row: ResultRow): string | undefined;
  hasAward?: boolean;
}

export const SALE_WORDS = {
  sales: 'Sales',
  sale: 'sale',
  bid: 'bid',
  bidder: 'Bidder',
  reserve: 'Reserve',
  payment: 'Pays',
  missedReserve: 'A price below the reserve cannot win.',
};
