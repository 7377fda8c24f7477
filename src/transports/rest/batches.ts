import { Type } from '@sinclair/typebox';
import { LIMITS } from '../../core/base/limits.js';
import { Problem, refusedOr } from '../../core/base/problem.js';
import { checkerFor, Closed } from '../../core/base/schema.js';
import type { ParsedJson } from '../../platform/http/json.js';
import { nextTurn } from '../../platform/runtime/turns.js';

const checkBatch = checkerFor(
  Closed({ auctions: Type.Array(Type.Unknown(), { maxItems: LIMITS.auctionsPerBatchMax }) }),
);

/** An entry of a batch: what was read of it or why it is refused, and its id if it has one. */
export interface BatchEntry<Item> {
  id: string | null;
  item: Item | Problem;
}

type Run<Item> = (items: Item[]) => Promise<(string | Problem)[]>;

/** A larger batch is sold in runs of about this size, one after another. */
const RUN_BYTES = 512 * 1024;

/** It is not an async function, which would keep the parsed bids of a single run alive until the commit. */
export function answerAuctionBatch<Item>(
  { value, bytes, entryBounds }: ParsedJson,
  read: (body: unknown, json: Buffer) => Item,
  run: Run<Item>,
): Promise<string> {
  const { auctions } = checkBatch(value);
  const entriesFrom = (from: number, to: number): BatchEntry<Item>[] =>
    readEntries(auctions.slice(from, to), (body, at) =>
      read(body, bytes.subarray(entryBounds[from + at] + 1, entryBounds[from + at + 1])),
    );
  if (bytes.length <= RUN_BYTES) return answerBatch(entriesFrom(0, auctions.length), run);
  return answerInRuns(entryBounds.slice(0, auctions.length + 1), entriesFrom, run);
}

async function answerInRuns<Item>(
  bounds: number[],
  entriesFrom: (from: number, to: number) => BatchEntry<Item>[],
  run: Run<Item>,
): Promise<string> {
  const results: string[] = [];
  for (let from = 0, to = 1; to < bounds.length; to++) {
    if (bounds[to + 1] - bounds[from] <= RUN_BYTES) continue;
    await nextTurn();
    results.push(...(await resultsOf(entriesFrom(from, to), run)));
    from = to;
  }
  return listed(results);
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

export function answerBatch<Item>(entries: BatchEntry<Item>[], run: Run<Item>): Promise<string> {
  return resultsOf(entries, run).then(listed);
}

/** Runs the entries that could be read, and gives each its answer or its refusal, in order. */
async function resultsOf<Item>(entries: BatchEntry<Item>[], run: Run<Item>): Promise<string[]> {
  const answers = await run(
    entries.map(({ item }) => item).filter((item): item is Item => !(item instanceof Problem)),
  );
  let next = 0;
  return entries.map(({ id, item }) => {
    const answer = item instanceof Problem ? item : answers[next++];
    return typeof answer === 'string' ? answer : JSON.stringify({ id, error: answer });
  });
}

function listed(results: string[]): string {
  return `{"results":[${results.join(',')}]}`;
}

/** For the route that takes one entry alone. */
export function onlyAnswer([answer]: (string | Problem)[]): string {
  if (answer instanceof Problem) throw answer;
  return answer;
}
