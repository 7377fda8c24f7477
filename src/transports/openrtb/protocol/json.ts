export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The fields of what should be an object: none, if it is anything else. */
export function fieldsOf(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

/** Text that is not empty. Ids often arrive as numbers. */
export function textOf(value: unknown): string | undefined {
  if (typeof value === 'number' || typeof value === 'bigint') return String(value);
  return typeof value === 'string' && value !== '' ? value : undefined;
}

/** NaN for anything but a number, which may arrive as text. */
export function numberOf(value: unknown): number {
  return typeof value === 'number' ? value : Number(textOf(value) ?? NaN);
}

/** A list, also where the sender wrote its only entry bare. */
export function listOf(value: unknown): unknown[] {
  if (Array.isArray(value)) return value;
  return value === undefined || value === null ? [] : [value];
}

export function without(fields: JsonObject, names: readonly string[]): JsonObject {
  return Object.fromEntries(Object.entries(fields).filter(([name]) => !names.includes(name)));
}

/** Undefined if it has none of these fields. */
export function withOnly(value: unknown, names: readonly string[]): JsonObject | undefined {
  const kept = Object.entries(fieldsOf(value)).filter(([name]) => names.includes(name));
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}
