import { drawAuction } from '../../core/analysis/simulation/market.js';
import { type Random, randomIndex } from '../../core/base/random.js';
import { type operations, type OutcryClient, unwrap } from '../client/index.js';
import { registerBidders } from './openrtb-bidders.js';

type Settings = operations['Markets_replace']['requestBody']['content']['application/json'];
type Auction = operations['Auctions_single']['requestBody']['content']['application/json'];

export interface Venue {
  client: OutcryClient;
  params: { path: { market: string } };
  random: Random;
}

export interface DemoMarket {
  name: string;
  settings: Settings;
  auctionsPerSecond: number;
  /** The auctions that its first model is learned from. Without it, it learns nothing. */
  learnsAfter?: number;
  isAudited?: boolean;
  prepare?(venue: Venue): Promise<unknown>;
  sell(ids: string[], venue: Venue): Promise<unknown>;
}

/** A holdout this large shows the lift in a short history. */
const HOLDOUT = 0.25;
const AUTOBIDDERS = { 'simulated-thrifty': 4000, 'simulated-eager': 9000 };

const cents = (amount: number): number => Math.round(100 * amount) / 100;

function simulated<Fields>(count: number, draw: () => Fields): (Fields & { bidder: string })[] {
  return Array.from({ length: count }, (_, at) => ({ bidder: `simulated-${at + 1}`, ...draw() }));
}

function ladder(units: number, top: number, random: Random): number[] {
  return Array.from({ length: units }, () => cents(top * random())).sort((one, other) => other - one);
}

function inBatches(draw: (id: string, venue: Venue) => Auction | Promise<Auction>): DemoMarket['sell'] {
  return async (ids, venue) => {
    const auctions = await Promise.all(ids.map(async (id) => draw(id, venue)));
    const { client, params } = venue;
    const { results } = await unwrap(
      client.POST('/v1/markets/{market}/auctions/batch', { params, body: { auctions } }),
    );
    for (const result of results) if ('error' in result) throw new Error(result.error.detail);
    await showAds(
      results.flatMap((result): { token?: string }[] => ('error' in result ? [] : result.winners)),
      ids[0],
      venue,
    );
  };
}

/** A win that is priced by the thousand earns nothing until its impression is reported. */
async function showAds(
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

/** Two bidders with uniform values hear the floor, and bid as they would in equilibrium. */
async function firstPriceAuction(id: string, { client, params, random }: Venue): Promise<Auction> {
  const [size, top] = random() < 0.6 ? ['300x250', 4] : ['970x250', 12];
  const features = { size };
  const { reserve } = await unwrap(
    client.POST('/v1/markets/{market}/reserves', { params, body: { id, features } }),
  );
  const bids = simulated(2, () => ({ value: top * random() }))
    .filter(({ value }) => value >= reserve)
    .map(({ bidder, value }) => ({
      bidder,
      price: Math.max(reserve, cents((value ** 2 + reserve ** 2) / (2 * value))),
    }));
  return { id, features, bids };
}

function addAutobidders({ client }: Venue): Promise<unknown> {
  const plan = {
    maxUnits: 3,
    priceStep: 0.1,
    maxValue: 3,
    alpha: 1,
    rounds: 10_000,
    feedback: 'full',
  } as const;
  const add = ([name, budget]: [string, number]): Promise<unknown> =>
    unwrap(client.PUT('/v1/autobidders/{name}', { params: { path: { name } }, body: { ...plan, budget } }));
  return Promise.all(Object.entries(AUTOBIDDERS).map(add));
}

/** One market of each format. */
export const DEMO_MARKETS: DemoMarket[] = [
  {
    name: 'sponsored-listings',
    settings: { format: 'myerson', holdout: HOLDOUT },
    auctionsPerSecond: 300,
    learnsAfter: 3500,
    sell: inBatches((id, { random }) => drawAuction(id, 'lognormal', 2, random)),
  },
  {
    name: 'video-exchange',
    settings: { format: 'second-price', priceUnit: 'thousand', holdout: HOLDOUT },
    auctionsPerSecond: 10,
    learnsAfter: 250,
    prepare: ({ client, params, random }) => registerBidders(client, params.path.market, random),
    async sell(ids, venue) {
      const { client, params } = venue;
      const imp = [{ id: '1', video: { mimes: ['video/mp4'] } }];
      const request = { imp, at: 2, tmax: 250, site: { domain: 'news.example' } };
      await Promise.all(
        ids.map((id) =>
          unwrap(client.POST('/v1/markets/{market}/openrtb', { params, body: { id, ...request } })),
        ),
      );
      const auctions = await Promise.all(
        ids.map((id) =>
          unwrap(
            client.GET('/v1/markets/{market}/auctions/{id}', { params: { path: { ...params.path, id } } }),
          ),
        ),
      );
      await showAds(
        auctions.flatMap(({ winners }): { token?: string }[] => winners),
        ids[0],
        venue,
      );
    },
  },
  {
    name: 'header-bidding',
    settings: { format: 'first-price', priceUnit: 'thousand', holdout: HOLDOUT },
    auctionsPerSecond: 30,
    learnsAfter: 600,
    sell: inBatches(firstPriceAuction),
  },
  {
    name: 'compute-hours',
    settings: { format: 'pay-as-bid' },
    auctionsPerSecond: 10,
    prepare: addAutobidders,
    sell: inBatches((id, { random }) => ({
      id,
      units: 5,
      bids: [
        ...simulated(2, () => ({ ladder: ladder(3, 1.6, random) })),
        ...Object.keys(AUTOBIDDERS).map((bidder) => ({ bidder, values: ladder(3, 3, random) })),
      ],
    })),
  },
  {
    name: 'storage-permits',
    settings: { format: 'uniform-price', floor: 5 },
    auctionsPerSecond: 4,
    sell: inBatches((id, { random }) => ({
      id,
      units: 8,
      bids: simulated(4, () => ({ ladder: ladder(4, 30, random) })),
    })),
  },
  {
    name: 'event-sponsorships',
    settings: { format: 'bundles', items: ['stage', 'lounge'], bidders: 2, holdout: HOLDOUT },
    auctionsPerSecond: 40,
    learnsAfter: 600,
    isAudited: true,
    sell: inBatches((id, { random }) => ({
      id,
      bids: simulated(2, () => ({ values: { stage: cents(90 * random()), lounge: cents(60 * random()) } })),
    })),
  },
  {
    name: 'freight-tenders',
    settings: {
      format: 'procurement',
      maxUnitPrice: 10,
      attributes: { days: { target: 5, weight: 0.2, curve: 'linear' } },
      holdout: HOLDOUT,
    },
    auctionsPerSecond: 20,
    learnsAfter: 400,
    sell: inBatches((id, { random }) => ({
      id,
      lots: [{ id: 'pallets', quantity: 100 }],
      bids: simulated(6, () => ({
        price: cents(7 + 3 * random()),
        capacity: 20 + 5 * randomIndex(random, 5),
        attributes: { days: 2 + randomIndex(random, 7) },
      })),
    })),
  },
];
