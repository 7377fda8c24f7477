import { setTimeout as sleep } from 'node:timers/promises';
import { randomIndex, randomNormal, seededRandom } from '../../dist/core/base/random.js';
import { until } from '../../test/support/processes.js';
import { startServer } from '../../test/support/server.js';
import { medianRates, memoryMegabytes, trainedMarket } from './rig.js';
import { databaseUrl, server, show, single } from './stage.js';

const ADS_PER_CAMPAIGN = 10;
const ADS_PER_FILE = 100_000;
const random = seededRandom(2);

/** Every ad has an item of its own, a category and two keywords, and every campaign a budget that lasts. */
async function upload(market: string, from: number, to: number) {
  for (let first = from; first < to; first += ADS_PER_FILE) {
    const rows = Array.from({ length: ADS_PER_FILE }, (_, at) => {
      const campaign = Math.floor((first + at) / ADS_PER_CAMPAIGN);
      const price = Math.exp(0.7 * randomNormal(random)).toFixed(2);
      const keywords = [0, 1]
        .map(() => `word${randomIndex(random, 20_000)} word${randomIndex(random, 500)}`)
        .join(';');
      return `campaign-${campaign},seller-${campaign >> 1},item-${first + at},${price},1000,shelf-${randomIndex(random, 200)},${keywords}`;
    });
    const header = 'campaign,bidder,item,price,daily_budget,categories,keywords';
    await server.call('POST', `${market}/campaigns`, [header, ...rows].join('\n'), {
      'content-type': 'text/csv',
    });
  }
}

function bodiesWith(draw: () => object) {
  return Array.from({ length: 2003 }, (_, at) =>
    JSON.stringify({ positions: [1, 0.6, 0.4], user: `shopper-${at}`, ...draw() }).slice(1),
  );
}

/** Each of the items has an ad. */
const overItems = (adCount: number) =>
  bodiesWith(() => ({
    items: Array.from({ length: 50 }, () => ({ id: `item-${randomIndex(random, adCount)}` })),
  }));

/** Of a replica that has just started, and then served such auctions. */
async function peakMegabytes(paths: string[], bodies?: string[]) {
  const replica = await startServer({ DATABASE_URL: databaseUrl });
  await single({ url: replica.url, paths, seconds: 5, ...(bodies && { bodies }) });
  const megabytes = memoryMegabytes(replica.pid, 'VmHWM');
  await replica.stop();
  return megabytes;
}

/** From sending a change to one replica until another's auctions show it, while that one serves at full load. */
async function slowestChangeMs(market: string, bodies: string[]) {
  const replica = await startServer({ DATABASE_URL: databaseUrl });
  const load = single({ url: replica.url, paths: [`${market}/auctions`], bodies, seconds: 8 });
  let isLoaded = true;
  const ended = load.finally(() => (isLoaded = false));
  const delaysMs: number[] = [];
  for (let change = 0; ; change++) {
    await sleep(250 * random());
    if (!isLoaded) break;
    const [item, startedMs] = [`changed-${change}`, performance.now()];
    await server.call('PUT', `${market}/campaigns/changing`, {
      bidder: 'changer',
      ads: [{ item, price: 100 }],
    });
    const isServed = async () => {
      const auction = { id: item, items: [{ id: item }] };
      return (await replica.call('POST', `${market}/auctions?dryRun=true`, auction)).winners.length > 0;
    };
    await until('the change on the other replica', isServed);
    delaysMs.push(performance.now() - startedMs);
  }
  await ended;
  await replica.stop();
  return { changes: delaysMs.length, slowestMs: Math.round(Math.max(...delaysMs)) };
}

/** With ADS=1000000, it goes on to that many ads. */
export async function campaigns() {
  const [plain, market] = [
    await trainedMarket(server),
    await trainedMarket(server, false, { priceUnit: 'click' }),
  ];
  const paths = [`${market}/auctions`];
  const baseMegabytes = await peakMegabytes([`${plain}/auctions`]);
  let held = 0;
  for (const adCount of new Set([100_000, Number(process.env.ADS ?? 100_000)])) {
    const startedMs = performance.now();
    await upload(market, held, adCount);
    console.log(
      `Ads uploaded a second: ${Math.round((1000 * (adCount - held)) / (performance.now() - startedMs))}`,
    );
    held = adCount;
    const bodies = overItems(adCount);
    console.log(
      `With ${adCount} ads a replica takes ${(await peakMegabytes(paths, bodies)) - baseMegabytes} MB more than ${baseMegabytes}`,
    );
    if (adCount > 100_000) continue;
    const byCategory = bodiesWith(() => ({ category: `shelf-${randomIndex(random, 200)}` }));
    // Each posts its own totals before the next begins.
    const posted = (path: string, load: object) => async () => {
      const startedMs = performance.now();
      const { requests } = await single({ paths: [`${path}/auctions`], seconds: 5, ...load });
      await server.call('GET', `${path}/report?by=publisher`);
      return { rate: (1000 * requests) / (performance.now() - startedMs) };
    };
    const rate = await medianRates(
      {
        plain: posted(plain, {}),
        items: posted(market, { bodies }),
        category: posted(market, { bodies: byCategory, seconds: 1 }),
      },
      3,
    );
    show('Auctions over 50 items a second', rate.items, 'ten-bid auctions', rate.plain);
    show('Auctions for a category of 500 ads', rate.category, 'ten-bid auctions', rate.plain);
    const { changes, slowestMs } = await slowestChangeMs(market, bodies);
    console.log(`The slowest of ${changes} changes reached a second replica in ${slowestMs} ms`);
  }
}
