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
  if (first === retry) return true;
  if (!hasFields(first) || !hasFields(retry))
    return Object.is(normalForm(first, schema), normalForm(retry, schema));
  if (Array.isArray(first) || Array.isArray(retry))
    return (
      Array.isArray(first) &&
      Array.isArray(retry) &&
      first.length === retry.length &&
      first.every((item, at) => sameContent(item, retry[at], schema?.items))
    );
  const isKept = (name: string): boolean =>
    sameContent(
      first[name],
      Object.hasOwn(retry, name) ? retry[name] : undefined,
      schema?.properties?.[name] ?? schema?.additionalProperties,
    );
  return (
    Object.keys(first).every(isKept) &&
    Object.keys(retry).every((name) => Object.hasOwn(first, name) || retry[name] === undefined)
  );
}

function hasFields(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null;
}

function normalForm(value: unknown, schema?: TSchema & Meaning): unknown {
  if (typeof value !== 'number' && typeof value !== 'string') return value;
  if (schema?.[MEANING] === 'amount' && typeof value === 'number') return toMicros(value) + 0;
  if (schema?.[MEANING] === 'feature') return normalForm(normalFeature(value));
  // Adding zero turns -0 into 0.
  return typeof value === 'number' ? value + 0 : value;
}

export function idReused(what: string, id: string): Problem {
  return new Problem('id-reused', `id ${id} already belongs to ${what} with other content`);
}
