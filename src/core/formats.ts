import { bundlesFormat } from './bundles/format.js';
import type { Format } from './format.js';
import { multiUnitFormat } from './multi-unit/format.js';
import { Problem } from './problem.js';
import { procurementFormat } from './procurement/format.js';
import { singleParameterFormat } from './single-parameter/format.js';

export const FORMATS: readonly Format[] = [
  singleParameterFormat,
  multiUnitFormat,
  procurementFormat,
  bundlesFormat,
];

export const FORMAT_NAMES: readonly string[] = FORMATS.flatMap((format) => format.names);

export function formatNamed(name: string): Format {
  const format = FORMATS.find(({ names }) => names.includes(name));
  if (!format) throw new Problem('invalid-input', `format must be one of ${FORMAT_NAMES.join(', ')}`);
  return format;
}
