import { Problem } from '../core/problem.js';
import { normalFeature } from '../core/samples/table.js';

/** Reads a stored request. One that came over Kafka is stored as it came, with its market. */
export function parseStoredRequest<Request>(json: string): Request {
  const { market: _, ...request } = JSON.parse(json);
  return request;
}

/** Whether a retry says what the first try said. The order of fields, and 30 for "30" in a feature, do not count. */
export function sameContent(first: unknown, retry: unknown, inFeatures = false): boolean {
  if (typeof first !== 'object' || typeof retry !== 'object' || first === null || retry === null) {
    return inFeatures ? normalFeature(first as string) === normalFeature(retry as string) : first === retry;
  }
  const fields = Object.entries(first).filter(([, value]) => value !== undefined);
  return (
    fields.length === Object.values(retry).filter((value) => value !== undefined).length &&
    fields.every(
      ([name, value]) =>
        Object.hasOwn(retry, name) &&
        sameContent(value, Reflect.get(retry, name), inFeatures || name === 'features'),
    )
  );
}

export function idReused(what: string, id: string): Problem {
  return new Problem('id-reused', `id ${id} already belongs to ${what} with other content`);
}
