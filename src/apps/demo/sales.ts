import type { Random } from '../../core/base/random.js';
import { unwrap } from '../client/index.js';
import type { Venue } from './venue.js';

export interface DemoSale {
  /** As CSV. */
  catalogue: string;
  bids(random: Random): { bidder: string }[];
}

/** Opens a sale, and places sealed bids on each of its lots. */
export async function openSale(
  name: string,
  closesAtMs: number,
  sale: DemoSale,
  venue: Venue,
): Promise<void> {
  const { client, params, random } = venue;
  const path = { ...params.path, sale: name };
  const { auctions } = await unwrap(
    client.PUT('/v1/markets/{market}/sales/{sale}/catalogue', {
      params: { path, query: { closesAt: new Date(closesAtMs).toISOString() } },
      headers: { 'content-type': 'text/csv' },
      body: sale.catalogue,
      bodySerializer: () => sale.catalogue,
    }),
  );
  for (const { id } of auctions)
    for (const { bidder, ...body } of sale.bids(random))
      await unwrap(
        client.PUT('/v1/markets/{market}/sales/{sale}/auctions/{auction}/bids/{bidder}', {
          params: { path: { ...path, auction: id, bidder } },
          body,
        }),
      );
}
