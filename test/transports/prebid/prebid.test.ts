import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { seededRandom } from '../../../src/core/base/random.js';
import { senderOf } from '../../../src/transports/prebid/sender-allowance.js';
import { clientFor, type Server, startServer } from '../../support/server.js';
import { openPage } from './browser.js';
import { floorIn } from './matching.js';
import { biddersOf, placementsOf, valuesAt } from '../../core/formats/single-price/first-price/market.js';

let server: Server;
beforeAll(async () => {
  server = await startServer({ PROXY_HOPS: '1' });
});
afterAll(() => server.stop());

const CSV = { 'content-type': 'text/csv' };
const firstPrice = (settings = {}) =>
  server.createMarket({ format: 'first-price', priceUnit: 'thousand', ...settings });
const observe = (market: string, observations: object[]) =>
  server.call('POST', `${market}/observations`, { observations });

async function browserKey(market: string) {
  const key = { name: 'pages', rights: ['observe'], markets: [market.split('/').at(-1)] };
  return (await server.call('POST', '/v1/keys', key)).token as string;
}

describe('the loop through Prebid', () => {
  // The second placement's bidders ignore floors.
  const placements = placementsOf('best-responding', 'ignoring').slice(0, 2);
  const rectangle = { code: 'side', sizes: [[300, 250]] };
  const leaderboard = { code: 'top', sizes: [[728, 90]] };
  let market: string;
  let file: any;
  let page: Awaited<ReturnType<typeof openPage>>;

  beforeAll(async () => {
    market = await firstPrice({ holdout: 0.1, publicFloors: true });
    const [random, bidders] = [seededRandom(3), placements.map(biddersOf)];
    for (let round = 0; round < 4; round++) {
      const { modelGroups } = await server.call('GET', `${market}/prebid-floors.json`);
      const tickets = modelGroups.flatMap((group) => Array(group.modelWeight).fill(group));
      const rows = Array.from({ length: 4000 }, (_, n) => {
        const group = tickets[Math.floor(random() * tickets.length)];
        const { features } = placements[n % 2];
        const floor = floorIn(group, features);
        const bids = bidders[n % 2](valuesAt(placements[n % 2], random), floor);
        const fields = [`${round}-${n}`, features.domain, features.size, floor, group.modelVersion, false];
        return (bids.length > 0 ? bids : ['']).map((price) => `${fields.join()},${price}\n`).join('');
      });
      const csv = `auction_id,domain,size,floor,model_version,skipped,price\n${rows.join('')}`;
      await server.call('POST', `${market}/observations`, csv, CSV);
      expect(await server.runJob(`${market}/refits`)).toMatchObject({ status: 'succeeded', promoted: true });
    }
    file = await server.call('GET', `${market}/prebid-floors.json`);
    page = await openPage('https://news.example/story', server.url + market, await browserKey(market));
  });
  afterAll(() => page?.close());

  it("holds a what-if to the model's floor", async () => {
    const auction = (id, price) => ({ id, features: placements[0].features, bids: [{ bidder: 'a', price }] });
    const winnersOf = async (path, body) => (await server.call('POST', `${market}/${path}`, body)).winners;
    expect(await winnersOf('what-if', auction('new', 0.01))).toEqual([]);
    for (let at = 0; at < 10; at++) {
      const sent = auction(`told-${at}`, 0.3 * at);
      if (at > 0) await server.call('POST', `${market}/reserves`, { id: sent.id, features: sent.features });
      await server.call('POST', `${market}/auctions`, sent);
      const { model, bids } = await server.call('GET', `${market}/auctions/${sent.id}`);
      expect(await server.call('POST', `${market}/what-if`, sent)).toMatchObject({ model, bids });
    }
  });

  it('learns a floor where bidders answer one, and measures the lift', async () => {
    const [responding, ignoring] = placements.map(({ features }) => floorIn(file.modelGroups[0], features));
    expect(responding).toBeGreaterThan(1);
    expect(responding).toBeLessThan(2.2);
    expect(ignoring).toBe(0);
    expect((await server.call('GET', `${market}/observations`)).gainAtUnchangedBids.low).toBeGreaterThan(0);
    const { notes } = await server.call('GET', `${market}/models/4`);
    expect(notes.firstPrice.prebid.compressionCost).toBeCloseTo(0, 9);
  });

  it('has Prebid.js fetch the file, hold bids to the floor and report', async () => {
    const floor = floorIn(file.modelGroups[0], placements[0].features);
    const before = await server.call('GET', `${market}/observations`);
    const { told, accepted, sent, status } = await page.auction(
      [
        { ...rectangle, bid: (asked) => [asked!, asked! - 0.0001] },
        { ...leaderboard, bid: () => [] },
      ],
      [0, 0.99],
    );
    expect(told.get('side')).toMatchObject({ floor, floorData: { location: 'fetch', skipped: false } });
    expect(accepted('side')).toEqual([floor]);
    expect(status).toBe(200);
    const { modelVersion } = file.modelGroups[0];
    expect(sent).toMatchObject([
      { features: placements[0].features, floor, modelVersion, skipped: false, bids: [{ price: floor }] },
      { features: placements[1].features, modelVersion, skipped: false, bids: [] },
    ]);
    const { auctions } = await server.call('GET', `${market}/observations`);
    expect(auctions.matched + auctions.unmatched).toBe(
      before.auctions.matched + before.auctions.unmatched + 2,
    );
  });

  it('runs an arm and the holdout as model groups', async () => {
    const unit = { ...rectangle, bid: () => [0.01] };
    const weights = file.modelGroups.map(({ modelWeight }) => modelWeight);
    const third = (weights[0] + weights[1] + 0.5) / weights.reduce((total, weight) => total + weight);
    const inArm = await page.auction([unit], [third, 0.99]);
    const group = file.modelGroups[2];
    expect(inArm.sent).toMatchObject([
      { modelVersion: group.modelVersion, floor: floorIn(group, placements[0].features) },
    ]);
    expect(weights.at(-1) / weights.reduce((total, weight) => total + weight)).toBeCloseTo(0.1, 2);
    const before = (await server.call('GET', `${market}/observations`)).auctions.skipped;
    const skipped = await page.auction([unit], [0.999, 0]);
    expect(skipped.accepted('side')).toEqual([0.01]);
    expect((await server.call('GET', `${market}/observations`)).auctions.skipped).toBe(before + 1);
  });

  it.each([0, 0.365, 0.999])("keeps an ad unit's own floor under learned ones (draw %d)", async (draw) => {
    const floors = { schema: { fields: ['mediaType'] }, values: { banner: 4 } };
    const { told, accepted, sent } = await page.auction(
      [
        { ...rectangle, code: 'plain', bid: () => [3.9] },
        { ...rectangle, more: { floors }, bid: () => [3.9, 4] },
      ],
      [draw, 0],
    );
    expect([accepted('plain'), accepted('side'), told.get('side')!.floor]).toEqual([[3.9], [4], 4]);
    expect(sent[1]).toMatchObject({ floor: 4, ownFloor: 4 });
  });

  it('reports an auction that ended long before the script came, with its floor', async () => {
    const late = await openPage('https://news.example/', server.url + market, await browserKey(market), {
      isScriptLate: true,
    });
    const { told } = await late.auction([{ ...rectangle, bid: () => [] }], [0, 0]);
    late.window.eval('{ const now = Date.now(); Date.now = () => now + 5000; }');
    await late.loadScript();
    const { sent, status } = await late.report(0);
    late.close();
    expect(told.get('side')!.floor).toBeGreaterThan(1);
    expect([status, sent]).toMatchObject([200, [{ floor: told.get('side')!.floor, bids: [] }]]);
  });

  it('holds imported floors in every group and in shadow mode, beside the learned ones', async () => {
    await server.call('PUT', `${market}/publishers/own/imported-floors`, 'size,floor\n728x90,3\n*,0.2', CSV);
    const floorsAt = async (features) =>
      (await server.call('GET', `${market}/prebid-floors.json?publisher=own`)).modelGroups.map((group) =>
        floorIn(group, features),
      );
    for (const [at, least] of [0.2, 3].entries()) {
      const { features } = placements[at];
      expect(await floorsAt(features)).toEqual(
        file.modelGroups.map((group) => Math.max(least, floorIn(group, features))),
      );
    }
    await server.call('PATCH', market, { shadow: true });
    expect(await floorsAt(placements[1].features)).toEqual([3]);
    await server.call('PATCH', market, { shadow: false });
  });

  it('caps the file at once with maxReserve, and never goes under the market floor', async () => {
    await server.call('PATCH', market, { maxReserve: 0.9, floor: 0.05 });
    const { modelGroups } = await server.call('GET', `${market}/prebid-floors.json`);
    const floors = modelGroups.flatMap((group) => [group.default, ...Object.values(group.values)]);
    expect([Math.min(...floors), Math.max(...floors)]).toEqual([0.05, 0.9]);
  });
});

describe('in a page', () => {
  const unit = { code: 'side', sizes: [[300, 250]] };
  const floors = { schema: { fields: ['mediaType'] }, values: { banner: 4 } };
  const pages: { close(): void }[] = [];
  afterAll(() => pages.forEach((page) => page.close()));
  async function open(market: string, options = {}) {
    const page = await openPage(
      'https://www.news.example/a',
      server.url + market,
      await browserKey(market),
      options,
    );
    pages.push(page);
    return page;
  }

  it('its own floors hold before the first refit, with no help from the script', async () => {
    const market = await firstPrice({ publicFloors: true });
    const page = await open(market, { isScriptLate: true });
    expect(
      (await page.auction([{ ...unit, more: { floors }, bid: () => [0.1, 4] }])).accepted('side'),
    ).toEqual([4]);
    await page.loadScript();
    expect((await page.report(0)).sent).toMatchObject([{ floor: 4, bids: [{ price: 4 }] }]);
  });

  it("floors in Prebid's settings hold over the market's", async () => {
    const page = await open(await firstPrice({ publicFloors: true, floor: 0.05 }), {
      floors: { data: floors },
    });
    const { accepted, told } = await page.auction([{ ...unit, bid: () => [0.1, 4] }]);
    expect([accepted('side'), told.get('side')!.floorData.location]).toEqual([[4], 'fetch']);
  });

  it("Prebid.js matches a publisher's imported floors", async () => {
    const market = await firstPrice({ publicFloors: true });
    const sheet = 'Site,Size,Floor\nnews.example,300x250,4\nnews.example,,0.5\nAll,All,1';
    await server.call('PUT', `${market}/publishers/news/imported-floors`, sheet, CSV);
    const { accepted } = await (
      await open(market, { query: '?publisher=news' })
    ).auction([
      { ...unit, bid: () => [3.99, 4] },
      { code: 'top', sizes: [[728, 90]], bid: () => [0.49, 0.5] },
    ]);
    expect([accepted('side'), accepted('top')]).toEqual([[4], [0.5]]);
  });

  it('a frame, twin ad units, GPT slots and currencies are reported as they are', async () => {
    const page = await open(await firstPrice({ publicFloors: true, floor: 0.05 }), { isFramed: true });
    const slot = {
      getAdUnitPath: () => '/1/news',
      getSlotElementId: () => 'side',
      getTargetingKeys: () => [],
    };
    page.window.googletag = { pubads: () => ({ getSlots: () => [slot] }) };
    const { sent, status } = await page.auction([
      {
        ...unit,
        more: { ortb2Imp: { ext: { gpid: '/1/news#side' } } },
        bid: () => [2, { cpm: 150, currency: 'JPY' }],
      },
      { ...unit, sizes: [[728, 90]], bid: () => [1] },
    ]);
    const features = { domain: 'www.news.example', adUnitCode: 'side', gptSlot: '/1/news' };
    expect([status, sent]).toMatchObject([
      200,
      [
        {
          features: { ...features, size: '300x250', gpid: '/1/news#side' },
          bids: [
            { price: 2, currency: 'USD' },
            { price: 150, currency: 'JPY' },
          ],
        },
        { features: { ...features, size: '728x90' }, page: sent[0].page, bids: [{ price: 1 }] },
      ],
    ]);
    expect(sent[0].id).not.toBe(sent[1].id);
  });
});

describe('the floors file', () => {
  it('needs a token until the market opts in', async () => {
    const market = await firstPrice({ floor: 0.25 });
    const anyone = clientFor(server.url, null);
    const page = clientFor(server.url, await browserKey(market));
    expect((await anyone.send('GET', `${market}/prebid-floors.json`)).status).toBe(401);
    expect((await anyone.send('GET', '/v1/markets/unknown/prebid-floors.json')).status).toBe(401);
    expect((await page.send('GET', `${market}/prebid-floors.json`)).status).toBe(403);
    await server.call('PATCH', market, { publicFloors: true });
    const { body, headers } = await anyone.send('GET', `${market}/prebid-floors.json`);
    expect(body).toMatchObject({ floorsSchemaVersion: 2, skipRate: 0, modelGroups: [{ default: 0.25 }] });
    expect(headers.get('access-control-allow-origin')).toBe('*');
  });
});

describe('observations', () => {
  it('keep skipped apart from unmatched, and measure lift by the draw alone', async () => {
    const market = await firstPrice();
    const observations = Array.from({ length: 1000 }, (_, n) => {
      const [skipped, hasRule] = [n % 2 === 0, n % 5 < 2];
      // Auctions with a rule are the dearer ones, so comparing by rule would show a gain that is not there.
      const bids = [{ price: hasRule ? 5 : 1 }];
      return { id: `o${n}`, modelVersion: 'm1', skipped, floor: hasRule ? 0.5 : undefined, bids };
    });
    expect(await observe(market, observations)).toEqual({ accepted: 1000, duplicates: 0 });
    expect(await observe(market, observations)).toEqual({ accepted: 0, duplicates: 1000 });
    const { auctions, gainAtUnchangedBids: gain } = await server.call('GET', `${market}/observations`);
    expect(auctions).toEqual({ skipped: 500, unmatched: 300, matched: 200, undrawn: 0 });
    expect(gain.estimate).toBeCloseTo(0, 9);
  });

  it('count a page once in the interval, however many ad units it has', async () => {
    const gainWith = async (units: number) => {
      const [market, random] = [await firstPrice(), seededRandom(1)];
      const pages = Array.from({ length: 100 }, (_, n) => ({
        page: `p${n}`,
        skipped: n % 2 === 0,
        bids: [{ price: 1 + random() }],
      }));
      await observe(
        market,
        pages.flatMap((page) => Array(units).fill(page)),
      );
      return (await server.call('GET', `${market}/observations`)).gainAtUnchangedBids;
    };
    const [single, eightfold] = [await gainWith(1), await gainWith(8)];
    expect(eightfold.low).toBeCloseTo(single.low, 9);
    expect(eightfold.high).toBeCloseTo(single.high, 9);
  });

  it('convert a bid that has a rate, and leave out one that has none', async () => {
    await server.call('PUT', '/v1/currency-rates', { base: 'USD', rates: { JPY: 150 } });
    const market = await firstPrice();
    const bids = [{ price: 450, currency: 'JPY' }, { price: 2 }, { price: 900, currency: 'KRW' }];
    const drawn = (skipped: boolean, own: object[]) => Array(30).fill({ skipped, bids: own });
    expect(await observe(market, drawn(false, bids))).toMatchObject({ accepted: 30, bidsLeftOut: 30 });
    const rows = Array.from({ length: 30 }, (_, n) => `${n},true,300,jpy\n`);
    await server.call(
      'POST',
      `${market}/observations`,
      `auction_id,skipped,price,currency\n${rows.join('')}`,
      CSV,
    );
    expect((await server.call('GET', `${market}/observations`)).gainAtUnchangedBids.estimate).toBeCloseTo(
      0.5,
      9,
    );
  });

  it('from one address are all stored within its allowance, under a number that changes daily', async () => {
    const market = await firstPrice({ clock: '2026-03-01T12:00:00Z' });
    const page = clientFor(server.url, await browserKey(market));
    const send = async (count: number) => {
      const observations = Array.from({ length: count }, (_, n) => ({ id: `o${n}`, bids: [] }));
      return (await page.call('POST', `${market}/observations`, { observations })).accepted;
    };
    expect([await send(100), await send(100), await send(250), await send(300)]).toEqual([100, 0, 150, 6]);
    await server.call('POST', `${market}/clock`, { to: '2026-03-02T12:00:00Z' });
    expect(await send(300)).toBe(256);
    const [first, later, next] = [0, 1000, 86_400_000].map(
      (nowMs) => senderOf('192.0.2.1', 'secret', nowMs).number,
    );
    expect([later === first, next === first]).toEqual([true, false]);
  });

  it('read from CSV as from JSON, once, with auctions that had no bids', async () => {
    const market = await firstPrice();
    const csv =
      'Domain;Floor;Skipped;Model Version;CPM\na.example;0,5;no;m1;1,25\na.example;;YES;m1;\na.example;;;;2\n';
    expect(await server.call('POST', `${market}/observations`, csv, CSV)).toMatchObject({ accepted: 3 });
    expect(await server.call('POST', `${market}/observations`, csv, CSV)).toMatchObject({ duplicates: 3 });
    const { auctions } = await server.call('GET', `${market}/observations`);
    expect(auctions).toEqual({ matched: 1, skipped: 1, undrawn: 1, unmatched: 0 });
  });

  it.each([
    ['price,skipped\n1,false\n2,maybe\n', CSV, 400, /line 3: skipped/],
    ['domain,floor\na,1\n', CSV, 400, /price or a revenue/],
    [{ observations: [{ bids: [{ price: -1 }] }] }, {}, 400, /observations\[0\].bids\[0\].price/],
    [{ observations: [{ bids: [], currency: 'EUR' }] }, {}, 400, /currency must be the market's, USD/],
    [{ observations: Array(1001).fill({ bids: [] }) }, {}, 413, /observations has more/],
  ])('refuse bad input whole (%#)', async (body, headers, status, detail) => {
    const market = await firstPrice();
    const answer = await server.send('POST', `${market}/observations`, body, headers);
    expect([answer.status, answer.body.detail]).toEqual([status, expect.stringMatching(detail)]);
    expect((await server.call('GET', market)).samples).toBe(0);
  });

  it('are refused by a market that has no first-price floors', async () => {
    const market = await server.createMarket({ format: 'uniform-price' });
    expect((await server.send('POST', `${market}/observations`, { observations: [] })).status).toBe(409);
  });

  it('from one untrusted network are stored only up to its share', async () => {
    const market = await firstPrice();
    const page = clientFor(server.url, await browserKey(market));
    const send = async (address: string, batch: number) => {
      const observations = Array.from({ length: 1000 }, (_, n) => ({
        id: `${batch}-${n}`,
        bids: [{ price: 9 }],
      }));
      return (
        await page.call('POST', `${market}/observations`, { observations }, { 'x-forwarded-for': address })
      ).accepted;
    };
    const stored = (await send('2001:db8:1::1', 1)) + (await send('192.0.2.9, 2001:db8:1:7::2', 2));
    expect(stored).toBe(256);
    expect(await send('192.0.2.1', 3)).toBeGreaterThan(200);
    expect((await page.send('POST', `${market}/auctions`, { id: 'a', bids: [] })).status).toBe(403);
  });
});

describe('over REST', () => {
  it('starts the experiment by a refit, and holds each auction to the floor that it quoted', async () => {
    const market = await firstPrice();
    const random = seededRandom(8);
    const batch = async (auctions: object[]) =>
      (await server.call('POST', `${market}/auctions/batch`, { auctions })).results;
    await batch(
      Array.from({ length: 300 }, (_, n) => ({ id: `h${n}`, bids: [{ bidder: 'a', price: 1 + random() }] })),
    );
    expect(await server.runJob(`${market}/refits`)).toMatchObject({ promoted: true });
    // About one quote in eighty has a floor, and the market's secret decides which.
    const quotes: any[] = [];
    let floored: any[] = [];
    while (floored.length < 2 && quotes.length < 5000) {
      const ids = Array.from({ length: 100 }, (_, n) => `q${quotes.length + n}`);
      quotes.push(...(await Promise.all(ids.map((id) => server.call('POST', `${market}/reserves`, { id })))));
      floored = quotes.filter(({ reserve }) => reserve > 0);
    }
    expect(floored.length).toBeGreaterThan(1);
    expect(floored.length).toBeLessThan(quotes.length / 2);
    const priceFor = (n: number) => floored[n].reserve - (n % 2) * 1e-6;
    const results = await batch(
      floored.map(({ id }, n) => ({ id, bids: [{ bidder: 'a', price: priceFor(n) }] })),
    );
    expect(results.map(({ winners }) => winners[0]?.payment)).toEqual(
      floored.map(({ reserve }, n) => (n % 2 ? undefined : reserve)),
    );
    expect((await server.call('GET', `${market}/auctions/${floored[1].id}`)).bids).toMatchObject([
      { reason: 'below-reserve', reserve: floored[1].reserve },
    ]);
  });
});
