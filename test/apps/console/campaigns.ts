import { expect, test } from 'vitest';
import {
  asKey,
  button,
  chooseFile,
  confirm,
  describeInBrowser,
  downloaded,
  expectSoundOnBothScreens,
  field,
  fill,
  follow,
  inRow,
  menu,
  messageAt,
  open,
  page,
  rows,
  see,
  server,
  stat,
} from './support/shared.js';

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
    await field('Bid of acme').fill('0.1');
    await page.getByRole('region', { name: 'What would happen' }).getByText('Nothing is sold').waitFor();
    await asKey({ rights: ['read'], bidders: ['acme'] }, 'markets/listings/auctions?id=a1', () =>
      rows('Your bids').toContainEqual(expect.stringContaining('Made no bid. Its campaign was paused.')),
    );

    await open('markets/listings/billing');
    await page.getByLabel('Report by').selectOption('campaign');
    await rows('By campaign').toEqual(['winter 1 1 100.0% $0.20 $0.20 $80.00 400×']);
  });

  test('an operator makes a campaign, changes its ads and budget, pauses it and deletes it', async () => {
    const market = await server.createMarket(
      { priceUnit: 'click', floor: 0.2, timeZone: 'Asia/Tokyo', clock: '2031-03-10T03:00:00Z' },
      'shop',
    );
    const stored = () => server.call('GET', `${market}/campaigns/Spring%20%26%2010%2520`);
    await server.call('PUT', `${market}/campaigns/taken`, {
      bidder: 'zen',
      ads: [{ item: 'hat', price: 1 }],
    });
    await open('markets/shop/campaigns');
    await button('New campaign').click();
    await fill({
      Name: 'taken',
      Seller: 'acme',
      'Daily budget': '1,250.50',
      End: '2031-04-01T00:00',
      Item: 'boot',
      'Highest bid per click': '0.8',
    });
    await expectSoundOnBothScreens();
    await button('Create campaign').click();
    await messageAt('Name').toBe('There is already a campaign taken.');
    await fill({ Name: 'Spring & 10%20' });
    await button('Create campaign').click();
    await see('A campaign of acme · Running');
    expect(await stored()).toMatchObject({ dailyBudget: 1250.5, ads: [{ item: 'boot', price: 0.8 }] });
    expect(Date.parse((await stored()).endsAt)).toBe(Date.parse('2031-03-31T15:00:00Z'));

    await server.call('POST', `${market}/auctions`, {
      id: 'a1',
      user: 'u',
      items: [{ id: 'boot', quality: 0.5 }],
    });
    await server.call('POST', `${market}/events`, { id: 'e1', type: 'click', auction: 'a1', bidder: 'acme' });
    await server.call('POST', `${market}/events`, {
      id: 'e2',
      type: 'purchase',
      user: 'u',
      items: [{ id: 'boot', quantity: 1, price: 8 }],
    });
    await button('Add an ad').click();
    await fill({ Item: 'clog', 'Highest bid per click': '0.5', Keywords: 'clogs' });
    await field('Keywords').press('Enter');
    await confirm('Add the ad');
    await inRow('clogs', 'Edit');
    await fill({ 'Highest bid per click': '0.55' });
    await confirm('Save changes');
    await rows('Ads').toEqual([
      'boot $0.80 1 $0.20 $8.00 40× Edit Remove',
      'clog clogs $0.55 0 $0.00 $0.00 – Edit Remove',
    ]);
    await rows('Why its ads won or lost').toEqual(['boot Won. 1 100.0% a1']);
    await inRow('clogs', 'Remove');
    await confirm('Remove');
    await button('Change').click();
    await fill({ 'Daily budget': '', 'Total budget': '40' });
    await confirm('Save changes');
    await see('Daily budget from $1,250.50 to none.');
    await button('Pause').click();
    await see('Its ads make no bids until it is resumed.');
    expect(await stored()).toMatchObject({ budget: 40, paused: true, ads: [{ item: 'boot' }] });
    await expectSoundOnBothScreens();

    await follow('Back to the list');
    await page.getByLabel('Find a campaign or seller').fill('acm');
    await rows('Campaigns').toEqual(['Spring & 10%20 acme · 1 ad Paused $0.20 $0.20 $8.00 40× Resume']);
    await expectSoundOnBothScreens();
    await follow('Spring & 10%20');
    await button('Delete').click();
    await confirm('Delete');
    await rows('Campaigns').toEqual([expect.stringContaining('taken zen')]);
  });

  test('a seller uploads its campaigns, and sees nothing of its rival', async () => {
    const market = await server.createMarket({ priceUnit: 'click', floor: 0.2 }, 'mall');
    await server.call('PUT', `${market}/campaigns/zens`, { bidder: 'zen', ads: [{ item: 'hat', price: 1 }] });
    await server.call('POST', `${market}/auctions`, { id: 'a1', items: [{ id: 'hat' }] });
    await server.call('POST', `${market}/events`, { id: 'e1', type: 'click', auction: 'a1', bidder: 'zen' });
    for (const bidder of ['acme', 'zen'])
      await server.call('POST', `${market}/balances/${bidder}/top-ups`, { id: 't1', amount: 50 });
    await asKey(
      { rights: ['read', 'bid'], markets: ['mall'], bidders: ['acme'] },
      'markets/mall',
      async () => {
        await menu().toEqual(['Markets', 'Campaigns', 'Billing', 'Auctions']);
        await see('No campaigns yet');
        await follow('Upload a file');
        await chooseFile('ads.csv', await downloaded(button('An example').click()));
        await see('2 ads in 1 campaign: 1 new');
        await expectSoundOnBothScreens();
        expect((await server.call('GET', `${market}/campaigns`)).campaigns).toHaveLength(1);
        await button('Save these campaigns').click();
        await see('The file was saved');
        await server.call('POST', `${market}/auctions`, { id: 'a2', items: [{ id: 'sandal' }] });
        await server.call('POST', `${market}/events`, {
          id: 'e2',
          type: 'click',
          auction: 'a2',
          bidder: 'acme',
        });
        await follow('Back to the list');
        await rows('Campaigns').toEqual([
          'Spring sale acme · 2 ads Running $0.20 of $25.00 $0.20 $0.00 0× Pause',
        ]);
        await stat('Spend').toContain('$0.20');
        await expectSoundOnBothScreens();
        await follow('Spring sale');
        await see('$49.80');
        await rows('History').toEqual([expect.stringContaining('Added an ad for sandal at $0.60.')]);
        await follow('Billing');
        await rows('Statements').toEqual([expect.stringMatching(/^acme 1 \$0.20/)]);
      },
    );
  });
});
