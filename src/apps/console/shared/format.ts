import type { ReactNode } from 'react';
import type { components, operations } from '../../client/index.js';
import type { Answer } from './api.js';
import type { Field, FieldGroup } from './fields.js';
import type { SaleFormat } from './sale-format.js';

export type Market = Answer<'/v1/markets/{market}'>;
export type FormatName = NonNullable<components['schemas']['CommonSettings']['format']>;
export type AuctionRequest = operations['Previews_whatIf']['requestBody']['content']['application/json'];

/** What every format says of an auction's bids. Each format's view knows the rest of its own. */
export interface ExplainedAuction {
  bids: { bidder: string; won: boolean; reason: string }[];
  winners: object[];
}

export interface OutcomeProps<Request = AuctionRequest, Explained = ExplainedAuction> {
  auction: Explained;
  request: Request;
}

/** A number that a what-if may change, and where it lies in a bid or an auction. */
export interface Editable {
  label: string;
  unit: 'money' | 'whole' | 'number';
  path: (string | number)[];
}

/** All that the console knows of one value of the `format` setting. */
export interface ConsoleFormat<Request = AuctionRequest, Explained = ExplainedAuction> {
  label: string;
  about: string;
  words: typeof SELLING;
  /** The settings that say what is sold. */
  fields: Field[];
  /** Further settings, which a new market can do without. */
  groups?: FieldGroup[];
  /** Absent where the format has no models. */
  learning?: {
    /** The settings that hold a model in check. */
    guardRails: Field[];
    /** Whether old bids can show what a model would earn. */
    isReplayable: boolean;
    log(market: Market): {
      /** What a bid log must hold, as a sentence. */
      about: string;
      /** The words for its columns, beside those of every log. */
      columns: Record<string, string>;
      /** Its own read options, with the words for each value. */
      options?: Record<string, { label: string; values: Record<string, string> }>;
    };
  };
  takesCampaigns?: boolean;
  sellsByOpenRtb?: boolean;
  sale: SaleFormat;

  /** Why each bid won or lost, and what set the price. */
  Outcome(this: void, props: OutcomeProps<Request, Explained>): ReactNode;
  editables(market: Market, request: Request): { auction: Editable[]; bid: Editable[] };
  /** Something to start a what-if from, in a market that has had no auction. */
  example(market: Market): Request;
  /** A stored auction as a what-if should send it, where that is not as it first came. */
  asCleared?(request: Request, auction: Explained): Request;
}

/** How the console speaks of a market whose owner sells. */
export const SELLING = {
  auctions: 'Auctions',
  /** What was billed. */
  total: 'Revenue',
  /** What models added, once buyers had reacted. */
  added: 'Money added',
  bidders: 'buyers',
  /** Said of those who are billed about the same every day. */
  atCeiling: 'Seem to run out of budget',
  /** What a model gains before buyers react. */
  gain: 'Gain at unchanged bids',
  /** The share of auctions with a winner. */
  sold: 'Sell-through',
  earn: 'earn',
  earned: 'earned',
  /** Turns a gain into the amount that `earn` speaks of. */
  gainSign: 1,
};

export function editable(label: string, unit: Editable['unit'], ...path: Editable['path']): Editable {
  return { label, unit, path };
}

/** Two bidders, who bid around 3 and 2. */
export function exampleBids<Bid>(bidAt: (price: number) => Bid): (Bid & { bidder: string })[] {
  return [3, 2].map((price, place) => ({ bidder: `Bidder ${place + 1}`, ...bidAt(price) }));
}
