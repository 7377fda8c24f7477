import type { TObject } from '@sinclair/typebox';
import type { SampleBuilder } from '../samples/builder.js';
import type { LogLayout } from '../samples/layout.js';
import type { Samples } from '../samples/table.js';
import type { BidTable } from './bid-table.js';
import type { Curves, Sides } from './curves.js';
import type { Game } from './game.js';
import type { Learner, ModelArtifact } from './learner.js';
import type { SaleRules } from './sale.js';
import type { BaseSettings } from './settings.js';

export interface BaseRequest {
  id: string;
  expiresAt?: string;
  /** Whose inventory is sold. */
  publisher?: string;
  /** How many impressions a win stands for, where prices are by the thousand. */
  impressions?: number;
  /** The weights of ranked slots. */
  positions?: number[];
  /** Who is shown campaigns' ads. */
  user?: string;
  bids: {
    bidder: string;
    id?: string;
    seat?: string;
    deal?: string;
    campaign?: string;
    item?: string;
    quality?: unknown;
  }[];
  idleAds?: IdleAd[];
}

/** A campaign's ad that an auction called for, and that made no bid. */
export interface IdleAd {
  bidder: string;
  campaign: string;
  item: string;
  reason: string;
}

export interface BaseWinner {
  bidder: string;
  bid?: string;
  payment: number;
}

/** What an auction offered and what it gave out, in the format's own units: slots, units, items or quantity. */
export interface Fill {
  slots: number;
  filled: number;
}

export interface ClearingContext<Settings, Model, Inference> {
  settings: Settings;
  /** Null before the first promotion, and in the holdout. */
  model: Model | null;
  /** From 0 to 1: how hard the model presses, in a format that `softens`. Without it, as hard as it learned to. */
  strength?: number;
  /** What the format's `infer` returned for this auction. */
  inference?: Inference;
  /** The reserve that was quoted for this auction. Sure to be given only where the format `needsQuote`. */
  quotedReserveMicros?: number;
  /** The market's own secret, from which any draw is derived, so that callers cannot foresee it. */
  secret: string;
  nowMs: number;
  /** Other auctions are waiting, so a format throws `LongSearch` rather than search for long. */
  isHurried?: boolean;
}

/** Asks for the auction to be cleared again where nothing waits for it. Its model's network is not loaded there. */
export class LongSearch extends Error {}

export interface Clearing<Trace = unknown> {
  /** The answer, less `id`, `model` and `holdout`. */
  outcome: { winners: BaseWinner[] };
  /** Plain JSON, stored with every auction and so kept small: what `explain` and `addSamples` need. */
  trace: Trace;
  /** The sum of the payments. */
  revenueMicros: bigint;
  /** What a model tries to raise, and its gain is measured in: profit to a seller, minus total cost to a buyer. */
  gainMicros: number;
  /** The auction's signal as given, which places it in a report's band. */
  signal?: number;
}

/** A stored auction, as its format reads it back. */
export interface PastAuction<Settings, Request, Trace> {
  request: Request;
  trace: Trace;
  /** The settings that were in force. */
  settings: Settings;
  holdout: boolean;
  /** The reserve quoted for this auction, under which bidders may have stayed silent. */
  quotedReserveMicros: number | null;
  /** For a format that `explainsByModel`. Null where no model cleared it, and absent where the model was not read. */
  clearedBy?: { model: unknown; strength: number; hasNetwork: boolean } | null;
}

/** Why each bid won or lost, in the order of the request and then of its idle ads, beside whatever else the format can say. */
export interface Explanation {
  bids: { bidder: string; won: boolean; reason: string }[];
}

/** When an auction's reserves are set. Without it, a model that follows the time prices for no hour in particular. */
export interface Timed {
  atMs?: number;
}

export interface QuoteRequest extends Timed {
  id: string;
  floor?: number;
  cost?: number;
  signal?: number;
  features?: Record<string, string | number>;
}

/** One row of a sample, by the name of each column. Money is in micros. */
export type SampleRow = Record<string, string | number | undefined>;

/** A message that reports the bids of one auction that ran elsewhere. */
export interface SampleMessage<Settings, Message extends { id: string } = { id: string }> {
  /** Includes `id`. */
  schema: TObject;
  rowsOf(message: Message, settings: Settings): SampleRow[];
}

/** The public promise of the seed that one period's lotteries are drawn from. */
export interface Commitment {
  period: string;
  startsAtMs: number;
  endsAtMs: number;
  /** SHA-256 of the seed's bytes. Both are in hex. */
  hash: string;
  /** Null until the period is over. */
  seed: string | null;
}

/** A period's id is its start and its length in seconds, so a change of length never reuses a seed. */
export const PERIOD_PATTERN = /^\d{1,11}-[1-9]\d{0,8}$/;

/** All that the service knows of a kind of auction. Input that cannot be cleared throws a `Problem`. */
export interface Format<
  Settings extends BaseSettings = BaseSettings,
  Request extends BaseRequest = BaseRequest,
  Model = unknown,
  Trace = unknown,
  Inference = unknown,
> {
  /** The values of the `format` setting that it serves. */
  names: readonly string[];
  /** Its own settings, with their defaults. They stand beside the common ones in a market. */
  settingsSchema: TObject;
  /** Rules among settings that a schema cannot state. */
  checkSettings?(settings: Settings): void;
  /** The settings that samples and models depend on, which cannot change once there is data. */
  fixedSettings?: readonly string[];
  /** Why no model with a network may serve under these settings, if none may. */
  obstacleToNetworks?(settings: Settings): string | undefined;
  /** Whether users may upload a signal model of their own, for a refit to build on. */
  takesSignalModel?(settings: Settings): boolean;
  /** Includes `AUCTION_FIELDS`. */
  requestSchema: TObject;
  /** Rules that the schema cannot state. It may fill in what was left out. */
  checkRequest?(request: Request): void;
  outcomeSchema: TObject;

  /** Runs the model's network for many auctions at once. Called only for an artifact that has one. */
  infer?(requests: (Request & Timed)[], model: Model, settings: Settings): Promise<Inference[]>;
  /** Whether its reserves depend on the time, so that an auction must keep that of its quote. */
  followsTime?(model: Model): boolean;
  /** Must have finished before `clear` is called without `isHurried`. */
  loadSolver?(): Promise<void>;
  /** Whether clearing it may take the solver, and so minutes. */
  needsSolver?(request: Request): boolean;
  clear(request: Request, context: ClearingContext<Settings, Model, Inference>): Clearing<Trace>;
  quoteMicros?(request: QuoteRequest, context: ClearingContext<Settings, Model, Inference>): Promise<number>;
  /** Whether the outcome depends on having been quoted, so that the quote must be read before clearing. */
  needsQuote?(request: Request, model: Model, settings: Settings): boolean;
  /** Whether a quote, if there was one, may hold the auction to another reserve than its own fields give. */
  mayDifferFromQuote?(request: Request, model: Model, settings: Settings): boolean;
  sale: SaleRules<Settings, Request>;
  /** Whether no model can clear this auction. It is then cleared without one, and is no part of the experiment. */
  isExempt?(request: Request): boolean;
  /** Whether `clear` heeds a strength. Where it does not, the strength is the share of auctions that get the model. */
  softens?(settings: Settings): boolean;
  /** Whether the bids were made for this model, so that clearing them under another shows nothing. */
  bidsAnswerModel?(request: Request, settings: Settings): boolean;
  /** `inDetail` adds what a person asks of one auction, and takes too long for many: who beat whom, and what would have won. */
  explain(auction: PastAuction<Settings, Request, Trace>, inDetail?: boolean): Explanation;
  /**
   * When `explain` says more with the model that cleared the auction. It takes the model without its network, and
   * `in-detail` takes only one that has none.
   */
  explainsByModel?: 'always' | 'in-detail';
  /** Whether the detail comes from clearing the auction many times over, which is slow even for a small one. */
  explainsByTrials?: boolean;
  /** The request with the bids that autobidders made in it, where the stored one lacks them. */
  asCleared?(request: Request, trace: Trace): Request;
  /** A time in the period whose seed drew this outcome, which may have ended before the auction was stored. */
  drawnAtMs?(outcome: Clearing['outcome']): number | undefined;
  bidTable: BidTable<PastAuction<Settings, Request, Trace>>;
  fill(request: Request, winners: BaseWinner[], settings: Settings): Fill;
  /** Each winner's place among the request's bids. Needed where a bid can name a seat or a deal, or a bidder can win twice. */
  winningBids?(trace: Trace): number[];
  /** The chance of a click that the request stated for one of the winners. */
  clickChance?(auction: PastAuction<Settings, Request, Trace>, winner: number): number;
  /** For a format that draws lotteries: the commitment of one period, or of those around now, newest first. */
  commitments?(context: { settings: Settings; secret: string; nowMs: number }, period?: string): Commitment[];

  logLayout(settings: Settings): LogLayout;
  /** Absent where samples come only as CSV. */
  sampleMessage?: SampleMessage<Settings>;
  /** For a format whose auctions without bids are samples too: the column that is empty in their one row. */
  priceColumn?: string;
  /**
   * Turns a live auction into rows. `addRow` starts one and fills the auction, time and bidder columns. `place` is
   * that of the bid in the request, and ties the row to the bid's win. It is left out for a part of a bid that lost.
   */
  addSamples(
    auction: PastAuction<Settings, Request, Trace>,
    builder: SampleBuilder,
    addRow: (bidder: string | undefined, place?: number) => void,
  ): void;

  /** By name. A format without learners has no refits. */
  learners: Record<string, Learner<Settings, Model>>;
  defaultLearner(settings: Settings): string | undefined;
  /** Throws an `invalid-model` problem for an artifact that it cannot serve. */
  loadModel(artifact: ModelArtifact): Promise<Model>;
  /** The model as it prices when it tries nothing out, for a price list. Absent where models run no experiment. */
  withoutExperiment?(model: Model): Model;
  /** The auctions whose bids would have been the same under another model, if any. Absent where that is all. */
  replayable?(samples: Samples, settings: Settings): Samples | undefined;
  /** What a preview draws of two models. */
  curves?(samples: Samples, settings: Settings, models: Sides<Model | null>): Promise<Curves>;
  /** The `gainMicros` of each sampled auction, had this model cleared it. */
  replay(samples: Samples, settings: Settings, model: Model | null): Promise<Float64Array>;
  /** The sampled auctions under this model, for an audit to search for misreports. */
  game(samples: Samples, settings: Settings, model: Model | null): Game | Promise<Game>;
}

/** The types that a format works with, as in `TypesOf<typeof bundlesFormat>['settings']`. */
export type TypesOf<Served> =
  Served extends Format<infer Settings, infer Request, infer Model, infer Trace, infer Inference>
    ? { settings: Settings; request: Request; model: Model; trace: Trace; inference: Inference }
    : never;
