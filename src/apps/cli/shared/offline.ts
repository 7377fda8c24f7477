import type { LogLayout } from '../../../core/samples/layout.js';
import type { Samples } from '../../../core/samples/table.js';
import { OfflineMarket, type OfflineSettings, samplesOfLog } from '../../library/offline-market.js';
import type { Reading } from '../../../files/logs/report.js';
import type { ReadOptions } from '../../../files/logs/options.js';
import { readLogFile } from './files.js';
import type { LearnerFlags } from './flags.js';
import { showProgress } from './output.js';

/** A market that lives for one command. */
export function offlineMarket(settings: OfflineSettings, { learner, option }: LearnerFlags): OfflineMarket {
  return new OfflineMarket(settings, { learner, options: option, onProgress: showProgress });
}

/** Reads a bid log as an import would. */
export async function readSamples(
  file: string,
  layout: LogLayout,
  flags: ReadOptions & { pricing: string },
): Promise<{ samples: Samples; reading: Reading }> {
  const log = await readLogFile(file, layout, { ...flags, nowMs: Date.now() });
  return { samples: samplesOfLog(log, flags.pricing), reading: log.reading };
}
