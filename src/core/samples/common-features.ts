// A column takes room for every row, so only the commonest of many sparse features are kept for learning.
import { LIMITS } from '../base/limits.js';
import { sum } from '../base/statistics.js';
import { FEATURE_PREFIX, type SampleRows } from './table.js';

/** More columns than the limit are kept while they have at most this many cells for each value. */
const CELLS_PER_VALUE_MAX = 4;

/** `counts` gives how many of the rows have each feature. */
export function commonFeatures(counts: ReadonlyMap<string, number>, rowCount: number): string[] {
  const affordable = (CELLS_PER_VALUE_MAX * sum(Float64Array.from(counts.values()))) / rowCount;
  return [...counts]
    .sort(([name, count], [otherName, otherCount]) => otherCount - count || (name < otherName ? -1 : 1))
    .slice(0, Math.max(LIMITS.sparseFeaturesPerRefitMax, affordable))
    .map(([name]) => name);
}

/** The same tables, with only the features that are commonest over all of them. */
export function withCommonFeatures(parts: readonly SampleRows[]): readonly SampleRows[] {
  const names = parts.flatMap(({ numbers, labels }) => [...numbers.keys(), ...labels.keys()]);
  const counts = new Map(names.filter((name) => name.startsWith(FEATURE_PREFIX)).map((name) => [name, 0]));
  if (counts.size <= LIMITS.sparseFeaturesPerRefitMax) return parts;
  for (const { numbers, labels } of parts) {
    for (const [name, count] of counts) {
      const numberCount = numbers
        .get(name)
        ?.reduce((total, value) => total + Number(!Number.isNaN(value)), 0);
      const labelCount = labels.get(name)?.codes.reduce((total, code) => total + Math.sign(code), 0);
      counts.set(name, count + (numberCount ?? 0) + (labelCount ?? 0));
    }
  }
  const common = new Set(commonFeatures(counts, sum(parts.map(({ rowCount }) => rowCount))));
  const kept = <Column>(columns: Map<string, Column>): Map<string, Column> =>
    new Map([...columns].filter(([name]) => !counts.has(name) || common.has(name)));
  return parts.map(({ rowCount, numbers, labels }) => ({
    rowCount,
    numbers: kept(numbers),
    labels: kept(labels),
  }));
}
