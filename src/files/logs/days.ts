export const DAY_MS = 86_400_000;
/** Odd and large, so that the keys of one id spread over a hash table. */
const KEY_STEP_PER_DAY = 2_654_435_761;

/** Whole days since 1970, in UTC. */
export function dayOf(timeMs: number): number {
  return Math.floor(timeMs / DAY_MS);
}

/** The key of an auction that is known by its id and its date. Stored data depends on these values. */
export function datedKey(key: number, timeMs: number): number {
  return Math.abs(key - Math.abs(dayOf(timeMs) * KEY_STEP_PER_DAY));
}
