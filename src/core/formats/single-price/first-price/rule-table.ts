import { getOrCreate } from '../../../base/groups.js';

/** A rule's values by field, in lower case. A field that is absent is a wildcard. */
export type Pattern = ReadonlyMap<string, string>;
/** What Prebid knows of an ad unit or imp. A pattern stands for a request that has no value beyond its own. */
export type FloorRequest = Pick<Pattern, 'get'>;

export interface Rule<Value> {
  pattern: Pattern;
  value: Value;
  /** Among the rules that match, the lowest rank wins. */
  rank: number;
}

/** The rules that have their wildcards in the same places. */
interface Shape<Value> {
  fields: string[];
  rank: number;
  rules: Map<string, Rule<Value>>;
}

export const ANY = '*';
export const CATCH_ALL: Pattern = new Map();

export function patternOf(fields: readonly string[], values: readonly string[]): Pattern {
  return new Map(fields.flatMap((field, at) => (values[at] === ANY ? [] : [[field, values[at]]])));
}

export function valuesOf(fields: readonly string[], request: FloorRequest): string[] {
  return fields.map((field) => request.get(field) ?? ANY);
}

/** No value holds a line end. */
export function keyOf(fields: readonly string[], request: FloorRequest): string {
  return valuesOf(fields, request).join('\n');
}

/** Rules in Prebid's order: the fewest wildcards win, and then the rule that is exact further left. */
export class RuleTable<Value> {
  /** The first entry of each pattern, cut down to the fields. One of them is the catch-all. */
  readonly rules: Rule<Value>[] = [];
  private readonly shapes: Shape<Value>[];

  constructor(
    readonly fields: readonly string[],
    entries: Iterable<{ pattern: Pattern; value: Value }>,
    fallback: Value,
  ) {
    const shapes = new Map<number, Shape<Value>>();
    for (const { pattern, value } of [...entries, { pattern: CATCH_ALL, value: fallback }]) {
      const exact = fields.filter((field) => pattern.has(field));
      const wildcards = fields.reduce((bits, field) => 2 * bits + Number(!pattern.has(field)), 0);
      const rank = (fields.length - exact.length) * 2 ** fields.length + wildcards;
      const shape = getOrCreate(shapes, rank, () => ({ fields: exact, rank, rules: new Map() }));
      getOrCreate(shape.rules, keyOf(exact, pattern), () => {
        const rule = { pattern: patternOf(exact, valuesOf(exact, pattern)), value, rank };
        this.rules.push(rule);
        return rule;
      });
    }
    this.shapes = [...shapes.values()].sort((one, other) => one.rank - other.rank);
  }

  match(request: FloorRequest): Rule<Value> {
    let rule: Rule<Value> | undefined;
    for (const { fields, rules } of this.shapes) if ((rule = rules.get(keyOf(fields, request)))) break;
    return rule!;
  }

  /** The fields in which some rule has a value. */
  get usedFields(): string[] {
    return this.fields.filter((field) => this.shapes.some(({ fields }) => fields.includes(field)));
  }
}
