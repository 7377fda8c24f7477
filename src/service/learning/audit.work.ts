import { LIMITS } from '../../core/base/limits.js';
import { seededRandom } from '../../core/base/random.js';
import { audit, AUDITED_AUCTIONS, type AuditOptions } from '../../core/learning/audit/audit.js';
import type { AuditResult } from '../../files/output/audit-sheet.js';
import { readConfig } from '../../platform/config/config.js';
import type { JobContext } from '../jobs/job.js';
import { loadModel, readNotes } from '../markets/model-store.js';
import { loadSamples } from '../samples/load-samples.js';
import { chatProposer } from './chat-proposer.js';

/** Fixed, so that the same samples give the same sheet. It is not the seed of training. */
const SEED = 2;
/** Enough rows are read for auctions of this size. */
const BIDS_PER_AUCTION = 100;

export async function work(job: JobContext): Promise<AuditResult> {
  const { market, format, sql } = job;
  const { model: version = market.activeModel, ...options } = job.options as AuditOptions & {
    model?: number | null;
  };
  const { AUDIT_LLM_URL: url, AUDIT_LLM_MODEL: name, AUDIT_LLM_KEY: key } = readConfig(process.env);
  job.reportProgress(0, 'reading samples');
  const rows = BIDS_PER_AUCTION * Math.max(options.auctions ?? 0, AUDITED_AUCTIONS.most);
  const samples = await loadSamples(sql, market.id, format, Math.min(rows, LIMITS.samplesPerRefitMax));
  const sheet = await audit(format, samples, {
    settings: market.settings,
    model: version === null ? null : (await loadModel(sql, market.id, version, format)).model,
    notes: version === null ? undefined : await readNotes(sql, market.id, version),
    options,
    random: seededRandom(SEED),
    proposer: url ? chatProposer({ url, model: name!, key }) : undefined,
    reportProgress: (share, stage) => job.reportProgress(share, stage),
  });
  return { model: version, sheet };
}
