// A refund can overtake the click that it refunds. If it waited in its partition, it could hold up that very click,
// or two partitions could wait for each other. So it waits in the outbox, under a name that is never published.
import type { Queries } from '../../platform/database/sql.js';
import type { IncomingBatch, IncomingMessage } from './kafka-link.js';
import { claimRows } from './outbox.js';

const WAITING = 'waiting-refunds';

interface WaitingRefunds {
  id: string;
  sinceMs: number;
  batch: IncomingBatch;
}

interface StoredRefunds extends Omit<IncomingBatch, 'messages'> {
  sinceMs: number;
  messages: (Omit<IncomingMessage, 'value'> & { text: string })[];
}

export async function setAside(database: Queries, batch: IncomingBatch): Promise<void> {
  const messages = batch.messages.map(({ offset, timestamp, value }) => ({
    offset,
    timestamp,
    text: String(value),
  }));
  const stored: StoredRefunds = { ...batch, messages, sinceMs: Date.now() };
  await database.query('INSERT INTO outbox (topic, messages) VALUES ($1, $2)', [
    WAITING,
    JSON.stringify(stored),
  ]);
}

export async function claimWaiting(database: Queries, claimMs: number): Promise<WaitingRefunds[]> {
  return (await claimRows(database, WAITING, claimMs)).map((row) => {
    const { sinceMs, topic, partition, ...stored }: StoredRefunds = JSON.parse(row.messages);
    const messages = stored.messages.map(({ text, ...message }) => ({
      ...message,
      value: Buffer.from(text),
    }));
    return { id: row.id, sinceMs, batch: { topic, partition, messages } };
  });
}

export async function stopWaiting(database: Queries, id: string): Promise<void> {
  await database.query('DELETE FROM outbox WHERE id = $1', [id]);
}
