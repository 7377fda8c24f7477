import { Problem } from '../../../core/base/problem.js';
import { formatCell } from '../../../files/output/table.js';
import { type OutcryClient, type paths, unwrap } from '../../client/index.js';
import { awaitJob, gainUnitOf, serverClient } from '../shared/client.js';
import type { LearnerFlags, MarketFlags } from '../shared/flags.js';
import { printResult } from '../shared/output.js';

type Refit =
  paths['/v1/markets/{market}/refits/{id}']['get']['responses'][200]['content']['application/json'];

export async function awaitRefit(
  client: OutcryClient,
  market: string,
  { learner, option }: LearnerFlags,
): Promise<Refit> {
  const body = { learner, options: option };
  const { id } = await unwrap(
    client.POST('/v1/markets/{market}/refits', { params: { path: { market } }, body }),
  );
  return awaitJob(() =>
    unwrap(client.GET('/v1/markets/{market}/refits/{id}', { params: { path: { market, id } } })),
  );
}

export async function refitMarket(flags: MarketFlags & LearnerFlags): Promise<void> {
  const refit = await awaitRefit(serverClient(flags), flags.market, flags);
  const { status, reason, model, promoted, samples = 0, verdict } = refit;
  if (status === 'failed') {
    if (flags.json) printResult(flags, refit, []);
    throw new Problem('wrong-state', `the refit failed: ${reason}`);
  }
  const unit = await gainUnitOf(serverClient(flags), flags.market);
  // The gains of first-price floors are estimates from live trials, and no auction was held out for them.
  const rows =
    verdict?.heldOutAuctions && !refit.notes?.firstPrice
      ? [[verdict.heldOutAuctions, verdict.candidateGain, verdict.incumbentGain, verdict.standardError]]
      : [];
  printResult(flags, refit, [
    rows.length > 0 && {
      columns: [
        'Held-out auctions',
        `New model, ${unit}`,
        `Model in service or none, ${unit}`,
        'Standard error',
      ],
      rows,
    },
    `Model ${model}, from ${formatCell(samples)} samples, is ${promoted ? 'now' : 'not'} in service: ${reason}.`,
    rows.length > 0 &&
      "These are gains at unchanged bids. With no model, they leave out any reserves that a log was sold under. The market's report says what is left once buyers have reacted.",
  ]);
}
