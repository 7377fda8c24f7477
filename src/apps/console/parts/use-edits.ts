import { useState } from 'react';
import { isSame, type Path, valueAt, withValueAt } from '../shared/paths.js';

/** `before` is what the field held when its editing began. */
type Touched = Record<string, { value: unknown; before: unknown }>;

export interface Edits<Values> {
  values: Values;
  /** The top-level fields that differ from what is stored. */
  edits: Partial<Values>;
  set: (path: Path, value: unknown, isSending: boolean) => void;
  /** The edited fields to which somebody else has given another value since. */
  overtaken: (stored: Values) => string[];
  /** Takes these values as the stored ones, and keeps only the edits that differ from them. */
  rebase: (stored: Partial<Values>) => void;
  reset: () => void;
}

/** Edits lie over values that may change meanwhile, so a field that nobody touched stays up to date. */
export function useEdits<Values extends object>(initial: Values): Edits<Values> {
  const [touched, setTouched] = useState<Touched>({});
  const changed = Object.entries(touched).filter(
    ([name, { value }]) => !isSame(value, valueAt(initial, [name])),
  );
  const edits = Object.fromEntries(changed.map(([name, { value }]) => [name, value])) as Partial<Values>;
  return {
    values: { ...initial, ...edits },
    edits,
    set: ([name, ...rest], part, isSending) =>
      setTouched(({ [name]: old, ...others }) => {
        const stored = valueAt(initial, [name]);
        const isEditing = old && (isSending || !isSame(old.value, stored));
        const value = withValueAt(isEditing ? old.value : stored, rest, part);
        // During a send, going back to the stored value is an edit too, since that value is about to go.
        if (!isSending && isSame(value, stored)) return others;
        return { ...others, [name]: { value, before: isEditing ? old.before : stored } };
      }),
    overtaken: (stored) =>
      changed
        .filter(([name, edit]) =>
          Object.values(edit).every((known) => !isSame(known, valueAt(stored, [name]))),
        )
        .map(([name]) => name),
    rebase: (stored) =>
      setTouched((latest) => {
        const next = { ...latest };
        for (const [name, before] of Object.entries(stored)) {
          if (!next[name] || isSame(next[name].value, before)) delete next[name];
          else next[name] = { ...next[name], before };
        }
        return next;
      }),
    reset: () => setTouched({}),
  };
}
