import { useEffect, useId } from 'react';
import type { AroundNavHandler } from 'wouter';

/** The forms that have edits, each with the address at which it is shown. */
const unsaved = new Map<string, string>();

/** Asks, if there are edits that would be lost. */
export function mayLeave(): boolean {
  if (unsaved.size > 0 && !confirm('You have unsaved changes. Leave without saving them?')) return false;
  forgetEdits();
  return true;
}

export function forgetEdits(): void {
  unsaved.clear();
}

/** Gives a function that lifts the warning at once, for a form that leaves by itself when it is done. */
export function useLeavingWarning(hasEdits: boolean): () => void {
  const id = useId();
  const lift = (): void => void unsaved.delete(id);
  useEffect(() => {
    if (hasEdits) unsaved.set(id, location.href);
    return lift;
  });
  return lift;
}

export const askBeforeNavigating: AroundNavHandler = (navigate, to, options) => {
  if (options?.replace || to === location.pathname + location.search || mayLeave()) navigate(to, options);
};

addEventListener('beforeunload', (event) => unsaved.size > 0 && event.preventDefault());

// Back cannot be prevented, so it is undone before the router hears of it.
addEventListener('popstate', (event) => {
  const [address] = unsaved.values();
  if (!address || address.split('#')[0] === location.href.split('#')[0] || mayLeave()) return;
  event.stopImmediatePropagation();
  history.pushState(null, '', address);
});
