import { Problem } from '../../../core/base/problem.js';
import type { Verdict } from '../../../core/contracts/learner.js';
import { formatCell } from '../../../files/output/table.js';
import { type JobStatus, marketPath, ServerClient } from '../shared/client.js';
import type { LearnerFlags, MarketFlags } from '../shared/flags.js';
import { printResult } from '../shared/output.js';

interface Refit extends JobStatus {
  reason?: string;
  model?: number;
  promoted?: boolean;
  samples?: number;
  verdict?: Verdict;
}

export async function awaitRefit(
  client: ServerClient,
  market: string,
  { learner, option }: LearnerFlags,
): Promise<Refit> {
  const path = `${marketPath(market)}/refits`;
  const { id } = await client.call<{ id: string }>('POST', path, { learner, options: option });
  return client.awaitJob<Refit>(`${path}/${id}`);
}

export async function refitMarket(flags: MarketFlags & LearnerFlags): Promise<void> {
  const refit = await awaitRefit(new ServerClient(flags), flags.market, flags);
  const { status, reason, model, promoted, samples = 0, verdict } = refit;
  if (status === 'failed') {
    if (flags.json) printResult(flags, refit, []);
    throw new Problem('wrong-state', `the refit failed: ${reason}`);
  }
  const rows = verdict
    ? [[verdict.heldOutAuctions, verdict.candidateGain, verdict.incumbentGain, verdict.standardError]]
    : [];
  printResult(flags, refit, [
    {
      columns: ['Held-out auctions', 'New model, per auction', 'Before, per auction', 'Standard error'],
      rows,
    },
    `Model ${model}, from ${formatCell(samples)} samples, is ${promoted ? 'now' : 'not'} in service: ${reason}.`,
  ]);
}
