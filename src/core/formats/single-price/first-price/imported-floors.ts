/** A publisher's own floors, as they are stored and as they are matched. */
import { AMOUNT_MAX_MICROS, MICROS_PER_UNIT } from '../../../base/money.js';
import { type Reader, readingsOf } from './prebid-readers.js';
import { patternOf, RuleTable } from './rule-table.js';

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

/** Tables in the group's own currency. */
export function tablesOf(group: FloorGroup, reader: Reader): RuleTable<number>[] {
  return readingsOf(tableOf(group), reader);
}

export function floorMicrosOf(floor: number, group: FloorGroup, rateOf: RateOf): number {
  return upToPrebidStep(floor * MICROS_PER_UNIT * (rateOf(group.currency) ?? group.rate));
}

/** Tables in micros of the market's currency. */
export function tablesInMicros(groups: FloorGroup[], reader: Reader, rateOf: RateOf): RuleTable<number>[] {
  return groups.flatMap((group) => {
    const rules = group.rules.map((rule) => ({ ...rule, floor: floorMicrosOf(rule.floor, group, rateOf) }));
    return tablesOf({ ...group, rules }, reader);
  });
}
