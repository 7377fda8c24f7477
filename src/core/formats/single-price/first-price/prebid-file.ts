import { type Static, Type } from '@sinclair/typebox';
import { fromMicros, toMicros } from '../../../base/money.js';
import type { Settings } from '../terms/request.js';
import { clamp } from '../../../base/statistics.js';
import type { FloorParameters } from './model.js';
import { ANY, DELIMITER } from './prebid-rules.js';

/** Prebid keeps four decimals. */
export const PREBID_STEP_MICROS = 100;

export const PrebidFile = Type.Object({
  floorsSchemaVersion: Type.Literal(2),
  floorProvider: Type.String(),
  currency: Type.String(),
  skipRate: Type.Integer(),
  modelGroups: Type.Array(
    Type.Object({
      modelWeight: Type.Integer(),
      modelVersion: Type.String(),
      default: Type.Number(),
      schema: Type.Object({ fields: Type.Array(Type.String()), delimiter: Type.String() }),
      values: Type.Record(Type.String(), Type.Number()),
    }),
  ),
});
export type PrebidFile = Static<typeof PrebidFile>;

const NO_FLOORS: Pick<FloorParameters, 'tag' | 'weights' | 'floors' | 'prebid'> = {
  tag: 0,
  weights: [100],
  floors: [],
  prebid: { fields: [], rules: [], default: -1 },
};

/** The market's floor as the file states it. */
export function lowestFloorMicros({ floor }: Settings): number {
  return Math.ceil(toMicros(floor) / PREBID_STEP_MICROS) * PREBID_STEP_MICROS;
}

/** The tag of the model that a `modelVersion` came from, if it is one of ours. */
export function tagOf(modelVersion: string | undefined): number | undefined {
  const tag = /^outcry-(\d{1,10})-\d+$/.exec(modelVersion ?? '')?.[1];
  return tag === undefined ? undefined : Number(tag);
}

/** Prebid's floors schema 2. Each arm of the experiment is a model group, and the holdout is the skip rate. */
export function prebidFileOf(
  parameters: FloorParameters | undefined,
  settings: Settings & { currency: string },
  holdoutShare: number,
): PrebidFile {
  const { tag, weights, floors, prebid } = parameters ?? NO_FLOORS;
  const highest =
    Math.floor(toMicros(settings.maxReserve ?? Infinity) / PREBID_STEP_MICROS) * PREBID_STEP_MICROS;
  // Prebid Server wants a field and a rule even where the default says it all.
  const fields = prebid.fields.length > 0 ? prebid.fields : ['mediaType'];
  const catchAll = { key: fields.map(() => ANY).join(DELIMITER), segment: prebid.default };
  const rules = prebid.rules.length > 0 ? prebid.rules : [catchAll];
  return {
    floorsSchemaVersion: 2,
    floorProvider: 'outcry',
    currency: settings.currency,
    skipRate: parameters && holdoutShare > 0 ? Math.max(1, Math.round(100 * holdoutShare)) : 0,
    modelGroups: weights.map((modelWeight, arm) => {
      const floorOf = (segment: number): number =>
        fromMicros(clamp(floors[segment]?.[arm] ?? 0, lowestFloorMicros(settings), highest));
      return {
        modelWeight,
        modelVersion: `outcry-${tag}-${arm}`,
        default: floorOf(prebid.default),
        schema: { fields, delimiter: DELIMITER },
        values: Object.fromEntries(rules.map(({ key, segment }) => [key, floorOf(segment)])),
      };
    }),
  };
}
