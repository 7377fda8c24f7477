// Drives a simulated marketplace through the API of one or more replicas, on a market's own clock.
import type {
  Search,
  ShopperEvent,
  ShownAd,
  SimulatedMarketplace,
} from '../../src/core/analysis/simulation/marketplace.js';
import { toMicros } from '../../src/core/base/money.js';
import { until } from './processes.js';
import type { clientFor } from './server.js';

type Client = ReturnType<typeof clientFor>;
export type ServedAd = ShownAd & { token: string };

/** Small, so that prompt clicks are reported before most of the hour's other searches. */
const BATCH = 50;

/** `startMs` is a midnight in the market's time zone. Returns the market's path, and a way to run the next hour. */
export async function openMarketplace(
  world: SimulatedMarketplace<ServedAd>,
  replicas: Client[],
  startMs: number,
  settings = {},
) {
  const timeAt = (hour: number) => new Date(startMs + hour * 3_600_000).toISOString();
  const market = await replicas[0].createMarket({
    priceUnit: 'click',
    floor: 0.02,
    clock: timeAt(0),
    ...settings,
  });
  for (const [name, campaign] of world.campaigns)
    await replicas[0].call('PUT', `${market}/campaigns/${name}`, campaign);
  const last = { id: 'try', items: [{ id: [...world.items.keys()].at(-1) }] };
  for (const replica of replicas)
    await until(
      'the campaigns to arrive',
      async () => (await replica.call('POST', `${market}/what-if`, last)).bids.length > 0,
    );
  let [hours, turn] = [0, 0];
  const post = (path: string, body: object) =>
    replicas[turn % replicas.length].call('POST', `${market}/${path}`, body);

  async function report(events: ShopperEvent<ServedAd>[], day: number) {
    for (let from = 0; from < events.length; from += 1000) {
      const some = events.slice(from, from + 1000);
      const bodies = some.map(({ day: _, causeDay: __, ad, ...event }) =>
        event.type === 'click' ? { ...event, token: ad.token } : event,
      );
      const { results } = await post('events/batch', { events: bodies });
      for (const [at, { error, charged }] of results.entries()) {
        if (error) throw new Error(error.detail);
        world.book(some[at], day, toMicros(Number(charged)));
      }
    }
  }

  async function sell(auctions: Search[], day: number) {
    const { results } = await post('auctions/batch', { auctions });
    await report(
      auctions.flatMap((search, at) => world.show(search, results[at].winners, day)),
      day,
    );
    turn++;
  }

  async function runHour() {
    const day = hours / 24;
    for (const replica of replicas) await replica.call('POST', `${market}/clock`, { to: timeAt(hours) });
    await report(world.eventsDue(day), day);
    const searches = world.searches(day, ++hours / 24);
    for (let from = 0; from < searches.length; from += BATCH)
      await sell(searches.slice(from, from + BATCH), day);
  }

  return { market, runHour };
}
