import { hashText } from '../../core/base/hash.js';
import { Problem } from '../../core/base/problem.js';
import type { BaseRequest, Format } from '../../core/contracts/format.js';
import { formatNamed } from '../../core/formats/registry.js';
import { Batcher } from '../../platform/runtime/batcher.js';
import { Calendar } from './calendar.js';
import type { LoadedModel } from './model-store.js';
import type { MarketSettings } from './settings.js';

/** How an auction stood to the model in service. The numbers are stored. */
export const ARM = { noModel: 0, model: 1, holdout: 2, shadow: 3 } as const;

/** What an auction is cleared under. */
export interface Terms {
  arm: number;
  /** The version in service, or 0. */
  version: number;
  /** Null without a model and in the holdout. In the shadow arm it is run but not served. */
  model: unknown;
  /** What another thread loads the same model from. */
  parameters?: unknown;
  /** Present once the auction's quote has been read. */
  quotedReserveMicros?: number;
  /** Present when that model has a network. */
  inferences?: Batcher<BaseRequest, unknown>;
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
  readonly calendar: Calendar;
  readonly format: Format;
  private readonly usualTerms: Terms;
  private readonly holdoutTerms: Terms;
  private readonly holdoutSeed: number;

  /** `loaded` is a problem when the active model could not be opened. */
  constructor(
    row: MarketRow,
    readonly settings: MarketSettings,
    readonly loaded: LoadedModel | Problem | null,
  ) {
    Object.assign(this, row);
    this.format = formatNamed(settings.format);
    this.calendar = new Calendar(settings.timeZone);
    const model = loaded instanceof Problem ? null : loaded;
    this.usualTerms = this.termsWith(model ? (settings.shadow ? ARM.shadow : ARM.model) : ARM.noModel, model);
    this.holdoutTerms =
      this.usualTerms.arm === ARM.model ? this.termsWith(ARM.holdout, model) : this.usualTerms;
    this.holdoutSeed = hashText(row.secret);
  }

  nowMs(): number {
    return timeOf(this).getTime();
  }

  /** The draw depends on the id alone, so a retry on any replica falls on the same side of the holdout. */
  termsFor(auctionId: string): Terms {
    const terms = this.dryRunTerms();
    return hashText(auctionId, this.holdoutSeed) < this.settings.holdout * 2 ** 32
      ? this.holdoutTerms
      : terms;
  }

  dryRunTerms(): Terms {
    if (this.loaded instanceof Problem) throw this.loaded;
    return this.usualTerms;
  }

  termsWith(arm: number, loaded: LoadedModel | null): Terms {
    const model = arm === ARM.holdout ? null : (loaded?.model ?? null);
    const inferences =
      model !== null && loaded?.hasNetwork
        ? new Batcher((requests: BaseRequest[]) => this.format.infer!(requests, model, this.settings))
        : undefined;
    return { arm, version: loaded?.version ?? 0, model, parameters: loaded?.parameters, inferences };
  }
}
