import { Type } from '@sinclair/typebox';
import { LIMITS } from '../../core/base/limits.js';
import { Problem, refusedOr } from '../../core/base/problem.js';
import { checkerFor, Closed } from '../../core/base/schema.js';
import type { Format } from '../../core/contracts/format.js';
import { Caller } from '../../platform/auth/caller.js';
import type { ParsedJson } from '../../platform/http/json.js';
import { SentAuction } from '../../service/auctions/submission.js';

const checkBatch = checkerFor(
  Closed({ auctions: Type.Array(Type.Unknown(), { maxItems: LIMITS.auctionsPerBatchMax }) }),
);

/** An entry of a batch: what was read of it or why it is refused, and its id if it has one. */
export interface BatchEntry<Item> {
  id: string | null;
  item: Item | Problem;
}

export function readAuctionBatch(
  format: Format,
  { value, bytes, entryBounds }: ParsedJson,
  caller: Caller,
): BatchEntry<SentAuction>[] {
  return readEntries(
    checkBatch(value).auctions,
    (body, at) =>
      new SentAuction(format, body, bytes.subarray(entryBounds[at] + 1, entryBounds[at + 1]), caller),
  );
}

export function readEntries<Item>(
  bodies: unknown[],
  read: (body: unknown, index: number) => Item,
): BatchEntry<Item>[] {
  return bodies.map((body, index) => {
    const id: unknown = Object(body).id;
    return { id: typeof id === 'string' ? id : null, item: refusedOr(() => read(body, index)) };
  });
}

/** Runs the entries that could be read, and gives each its answer or its refusal, in order. */
export async function answerBatch<Item>(
  entries: BatchEntry<Item>[],
  run: (items: Item[]) => Promise<(string | Problem)[]>,
): Promise<string> {
  const answers = await run(
    entries.map(({ item }) => item).filter((item): item is Item => !(item instanceof Problem)),
  );
  let next = 0;
  const results = entries.map(({ id, item }) => {
    const answer = item instanceof Problem ? item : answers[next++];
    return typeof answer === 'string' ? answer : JSON.stringify({ id, error: answer });
  });
  return `{"results":[${results.join(',')}]}`;
}

/** For the route that takes one entry alone. */
export function onlyAnswer([answer]: (string | Problem)[]): string {
  if (answer instanceof Problem) throw answer;
  return answer;
}
