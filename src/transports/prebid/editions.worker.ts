// The slow steps of making a floors file. Classes and functions do not pass between threads, so these take plain data.
import {
  type FloorGroup,
  tablesInMicros,
} from '../../core/formats/single-price/first-price/imported-floors.js';
import type { FloorParameters } from '../../core/formats/single-price/first-price/model.js';
import { coverFor, prebidFileOf } from '../../core/formats/single-price/first-price/prebid-file.js';
import type { Reader } from '../../core/formats/single-price/first-price/prebid-readers.js';
import { type Rule, RuleTable } from '../../core/formats/single-price/first-price/rule-table.js';

/** Imported floors as one reader's file can state them, in micros. */
export interface JoinedFloors {
  fields: readonly string[];
  rules: Rule<number>[];
  raisedCount: number;
}

export interface JoinTask {
  reader: Reader;
  groups: FloorGroup[];
  /** What a unit of each group's currency is worth in the market's. */
  rates: Map<string, number | undefined>;
}

export interface FileTask {
  reader: Reader;
  importTag: number;
  joined: JoinedFloors;
  floors: FloorParameters | undefined;
  settings: Parameters<typeof prebidFileOf>[1];
  holdoutShare: number;
}

export function join({ reader, groups, rates }: JoinTask): JoinedFloors {
  const tables = tablesInMicros(groups, reader, (currency) => rates.get(currency));
  const { floors, raisedCount } = coverFor(reader, tables);
  return { fields: floors.fields, rules: floors.rules, raisedCount };
}

export function leastOf({ fields, rules }: JoinedFloors): RuleTable<number> {
  return new RuleTable(fields, rules, 0);
}

export function writeFile({ reader, importTag, joined, floors, settings, holdoutShare }: FileTask): string {
  const edition = { reader, importTag, least: leastOf(joined) };
  return JSON.stringify(prebidFileOf(floors, settings, holdoutShare, edition));
}
