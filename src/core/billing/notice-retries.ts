import { LIMITS } from '../base/limits.js';

const FIRST_WAIT_MS = 1_000;
const HOUR_MS = 3_600_000;
/** A refusal may be a deployment's passing 404, so it too is tried for half a minute. */
const REFUSED_TRIES_MAX = 6;
const PASSING_REFUSALS = [408, 425, 429];

export type Verdict = { status: 'acknowledged' | 'failed' } | { status: 'pending'; waitMs: number };

/**
 * What follows a try of a billing notice. `httpStatus` is undefined if no answer came. `draw`, from 0 to 1, spreads the
 * retries of notices that failed together.
 */
export function verdictOn(
  httpStatus: number | undefined,
  tries: number,
  ageMs: number,
  draw: number,
): Verdict {
  const kind = Math.floor((httpStatus ?? 500) / 100);
  if (kind === 2) return { status: 'acknowledged' };
  const isRefused = kind === 4 && !PASSING_REFUSALS.includes(httpStatus!);
  // A bidder that redirects may have counted the notice, and would count each retry.
  if (kind === 3 || (isRefused && tries >= REFUSED_TRIES_MAX) || ageMs >= LIMITS.noticeRetryHours * HOUR_MS)
    return { status: 'failed' };
  const longestMs = Math.min(FIRST_WAIT_MS * 2 ** (tries - 1), HOUR_MS);
  return { status: 'pending', waitMs: Math.round(longestMs * (1 - draw / 4)) };
}
