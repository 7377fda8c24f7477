/** A publisher's own floors, as they are stored and as they are matched. */
import { AMOUNT_MAX_MICROS, MICROS_PER_UNIT } from '../../../base/money.js';
import { FIELDS_OF, type Reader, readingsOf, roomOf } from './prebid-readers.js';
import { coverOf } from './rule-merge.js';
import { type FloorRequest, patternOf, RuleTable } from './rule-table.js';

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

const serverTables = new WeakMap<FloorGroup, RuleTable<number>[]>();

/** In the group's own currency. A rule with a field that the server does not know counts wherever it might match. */
function serverTablesOf(group: FloorGroup): RuleTable<number>[] {
  const tables = readingsOf(tableOf(group), 'server');
  if (group.fields.every((field) => FIELDS_OF.server.includes(field))) return tables;
  return [coverOf(tables, FIELDS_OF.server, roomOf('js', 1)).floors];
}

/** The floor of a request as Prebid Server would match it, with no limit on rules or fields. */
export function importedFloorMicros(
  imports: ImportedFloors[],
  request: FloorRequest,
  rateOf: RateOf,
): number {
  let highest = 0;
  for (const group of imports.flatMap(({ groups }) => groups)) {
    if (!serverTables.has(group)) serverTables.set(group, serverTablesOf(group));
    for (const table of serverTables.get(group)!)
      highest = Math.max(highest, floorMicrosOf(table.match(request).value, group, rateOf));
  }
  return highest;
}
