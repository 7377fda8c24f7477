import { LIMITS } from '../../core/base/limits.js';
import type { Random } from '../../core/base/random.js';
import { type operations, type OutcryClient, unwrap } from '../client/index.js';

export type Auction = operations['Auctions_single']['requestBody']['content']['application/json'];
export type Event = operations['Events_single']['requestBody']['content']['application/json'];

export interface MarketApi {
  client: OutcryClient;
  params: { path: { market: string } };
}

export interface Venue extends MarketApi {
  random: Random;
  /** Whether its history is over, and it sells in real time. */
  isLive?: boolean;
}

export async function clearBatch(
  auctions: Auction[],
  { client, params }: MarketApi,
): Promise<{ winners: object[] }[]> {
  const { results } = await unwrap(
    client.POST('/v1/markets/{market}/auctions/batch', { params, body: { auctions } }),
  );
  return results.map((result) => {
    if ('error' in result) throw new Error(result.error.detail);
    return result;
  });
}

export async function reportEvents(events: Event[], { client, params }: MarketApi): Promise<void> {
  for (let from = 0; from < events.length; from += LIMITS.auctionsPerBatchMax) {
    const body = { events: events.slice(from, from + LIMITS.auctionsPerBatchMax) };
    const { results } = await unwrap(client.POST('/v1/markets/{market}/events/batch', { params, body }));
    for (const result of results) if ('error' in result) throw new Error(result.error.detail);
  }
}

/** Clears auctions, and reports the impression of each win that is billed on one. */
export async function sendBatch(auctions: Auction[], venue: MarketApi): Promise<void> {
  const cleared = await clearBatch(auctions, venue);
  await showAds(
    cleared.flatMap(({ winners }): { token?: string }[] => winners),
    auctions[0].id,
    venue,
  );
}

/** A win that is priced by the thousand earns nothing until its impression is reported. */
export function showAds(winners: { token?: string }[], batchId: string, venue: MarketApi): Promise<void> {
  const events = winners.flatMap(({ token }, at): Event[] =>
    token ? [{ id: `${batchId}-shown-${at}`, type: 'impression', token }] : [],
  );
  return reportEvents(events, venue);
}
