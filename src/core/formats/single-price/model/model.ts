import { type Static, type TSchema, Type } from '@sinclair/typebox';
import { hashText } from '../../../base/hash.js';
import { AMOUNT_MAX_MICROS } from '../../../base/money.js';
import { messageOf, Problem } from '../../../base/problem.js';
import { checkerFor } from '../../../base/schema.js';
import { clamp, countAtMost } from '../../../base/statistics.js';
import type { ModelArtifact } from '../../../contracts/learner.js';
import type { PriceRule, Ranking } from '../terms/ranking.js';
import { type Curve, CurveRule, ReserveRule } from '../terms/rules.js';
import { SignalModel } from './signal-model.js';

/** Keeps a signal far outside those seen from giving a scale of zero or infinity. */
const SCALE_MIN = 1e-9;
const SCALE_MAX = 1e9;

/** A rule for each range of signals. */
export interface Bands<Rule> {
  /** Band k starts at `signals[k]`, and the first band also serves all lower signals. */
  signals: number[];
  rules: Rule[];
  /** Inside band k, money is multiplied by `1 + growths[k] * (signal - signals[k])`. */
  growths: number[];
  /** For a bid without a signal. */
  unsignalled: Rule;
}

/** What is stored. Money is in micros. */
export interface ModelParameters {
  /** For second price. */
  reserves: Bands<number>;
  /** For `myerson`. Without it, that format runs second price above the reserves. */
  ranking?: Bands<Curve>;
  /** In a model without `ranking`, the curves that say how far a seller's cost raises its reserves. */
  virtualValues?: Bands<Curve>;
  /** Curves that take the place of the bands for named bidders. */
  bidders?: { bidder: string; curve: Curve }[];
  /** Cross-fitting for signals that only one standing bidder has: each is priced by a fit without that bidder. */
  ownedSignals?: (Pick<ModelParameters, 'reserves' | 'ranking'> & { signals: number[] })[];
  /** Only in models that 0.1.0 stored for standing bids. A hash of the bidder's name picks the part that prices it. */
  blindParts?: Pick<ModelParameters, 'reserves' | 'ranking'>[];
}

export interface SinglePriceModel {
  parameters: ModelParameters;
  /** For `myerson`. */
  ranking: Ranking;
  /** For second price: the score is the price itself. */
  reserves: Ranking;
  /** Computes the signals that `ranking` and `reserves` use, in place of the caller's. */
  signalModel?: SignalModel;
}

const Micros = Type.Number({ minimum: 0 });
export const CurveSchema = Type.Object({
  prices: Type.Array(Micros, { minItems: 1 }),
  scores: Type.Array(Type.Number({ exclusiveMinimum: 0 })),
  slopes: Type.Array(Type.Number({ minimum: 0 })),
});

function BandsSchema<Rule extends TSchema>(rule: Rule): ReturnType<typeof Type.Unsafe<Bands<Static<Rule>>>> {
  const numbers = Type.Array(Type.Number(), { minItems: 1 });
  return Type.Unsafe(
    Type.Object({ signals: numbers, rules: Type.Array(rule), growths: numbers, unsignalled: rule }),
  );
}

const PART_FIELDS = { reserves: BandsSchema(Micros), ranking: Type.Optional(BandsSchema(CurveSchema)) };

const checkParameters = checkerFor(
  Type.Object({
    ...PART_FIELDS,
    virtualValues: Type.Optional(BandsSchema(CurveSchema)),
    ownedSignals: Type.Optional(
      Type.Array(Type.Object({ ...PART_FIELDS, signals: Type.Array(Type.Number()) })),
    ),
    blindParts: Type.Optional(Type.Array(Type.Object(PART_FIELDS), { minItems: 1 })),
    bidders: Type.Optional(Type.Array(Type.Object({ bidder: Type.String(), curve: CurveSchema }))),
  }),
);

class BandedRanking<Rule> implements Ranking {
  /** Only of the bands that do not grow. */
  private readonly unscaled: (PriceRule | undefined)[];
  private readonly unsignalled: PriceRule;

  constructor(
    private readonly bands: Bands<Rule>,
    private readonly build: (rule: Rule, scale: number) => PriceRule,
  ) {
    this.unscaled = bands.rules.map((rule, band) => (bands.growths[band] === 0 ? build(rule, 1) : undefined));
    this.unsignalled = build(bands.unsignalled, 1);
  }

  ruleFor(signal: number): PriceRule {
    if (Number.isNaN(signal)) return this.unsignalled;
    const { signals, rules, growths } = this.bands;
    const band = Math.max(0, countAtMost(signals, signal) - 1);
    if (growths[band] === 0) return this.unscaled[band]!;
    const scale = 1 + growths[band] * (signal - signals[band]);
    return this.build(rules[band], clamp(scale, SCALE_MIN, SCALE_MAX));
  }
}

export function reserveRanking(bands: Bands<number>): Ranking {
  return new BandedRanking(
    bands,
    (reserve, scale) => new ReserveRule(Math.min(Math.round(reserve * scale), AMOUNT_MAX_MICROS)),
  );
}

/** One rule, whatever the signal. */
export function singleBand<Rule>(rule: Rule): Bands<Rule> {
  return { signals: [0], rules: [rule], growths: [0], unsignalled: rule };
}

export function mapBands<From, To>(bands: Bands<From>, change: (rule: From) => To): Bands<To> {
  return { ...bands, rules: bands.rules.map((rule) => change(rule)), unsignalled: change(bands.unsignalled) };
}

export function blindPartOf(bidder: string, partCount: number): number {
  return hashText(bidder) % partCount;
}

function curveRanking(bands: Bands<Curve>): Ranking {
  return new BandedRanking(bands, (curve, scale) => new CurveRule(curve, scale));
}

export function modelOf(parameters: ModelParameters): SinglePriceModel {
  const model = rankingsOf(parameters);
  const { ranking, virtualValues, ownedSignals, blindParts, bidders } = parameters;
  if (virtualValues) model.reserves.virtualValues = model.ranking.virtualValues = curveRanking(virtualValues);
  else if (ranking || ownedSignals || blindParts || bidders) model.reserves.virtualValues = model.ranking;
  return model;
}

function rankingsOf(parameters: ModelParameters): SinglePriceModel {
  if (parameters.blindParts) {
    const parts = parameters.blindParts.map(rankingsOf);
    const blind = (kind: 'ranking' | 'reserves'): Ranking => ({
      ruleFor: (signal, bidder) => parts[blindPartOf(bidder, parts.length)][kind].ruleFor(signal, bidder),
    });
    return { parameters, ranking: blind('ranking'), reserves: blind('reserves') };
  }
  if (parameters.ownedSignals) {
    const common = rankingsOf({ ...parameters, ownedSignals: undefined });
    const partOf = new Map<number, SinglePriceModel>();
    for (const { signals, ...fitted } of parameters.ownedSignals) {
      const part = rankingsOf(fitted);
      for (const signal of signals) partOf.set(signal, part);
    }
    const blind = (kind: 'ranking' | 'reserves'): Ranking => ({
      ruleFor: (signal, bidder) => (partOf.get(signal) ?? common)[kind].ruleFor(signal, bidder),
    });
    return { parameters, ranking: blind('ranking'), reserves: blind('reserves') };
  }
  const reserves = reserveRanking(parameters.reserves);
  const bySignal: Ranking = parameters.ranking ? curveRanking(parameters.ranking) : reserves;
  if (!parameters.bidders) return { parameters, reserves, ranking: bySignal };
  const { bidders } = parameters;
  const byName = (others: Ranking, build: (curve: Curve) => PriceRule): Ranking => {
    const named = new Map(bidders.map(({ bidder, curve }) => [bidder, build(curve)]));
    return { ruleFor: (signal, bidder) => named.get(bidder) ?? others.ruleFor(signal, bidder) };
  };
  return {
    parameters,
    ranking: byName(bySignal, (curve) => new CurveRule(curve, 1)),
    reserves: byName(reserves, ({ prices }) => new ReserveRule(Math.ceil(prices[0]))),
  };
}

export async function loadModel(artifact: ModelArtifact): Promise<SinglePriceModel> {
  let parameters: ModelParameters;
  try {
    parameters = checkParameters(artifact.parameters);
  } catch (cause) {
    throw new Problem('invalid-model', `the model cannot be read: ${messageOf(cause)}`, { cause });
  }
  if (![parameters, ...(parameters.blindParts ?? []), ...(parameters.ownedSignals ?? [])].every(isSound))
    throw new Problem('invalid-model', "the model's lists must ascend and match in length");
  return {
    ...modelOf(parameters),
    signalModel: artifact.network && (await SignalModel.open(artifact.network)),
  };
}

function isSound({ reserves, ranking, virtualValues, bidders = [] }: ModelParameters): boolean {
  const banded = [ranking, virtualValues].filter((bands) => bands !== undefined);
  const curves = [
    ...banded.flatMap(({ rules, unsignalled }) => [...rules, unsignalled]),
    ...bidders.map(({ curve }) => curve),
  ];
  return areSoundBands(reserves) && banded.every(areSoundBands) && curves.every(isSoundCurve);
}

function ascends(values: number[]): boolean {
  return values.every((value, at) => at === 0 || value >= values[at - 1]);
}

function areSoundBands({ signals, rules, growths }: Bands<unknown>): boolean {
  return ascends(signals) && rules.length === signals.length && growths.length === signals.length;
}

export function isSoundCurve({ prices, scores, slopes }: Curve): boolean {
  return (
    ascends(prices) && ascends(scores) && scores.length === prices.length && slopes.length === prices.length
  );
}
