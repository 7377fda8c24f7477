// Builds bodies that reach the limits, or a share of them.
import { readFileSync } from 'node:fs';
import { sum } from '../../dist/core/base/statistics.js';
import type { JsonSize } from '../../dist/platform/http/json-sizes.js';

const API = JSON.parse(readFileSync(new URL('../../openapi.json', import.meta.url), 'utf8'));

export interface Operation {
  method: string;
  path: string;
  /** Of its JSON body. */
  schema?: any;
}

export const OPERATIONS = new Map<string, Operation>(
  Object.entries<any>(API.paths).flatMap(([path, methods]) =>
    Object.entries<any>(methods).map(([method, { operationId, requestBody }]): [string, Operation] => [
      operationId,
      { method: method.toUpperCase(), path, schema: requestBody?.content['application/json']?.schema },
    ]),
  ),
);

export const list = <Item>(length: number, item: (at: number) => Item) =>
  Array.from({ length }, (_, at) => item(at));

export const record = <Value>(length: number, entry: (at: number) => [string, Value]) =>
  Object.fromEntries(list(length, entry));

/** A text that differs from others only at its end, and so is slow to compare. */
export const text = (length: number, at: number | string) => String(at).padStart(length, 'x');

/** Spread evenly from 1 to 101, in no order. */
export const price = (at: number) => 1 + ((at * 7_919) % 10_007) / 100;

export function csv(header: string, rows: unknown[][]) {
  return `${header}\n${rows.join('\n')}\n`;
}

function valuesIn(value: unknown): number {
  return 1 + (typeof value === 'object' && value ? sum(Object.values(value).map(valuesIn)) : 0);
}

/** Sizes at a share of the limits. */
export class Sizes {
  /** Whether anything has been sized by a limit, so that a larger share must be refused. */
  isLimited = false;

  constructor(readonly share: number) {}

  upTo(limit: number) {
    this.isLimited = true;
    return Math.ceil(limit * this.share);
  }

  /** For what has no limit, or one that would take hours to reach. */
  about(count: number) {
    return Math.ceil(count * Math.min(1, this.share));
  }

  /** As many entries as the list and the body take, less a little room for the body's other fields. */
  fill<Item>(size: JsonSize, countMax: number, item: (at: number) => Item) {
    const last = item(countMax - 1);
    const room = Math.min(size.bytes / (JSON.stringify(last).length + 1), size.values / valuesIn(last));
    return list(this.upTo(Math.min(countMax, Math.floor(0.96 * room))), item);
  }

  /** The largest value that a schema allows. It leaves out optional fields that have no size. */
  largest(schema: any, at = 0): any {
    if (schema.$ref) return this.largest(API.components.schemas[schema.$ref.split('/').at(-1)]);
    if (schema.anyOf) return this.largest(schema.anyOf[0], at);
    if (schema.enum) return schema.enum[0];
    if (schema.maxItems) return list(this.upTo(schema.maxItems), (own) => this.largest(schema.items, own));
    if (schema.maxLength) return text(schema.maxLength, at);
    if (schema.maxProperties)
      return record(this.upTo(schema.maxProperties), (own) => [
        text(schema.propertyNames?.maxLength ?? 8, own),
        this.largest(schema.additionalProperties, own),
      ]);
    if (schema.type !== 'object') return 1;
    const hasSize = (field: any): boolean =>
      Boolean(field.maxItems ?? field.maxProperties ?? field.anyOf?.some(hasSize));
    return Object.fromEntries(
      Object.entries(schema.properties ?? {})
        .filter(([name, field]) => schema.required?.includes(name) || hasSize(field))
        .map(([name, field]) => [name, this.largest(field, at)]),
    );
  }
}
