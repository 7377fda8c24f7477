import { expect, test } from 'vitest';
import { LIMITS } from '../../../src/core/base/limits.js';
import { SampleBuilder } from '../../../src/core/samples/builder.js';
import { withCommonFeatures } from '../../../src/core/samples/common-features.js';
import { featuresAt } from '../../../src/core/samples/table.js';

function builderOf(rowCount: number, featuresOf: (row: number) => Record<string, string | number>) {
  const builder = new SampleBuilder();
  for (let row = 0; row < rowCount; row++) {
    builder.addRow();
    builder.setNumber('price', row);
    builder.setFeatures(featuresOf(row));
  }
  return builder;
}

const named = (count: number, nameOf: (at: number) => string) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [nameOf(at), at % 2 ? at : 'yes']));

test('of thousands of sparse features the commonest are kept, however late they first come', () => {
  const rows = builderOf(3000, (row) => ({
    ...named(10, (at) => `tag${(10 * row + at) % 5000}`),
    ...(row >= 2000 && { device: `d${row % 3}` }),
  })).finishWithCommonFeatures();
  expect(rows.numbers.size + rows.labels.size).toBe(1 + LIMITS.sparseFeaturesPerRefitMax);
  expect([1999, 2000, 2998].map((row) => featuresAt(rows, row).device)).toEqual([undefined, 'd2', 'd1']);
});

test.each(['finish', 'finishWithCommonFeatures'] as const)(
  '%s keeps every feature that most bids have',
  (finish) => {
    const features = named(100, (at) => `f${at}`);
    expect(featuresAt(builderOf(1500, () => features)[finish](), 1499)).toEqual(features);
  },
);

test('tables with features of their own keep those that are commonest over all', () => {
  const parts = Array.from({ length: 50 }, (_, part) =>
    builderOf(10, () => ({ ...named(10, (at) => `p${part}f${at}`), size: part })).finish(),
  );
  const kept = withCommonFeatures(parts);
  const names = new Set(kept.flatMap(({ numbers, labels }) => [...numbers.keys(), ...labels.keys()]));
  expect(names.size).toBe(1 + LIMITS.sparseFeaturesPerRefitMax);
  expect(kept.map((rows) => featuresAt(rows, 0).size)).toEqual([...parts.keys()]);
});
