import { hashText } from '../../core/base/hash.js';
import { Problem } from '../../core/base/problem.js';
import type { BaseRequest, Format, Timed } from '../../core/contracts/format.js';
import { formatNamed } from '../../core/formats/registry.js';
import type { ImportedFloors } from '../../core/formats/single-price/first-price/imported-floors.js';
import type { Plan } from '../../core/learning/experiments/controller.js';
import type { Strength } from '../../core/learning/experiments/totals.js';
import { Batcher } from '../../platform/runtime/batcher.js';
import { ARM, ARMS_AT, isHeldOut, isServed, strengthOf } from './arms.js';
import { Calendar } from './calendar.js';
import type { LoadedModel } from './model-store.js';
import type { MarketSettings } from './settings.js';

/** What an auction is cleared under. */
export interface Terms {
  arm: number;
  /** The version in service, or 0. */
  version: number;
  /** Null without a model and in the holdout. In the shadow arm it is run but not served. */
  model: unknown;
  /** How hard the model presses on this auction. */
  strength: Strength;
  /** What another thread loads the same model from. */
  parameters?: unknown;
  /** Present once the auction's quote has been read. */
  quotedReserveMicros?: number;
  /** Present when that model has a network. */
  inferences?: Batcher<BaseRequest & Timed, unknown>;
  /** Present when that model follows the time. It is fixed here, so that bidders are held to what they were told. */
  atMs?: number;
  /** For a what-if on a stored auction: that one's time. Its draws are past, so they may be made again. */
  repeatsMs?: number;
  /** For a sale that is closing, which alone may store the ids that it holds. */
  isOfSale?: boolean;
  /** For any other auction with such an id. */
  refusal?: Problem;
}

export interface MarketRow {
  id: number;
  name: string;
  revision: number;
  settingsVersion: number;
  activeModel: number | null;
  secret: string;
  /** Set for a market whose time stands still until it is moved. */
  clock: Date | null;
  /** By publisher, and under `''` for the whole market. Null without any. */
  importedFloors?: Record<string, ImportedFloors> | null;
}

/** What the totals by bidder show over the last four weeks. */
export interface BuyerCounts {
  /** Whether enough of the bids come from bidders who return on other days. */
  recur: boolean;
  /** Those who bid on several days, and among them those who ran out of budget on the last day and those who have stopped. */
  regular: number;
  atCeiling: number;
  left: number;
}

/** Stored on the market's row. */
export interface ExperimentState {
  /** The day on which it was last brought up to date. */
  day: number;
  plan: Plan;
  buyers?: BuyerCounts;
  /** The counts at the end of each recent day. */
  pastBuyers?: [day: number, atCeiling: number, left: number][];
}

/** The one source of a market's time. In SQL it is `market_time`. */
export function timeOf({ clock }: Pick<MarketRow, 'clock'>): Date {
  return clock ?? new Date();
}

/** A market as this replica serves it. Any change makes a new one. */
export class Market implements MarketRow {
  readonly id!: number;
  readonly name!: string;
  readonly revision!: number;
  readonly settingsVersion!: number;
  readonly activeModel!: number | null;
  readonly secret!: string;
  readonly clock!: Date | null;
  readonly importedFloors: MarketRow['importedFloors'];
  readonly calendar: Calendar;
  readonly format: Format;
  /** Where the experiment has put the whole market for now. */
  readonly strength: Strength;
  /** The share of auctions that go without the model at that strength. */
  readonly holdoutShare: number;
  readonly hasLearners: boolean;
  private readonly softens: boolean;
  private readonly usualTerms: Terms;
  private readonly holdoutTerms: Terms;
  private readonly holdoutSeed: number;

  /** `loaded` is a problem when the active model could not be opened. */
  constructor(
    row: MarketRow,
    readonly settings: MarketSettings,
    readonly loaded: LoadedModel | Problem | null,
    readonly experiment: ExperimentState | null = null,
  ) {
    Object.assign(this, row);
    this.format = formatNamed(settings.format);
    this.calendar = new Calendar(settings.timeZone);
    const model = loaded instanceof Problem ? null : loaded;
    this.hasLearners = Object.keys(this.format.learners).length > 0;
    this.softens = this.format.softens?.(settings) ?? false;
    this.strength = this.isExperimenting ? (experiment?.plan.strength ?? 1) : 1;
    const servedShare = this.softens ? Math.sign(this.strength) : this.strength;
    this.holdoutShare = servedShare === 1 ? settings.holdout : 1 - servedShare * (1 - settings.holdout);
    const { served = ARM.model, held } = ARMS_AT[this.strength];
    this.usualTerms = this.termsWith(model ? (settings.shadow ? ARM.shadow : served) : ARM.noModel, model);
    this.holdoutTerms = isServed(this.usualTerms.arm) ? this.termsWith(held, model) : this.usualTerms;
    this.holdoutSeed = hashText(row.secret);
  }

  /** The market with the settings that it once had, and no model in service. */
  asItWas(settingsVersion: number, settings: MarketSettings): Market {
    const { id, name, revision, secret, clock } = this;
    return new Market(
      { id, name, revision, settingsVersion, activeModel: null, secret, clock },
      settings,
      null,
    );
  }

  get isExperimenting(): boolean {
    return this.settings.holdout > 0 && !this.settings.shadow;
  }

  /** How hard the model pressed on an auction in this arm. */
  strengthIn(arm: number): Strength {
    if (!isServed(arm)) return 0;
    return this.softens ? strengthOf(arm) : 1;
  }

  /** The market's imported floors, and the publisher's own. */
  floorsImportedFor(publisher: string | undefined): ImportedFloors[] {
    const all = this.importedFloors;
    const owners = publisher ? [publisher, ''] : [''];
    return all ? owners.filter((owner) => Object.hasOwn(all, owner)).map((owner) => all[owner]) : [];
  }

  nowMs(): number {
    return timeOf(this).getTime();
  }

  /** The draw depends on the id alone, so a retry on any replica falls on the same side of the holdout. */
  termsFor(auctionId: string): Terms {
    const terms = this.dryRunTerms();
    return hashText(auctionId, this.holdoutSeed) < this.holdoutShare * 2 ** 32 ? this.holdoutTerms : terms;
  }

  dryRunTerms(): Terms {
    if (this.loaded instanceof Problem) throw this.loaded;
    const terms = this.usualTerms;
    return terms.atMs === undefined ? terms : { ...terms, atMs: this.nowMs() };
  }

  termsWith(arm: number, loaded: LoadedModel | null): Terms {
    const model = isHeldOut(arm) ? null : (loaded?.model ?? null);
    const inferences =
      model !== null && loaded?.hasNetwork
        ? new Batcher((requests: BaseRequest[]) => this.format.infer!(requests, model, this.settings))
        : undefined;
    const strength = arm === ARM.shadow ? 1 : this.strengthIn(arm);
    return {
      arm,
      version: loaded?.version ?? 0,
      model,
      strength,
      parameters: loaded?.parameters,
      inferences,
      atMs: model !== null && this.format.followsTime?.(model) ? this.nowMs() : undefined,
    };
  }
}
