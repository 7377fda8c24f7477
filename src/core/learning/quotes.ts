import { Problem } from '../base/problem.js';
import type { Format } from '../contracts/format.js';
import type { BaseSettings } from '../contracts/settings.js';
import { FEATURE_PREFIX, labelAt, type SampleRows } from '../samples/table.js';

/** The reserve, in micros, that a market would quote for each row's signal and features. */
export async function quoteRows(
  format: Format,
  settings: BaseSettings,
  model: unknown,
  { rowCount, numbers, labels }: SampleRows,
  reportProgress?: (share: number, stage: string) => void,
): Promise<Float64Array> {
  if (!format.quoteMicros)
    throw new Problem('wrong-state', `a ${settings.format} market has no reserve to quote`);
  const names = [...new Set([...numbers.keys(), ...labels.keys()])].filter((name) =>
    name.startsWith(FEATURE_PREFIX),
  );
  const valueAt = (name: string, row: number): number | undefined => {
    const value = numbers.get(name)?.[row];
    return Number.isNaN(value) ? undefined : value;
  };
  const reserves = new Float64Array(rowCount);
  for (let row = 0; row < rowCount; row++) {
    const features = names.flatMap((name) => {
      const value = valueAt(name, row) ?? labelAt(labels.get(name), row);
      return value === undefined ? [] : [[name.slice(FEATURE_PREFIX.length), value] as const];
    });
    const request = {
      id: String(row),
      signal: valueAt('signal', row),
      features: Object.fromEntries(features),
    };
    reserves[row] = await format.quoteMicros(request, { settings, model, secret: '', nowMs: 0 });
    reportProgress?.(row / rowCount, 'pricing');
  }
  return reserves;
}
