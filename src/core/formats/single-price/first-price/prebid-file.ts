import { type Static, Type } from '@sinclair/typebox';
import { LIMITS } from '../../../base/limits.js';
import { fromMicros, toMicros } from '../../../base/money.js';
import type { Settings } from '../terms/request.js';
import { sum } from '../../../base/statistics.js';
import { ARM_WEIGHTS } from './arms.js';
import { PREBID_STEP_MICROS, upToPrebidStep } from './imported-floors.js';
import type { FloorParameters, PrebidRules } from './model.js';
import { FIELDS_OF, forServer, type Reader, roomOf } from './prebid-readers.js';
import { DELIMITER } from './prebid-rules.js';
import { type Cover, coverOf, keysOf, overlapsOf, refined, type Room } from './rule-merge.js';
import { type Pattern, patternOf, RuleTable, valuesOf } from './rule-table.js';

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

/** Whom a file is for, and the imported floors under it. */
export interface Edition {
  reader: Reader;
  /** Stands for the imported floors in each `modelVersion`. It is 0 without any. */
  importTag: number;
  /** In micros. */
  least: RuleTable<number>;
}

export const HOLDOUT_ARM = 'holdout';
/** The arms and the holdout. */
export const GROUP_COUNT = ARM_WEIGHTS.length + 1;
const NO_SEGMENT = -1;
/** Prebid Server takes no higher one. */
const WEIGHT_MAX = 100;
/** When the learned rules do not all fit, the next try keeps this share of them. Tries for Prebid.js are slower. */
const SHRINK = { js: 0.5, server: 0.8 };
/** Prebid.js sets aside a file with a field that it does not know, and keeps the page's own floors. */
const NO_FLOORS_FIELD = 'noFloors';

export const PLAIN_EDITION: Edition = { reader: 'js', importTag: 0, least: new RuleTable([], [], 0) };

/** The market's floor as the file states it. */
export function lowestFloorMicros({ floor }: Settings): number {
  return upToPrebidStep(toMicros(floor));
}

/** Imported tables as one reader's file can state them. */
export function coverFor(reader: Reader, tables: RuleTable<number>[]): Cover {
  return coverOf(tables, FIELDS_OF[reader], roomOf(reader, GROUP_COUNT));
}

export interface Drawn extends Pick<Edition, 'reader' | 'importTag'> {
  tag: number;
  arm: number | typeof HOLDOUT_ARM;
}

function modelVersionOf({ tag, arm, reader, importTag }: Drawn): string {
  return `outcry-${tag}-${arm}${reader === 'js' && importTag === 0 ? '' : `-${reader}${importTag}`}`;
}

/** What a `modelVersion` says, if it is one of ours. */
export function drawnOf(modelVersion = ''): Drawn | undefined {
  const parts = /^outcry-(\d{1,10})-(\d+|holdout)(?:-(js|server)(\d{1,10}))?$/.exec(modelVersion);
  if (!parts) return undefined;
  const [, tag, arm, reader = 'js', importTag = 0] = parts;
  return {
    tag: Number(tag),
    arm: arm === HOLDOUT_ARM ? arm : Number(arm),
    reader: reader as Reader,
    importTag: Number(importTag),
  };
}

/** The learned rules by the segment that each names, the most valuable first. */
export function segmentTableOf(parameters: FloorParameters, reader: Reader): RuleTable<number> {
  const tableOf = ({ fields, rules, default: fallback }: PrebidRules): RuleTable<number> => {
    const entries = rules.map(({ key, segment }) => ({
      pattern: patternOf(fields, key.split(DELIMITER)),
      value: segment,
    }));
    return new RuleTable(fields, entries, fallback);
  };
  return reader === 'js'
    ? tableOf(parameters.prebid)
    : forServer(tableOf(parameters.prebidServer ?? parameters.prebid));
}

/** A group's rules: those of the imported floors, and as many learned ones as fit without changing them. */
function keysFor(edition: Edition, learned: RuleTable<number>, room: Room): RuleTable<unknown> {
  const { reader, importTag, least } = edition;
  // Prebid.js keeps one floor for all ad units that are alike in the file's fields, and would lose a unit's own.
  const wanted = [...least.fields, ...learned.usedFields, ...(reader === 'js' ? ['adUnitCode'] : [])];
  const fields = [...new Set(wanted)].slice(0, importTag === 0 ? LIMITS.prebidFieldsMax : room.fields);
  const rules = learned.rules.filter(
    ({ pattern }) => pattern.size > 0 && [...pattern.keys()].every((field) => fields.includes(field)),
  );
  for (let count = rules.length; count > 0; count = Math.floor(SHRINK[reader] * count)) {
    const kept = new RuleTable(learned.fields, rules.slice(0, count), NO_SEGMENT);
    const outcomeOf = (request: Pattern): string =>
      `${least.match(request).value} ${kept.match(request).pattern.size > 0 && kept.match(request).value}`;
    const keys = refined(keysOf(fields, [...least.rules, ...kept.rules]), [kept, least], outcomeOf, room);
    if (keys) return keys;
  }
  // Prebid Server wants a field even where the default says it all.
  return keysOf(fields.length > 0 ? fields : ['mediaType'], least.rules);
}

/** The holdout is a model group, because Prebid's skip rate would drop the publisher's own floors too. */
function weightedArms(weights: number[], holdoutShare: number): { arm: Drawn['arm']; weight: number }[] {
  const holdout = (sum(weights) * holdoutShare) / (1 - holdoutShare);
  const scale = Math.min(1, WEIGHT_MAX / holdout);
  return [
    ...weights.map((weight, arm) => ({ arm, weight: Math.round(scale * weight) })),
    { arm: HOLDOUT_ARM, weight: holdout && Math.max(1, Math.round(Math.min(holdout, WEIGHT_MAX))) } as const,
  ].filter(({ weight }) => weight > 0);
}

/** A delimiter that no value holds. */
export function delimiterFor(values: string[]): string {
  const text = values.join('');
  // An import refuses control characters, so the last is always free.
  return [DELIMITER, '^', '~', ';', '\u001f'].find((delimiter) => !text.includes(delimiter))!;
}

/** Prebid's floors schema 2, with a model group for each arm of the experiment. */
export function prebidFileOf(
  parameters: FloorParameters | undefined,
  settings: Settings & { currency: string },
  holdoutShare: number,
  edition = PLAIN_EDITION,
): PrebidFile {
  const { reader, importTag, least } = edition;
  const { tag = 0, weights = [WEIGHT_MAX], floors = [] } = parameters ?? {};
  const lowest = lowestFloorMicros(settings);
  const highest =
    Math.floor(toMicros(settings.maxReserve ?? Infinity) / PREBID_STEP_MICROS) * PREBID_STEP_MICROS;
  const learned = parameters ? segmentTableOf(parameters, reader) : new RuleTable([], [], NO_SEGMENT);
  const keys = keysFor(edition, learned, roomOf(reader, GROUP_COUNT));
  const overlaps = overlapsOf(keys, learned);
  const delimiter = delimiterFor(keys.rules.flatMap(({ pattern }) => [...pattern.values()]));
  const rules = keys.rules.map((key) => ({
    key: valuesOf(keys.fields, key.pattern).join(delimiter),
    isDefault: key.pattern.size === 0,
    leastMicros: Math.max(lowest, least.match(key.pattern).value),
    segments: [...new Set(Array.from(overlaps(key), ({ value }) => value))],
  }));
  // Prebid Server wants a rule too.
  const listed = rules.length > 1 ? rules.filter(({ isDefault }) => !isDefault) : rules;
  const isEmpty = reader === 'js' && !parameters && importTag === 0 && lowest === 0;
  return {
    floorsSchemaVersion: 2,
    floorProvider: 'outcry',
    currency: settings.currency,
    skipRate: 0,
    modelGroups: weightedArms(weights, parameters ? holdoutShare : 0).map(({ arm, weight }) => {
      const learnedMicros = (segment: number): number =>
        arm === HOLDOUT_ARM ? 0 : (floors[segment]?.[arm] ?? 0);
      // A rule that spans several segments takes the lowest of their floors, which loses no sale.
      const floorOf = ({ leastMicros, segments }: (typeof rules)[number]): number =>
        fromMicros(Math.max(leastMicros, Math.min(highest, ...segments.map(learnedMicros))));
      return {
        modelWeight: weight,
        modelVersion: modelVersionOf({ tag, arm, reader, importTag }),
        default: floorOf(rules.find(({ isDefault }) => isDefault)!),
        schema: { fields: isEmpty ? [NO_FLOORS_FIELD] : [...keys.fields], delimiter },
        values: Object.fromEntries(listed.map((rule) => [rule.key, floorOf(rule)])),
      };
    }),
  };
}
