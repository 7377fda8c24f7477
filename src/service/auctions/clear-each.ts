import type { Awaitable } from '../../platform/runtime/awaitable.js';
import { nextTurn } from '../../platform/runtime/turns.js';

/** A batch of slow auctions lets other requests in after this long. */
const TURN_MS = 10;

/** Starts them all before waiting for any, so that those with a network share one run of it. */
export function clearEach<Attempt>(
  attempts: Attempt[],
  clearOne: (attempt: Attempt) => Awaitable<void>,
): Promise<unknown> | undefined {
  const waits: Promise<unknown>[] = [];
  const turnEndsMs = attempts.length > 1 ? performance.now() + TURN_MS : Infinity;
  for (let at = 0; at < attempts.length; at++) {
    if (at > 0 && performance.now() > turnEndsMs) {
      waits.push(nextTurn().then(() => clearEach(attempts.slice(at), clearOne)));
      break;
    }
    const clearing = clearOne(attempts[at]);
    if (clearing) waits.push(clearing);
  }
  return waits.length > 0 ? Promise.all(waits) : undefined;
}
