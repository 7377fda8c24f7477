import type { Editable } from '../../shared/format.js';

type Tree = Record<string | number, unknown>;

export function valueAt(tree: unknown, path: Editable['path']): unknown {
  return path.reduce(
    (branch, key) => (branch && Object.hasOwn(branch, key) ? (branch as Tree)[key] : undefined),
    tree,
  );
}

/** A copy with one value changed. A list ends at its last value. */
export function withValue<Value>(tree: Value, [key, ...rest]: Editable['path'], value: unknown): Value {
  const changed = rest.length === 0 ? value : withValue(valueAt(tree, [key]), rest, value);
  if (typeof key === 'string') return { ...tree, [key]: changed };
  const list = Object.assign([...((tree ?? []) as unknown[])], { [key]: changed });
  return list.slice(0, list.findLastIndex((item) => item !== undefined) + 1) as Value;
}
