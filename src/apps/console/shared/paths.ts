/** Where a value lies inside another. */
export type Path = (string | number)[];

/** A path as the service's refusals write it, such as `ads[0].price`. */
export function nameOf(path: Path): string {
  return path.map((step, at) => (typeof step === 'number' ? `[${step}]` : at ? `.${step}` : step)).join('');
}

export function valueAt(whole: unknown, path: Path): unknown {
  return path.reduce((part, step) => (part as Record<string, unknown> | null | undefined)?.[step], whole);
}

export function withValueAt(whole: unknown, [step, ...rest]: Path, value: unknown): unknown {
  if (step === undefined) return value;
  const copy = Array.isArray(whole) ? [...whole] : { ...(whole as object) };
  return Object.assign(copy, { [step]: withValueAt(valueAt(whole, [step]), rest, value) });
}

/** Compares JSON values, whatever the order of their keys. Null and a missing value are the same. */
export function isSame(one: unknown, other: unknown): boolean {
  if (!one || !other || typeof one !== 'object' || typeof other !== 'object')
    return Object.is(one ?? null, other ?? null);
  if (Array.isArray(one) && Array.isArray(other) && one.length !== other.length) return false;
  return Object.keys({ ...one, ...other }).every((key) => isSame(valueAt(one, [key]), valueAt(other, [key])));
}
