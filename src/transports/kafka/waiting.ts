// A message that waited in its partition could hold up other markets, or the very message that it waits for. So it
// waits in the outbox, under a name that is never published.
import { addToGroup } from '../../core/base/groups.js';
import type { Queries } from '../../platform/database/sql.js';
import { JSON_SIZES } from '../../platform/http/json-sizes.js';
import { parseJson } from '../../platform/http/json.js';
import { asObject } from '../../platform/runtime/validated.js';
import { standInFor } from '../../service/campaigns/shoppers.js';
import type { Market } from '../../service/markets/market.js';
import { claimRows, deleteRows, postponeRows } from './outbox.js';
import type { IncomingBatch, IncomingMessage } from './records.js';

/** An auction waits for its market's model, an event for its auction, and a refund for its charge. */
export const WAITS = ['model', 'auction', 'charge'] as const;
export type Wait = (typeof WAITS)[number];

export interface ToWait {
  wait: Wait;
  market: Market;
  message: IncomingMessage;
}

export interface Waiting {
  id: string;
  sinceMs: number;
  batch: IncomingBatch;
}

interface Stored extends Omit<IncomingBatch, 'messages'> {
  sinceMs: number;
  messages: (Omit<IncomingMessage, 'value'> & { base64: string })[];
}

const queueOf = (wait: Wait, marketId: number | ''): string => `waiting-for-${wait}/${marketId}`;

function rowOf({ topic, partition }: IncomingBatch, messages: IncomingMessage[], sinceMs: number): string {
  const stored = messages.map(({ offset, timestamp, value }) => ({
    offset,
    timestamp,
    base64: value!.toString('base64'),
  }));
  return JSON.stringify({ topic, partition, sinceMs, messages: stored } satisfies Stored);
}

/** A user's id is never stored. */
async function withoutUser(market: Market, message: IncomingMessage): Promise<IncomingMessage> {
  const body = asObject((await parseJson(message.value!, JSON_SIZES.auction)).value);
  if (typeof body.user !== 'string') return message;
  return { ...message, value: Buffer.from(JSON.stringify({ ...body, user: standInFor(market, body.user) })) };
}

export async function setAside(database: Queries, batch: IncomingBatch, waiting: ToWait[]): Promise<void> {
  if (waiting.length === 0) return;
  const queues = new Map<string, IncomingMessage[]>();
  for (const { wait, market, message } of waiting) {
    const queue = queueOf(wait, market.id);
    addToGroup(queues, queue, await withoutUser(market, message));
  }
  await database.query('INSERT INTO outbox (topic, messages) SELECT * FROM unnest($1::text[], $2::text[])', [
    [...queues.keys()],
    [...queues.values()].map((messages) => rowOf(batch, messages, Date.now())),
  ]);
}

export async function marketsWaiting(database: Queries, wait: Wait): Promise<Set<number>> {
  const prefix = queueOf(wait, '');
  // Unlike LIKE, a range uses the index under any collation. Digits sort before letters in all of them.
  const queues = await database.query<{ topic: string }>(
    'SELECT DISTINCT topic FROM outbox WHERE topic > $1 AND topic < $2',
    [`${prefix}0`, `${prefix}a`],
  );
  return new Set(queues.map(({ topic }) => Number(topic.slice(prefix.length))));
}

export async function claimWaiting(
  database: Queries,
  wait: Wait,
  marketId: number,
  claimMs: number,
): Promise<Waiting[]> {
  return (await claimRows(database, queueOf(wait, marketId), claimMs)).map((row) => {
    const { sinceMs, topic, partition, ...stored }: Stored = JSON.parse(row.messages);
    const messages = stored.messages.map(({ base64, ...message }) => ({
      ...message,
      value: Buffer.from(base64, 'base64'),
    }));
    return { id: row.id, sinceMs, batch: { topic, partition, messages } };
  });
}

/** Leaves only these of a row's messages waiting. */
export function keepWaiting(database: Queries, row: Waiting, messages: IncomingMessage[]): Promise<void> {
  if (messages.length === 0) return deleteRows(database, [row.id]);
  return postponeRows(database, new Map([[row.id, rowOf(row.batch, messages, row.sinceMs)]]));
}
