import { Problem } from '../../../core/base/problem.js';
import type { Verdict } from '../../../core/contracts/learner.js';
import { marketPath, type MarketView, ServerClient } from '../shared/client.js';
import type { MarketFlags } from '../shared/flags.js';
import { printResult } from '../shared/output.js';

interface Model {
  version: number;
  active: boolean;
  learner: string;
  samples: number;
  verdict: Verdict | null;
  createdAt: string;
}

interface Change {
  action: string;
  detail: { model?: number | null; previous?: number | null };
}

export async function listModels(flags: MarketFlags): Promise<void> {
  const answer = await new ServerClient(flags).call<{ models: Model[] }>(
    'GET',
    `${marketPath(flags.market)}/models`,
  );
  const rows = answer.models.map(({ version, active, learner, samples, verdict, createdAt }) => [
    String(version),
    active ? 'yes' : null,
    learner,
    samples,
    verdict && (verdict.passed ? 'passed' : 'failed'),
    verdict && verdict.candidateGain - verdict.incumbentGain,
    createdAt.replace(/T(.{5}).*/, ' $1 UTC'),
  ]);
  const columns = ['Version', 'In service', 'Learner', 'Samples', 'Gate', 'Gain per auction', 'Made'];
  printResult(flags, answer, [
    rows.length > 0 ? { columns, rows } : 'There is no model yet: run outcry refit.',
  ]);
}

export async function activateModel(version: number | null, flags: MarketFlags): Promise<void> {
  const [method, path] =
    version === null
      ? (['DELETE', 'active-model'] as const)
      : (['POST', `models/${version}/activate`] as const);
  const answer = await new ServerClient(flags).call<{ promote: string }>(
    method,
    `${marketPath(flags.market)}/${path}`,
  );
  printResult(flags, answer, [
    version === null ? 'No model is in service.' : `Model ${version} is in service.`,
    ...(answer.promote === 'manual'
      ? [{ warning: 'promote is manual, so new models wait to be activated.' }]
      : []),
  ]);
}

/** Skips versions that never served, and goes further back each time. */
export async function rollBack(flags: MarketFlags): Promise<void> {
  const [client, path] = [new ServerClient(flags), marketPath(flags.market)];
  const { activeModel } = await client.call<MarketView>('GET', path);
  if (activeModel === null)
    throw new Problem('wrong-state', 'no model is in service, so there is nothing to roll back');
  const { changes } = await client.call<{ changes: Change[] }>('GET', `${path}/changes`);
  const promotion = changes.find(
    ({ action, detail }) => action === 'promotion' && detail.model === activeModel,
  );
  if (!promotion)
    throw new Problem(
      'wrong-state',
      `the history does not say what served before model ${activeModel}: activate a version by number`,
    );
  await activateModel(promotion.detail.previous ?? null, flags);
}
