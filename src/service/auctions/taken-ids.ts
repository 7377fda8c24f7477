// What a submission gets when one of its ids is stored already.
import type { Problem } from '../../core/base/problem.js';
import { idReused, sameContent } from '../../core/contracts/retries.js';
import { Turn } from '../../platform/runtime/turns.js';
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
export async function answerToRetry<Answer>(
  market: Market,
  retry: RetryCheck<Answer>,
  ids: readonly string[],
  stored: Map<string, StoredAuction>,
  turn = new Turn(),
): Promise<Answer | Problem | undefined> {
  const takenAt = ids.findIndex((id) => stored.has(id));
  if (takenAt < 0) return undefined;
  const taken = stored.get(ids[takenAt])!;
  if (takenAt > 0) return idReused('an auction', retry.ids[takenAt]);
  // For a large auction, each of the three steps fills a turn.
  if (turn.isOver) await turn.next();
  const first = retry.firstTry(taken, market);
  if (turn.isOver) await turn.next();
  const content = retry.content(taken);
  if (turn.isOver) await turn.next();
  const isRetry = sameContent(first.content, content, market.format.requestSchema);
  return isRetry ? first.answer : idReused('an auction', retry.ids[0]);
}
