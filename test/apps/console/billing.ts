import { beforeAll, expect, test } from 'vitest';
import { openTab, settled } from '../../support/browser.js';
import {
  browser,
  confirm,
  describeInBrowser,
  downloaded,
  expectSoundOnBothScreens,
  field,
  follow,
  loseNextAnswer,
  messageAt,
  open,
  page,
  rows,
  see,
  server,
} from './support/shared.js';

describeInBrowser('the books in the console', () => {
  const market = '/v1/markets/clicked';
  const rival = 'Zen & Co/"Z"';
  const button = (name: string, on = page) => on.getByRole('button', { name, exact: true });
  const stat = (name: string, on = page) => on.getByRole('group', { name, exact: true }).innerText();

  beforeAll(async () => {
    await server.createMarket(
      { priceUnit: 'click', priceStep: 0.01, timeZone: 'Asia/Tokyo', clock: '2031-01-31T12:00:00Z' },
      'clicked',
    );
    const sell = (id: string, publisher: string, acme: number, zen: number) =>
      server.call('POST', `${market}/auctions`, {
        id,
        publisher,
        bids: [
          { bidder: 'acme', price: acme, seat: 'north' },
          { bidder: rival, price: zen, deal: 'spring' },
        ],
      });
    const report = (id: string, auction: string, bidder: string, type: string, more = {}) =>
      server.call('POST', `${market}/events`, { id, auction, bidder, type, ...more });
    await sell('a1', 'news', 3, 2.777);
    await sell('a2', 'sport', 1, 4);
    await sell('unclicked', 'news', 900, 800);
    await report('e1', 'a1', 'acme', 'click');
    await report('e2', 'a1', 'acme', 'click');
    await report('e3', 'a2', rival, 'click');
    // It is February in Tokyo, and not yet in UTC.
    await server.call('POST', `${market}/clock`, { to: '2031-01-31T16:00:00Z' });
    await report('e4', 'a1', 'acme', 'refund', { amount: 0.5, reason: 'Goodwill' });
  });

  test('revenue is what was billed, and a price per click says so', async () => {
    await open('markets/clicked/overview');
    expect(await stat('Revenue')).toContain('$3.27');
    await rows('By model').toEqual([expect.stringContaining('$3.27')]);
    await open('markets');
    const card = page.getByRole('link', { name: /^clicked/ });
    await card.scrollIntoViewIfNeeded();
    await expect.poll(() => card.innerText()).toContain('$3.27');
    await open('markets/clicked/auctions');
    await page.getByText('$800.00 per click').waitFor();
    await page.getByRole('link', { name: 'a1' }).click();
    await page.getByText('acme wins and pays $2.77 per click').waitFor();
    await rows('Bids').toContainEqual(expect.stringContaining('$2.777 counts as $2.77'));
    await rows('What followed').toEqual(
      ['Click acme $2.77', 'Click acme $0.00', 'Refund acme -$0.50 Goodwill'].map((text) =>
        expect.stringContaining(text),
      ),
    );
    await expectSoundOnBothScreens();
  });

  test("shows a month's statements and reports, and downloads them", async () => {
    await open('markets/clicked/billing');
    await page.getByText('February 2031').waitFor();
    expect(await stat('Month')).toContain('Open');
    await rows('Statements').toEqual(['acme 0 $0.00 $0.00 -$0.50 -$0.50']);
    await button('Month before').click();
    await rows('Statements').toEqual([
      `${rival} 1 $1.00 $0.00 $0.00 $1.00`,
      'acme 1 $2.77 $0.00 $0.00 $2.77',
    ]);
    expect([await stat('Month'), await stat('Total')].join()).toMatch(/Closed[^]*\$3\.77/);
    await rows('By bidder').toEqual(['acme 3 2 66.7% $401.39 $2.77', `${rival} 3 1 33.3% $1.00 $1.00`]);
    await expectSoundOnBothScreens();

    expect(await downloaded(button('Statements CSV').click())).toMatch(/acme,2031-01,.*2\.77/);
    await page.getByLabel('Find a bidder').fill('zen');
    await rows('Statements').toHaveLength(1);
    await follow(rival);
    await rows('Day by day').toEqual(['31 Jan 2031 1 $1.00 $0.00 $0.00 $1.00']);
    await rows('Charges').toEqual(['31 Jan, 21:00:00 a2 Click $1.00 Refund']);
    expect(await downloaded(button('Statement CSV').click())).toContain('2031-01-31');
    const charges = await downloaded(button('Charges CSV').click());
    expect([charges.includes('a2'), charges.includes('acme')]).toEqual([true, false]);
    await page.goBack();
    for (const [by, first] of [
      ['seat', 'acme north 3 2'],
      ['publisher', 'news 4 2 50.0% 100.0%'],
      ['deal', 'No deal 3 2'],
    ]) {
      await page.getByLabel('Report by').selectOption(by);
      await rows(`By ${by}`).toEqual([expect.stringContaining(first), expect.anything()]);
    }
    expect(await downloaded(button('Report CSV').click())).toContain('spring');
  });

  test('tops up a balance and refunds one of two ads, each once though its answer is lost', async () => {
    const prepaid = await server.createMarket({ floor: 2, clock: '2031-03-05T12:00:00Z' }, 'prepaid');
    await open('markets/prepaid/billing');
    await button('Top up').click();
    await field('Seller').fill('acme');
    await field('Amount').fill('1,000');
    await loseNextAnswer('**/top-ups', 'POST');
    await button('Record it').click();
    await see('This may or may not have been done.');
    await confirm('Record it');
    await rows('Prepaid balances').toEqual(['acme $1,000.00 $0.00 $1,000.00']);

    const items = ['boot', 'clog'];
    await server.call('PUT', `${prepaid}/campaigns/shoes`, {
      bidder: 'acme',
      ads: items.map((item) => ({ item, price: 2 })),
    });
    const sale = { slots: 2, winsPerBidder: 2, items: items.map((id) => ({ id })) };
    for (let n = 0; n < 11; n++) await server.call('POST', `${prepaid}/auctions`, { id: `s${n}`, ...sale });
    await follow('acme');
    await rows('Charges').toHaveLength(20);
    await button('Show more').click();
    await rows('Charges').toHaveLength(22);
    await page.getByLabel("An auction's id").fill('s3');
    await rows('Charges').toHaveLength(2);
    const item = /boot|clog/.exec(await page.getByRole('row', { name: /s3/ }).last().innerText())![0];
    await button('Refund').last().click();
    await field('Amount').fill('5');
    await page.keyboard.press('Enter');
    await messageAt('Amount').toMatch(/2/);
    await field('Amount').fill('0.5');
    await field('Reason').fill('Goodwill');
    await loseNextAnswer('**/events', 'POST');
    await page.keyboard.press('Enter');
    await see('This may or may not have been done.');
    await confirm('Refund');
    await rows('Charges').toContainEqual(`5 Mar, 12:00:00 s3 Refund shoes ${item} -$0.50 Goodwill`);
    await rows('Day by day').toEqual(['5 Mar 2031 22 $44.00 $0.00 -$0.50 $43.50 $43.50 $0.00']);

    await button('Top up').click();
    await field('Amount').fill('2,000');
    await field('The money was').selectOption('out');
    await button('Record it').click();
    await messageAt('Amount').toBe('The balance of acme is only 956.5 USD.');
    await field('Amount').fill('56.50');
    await confirm('Record it');
    await rows('Top-ups').toEqual(
      ['-$56.50 $900.00', '$1,000.00 $1,000.00'].map((text) => `5 Mar 2031, 12:00 (UTC) ${text}`),
    );
    await expectSoundOnBothScreens();
  });

  test("sets the price step and a token's days", async () => {
    await open('markets/clicked/settings');
    await page.getByLabel('Price step').fill('0.05');
    await page.getByLabel("Days that a winner's token can bill").fill('30');
    await button('Save changes').click();
    await page.getByText('Saved.').waitFor();
    expect(await server.call('GET', market)).toMatchObject({ priceStep: 0.05, tokenDays: 30 });
  });

  test.each([
    {
      party: 'bidders',
      name: 'acme',
      reach: 'Bids of acme',
      table: 'Your bids',
      row: 'acme (north) Won $3.00 $2.77 Won.',
      auctions: 3,
    },
    {
      party: 'publishers',
      name: 'news',
      reach: 'Auctions of news',
      table: 'Winners',
      row: 'acme Won $2.77',
      auctions: 2,
    },
  ])(
    'makes a key for $party, which sees its own side and no error',
    async ({ party, name, reach, table, row, auctions }) => {
      await open('keys');
      await button('New key').click();
      await page.getByLabel('Name').fill(`for ${name}`);
      await page.getByRole('textbox', { name: `Only these ${party}` }).pressSequentially(`${name}\n`);
      await button('Create key').click();
      const token = await page.getByLabel('Token').innerText();
      await button('Done').click();
      await page.getByText(`${reach}, in every market`).waitFor();

      const { page: guest, faults } = await openTab(browser, server.url);
      guest.on(
        'response',
        (answer) => answer.status() >= 400 && faults.push(`${answer.status()} ${answer.url()}`),
      );
      await guest.goto(`markets#token=${token}`);
      await guest.getByRole('link', { name: /^clicked/ }).click();
      await button('Month before', guest).click();
      await rows('Statements', guest).toEqual(['acme 1 $2.77 $0.00 $0.00 $2.77']);
      for (const by of ['seat', 'deal', 'publisher', 'bidder']) {
        await guest.getByLabel('Report by').selectOption(by);
        await rows(`By ${by}`, guest).toContainEqual(expect.stringContaining('$2.77'));
      }
      expect(await guest.getByRole('navigation').getByRole('link').allInnerTexts()).toEqual([
        'Markets',
        'Billing',
        'Auctions',
      ]);
      await guest.getByRole('link', { name: 'Auctions' }).click();
      await rows('Auctions', guest).toHaveLength(auctions);
      await guest.getByRole('link', { name: 'a1' }).click();
      await rows(table, guest).toEqual([row]);
      await rows('What followed', guest).toHaveLength(3);
      await settled(guest);
      expect(await guest.getByRole('main').innerText()).not.toContain('Zen');
      expect(faults).toEqual([]);
      await guest.close();
    },
  );
});
