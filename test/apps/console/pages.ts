import { expect, test } from 'vitest';
import { createClient } from '../../../src/apps/client/index.js';
import { seededRandom } from '../../../src/core/base/random.js';
import { DEMO_MARKETS } from '../../../src/apps/demo/markets.js';
import { TOKEN } from '../../support/server.js';
import { describeInBrowser, expectSoundOnBothScreens, NOTICE, open, page, server } from './support/shared.js';

const PAGES = {
  markets: 'freight-tenders',
  keys: 'New key',
  autobidders: 'simulated-thrifty',
  'autobidders?name=simulated-eager': 'An even pace',
  'markets/sponsored-listings/data': 'Drop a file here',
  'markets/sponsored-listings/audits': 'No audits yet',
  'markets/video-exchange/partners': 'simulated-slow',
  'markets/header-bidding/auctions?id=a1': 'Pays its own bid',
  'markets/header-bidding/billing': 'Mean price per thousand',
  'markets/freight-tenders/billing': 'Wins billed',
  'markets/compute-hours/what-if': '5 of 5 units sold',
  'markets/storage-permits/auctions?id=a1': 'Every unit costs',
  'markets/event-sponsorships/what-if': 'stage $',
  'markets/freight-tenders/auctions': 'Newest first',
  'markets/freight-tenders/auctions?id=a1': 'pallets: 100 of 100 units awarded',
  'markets/freight-tenders/settings': 'Cost a step',
};

describeInBrowser("with the demo's markets", () => {
  test("each format's pages work on both screens", async () => {
    const client = createClient({ url: server.url, token: TOKEN });
    for (const [seed, market] of DEMO_MARKETS.entries()) {
      const venue = { client, params: { path: { market: market.name } }, random: seededRandom(seed) };
      await server.createMarket(market.settings, market.name);
      await market.prepare?.(venue);
      for (const id of ['a1', 'a2', 'a3']) await market.sell([id], venue);
    }
    for (const [path, text] of Object.entries(PAGES)) {
      await open(path);
      await page.getByRole('main').getByText(text).first().waitFor();
      await expectSoundOnBothScreens();
    }
    expect(await page.getByRole('note').innerText()).toBe(NOTICE);
  });
});
