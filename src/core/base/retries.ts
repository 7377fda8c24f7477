import { toMicros } from './money.js';
import { Problem } from './problem.js';
import { normalFeature } from '../samples/table.js';

/** Reads a stored request. One that came over Kafka is stored as it came, with its market. */
export function parseStoredRequest<Request>(json: string): Request {
  const { market: _, ...request } = JSON.parse(json);
  return request;
}

/** The fields, in any format, whose numbers are rounded to millionths on the way in. */
const AMOUNTS = new Set(['price', 'floor', 'toldFloor', 'cost', 'size', 'capacity', 'ladder', 'values']);

/**
 * Whether a retry says what the first try said. The order of fields, an amount's digits past the millionths, and 30
 * for "30" in a feature, do not count. `within` is the outermost field around them that is features or amounts.
 */
export function sameContent(first: unknown, retry: unknown, within?: string): boolean {
  if (typeof first !== 'object' || typeof retry !== 'object' || first === null || retry === null) {
    if (within === 'features') return normalFeature(first as string) === normalFeature(retry as string);
    return (
      first === retry || (within !== undefined && toMicros(first as number) === toMicros(retry as number))
    );
  }
  const fields = Object.entries(first).filter(([, value]) => value !== undefined);
  return (
    fields.length === Object.values(retry).filter((value) => value !== undefined).length &&
    fields.every(
      ([name, value]) =>
        Object.hasOwn(retry, name) &&
        sameContent(
          value,
          Reflect.get(retry, name),
          within ?? (name === 'features' || AMOUNTS.has(name) ? name : undefined),
        ),
    )
  );
}

export function idReused(what: string, id: string): Problem {
  return new Problem('id-reused', `id ${id} already belongs to ${what} with other content`);
}
