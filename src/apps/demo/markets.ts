import { type MarketplaceWorld, SimulatedMarketplace } from '../../core/analysis/simulation/marketplace.js';
import { LIMITS } from '../../core/base/limits.js';
import { type Random, randomIndex } from '../../core/base/random.js';
import { type operations, unwrap } from '../client/index.js';
import { registerBidders } from './openrtb-bidders.js';
import type { DemoSale } from './sales.js';
import { Storefront } from './storefront.js';
import { type Auction, sendBatch, showAds, type Venue } from './venue.js';

type Settings = operations['Markets_replace']['requestBody']['content']['application/json'];

export interface DemoMarket {
  name: string;
  settings: Settings;
  /** In its history, on average, unless it has `sellHours`. */
  auctionsPerDay?: number;
  /** The auctions that its first model is learned from. Without it, it learns nothing. */
  learnsAfter?: number;
  isAudited?: boolean;
  sale?: DemoSale;
  prepare?(venue: Venue): Promise<unknown>;
  sell(ids: string[], venue: Venue): Promise<unknown>;
  /** Sells some hours of history, where the shoppers decide how many auctions those hold. */
  sellHours?(hours: number, nextId: () => string): Promise<unknown>;
}

/** A holdout this large shows the gain at unchanged bids in a short history. */
const HOLDOUT = 0.25;
const AUTOBIDDERS = { 'simulated-thrifty': 4000, 'simulated-eager': 9000 };

const PUBLISHER_SHARES = { 'simulated-news': 0.8, 'simulated-sport': 0.75, 'simulated-recipes': 0.7 };

const cents = (amount: number): number => Math.round(100 * amount) / 100;

function simulated<Fields>(count: number, draw: () => Fields): (Fields & { bidder: string })[] {
  return Array.from({ length: count }, (_, at) => ({ bidder: `simulated-${at + 1}`, ...draw() }));
}

function ladder(units: number, top: number, random: Random): number[] {
  return Array.from({ length: units }, () => cents(top * random())).sort((one, other) => other - one);
}

function inBatches(draw: (id: string, venue: Venue) => Auction | Promise<Auction>): DemoMarket['sell'] {
  return async (ids, venue) => sendBatch(await Promise.all(ids.map(async (id) => draw(id, venue))), venue);
}

function toShoppers(world: Partial<MarketplaceWorld>): Pick<DemoMarket, 'prepare' | 'sell' | 'sellHours'> {
  let storefront: Storefront;
  return {
    prepare(venue) {
      storefront = new Storefront(new SimulatedMarketplace(world, randomIndex(venue.random, 2 ** 20)), venue);
      return storefront.uploadCampaigns();
    },
    sell: (ids) => storefront.sell(ids),
    sellHours: (hours, nextId) => storefront.sellHours(hours, nextId),
  };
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

async function addPartners({ client, params, random }: Venue): Promise<void> {
  await registerBidders(client, params.path.market, random);
  for (const [publisher, revenueShare] of Object.entries(PUBLISHER_SHARES))
    await unwrap(
      client.PUT('/v1/markets/{market}/publishers/{publisher}', {
        params: { path: { ...params.path, publisher } },
        body: { revenueShare },
      }),
    );
}

function freightQuotes(random: Random): { bidder: string; price: number }[] {
  return simulated(6, () => ({
    price: cents(7 + 3 * random()),
    capacity: 20 + 5 * randomIndex(random, 5),
    attributes: { days: 2 + randomIndex(random, 7) },
  }));
}

async function addAutobidders({ client }: Venue): Promise<void> {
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
  await Promise.all(Object.entries(AUTOBIDDERS).map(add));
  // No result is ever reported for this bid, so its money stays held.
  const body = { round: 'simulated-outside-auction', values: [3, 2.5, 2] };
  await unwrap(
    client.POST('/v1/autobidders/{name}/bids', { params: { path: { name: 'simulated-eager' } }, body }),
  );
}

/** One market of each format. */
export const DEMO_MARKETS: DemoMarket[] = [
  {
    name: 'sponsored-listings',
    settings: { format: 'myerson', priceUnit: 'click', floor: 0.05, priceStep: 0.01, holdout: HOLDOUT },
    learnsAfter: 1000,
    ...toShoppers({
      sellers: 40,
      categories: 5,
      searchesPerDay: 400,
      itemsPerSearch: 5,
      clickRate: 0.2,
      budgetScale: 1,
    }),
  },
  {
    name: 'video-exchange',
    settings: { format: 'second-price', priceUnit: 'thousand', priceStep: 0.01, holdout: HOLDOUT },
    auctionsPerDay: 15,
    learnsAfter: 250,
    prepare: addPartners,
    async sell(ids, venue) {
      const { client, params } = venue;
      const imp = [{ id: '1', video: { mimes: ['video/mp4'] } }];
      // While the history is made the machine is busy, and no bid should be lost to that.
      const tmax = venue.isLive ? 250 : LIMITS.tmaxMsMax;
      const publishers = Object.keys(PUBLISHER_SHARES);
      const request = { imp, at: 2, tmax };
      const site = (): object => ({
        publisher: { id: publishers[randomIndex(venue.random, publishers.length)] },
      });
      await Promise.all(
        ids.map((id) =>
          unwrap(
            client.POST('/v1/markets/{market}/openrtb', { params, body: { id, ...request, site: site() } }),
          ),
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
    auctionsPerDay: 45,
    learnsAfter: 600,
    sell: inBatches(firstPriceAuction),
  },
  {
    name: 'compute-hours',
    settings: { format: 'pay-as-bid' },
    auctionsPerDay: 15,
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
    auctionsPerDay: 6,
    sale: {
      catalogue: 'Lot,Description,Units,Reserve\n1,Cold store,500,12\n2,Dry store,800,8\n',
      bids: (random) =>
        simulated(4, () => ({ steps: ladder(2, 30, random).map((price) => ({ price, quantity: 150 })) })),
    },
    sell: inBatches((id, { random }) => ({
      id,
      units: 8,
      bids: simulated(4, () => ({ ladder: ladder(4, 30, random) })),
    })),
  },
  {
    name: 'event-sponsorships',
    settings: { format: 'bundles', items: ['stage', 'lounge'], bidders: 2, holdout: HOLDOUT },
    auctionsPerDay: 60,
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
    auctionsPerDay: 30,
    learnsAfter: 400,
    sale: {
      catalogue: 'Lot,Description,Quantity\n1,Pallets to the coast,100\n2,Pallets inland,60\n3,Returns,40\n',
      bids: freightQuotes,
    },
    sell: inBatches((id, { random }) => ({
      id,
      lots: [{ id: 'pallets', quantity: 100 }],
      bids: freightQuotes(random),
    })),
  },
];
