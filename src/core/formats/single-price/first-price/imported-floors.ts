/** A publisher's own floors, as they are stored and as they are matched. */
import { addToGroup, getOrCreate } from '../../../base/groups.js';
import { AMOUNT_MAX_MICROS, MICROS_PER_UNIT } from '../../../base/money.js';
import { FIELDS_OF, type Reader, readingsOf } from './prebid-readers.js';
import { type FloorRequest, keyOf, patternOf, type Rule, RuleTable } from './rule-table.js';

/** Prebid keeps four decimals. */
export const PREBID_STEP_MICROS = 100;

export interface FloorGroup {
  currency: string;
  /** What one unit was worth in the market's currency at the import. It stands in for a rate that has been removed. */
  rate: number;
  fields: string[];
  /** Values are in lower case, with `*` for any. */
  rules: { values: string[]; floor: number }[];
}

/** A request's floor is the highest that any group gives it. */
export interface ImportedFloors {
  groups: FloorGroup[];
  importedAt: string;
  /** A hash of the groups. */
  version: number;
}

/** What one unit of a currency is worth in the market's, if that is known. */
export type RateOf = (currency: string) => number | undefined;

export function upToPrebidStep(micros: number): number {
  // Twelve digits shed the noise of a product, which rounding up would turn into a whole step.
  const steps = Math.ceil(Number((micros / PREBID_STEP_MICROS).toPrecision(12)));
  return Math.min(steps * PREBID_STEP_MICROS, AMOUNT_MAX_MICROS);
}

export function tableOf({ fields, rules }: Pick<FloorGroup, 'fields' | 'rules'>): RuleTable<number> {
  const entries = rules.map(({ values, floor }) => ({ pattern: patternOf(fields, values), value: floor }));
  return new RuleTable(fields, entries, 0);
}

function floorMicrosOf(floor: number, group: FloorGroup, rateOf: RateOf): number {
  return upToPrebidStep(floor * MICROS_PER_UNIT * (rateOf(group.currency) ?? group.rate));
}

/** Tables in micros of the market's currency. */
export function tablesInMicros(groups: FloorGroup[], reader: Reader, rateOf: RateOf): RuleTable<number>[] {
  return groups.flatMap((group) => {
    const rules = group.rules.map((rule) => ({ ...rule, floor: floorMicrosOf(rule.floor, group, rateOf) }));
    return readingsOf(tableOf({ ...group, rules }), reader);
  });
}

const serverMatchers = new WeakMap<FloorGroup, ((request: FloorRequest) => number)[]>();

/** The floor of a request as Prebid Server would match it, with no limit on rules or fields. */
export function importedFloorMicros(
  imports: ImportedFloors[],
  request: FloorRequest,
  rateOf: RateOf,
): number {
  let highest = 0;
  for (const group of imports.flatMap(({ groups }) => groups)) {
    if (!serverMatchers.has(group))
      serverMatchers.set(group, readingsOf(tableOf(group), 'server').map(serverMatcherOf));
    for (const floorOf of serverMatchers.get(group)!)
      highest = Math.max(highest, floorMicrosOf(floorOf(request), group, rateOf));
  }
  return highest;
}

/** A field that the server does not know may have any value, so a request gets the highest floor that it might win. */
function serverMatcherOf(table: RuleTable<number>): (request: FloorRequest) => number {
  const isKnown = (field: string): boolean => FIELDS_OF.server.includes(field);
  if (table.fields.every(isKnown)) return (request) => table.match(request).value;
  const shapes = new Map<string, { fields: string[]; rules: Map<string, Rule<number>[]> }>();
  for (const rule of table.rules.toSorted((one, other) => other.value - one.value)) {
    const fields = [...rule.pattern.keys()].filter(isKnown);
    const { rules } = getOrCreate(shapes, fields.join(), () => ({ fields, rules: new Map() }));
    addToGroup(rules, keyOf(fields, rule.pattern), rule);
  }
  return (request) => {
    const canWin = (rule: Rule<number>): boolean =>
      table.match({ get: (field) => (isKnown(field) ? request : rule.pattern).get(field) }) === rule;
    const floors = [...shapes.values()].map(
      ({ fields, rules }) => rules.get(keyOf(fields, request))?.find(canWin)?.value ?? 0,
    );
    return Math.max(...floors);
  };
}
