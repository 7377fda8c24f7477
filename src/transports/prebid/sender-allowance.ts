import { createHmac } from 'node:crypto';
import ipaddr from 'ipaddr.js';
import { LIMITS } from '../../core/base/limits.js';
import { DAY_MS } from '../../core/formats/single-price/first-price/trials.js';
import { textArray } from '../../platform/database/binary-arrays.js';
import type { Queries } from '../../platform/database/sql.js';
import { mapInTurns } from '../../platform/runtime/turns.js';
import { storeStreamedSamples, type StreamedSample } from '../../service/samples/streamed.js';

/** A household or a phone commands a whole IPv6 network. */
const IPV6_PREFIX_BYTES = 6;
/** Few enough that a sender's number does not name an address. */
const SENDER_COUNT = 2 ** 24;
/** Building a statement of this size takes a few milliseconds. */
const SAMPLES_PER_STATEMENT = 4_000;

/** An untrusted sender, as it is known for one day. */
export interface Sender {
  day: number;
  number: number;
}

/** The salt changes every day, so that one day's reports cannot be joined with another's. */
export function senderOf(address: string, secret: string, nowMs: number): Sender {
  const bytes = ipaddr.isValid(address) ? ipaddr.process(address).toByteArray() : [];
  const day = Math.floor(nowMs / DAY_MS);
  const hash = createHmac('sha256', secret).update(`${day} ${bytes.slice(0, IPV6_PREFIX_BYTES).join()}`);
  return { day, number: hash.digest().readUInt32BE() % SENDER_COUNT };
}

type Sent = StreamedSample & { sender: Sender | undefined };

/** Stores the samples that are new, as far as each sender's allowance goes on all replicas together, and returns them. */
export async function storeWithinAllowance<Sample extends Sent>(
  transaction: Queries,
  marketId: number,
  samples: Sample[],
): Promise<Sample[]> {
  const allowed = await withinAllowance(transaction, marketId, samples);
  const [newIds, added] = [new Set<string>(), [] as Sample[]];
  // Two replicas that store one long file in different orders could deadlock, and one is then told to send it again.
  for (let from = 0; from < allowed.length; from += SAMPLES_PER_STATEMENT) {
    const some = allowed.slice(from, from + SAMPLES_PER_STATEMENT);
    for (const id of await storeStreamedSamples(transaction, marketId, some, from)) newIds.add(id);
  }
  await mapInTurns(allowed, (sample) => newIds.delete(sample.id) && added.push(sample));
  await count(transaction, marketId, added, 1);
  return added;
}

async function withinAllowance<Sample extends Sent>(
  transaction: Queries,
  marketId: number,
  samples: Sample[],
): Promise<Sample[]> {
  // Adding nothing locks each sender's row until the commit.
  const counts = await count(transaction, marketId, samples, 0);
  if (counts.length === 0) return samples;
  const stored = new Map(counts.map((row) => [`${row.day} ${row.sender}`, row.stored]));
  // Earlier days are cleared away here, a few rows at a time and without waiting for another replica.
  const known = await transaction.query<{ id: string }>(
    `WITH cleared AS (
       DELETE FROM sender_counts WHERE (market_id, day, sender) IN (
         SELECT market_id, day, sender FROM sender_counts WHERE market_id = $1 AND day < $3 LIMIT 1000 FOR UPDATE SKIP LOCKED)
     )
     SELECT id FROM streamed_samples WHERE market_id = $1 AND id = ANY($2)`,
    [marketId, textArray(samples, ({ id, sender }) => sender && id), counts[0].day - 1],
  );
  const seen = new Set(known.map(({ id }) => id));
  const isAllowed = await mapInTurns(samples, ({ id, sender }) => {
    if (!sender) return true;
    if (seen.has(id)) return false;
    seen.add(id);
    const key = `${sender.day} ${sender.number}`;
    stored.set(key, stored.get(key)! + 1);
    return stored.get(key)! <= LIMITS.senderObservationsPerDayMax;
  });
  return samples.filter((_, at) => isAllowed[at]);
}

/** Adds `step` to its sender's count for each sample, and returns the counts. */
async function count(
  transaction: Queries,
  marketId: number,
  samples: Sent[],
  step: number,
): Promise<{ day: number; sender: number; stored: number }[]> {
  const senders = (await mapInTurns(samples, ({ sender }) => sender)).filter(
    (sender) => sender !== undefined,
  );
  if (senders.length === 0) return [];
  return transaction.query(
    `INSERT INTO sender_counts AS c (market_id, day, sender, stored)
     SELECT $1::int, day, sender, $4::int * count(*) FROM unnest($2::int[], $3::int[]) AS s (day, sender) GROUP BY 2, 3 ORDER BY 2, 3
     ON CONFLICT (market_id, day, sender) DO UPDATE SET stored = c.stored + excluded.stored RETURNING day, sender, stored`,
    [marketId, senders.map(({ day }) => day), senders.map(({ number }) => number), step],
  );
}
