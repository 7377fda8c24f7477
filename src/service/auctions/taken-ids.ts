// What a submission gets when one of its ids is stored already.
import type { Problem } from '../../core/base/problem.js';
import { idReused, sameContent } from '../../core/contracts/retries.js';
import type { StoredAuction } from '../journal/auction-records.js';
import { type Namesake, ownIdOf } from '../journal/own-ids.js';
import type { Market } from '../markets/market.js';
import type { RetryCheck } from './submission.js';

/** Undefined unless the first of its ids to be taken is another publisher's. */
export function ownIdsOf(
  market: Market,
  retry: RetryCheck<unknown>,
  stored: Map<string, StoredAuction>,
): string[] | undefined {
  const takenId = retry.ids.find((id) => stored.has(id));
  if (takenId === undefined || !retry.isAnothers?.(stored.get(takenId)!)) return undefined;
  return retry.ids.map((id) => ownIdOf(market, retry.publisher, id));
}

/** No event can name an auction that sold nothing, so its namesakes are left out. */
export function namesakesAmong(
  ids: readonly string[],
  ownIds: string[],
  stored: Map<string, StoredAuction>,
): Namesake[] {
  return ids.flatMap((id, at) => {
    const holder = stored.get(id);
    return holder?.wins.length ? { commit: holder.commit, place: holder.place, ownId: ownIds[at] } : [];
  });
}

/** The first answer, or a refusal if it is no retry. Undefined if none of `ids` is taken. */
export function answerToRetry<Answer>(
  market: Market,
  retry: RetryCheck<Answer>,
  ids: readonly string[],
  stored: Map<string, StoredAuction>,
): Answer | Problem | undefined {
  const takenAt = ids.findIndex((id) => stored.has(id));
  if (takenAt < 0) return undefined;
  const taken = stored.get(ids[takenAt])!;
  const first = takenAt === 0 && retry.firstTry(taken, market);
  const isRetry = first && sameContent(first.content, retry.content(taken), market.format.requestSchema);
  return isRetry ? first.answer : idReused('an auction', retry.ids[takenAt]);
}
