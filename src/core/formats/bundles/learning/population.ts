/** Clusters bidders into kinds, and items into classes, by two-sample Kolmogorov–Smirnov tests. */
import { addToGroup } from '../../../base/groups.js';
import { mean, standardDeviation } from '../../../base/statistics.js';
import type { Language } from '../mechanisms/language.js';
import type { Profiles } from '../mechanisms/profiles.js';

/** With fewer bids the test has little power, and a reserve of their own would be noise. */
const BIDS_PER_KIND_MIN = 30;
/** Every kind adds a weight and a set of reserves to fit. */
const KINDS_MAX = 16;
/** This and the next two bound the time of the tests, at the price of missing rare or small differences. */
const BIDDERS_COMPARED_MAX = 200;
const ENTRIES_COMPARED_MAX = 24;
const VALUES_COMPARED_MAX = 20_000;
/** Two samples of one distribution pass this Kolmogorov–Smirnov distance about once in ten thousand times. */
const KS_CRITICAL_VALUE = 2.2;

/** Who and what differ in the samples. Those that cannot be told apart share parameters, which saves samples. */
export interface Population {
  language: Language;
  profiles: Profiles;
  /** The bidders of kinds 1 and up. Everyone else is of kind 0. */
  kinds: string[][];
  /** A row is one seat of one auction. An empty seat's kind is -1. */
  rowKinds: Int8Array;
  /** By kind. Kind 0 has every row if it has too few of its own. */
  rows: number[][];
  /** By entry: the first entry that every kind of bidder values in the same way. */
  classes: number[];
}

export function populationOf(language: Language, profiles: Profiles): Population {
  const byBidder = new Map<string, number[]>();
  for (const [row, name] of profiles.names.entries()) {
    if (name !== undefined) addToGroup(byBidder, name, row);
  }
  const kinds = kindsOf({ language, profiles }, byBidder);
  const kindOf = new Map(kinds.flatMap((bidders, at) => bidders.map((bidder) => [bidder, at + 1])));
  const rowKinds = Int8Array.from(profiles.names, (name) =>
    name === undefined ? -1 : (kindOf.get(name) ?? 0),
  );
  const rows = [[], ...kinds].map((): number[] => []);
  for (const [row, kind] of rowKinds.entries()) rows[kind]?.push(row);
  if (rows[0].length < BIDS_PER_KIND_MIN) rows[0] = rows.flat();
  return { language, profiles, kinds, rowKinds, rows, classes: classesOf({ language, profiles }, rows) };
}

type Table = Pick<Population, 'language' | 'profiles'>;

/** The values of some entries in some rows, ascending. Past `most` values, rows are skipped evenly. */
export function valuesOf(
  { language, profiles }: Table,
  rows: number[],
  entries: number[],
  most: number,
): Float64Array {
  const stride = Math.max(1, (rows.length * entries.length) / most);
  const values: number[] = [];
  for (let at = 0; at < rows.length; at += stride) {
    for (const entry of entries)
      values.push(profiles.values[rows[Math.floor(at)] * language.entries.length + entry]);
  }
  return Float64Array.from(values).sort();
}

/** How far apart the bids on an entry lie, with little regard to outliers. Never zero. */
export function spreadOf(population: Population, entry: number): number {
  const bids = valuesOf(population, population.rows.flat(), [entry], VALUES_COMPARED_MAX).filter(
    (value) => value > 0,
  );
  const clipped = bids.map((value) => Math.min(value, bids[Math.floor(0.98 * (bids.length - 1))]));
  return Math.max(1, standardDeviation(clipped), 0.01 * mean(clipped));
}

function kindsOf(table: Table, byBidder: Map<string, number[]>): string[][] {
  const compared = table.language.entries.map((_, entry) => entry);
  const stride = Math.ceil(compared.length / ENTRIES_COMPARED_MAX);
  const columnsOf = (rows: number[]): Float64Array[] =>
    compared
      .filter((entry) => entry % stride === 0)
      .map((entry) => valuesOf(table, rows, [entry], VALUES_COMPARED_MAX));
  const frequent = [...byBidder]
    .filter(([name, rows]) => name !== '' && rows.length >= BIDS_PER_KIND_MIN)
    .sort((left, right) => right[1].length - left[1].length)
    .slice(0, BIDDERS_COMPARED_MAX);
  const everyone = columnsOf([...byBidder.values()].flat());
  const kinds: { bidders: string[]; columns: Float64Array[] }[] = [];
  let anyStandsOut = false;
  for (const [name, rows] of frequent) {
    const columns = columnsOf(rows);
    anyStandsOut ||= distance(columns, everyone) > KS_CRITICAL_VALUE;
    const distances = kinds.map((kind) => distance(columns, kind.columns));
    const nearest = Math.min(...distances);
    if (nearest > KS_CRITICAL_VALUE && kinds.length < KINDS_MAX) kinds.push({ bidders: [name], columns });
    else kinds[distances.indexOf(nearest)].bidders.push(name);
  }
  return kinds.length > 1 || anyStandsOut ? kinds.map(({ bidders }) => bidders) : [];
}

function classesOf(table: Table, rowsByKind: number[][]): number[] {
  const { entries } = table.language;
  const most = Math.min(VALUES_COMPARED_MAX, (10 * VALUES_COMPARED_MAX) / entries.length);
  const firsts: { entry: number; columns: Float64Array[] }[] = [];
  return entries.map(({ items }, entry) => {
    const columns = rowsByKind.map((rows) => valuesOf(table, rows, [entry], most));
    const alike = firsts.find(
      (first) =>
        entries[first.entry].items.length === items.length &&
        distance(columns, first.columns) <= KS_CRITICAL_VALUE,
    );
    if (!alike) firsts.push({ entry, columns });
    return alike?.entry ?? entry;
  });
}

/** The largest Kolmogorov–Smirnov distance between matching columns, scaled by their sizes. */
function distance(lefts: Float64Array[], rights: Float64Array[]): number {
  let largest = 0;
  for (const [column, left] of lefts.entries()) {
    const right = rights[column];
    const scale = Math.sqrt((left.length * right.length) / (left.length + right.length));
    for (let [inLeft, inRight] = [0, 0]; inLeft < left.length && inRight < right.length;) {
      const value = Math.min(left[inLeft], right[inRight]);
      while (inLeft < left.length && left[inLeft] === value) inLeft++;
      while (inRight < right.length && right[inRight] === value) inRight++;
      largest = Math.max(largest, scale * Math.abs(inLeft / left.length - inRight / right.length));
    }
  }
  return largest;
}
