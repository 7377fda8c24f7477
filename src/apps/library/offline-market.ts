import { randomBytes } from 'node:crypto';
import { Problem } from '../../core/base/problem.js';
import { seededRandom } from '../../core/base/random.js';
import { Amount, checkerFor, Closed } from '../../core/base/schema.js';
import type { Clearing, Format } from '../../core/contracts/format.js';
import type { Fit, FitContext, Learner, ModelArtifact, Verdict } from '../../core/contracts/learner.js';
import type { BaseSettings } from '../../core/contracts/settings.js';
import { checkedOwnSettings, checkedRequest, formatNamed } from '../../core/formats/registry.js';
import { checkedOptions, learnerNamed, refit, REFIT_SEED } from '../../core/learning/refit.js';
import { groupIntoAuctions } from '../../core/samples/merge.js';
import { COLUMN, fillLabel, type SampleRows, type Samples } from '../../core/samples/table.js';
import type { ReadOptions } from '../../files/logs/options.js';
import { readLog } from '../../files/logs/reader.js';

/** `format`, `floor` and the format's own settings, as a market on a server has them. */
export type OfflineSettings = Partial<BaseSettings> & Record<string, unknown>;

export interface LearningOptions {
  /** Without it, the format's default. */
  learner?: string;
  options?: Record<string, unknown>;
  onProgress?: (share: number, stage: string) => void;
}

export type JudgedFit = Fit & { verdict: Verdict };

const checkFloor = checkerFor(Closed({ floor: Amount }));

/** A log's rows as samples that were bid under this pricing rule. */
export function samplesOfLog(rows: SampleRows, pricing: string): Samples {
  fillLabel(rows, COLUMN.pricing, pricing);
  return groupIntoAuctions(rows);
}

/** A market in memory. It clears and learns with the same code as one on a server, and stores nothing. */
export class OfflineMarket {
  readonly format: Format;
  readonly settings: BaseSettings;
  /** Null until a model passes the gate or is loaded. */
  model: unknown = null;
  private inService?: Fit;
  private readonly secret = randomBytes(32).toString('hex');

  constructor(
    { format = 'myerson', floor = 0, ...own }: OfflineSettings = {},
    private readonly learning: LearningOptions = {},
  ) {
    this.format = formatNamed(format);
    this.settings = { ...checkedOwnSettings(this.format, own), ...checkFloor({ floor }), format };
    this.format.checkSettings?.(this.settings);
  }

  get learner(): Learner {
    return learnerNamed(this.format, this.learning.learner ?? this.format.defaultLearner(this.settings)!);
  }

  /** Takes the body of `POST …/auctions`. */
  async clear(auction: unknown): Promise<Clearing['outcome']> {
    const { format, settings, model, secret } = this;
    const request = checkedRequest(format, auction);
    const nowMs = Date.now();
    const inference =
      this.inService?.artifact.network &&
      (await format.infer?.([{ ...request, atMs: nowMs }], model, settings))?.[0];
    await format.loadSolver?.();
    return format.clear(request, { settings, model, inference, secret, nowMs }).outcome;
  }

  /** Learns from a bid log. The model enters service if it passes the gate. */
  async fit(
    log: string | Uint8Array | AsyncIterable<Uint8Array>,
    { pricing = this.settings.format, ...options }: ReadOptions & { pricing?: string } = {},
  ): Promise<JudgedFit> {
    const source = typeof log === 'string' || log instanceof Uint8Array ? [Buffer.from(log)] : log;
    return this.refit(
      samplesOfLog(
        await readLog(source, this.format.logLayout(this.settings), { nowMs: Date.now(), ...options }),
        pricing,
      ),
    );
  }

  /** Puts a model in service: a fit's `artifact`, or the parameters and network of one from a server. */
  async load(artifact: ModelArtifact, notes?: Fit['notes']): Promise<void> {
    const obstacle = artifact.network && this.format.obstacleToNetworks?.(this.settings);
    if (obstacle) throw new Problem('wrong-state', obstacle);
    this.model = await this.format.loadModel(artifact);
    this.inService = { artifact, notes };
  }

  async refit(samples: Samples): Promise<JudgedFit> {
    const fit = await refit(this.format, this.learner, samples, this.fitContext());
    if (fit.verdict.passed) await this.load(fit.artifact, fit.notes);
    return fit;
  }

  replay(samples: Samples): Promise<Float64Array> {
    return this.format.replay(samples, this.settings, this.model);
  }

  fitContext(): FitContext<BaseSettings, unknown> {
    const { options = {}, onProgress = (): void => {} } = this.learning;
    return {
      settings: this.settings,
      options: checkedOptions(this.learner, options),
      incumbent: this.model,
      incumbentNotes: this.inService?.notes,
      random: seededRandom(REFIT_SEED),
      reportProgress: onProgress,
      saveCheckpoint: async () => {},
    };
  }
}
