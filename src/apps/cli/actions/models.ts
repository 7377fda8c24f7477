import { Problem } from '../../../core/base/problem.js';
import { unwrap } from '../../client/index.js';
import { gainUnitOf, readMarket, serverClient } from '../shared/client.js';
import type { MarketFlags } from '../shared/flags.js';
import { printResult } from '../shared/output.js';

export async function listModels(flags: MarketFlags): Promise<void> {
  const params = { path: { market: flags.market } };
  const answer = await unwrap(serverClient(flags).GET('/v1/markets/{market}/models', { params }));
  const rows = answer.models.map(({ version, active, learner, samples, verdict, createdAt }) => [
    String(version),
    active ? 'yes' : null,
    learner,
    samples,
    verdict && (verdict.passed ? 'passed' : 'failed'),
    verdict && verdict.candidateGain - verdict.incumbentGain,
    createdAt.replace(/T(.{5}).*/, ' $1 UTC'),
  ]);
  const gain = `Gain ${await gainUnitOf(serverClient(flags), flags.market)} at unchanged bids`;
  const columns = ['Version', 'In service', 'Learner', 'Samples', 'Gate', gain, 'Made'];
  printResult(flags, answer, [
    rows.length > 0 ? { columns, rows } : 'There is no model yet: run outcry refit.',
  ]);
}

export async function activateModel(version: number | null, flags: MarketFlags): Promise<void> {
  const [client, { market }] = [serverClient(flags), flags];
  const answer = await unwrap(
    version === null
      ? client.DELETE('/v1/markets/{market}/active-model', { params: { path: { market } } })
      : client.POST('/v1/markets/{market}/models/{version}/activate', {
          params: { path: { market, version } },
        }),
  );
  printResult(flags, answer, [
    version === null ? 'No model is in service.' : `Model ${version} is in service.`,
    answer.promote === 'manual' && { warning: 'promote is manual, so new models wait to be activated.' },
  ]);
}

/** Skips versions that never served, and goes further back each time. */
export async function rollBack(flags: MarketFlags): Promise<void> {
  const [client, { market }] = [serverClient(flags), flags];
  const { activeModel } = await readMarket(client, market);
  if (activeModel === null)
    throw new Problem('wrong-state', 'no model is in service, so there is nothing to roll back');
  const { changes } = await unwrap(
    client.GET('/v1/markets/{market}/changes', { params: { path: { market } } }),
  );
  const promotion = changes.find(
    ({ action, detail }) => action === 'promotion' && detail.model === activeModel,
  );
  if (!promotion)
    throw new Problem(
      'wrong-state',
      `the history does not say what served before model ${activeModel}: activate a version by number`,
    );
  const { previous } = promotion.detail;
  await activateModel(typeof previous === 'number' ? previous : null, flags);
}
