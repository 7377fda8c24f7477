import { type Static, Type } from '@sinclair/typebox';
import { avalanche, hashText } from '../../../base/hash.js';
import { AMOUNT_MAX_MICROS } from '../../../base/money.js';
import { messageOf, Problem } from '../../../base/problem.js';
import { checkerFor } from '../../../base/schema.js';
import { sum } from '../../../base/statistics.js';
import { type AuctionContext, segmenter, type Split } from './segments.js';

const Index = Type.Integer();
const Micros = Type.Integer({ minimum: 0, maximum: AMOUNT_MAX_MICROS });

/** The segments as Prebid can state them. A rule and the default each name a segment, or -1 for no floor. */
const PrebidRules = Type.Object({
  fields: Type.Array(Type.String()),
  rules: Type.Array(Type.Object({ key: Type.String(), segment: Index })),
  default: Index,
});
export type PrebidRules = Static<typeof PrebidRules>;

const ParametersSchema = Type.Object({
  /** Tells this model's lotteries from those of others. */
  tag: Type.Integer({ minimum: 0 }),
  /** How often each arm is drawn. The first has the chosen floors. */
  weights: Type.Array(Type.Integer({ minimum: 1 }), { minItems: 1 }),
  splits: Type.Array(
    Type.Unsafe<Split>(
      Type.Object({
        column: Type.String(),
        cuts: Type.Optional(Type.Array(Type.Number())),
        keys: Type.Array(Type.Union([Type.String(), Type.Number()])),
        inside: Index,
        outside: Index,
      }),
    ),
  ),
  /** By segment, then by arm. */
  floors: Type.Array(Type.Array(Micros), { minItems: 1 }),
  /** Reports of revenue above this are not believed. */
  revenueMax: Micros,
  prebid: PrebidRules,
  /** Present where Prebid Server knows the placements by other names. */
  prebidServer: Type.Optional(PrebidRules),
});

/** What is stored, under `firstPrice` in a model's parameters. */
export type FloorParameters = Static<typeof ParametersSchema>;

const checkParameters = checkerFor(ParametersSchema);

export interface Draw {
  floorMicros: number;
  lottery: number;
}

/** First-price floors by segment, with the experiment that keeps testing them. */
export class FloorModel {
  readonly parameters: FloorParameters;
  private readonly segmentOf: (auction: AuctionContext) => number;

  constructor(stored: unknown) {
    try {
      this.parameters = checkParameters(stored);
    } catch (cause) {
      throw new Problem('invalid-model', `the floors cannot be read: ${messageOf(cause)}`, { cause });
    }
    const { splits, floors, weights, prebid, prebidServer } = this.parameters;
    const leadsOn = (node: number, from: number): boolean =>
      node < 0 ? -node <= floors.length : node > from && node < splits.length;
    const isSound =
      floors.every((arms) => arms.length === weights.length) &&
      splits.every(({ inside, outside }, at) => leadsOn(inside, at) && leadsOn(outside, at)) &&
      [...prebid.rules, ...(prebidServer?.rules ?? [])].every(({ segment }) => segment < floors.length);
    if (!isSound) throw new Problem('invalid-model', "the floors' segments and arms do not match");
    this.segmentOf = segmenter(splits);
  }

  /** Always draws the chosen floors. */
  withoutExperiment(): FloorModel {
    return new FloorModel({
      ...this.parameters,
      weights: [1],
      floors: this.parameters.floors.map(([chosen]) => [chosen]),
    });
  }

  /** The same id always draws the same arm, and without the market's secret nobody can tell which. */
  draw(auction: AuctionContext & { id: string }, secret: string): Draw {
    const { tag, weights, floors } = this.parameters;
    const segment = this.segmentOf(auction);
    let ticket = hashText(auction.id, hashText(secret, tag)) % sum(weights);
    const arm = weights.findIndex((weight) => (ticket -= weight) < 0);
    return { floorMicros: floors[segment][arm], lottery: avalanche(tag + segment) };
  }
}
