import { test } from 'vitest';
import { describeInBrowser, expectSoundOnBothScreens, open, page, rows, server } from './support/shared.js';

describeInBrowser('campaigns in the console', () => {
  test('an auction names its ads and says why one made no bid, and billing has their sales', async () => {
    const market = await server.createMarket({ priceUnit: 'click', floor: 0.2 }, 'listings');
    const post = (path: string, body: object) => server.call('POST', market + path, body);
    for (const [name, item, paused] of [
      ['winter', 'boot', false],
      ['summer', 'sandal', true],
    ])
      await server.call('PUT', `${market}/campaigns/${name}`, {
        bidder: 'acme',
        paused,
        ads: [{ item, price: 1 }],
      });
    await post('/auctions', { id: 'a1', user: 'u', items: [{ id: 'boot', quality: 0.5 }, { id: 'sandal' }] });
    await post('/events', { id: 'e1', type: 'click', auction: 'a1', bidder: 'acme' });
    await post('/events', {
      id: 'e2',
      type: 'purchase',
      user: 'u',
      items: [{ id: 'boot', quantity: 1, price: 80 }],
    });

    const won = 'acme Won winter boot $1.00 0.5 $0.20 $0.20 The floor set the price.';
    await open('markets/listings/auctions?id=a1');
    await rows('Bids').toEqual([won]);
    await rows('Ads that made no bid').toEqual(['acme summer sandal Its campaign was paused.']);
    await expectSoundOnBothScreens();
    await page.getByRole('link', { name: 'Try a what-if' }).click();
    await page.getByText('Starting from auction a1').waitFor();
    await rows('Bids').toEqual([won]);

    await open('markets/listings/billing');
    await page.getByLabel('Report by').selectOption('campaign');
    await rows('By campaign').toEqual(['winter 1 1 100.0% $0.20 $0.20 $80.00 400']);
  });
});
