import { Counter } from 'prom-client';
import type { Queries } from '../../platform/database/sql.js';
import type { KafkaLink, OutgoingMessage } from './kafka-link.js';

/** Brokers refuse a batch over a mebibyte unless they are told otherwise. */
const SEND_BYTES_MAX = 900_000;
/** The client's time to sort a send into partitions grows with the square of its length. */
const SEND_MESSAGES_MAX = 1_000;
const MESSAGE_OVERHEAD_BYTES = 32;
const CLAIM_ROWS_MAX = 500;
const CLAIM_BYTES_MAX = 2 * 1024 * 1024;

const [TAB, NEWLINE] = Buffer.from('\t\n');

const published = new Counter({
  name: 'outcry_published_total',
  help: 'Messages sent to Kafka',
  labelNames: ['topic'],
});

/** A claim keeps replicas from sending the same rows, without holding a transaction open during the send. */
const CLAIM = `
  WITH free AS (
    SELECT id, octet_length(messages) AS bytes FROM outbox
    WHERE topic = $2 AND (claimed_until IS NULL OR claimed_until < now())
    ORDER BY id LIMIT ${CLAIM_ROWS_MAX} FOR UPDATE SKIP LOCKED
  ), claimed AS (
    UPDATE outbox SET claimed_until = now() + $1 * interval '1 ms' WHERE id = ANY (ARRAY(
      SELECT id FROM (SELECT id, sum(bytes) OVER (ORDER BY id) - bytes AS ahead FROM free) f WHERE ahead < ${CLAIM_BYTES_MAX}))
    RETURNING id, messages
  )
  SELECT * FROM claimed ORDER BY id`;

/** A topic's oldest rows, which no other replica is given for `claimMs`. */
export function claimRows(
  database: Queries,
  topic: string,
  claimMs: number,
): Promise<{ id: string; messages: string }[]> {
  return database.query(CLAIM, [claimMs, topic]);
}

/** Sends a topic's oldest rows and then deletes them, so each goes out at least once. False if there were none. */
export async function publishOutbox(
  database: Queries,
  kafka: KafkaLink,
  topic: string,
  claimMs: number,
): Promise<boolean> {
  const rows = await claimRows(database, topic, claimMs);
  if (rows.length === 0) return false;
  const ids = rows.map(({ id }) => id);
  try {
    for (const messages of inSends(rows)) {
      await kafka.send(topic, messages);
      published.inc({ topic }, messages.length);
    }
  } catch (error) {
    await database.query('UPDATE outbox SET claimed_until = NULL WHERE id = ANY($1)', [ids]);
    throw error;
  }
  await database.query('DELETE FROM outbox WHERE id = ANY($1)', [ids]);
  return true;
}

/** A row has a line for each message: its key, a tab and its value. */
function* inSends(rows: { messages: string }[]): Generator<OutgoingMessage[]> {
  let [messages, bytes]: [OutgoingMessage[], number] = [[], 0];
  for (const row of rows) {
    const lines = Buffer.from(`${row.messages}\n`);
    for (let start = 0, end = 0; start < lines.length; start = end + 1) {
      const tab = lines.indexOf(TAB, start);
      end = lines.indexOf(NEWLINE, tab);
      const lineBytes = end - start + MESSAGE_OVERHEAD_BYTES;
      const isFull = messages.length === SEND_MESSAGES_MAX || bytes + lineBytes > SEND_BYTES_MAX;
      if (isFull && messages.length > 0) {
        yield messages;
        [messages, bytes] = [[], 0];
      }
      const value = lines.subarray(tab + 1, end);
      messages.push({
        key: lines.subarray(start, tab),
        value: lineBytes > SEND_BYTES_MAX ? pointerTo(value) : value,
      });
      bytes += lineBytes;
    }
  }
  yield messages;
}

/** A message that the broker would never take must not hold up the rest. Its auction can be read over REST. */
function pointerTo(value: Buffer): Buffer {
  const { version, market, id } = JSON.parse(value.toString());
  return Buffer.from(JSON.stringify({ version, market, id, tooLarge: true }));
}
