import type { Random } from '../../core/base/random.js';
import { type operations, type OutcryClient, unwrap } from '../client/index.js';

export type Auction = operations['Auctions_single']['requestBody']['content']['application/json'];

export interface Venue {
  client: OutcryClient;
  params: { path: { market: string } };
  random: Random;
  /** Whether its history is over, and it sells in real time. */
  isLive?: boolean;
}

/** Clears auctions, and reports the impression of each win that is billed on one. */
export async function sendBatch(auctions: Auction[], venue: Venue): Promise<{ winners: object[] }[]> {
  const { client, params } = venue;
  const { results } = await unwrap(
    client.POST('/v1/markets/{market}/auctions/batch', { params, body: { auctions } }),
  );
  const cleared = results.map((result) => {
    if ('error' in result) throw new Error(result.error.detail);
    return result;
  });
  await showAds(
    cleared.flatMap(({ winners }): { token?: string }[] => winners),
    auctions[0].id,
    venue,
  );
  return cleared;
}

/** A win that is priced by the thousand earns nothing until its impression is reported. */
export async function showAds(
  winners: { token?: string }[],
  batchId: string,
  { client, params }: Venue,
): Promise<void> {
  const events = winners.flatMap(({ token }, at) =>
    token ? [{ id: `${batchId}-shown-${at}`, type: 'impression' as const, token }] : [],
  );
  if (events.length > 0)
    await unwrap(client.POST('/v1/markets/{market}/events/batch', { params, body: { events } }));
}
