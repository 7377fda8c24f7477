import type { BaseSettings, FitContext, Format, Learner, Verdict } from '../core/format.js';
import { formatNamed } from '../core/formats.js';
import { seededRandom } from '../core/random.js';
import { learnerNamed, refit } from '../core/refit/refit.js';
import type { LogLayout } from '../core/samples/layout.js';
import { groupIntoAuctions } from '../core/samples/merge.js';
import { COLUMN, fillLabel, type Samples } from '../core/samples/table.js';
import { checkerFor, Closed } from '../core/schema.js';
import type { ColumnReport } from '../logs/cells.js';
import type { ReadOptions } from '../logs/options.js';
import { readLogFile } from './files.js';
import type { LearnerFlags } from './flags.js';
import { showProgress } from './output.js';

/** A market that lives for one command, and learns as one on a server does. */
export class OfflineMarket {
  readonly format: Format;
  readonly settings: BaseSettings;
  readonly learner: Learner;
  /** Null until a model passes the gate. */
  model: unknown = null;
  private modelNotes?: Record<string, unknown>;
  private readonly options: Record<string, unknown>;

  constructor(settings: BaseSettings, { learner, option = {} }: LearnerFlags) {
    this.format = formatNamed(settings.format);
    this.settings = { ...checkerFor(this.format.settingsSchema)({}), ...settings };
    this.learner = learnerNamed(this.format, learner ?? this.format.defaultLearner(this.settings)!);
    const checkOptions = checkerFor(Closed({ option: Closed(this.learner.optionsSchema?.properties ?? {}) }));
    this.options = checkOptions({ option }).option;
  }

  fitContext(): FitContext<BaseSettings, unknown> {
    const { settings, options, model: incumbent } = this;
    return {
      settings,
      options,
      incumbent,
      incumbentNotes: this.modelNotes,
      random: seededRandom(1),
      reportProgress: showProgress,
      saveCheckpoint: async () => {},
    };
  }

  async refit(samples: Samples): Promise<Verdict> {
    const { artifact, verdict, notes } = await refit(this.format, this.learner, samples, this.fitContext());
    if (verdict.passed) [this.model, this.modelNotes] = [await this.format.loadModel(artifact), notes];
    return verdict;
  }

  replay(samples: Samples): Promise<Float64Array> {
    return this.format.replay(samples, this.settings, this.model);
  }
}

/** Reads a bid log as an import would. */
export async function readSamples(
  file: string,
  layout: LogLayout,
  flags: ReadOptions & { pricing: string },
): Promise<{ samples: Samples; columns: ColumnReport[] }> {
  const log = await readLogFile(file, layout, flags);
  fillLabel(log, COLUMN.pricing, flags.pricing);
  return { samples: groupIntoAuctions(log), columns: log.columns };
}
