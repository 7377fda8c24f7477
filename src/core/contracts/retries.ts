import { isDeepStrictEqual } from 'node:util';
import type { TSchema } from '@sinclair/typebox';
import { toMicros } from '../base/money.js';
import { Problem } from '../base/problem.js';
import { type Meaning, MEANING } from '../base/schema.js';
import { normalFeature } from '../samples/table.js';

/**
 * The one test of whether a retry says what the first try said. The order of fields does not count. Nor, where the
 * schema shows them, do an amount's digits past the millionths, or 30 for "30" in a feature.
 */
export function sameContent(first: unknown, retry: unknown, schema?: TSchema): boolean {
  return isDeepStrictEqual(normalForm(first, schema), normalForm(retry, schema));
}

function normalForm(value: unknown, schema?: TSchema & Meaning): unknown {
  if (schema?.[MEANING] === 'amount' && typeof value === 'number') return toMicros(value) + 0;
  if (schema?.[MEANING] === 'feature') return normalForm(normalFeature(value as string | number));
  // Adding zero turns -0 into 0.
  if (typeof value === 'number') return value + 0;
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => normalForm(item, schema?.items));
  const fields = Object.entries(value).filter(([, field]) => field !== undefined);
  return new Map(
    fields.map(([name, field]) => [
      name,
      normalForm(field, schema?.properties?.[name] ?? schema?.additionalProperties),
    ]),
  );
}

export function idReused(what: string, id: string): Problem {
  return new Problem('id-reused', `id ${id} already belongs to ${what} with other content`);
}
