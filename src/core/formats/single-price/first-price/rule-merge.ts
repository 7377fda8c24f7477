/**
 * States several tables of rules as one. It rests on this: if two rules of different tables both win some request,
 * they both win the request that has their values and no others, since that one matches the fewest other rules.
 * So looking at pairs of rules covers every request.
 */
import { sum } from '../../../base/statistics.js';
import { CATCH_ALL, keyOf, type Pattern, patternOf, type Rule, RuleTable, valuesOf } from './rule-table.js';

/** What one model group of a file may hold. */
export interface Room {
  fields: number;
  /** With the default. */
  rules: number;
  /** For all rules together. */
  bytes: number;
}

/** For a rule's floor and punctuation. */
export const RULE_BYTES = 20;
/** Where fields must go, those that are kept are sought among this many of the most used. */
const CANDIDATE_FIELDS = 5;

type Keys = RuleTable<unknown>;

export function keysOf(fields: readonly string[], rules: { pattern: Pattern }[]): Keys {
  return new RuleTable(
    fields,
    rules.map(({ pattern }) => ({ pattern, value: 0 })),
    0,
  );
}

function bytesOf(fields: readonly string[], pattern: Pattern): number {
  return Buffer.byteLength(JSON.stringify(keyOf(fields, pattern))) + RULE_BYTES;
}

export function subsetsOf<Item>(items: Item[], size: number): Item[][] {
  if (size === 0) return [[]];
  return items.flatMap((item, at) => subsetsOf(items.slice(at + 1), size - 1).map((rest) => [item, ...rest]));
}

function canMeet(one: Pattern, other: Pattern): boolean {
  for (const [field, value] of one) if ((other.get(field) ?? value) !== value) return false;
  return true;
}

/**
 * For a key, lists the rules of a table that win some request that the key wins, each with such a request.
 * The rule for the key's own values comes first, and the others in the table's order.
 */
export function overlapsOf<Value>(
  keys: Keys,
  table: RuleTable<Value>,
): (key: Rule<unknown>) => Generator<{ value: Value; pattern: Pattern }> {
  const keyRanks = table.rules.map(({ pattern }) => keys.match(pattern).rank);
  return function* (key) {
    const general = table.match(key.pattern);
    yield { value: general.value, pattern: key.pattern };
    for (let at = 0; at < keyRanks.length; at++) {
      const rule = table.rules[at];
      if (rule.rank >= general.rank || keyRanks[at] < key.rank || !canMeet(key.pattern, rule.pattern))
        continue;
      const pattern = new Map([...key.pattern, ...rule.pattern]);
      if (keys.match(pattern) === key && table.match(pattern) === rule) yield { value: rule.value, pattern };
    }
  };
}

/** The narrower keys for requests that have another outcome than the key that now wins them. */
function* splitsOf(
  keys: Keys,
  tables: RuleTable<unknown>[],
  outcomeOf: (request: Pattern) => string,
): Generator<Pattern> {
  for (const table of tables) {
    const overlaps = overlapsOf(keys, table);
    for (const key of keys.rules) {
      let outcome: string | undefined;
      for (const overlap of overlaps(key)) {
        if (overlap.pattern === key.pattern) continue;
        outcome ??= outcomeOf(key.pattern);
        const pattern = patternOf(keys.fields, valuesOf(keys.fields, overlap.pattern));
        if (pattern.size > key.pattern.size && outcomeOf(pattern) !== outcome) yield pattern;
      }
    }
  }
}

/** Adds keys until all requests that one key wins have the same `outcomeOf`. Undefined if they do not fit. */
export function refined(
  seeds: Keys,
  tables: RuleTable<unknown>[],
  outcomeOf: (request: Pattern) => string,
  room: Room,
): Keys | undefined {
  const { fields } = seeds;
  let bytes = sum(seeds.rules.map(({ pattern }) => bytesOf(fields, pattern)));
  for (let keys = seeds; keys.rules.length <= room.rules && bytes <= room.bytes;) {
    const added = new Map<string, { pattern: Pattern }>();
    for (const pattern of splitsOf(keys, tables, outcomeOf)) {
      added.set(keyOf(fields, pattern), { pattern });
      if (keys.rules.length + added.size > room.rules) return undefined;
    }
    if (added.size === 0) return keys;
    bytes += sum([...added.values()].map(({ pattern }) => bytesOf(fields, pattern)));
    keys = keysOf(fields, [...keys.rules, ...added.values()]);
  }
  return undefined;
}

/** Gives each key the highest floor of the requests that it wins. The tables' rules come highest first. */
function ceilingsOf(keys: Keys, tables: RuleTable<number>[]): RuleTable<number> {
  const allOverlaps = tables.map((table) => overlapsOf(keys, table));
  const rules = keys.rules.map((key) => {
    const floors = allOverlaps.flatMap((overlaps) => {
      const [own, highestOther = own] = overlaps(key);
      return [own.value, highestOther.value];
    });
    return { pattern: key.pattern, value: Math.max(0, ...floors) };
  });
  return new RuleTable(keys.usedFields, rules, 0);
}

/** As many keys as fit, from the first. */
function firstThatFit({ fields, rules }: Keys, room: Room): Keys {
  let bytes = bytesOf(fields, CATCH_ALL);
  const exact = rules.filter(({ pattern }) => pattern.size > 0).slice(0, room.rules - 1);
  return keysOf(
    fields,
    exact.filter(({ pattern }) => (bytes += bytesOf(fields, pattern)) <= room.bytes),
  );
}

export interface Cover {
  floors: RuleTable<number>;
  /** The rules whose own request has a higher floor here than in any of the tables. */
  raisedCount: number;
}

/**
 * One table that gives every request at least the floor that each of the tables gives it, and just the highest of
 * those if the room and the known fields allow. Otherwise the lowest rules go, and what covers them rises.
 */
export function coverOf(given: RuleTable<number>[], knownFields: readonly string[], room: Room): Cover {
  const highestFirst = (rules: Rule<number>[]): Rule<number>[] =>
    rules.toSorted((one, other) => other.value - one.value);
  const tables = given.map(({ fields, rules }) => new RuleTable(fields, highestFirst(rules), 0));
  const rules = highestFirst(tables.flatMap((table) => table.rules));
  const floorsAt = (request: Pattern): number[] => tables.map((table) => table.match(request).value);
  // Naming the table keeps a tie between two from hiding that each has a lower rule.
  const outcomeOf = (request: Pattern): string => {
    const floors = floorsAt(request);
    const highest = Math.max(...floors);
    return `${highest} ${floors.indexOf(highest)}`;
  };
  const fields = [...new Set(tables.flatMap(({ usedFields }) => usedFields))].filter((field) =>
    knownFields.includes(field),
  );
  const usesOf = (field: string): number => rules.filter(({ pattern }) => pattern.has(field)).length;
  const mostUsed = fields.toSorted((one, other) => usesOf(other) - usesOf(one)).slice(0, CANDIDATE_FIELDS);
  const candidates = fields.filter((field) => mostUsed.includes(field));
  const needed = rules.map(({ pattern }) => Math.max(...floorsAt(pattern)));
  const covers = subsetsOf(candidates, Math.min(room.fields, candidates.length)).map((kept) => {
    const seeds = keysOf(kept, rules);
    const floors = ceilingsOf(refined(seeds, tables, outcomeOf, room) ?? firstThatFit(seeds, room), tables);
    const raises = rules.map(({ pattern }, at) => floors.match(pattern).value - needed[at]);
    return { floors, raisedCount: raises.filter(Boolean).length, raise: sum(raises) };
  });
  return covers.reduce((best, next) => (next.raise < best.raise ? next : best));
}
