import { type Static, Type } from '@sinclair/typebox';
import { getOrCreate } from '../../../base/groups.js';
import { messageOf, Problem } from '../../../base/problem.js';
import { checkerFor, Closed, OneOf } from '../../../base/schema.js';
import type { ModelArtifact } from '../../../contracts/learner.js';
import { isSoundCurve } from '../../single-price/model/model.js';
import { AffineGroup, affineMechanism, reserveGroups } from './affine.js';
import { type Language, languageOf } from './language.js';
import type { Mechanism } from './mechanism.js';
import { myersonMechanism, Package } from './myerson.js';
import type { BundleNetwork } from './network.js';
import { networkModel } from './served-network.js';
import { type BundleSettings, MarketShape } from './settings.js';

/** A model as it is served: exactly truthful, or a network. `name` is shown in explanations and audits. */
export type BundleModel = { name: string; language: Language } & (
  { mechanism: Mechanism; network?: undefined } | { network: BundleNetwork }
);

/** What is stored of an exactly truthful model. */
const TruthfulParameters = Closed({
  mechanism: OneOf(['affine-maximiser', 'myerson']),
  market: MarketShape,
  /** The bidders of kinds 1 and up. Everyone else is of kind 0. */
  kinds: Type.Array(Type.Array(Type.String())),
  /** For `affine-maximiser`. */
  groups: Type.Optional(Type.Array(AffineGroup)),
  /** For `myerson`. Stored models give the packages this name. */
  lots: Type.Optional(Type.Array(Package)),
});
export type TruthfulParameters = Static<typeof TruthfulParameters>;

const checkTruthful = checkerFor(TruthfulParameters);
const vcgModels = new WeakMap<Language, BundleModel>();

export async function loadBundleModel(artifact: ModelArtifact): Promise<BundleModel> {
  try {
    if (artifact.network) return await networkModel(artifact.parameters, artifact.network);
    return truthfulModel(checkTruthful(artifact.parameters));
  } catch (cause) {
    throw new Problem('invalid-model', `the model cannot be read: ${messageOf(cause)}`, { cause });
  }
}

export function truthfulModel(parameters: TruthfulParameters): BundleModel {
  const { mechanism: name, market, kinds, groups = [], lots: packages = [] } = parameters;
  const language = languageOf(market);
  if (!fitsLanguage(parameters, language)) throw new Error('its lists do not match its market');
  const kindByName = new Map<string | undefined, number>(
    kinds.flatMap((bidders, at) => bidders.map((bidder) => [bidder, at + 1] as const)),
  );
  const kindOf = (bidder: string | undefined): number => kindByName.get(bidder) ?? 0;
  const mechanism =
    name === 'myerson'
      ? myersonMechanism(language, packages, kindOf)
      : affineMechanism(language, groups, kindOf);
  return { name, language, mechanism };
}

/** VCG serves where there is no model. */
export function modelInForce(settings: BundleSettings, model: BundleModel | null): BundleModel {
  const language = languageOf(settings);
  if (model && model.language.signature !== language.signature) {
    throw new Problem(
      'wrong-state',
      'the model was made for other items, bidders or bundles than this market has',
    );
  }
  if (model) return model;
  return getOrCreate(vcgModels, language, () => {
    const reserves = language.entries.map(() => 0);
    const mechanism = affineMechanism(language, reserveGroups(language, reserves), () => 0);
    return { name: 'vcg', language, mechanism };
  });
}

function fitsLanguage(
  { mechanism, kinds, groups = [], lots: packages = [] }: TruthfulParameters,
  language: Language,
): boolean {
  const parts = mechanism === 'myerson' ? packages : groups;
  const sold = parts.flatMap(({ entries }) => entries).sort((left, right) => left - right);
  const isByKind = (list: unknown[]): boolean => list.length === kinds.length + 1;
  return (
    (language.additive || parts.length === 1) &&
    sold.length === language.entries.length &&
    sold.every((entry, at) => entry === at) &&
    packages.every(({ curves }) => isByKind(curves) && curves.every(isSoundCurve)) &&
    groups.every(
      ({ entries, tallies, weights, prices }) =>
        tallies.length === language.shape.items.length &&
        isByKind(weights) &&
        isByKind(prices) &&
        prices.every((row) => row.length === entries.length),
    )
  );
}
