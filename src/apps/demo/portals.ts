import { type OutcryClient, unwrap } from '../client/index.js';

/** Makes a key for one party of each kind, and gives the console's link for each. */
export async function portalLinks(client: OutcryClient, url: string): Promise<[who: string, link: string][]> {
  const { campaigns } = await unwrap(
    client.GET('/v1/markets/{market}/campaigns', { params: { path: { market: 'sponsored-listings' } } }),
  );
  const parties = [
    { who: 'seller', market: 'sponsored-listings', bidders: [campaigns[0].bidder], mayBid: true },
    { who: 'supplier', market: 'freight-tenders', bidders: ['simulated-1'], mayBid: true },
    { who: 'partner', market: 'video-exchange', bidders: ['simulated-steady'] },
    { who: 'publisher', market: 'video-exchange', publishers: ['simulated-news'] },
  ];
  return Promise.all(
    parties.map(async ({ who, market, mayBid, ...reach }) => {
      const { token } = await unwrap(
        client.POST('/v1/keys', {
          body: {
            name: `A simulated ${who}`,
            rights: mayBid ? ['read', 'bid'] : ['read'],
            markets: [market],
            ...reach,
          },
        }),
      );
      return [who, `${url}/console/markets/${market}#token=${token}`];
    }),
  );
}
