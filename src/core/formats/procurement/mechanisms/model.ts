import { type Static, Type } from '@sinclair/typebox';
import { invalid, messageOf, Problem } from '../../../base/problem.js';
import { checkerFor } from '../../../base/schema.js';
import type { ModelArtifact } from '../../../contracts/learner.js';
import { Network } from '../../../neural/network.js';
import { CostCurve, PLAIN_COST, statedCurve } from './cost-curve.js';
import type { Lot } from './lots.js';
import { awardByNetwork, type AwardNetwork, inputWidth, runNetwork, Scaling } from './network.js';
import { awardByRank, type RankingRule } from './ranked-award.js';
import type { ProcurementSettings } from './request.js';

const CurvesSchema = Type.Object({
  curve: CostCurve,
  lots: Type.Array(Type.Object({ id: Type.String(), curve: CostCurve })),
});

/** What the default learner stores: a curve for all lots, and one for each lot whose costs differ. */
export type Curves = Static<typeof CurvesSchema>;

const checkCurves = checkerFor(CurvesSchema);
const checkScaling = checkerFor(Scaling);

/** A model, or a classical mechanism. */
export type Mechanism =
  | { name: string; ruleFor(lot: string): RankingRule; network?: undefined }
  | { name: string; network: AwardNetwork; scaling: Scaling };

const cappedRule = (curve: CostCurve): RankingRule => ({
  curve,
  weighsQuality: true,
  pays: 'capped-threshold',
});
const fixed = (name: string, rule: RankingRule): Mechanism => ({ name, ruleFor: () => rule });

const CLASSICAL = {
  'capped-scoring-vcg': fixed('capped-scoring-vcg', cappedRule(PLAIN_COST)),
  'scoring-vcg': fixed('scoring-vcg', { ...cappedRule(PLAIN_COST), pays: 'threshold' }),
  'price-vcg': fixed('price-vcg', { ...cappedRule(PLAIN_COST), weighsQuality: false }),
  'first-best': fixed('first-best', { ...cappedRule(PLAIN_COST), pays: 'bid' }),
};

export function mechanismInForce(
  { mechanism, costs }: ProcurementSettings,
  model: Mechanism | null,
): Mechanism {
  if (mechanism === 'auto') return model ?? CLASSICAL['capped-scoring-vcg'];
  if (mechanism !== 'myerson') return CLASSICAL[mechanism];
  if (!costs) throw invalid('costs is required for the myerson mechanism');
  return fixed(mechanism, cappedRule(statedCurve(costs)));
}

export function mechanismOfCurves({ curve, lots }: Curves): Mechanism {
  const [common, own] = [cappedRule(curve), new Map(lots.map((lot) => [lot.id, cappedRule(lot.curve)]))];
  return { name: 'virtual-costs', ruleFor: (lot) => own.get(lot) ?? common };
}

function isSound({ tops, scores, slopes }: CostCurve): boolean {
  const ascends = (at: number): boolean =>
    at === 0 || (tops[at] > tops[at - 1] && scores[at] >= scores[at - 1]);
  return scores.length === tops.length && slopes.length === tops.length && tops.every((_, at) => ascends(at));
}

export async function loadModel({ parameters, network: file }: ModelArtifact): Promise<Mechanism> {
  try {
    if (!file) {
      const curves = checkCurves(parameters);
      if (![curves, ...curves.lots].every(({ curve }) => isSound(curve)))
        throw new Error("a curve's lists must ascend and match in length");
      return mechanismOfCurves(curves);
    }
    const [scaling, network] = [checkScaling(parameters), await Network.open<'share' | 'markup'>(file)];
    const { share, markup } = await network.run(
      { bids: new Float32Array(2 * inputWidth(scaling)) },
      { seats: 2 },
    );
    if (share?.length !== 2 || markup?.length !== 2)
      throw new Error('the network must give a share and a markup');
    return { name: 'network', network, scaling };
  } catch (cause) {
    throw new Problem('invalid-model', `the model cannot be read: ${messageOf(cause)}`, { cause });
  }
}

/** Awards each lot in place. A network's quantities are left as means, which may be fractions. */
export async function awardAll(lots: Lot[], mechanism: Mechanism): Promise<void> {
  if (!mechanism.network) {
    for (const lot of lots) awardByRank(lot, mechanism.ruleFor(lot.id));
    return;
  }
  const outputs = await runNetwork(mechanism.network, mechanism.scaling, lots);
  for (const [at, lot] of lots.entries()) awardByNetwork(lot, outputs[at], mechanism.scaling.moneyMicros);
}
