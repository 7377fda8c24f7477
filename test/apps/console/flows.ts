import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { TWO_BIDS, uniformAuctions, uniformLog } from '../../support/bids.js';
import { NARROW, openTab, settled, sidewaysOverflow } from '../../support/browser.js';
import { TOKEN } from '../../support/server.js';
import {
  browser,
  button,
  chooseFile,
  confirm,
  describeInBrowser,
  expectSoundOnBothScreens,
  field,
  follow,
  open,
  page,
  row,
  see,
  server,
  visit,
} from './support/shared.js';

describeInBrowser('the console', () => {
  test('signs in, creates a market and signs out by keyboard alone', async () => {
    const { keyboard } = page;
    const tabTo = async (text: string) => {
      for (let presses = 0; presses < 30; presses++) {
        await keyboard.press('Tab');
        if ((await page.evaluate('document.activeElement.innerText')) === text) return;
      }
      throw new Error(`Tab does not reach ${text}`);
    };
    await page.goto(server.url);
    await see('Keep me signed in');
    await keyboard.type('wrong\n');
    await see('That token is not valid');
    await keyboard.press('ControlOrMeta+a');
    await keyboard.type(` ${TOKEN} \n`);
    await see('No markets yet');
    await tabTo('New market');
    await keyboard.press('Enter');
    await page.locator('input:focus').waitFor();
    for (const typed of ['home page', 'EUR', '', 'Second', '']) {
      await keyboard.type(typed);
      await keyboard.press('Tab');
    }
    await keyboard.type('0.25\n');
    await see('No logs yet');
    expect(await server.call('GET', '/v1/markets/home-page')).toMatchObject({
      format: 'second-price',
      currency: 'EUR',
      floor: 0.25,
    });
    await tabTo('Sign out');
    await keyboard.press('Enter');
    await see('Keep me signed in');
  });

  test('never replaces a market by creating one of the same name', async () => {
    const market = await server.createMarket({ floor: 7 }, 'taken');
    await open('markets');
    await button('New market').click();
    await page.getByLabel('Name').fill('taken');
    await button('Create market').click();
    await see('There is already a market taken.');
    expect((await server.call('GET', market)).floor).toBe(7);

    await page.getByLabel('Name').fill('tenders');
    await page.getByLabel('Kind of auction').selectOption('procurement');
    await page.getByLabel('Highest price for a unit').fill('10');
    await button('Add an attribute').click();
    await field('Attribute').fill('days');
    await page.getByLabel('Cost a step').fill('0.2');
    await button('Create market').click();
    await follow('What if');
    await see('the lot: 100 of 100 units awarded for $750.00');
    expect((await server.call('GET', '/v1/markets/tenders')).attributes.days.weight).toBe(0.2);
  });

  test('takes a log, learns, compares, promotes and rolls back', async () => {
    const market = await server.createMarket({ promote: 'manual' }, 'learning');
    await open('markets/learning/data');
    await chooseFile('broken.csv', 'price\n1\nmuch\n');
    await see(/Line 3.*much/);
    await button('Choose another file').click();
    await chooseFile('bids.csv', uniformLog(800));
    await button('Add these bids').click();
    await see('800 bids added');

    await button('Learn a model').click();
    await see('Model 1, passed its test, and is left for you to promote');
    await see('that it had not seen, at unchanged bids');
    await follow('Compare it on recent bids');
    // The best reserve earns half the signal, whose mean is 3.
    const earned = await page.getByRole('group', { name: 'Model 1 would earn' }).innerText();
    expect(Number(/\$([\d.]+)/.exec(earned)![1])).toBeCloseTo(1.5, 0);
    expect(await page.getByRole('group', { name: 'Gain at unchanged bids' }).innerText()).toMatch(
      /\$1\.\d+\s+95% sure/,
    );
    expect(await page.getByRole('main').innerText()).not.toMatch(/\blift\b/i);
    const dots = page.getByRole('img', { name: 'Reserve against the signal' }).locator('circle');
    await expect.poll(() => dots.count()).toBeGreaterThan(700);
    await page.getByRole('img', { name: 'Revenue against the floor' }).locator('svg').waitFor();
    await button('Measure').click();
    await see('1,600 bids would bring about');
    await expectSoundOnBothScreens();

    await row('Model 1').getByRole('button', { name: 'Promote' }).click();
    await confirm('Promote');
    expect((await server.call('GET', market)).activeModel).toBe(1);
    await server.runJob(`${market}/refits`);
    await server.call('POST', `${market}/models/2/activate`);
    await row('Model 1').getByRole('button', { name: 'Roll back' }).click();
    await confirm('Roll back');
    expect((await server.call('GET', market)).activeModel).toBe(1);
    await page.getByLabel('With', { exact: true }).selectOption('2');
    await see('Model 2 would earn');

    await follow('Settings');
    await page.getByLabel('Holdout', { exact: true }).fill('29');
    await page.getByLabel('Highest reserve').pressSequentially('4.05');
    await page.getByLabel('Lowest sell-through').fill('7');
    await server.call('PATCH', market, { retentionDays: 30 });
    await button('Save changes').click();
    await see('Saved.');
    await see('Rolled back to model 1');
    await see('Promoted model 1');
    await expectSoundOnBothScreens();
    const settings = { holdout: 0.29, maxReserve: 4.05, minSellThrough: 0.07, retentionDays: 30 };
    expect(await server.call('GET', market)).toMatchObject(settings);
    expect(await page.getByLabel('Days to keep auctions').inputValue()).toBe('30');

    await server.call('POST', `${market}/auctions/batch`, { auctions: uniformAuctions(600, 'a') });
    await follow('Overview');
    await see('95% sure:');
    await see('By signal');
    await expectSoundOnBothScreens();
    const { total } = await server.call('GET', `${market}/report`);
    expect(await page.getByRole('group', { name: 'Revenue' }).innerText()).toContain(
      `$${Number(total.billedRevenue).toFixed(2)}`,
    );
    const [download] = await Promise.all([page.waitForEvent('download'), button('CSV').click()]);
    expect(readFileSync(await download.path(), 'utf8')).toContain(total.billedRevenue);

    await follow('Bid logs');
    await button('Withdraw').click();
    await confirm('Withdraw');
    expect((await server.call('GET', market)).samples).toBe(600);
  });

  test('explains an auction, and tries a what-if without storing it', async () => {
    const market = await server.createMarket({ floor: 1 }, 'explained');
    await server.call('POST', `${market}/auctions`, {
      id: 'a-1',
      bids: [...TWO_BIDS, { bidder: 'low', price: 0.5 }],
    });
    await open('markets/explained/auctions');
    await page.getByLabel('Auction id').fill('a-2');
    await button('Look up').click();
    await see('There is no auction a-2.');
    await page.goBack();
    await follow('a-1');
    await see('acme wins and pays $2.00');
    expect(await row('acme').first().innerText()).toContain('The bid of zen set the price.');
    expect(await row('low').last().innerText()).toContain('Below the floor of $1.00.');

    await follow('Try a what-if');
    await page.getByLabel('Bid of zen').fill('5');
    await see('zen wins and pays $3.00');
    await page.getByLabel('Floor').fill('4.25');
    await see('zen wins and pays $4.25');
    await see('The floor set the price.');
    await button('Remove acme').click();
    expect(await page.getByLabel('Bid of zen').inputValue()).toBe('5');
    await button('Remove zen').click();
    await see('Nothing is sold');
    expect((await server.call('GET', `${market}/auctions`)).auctions).toHaveLength(1);
  });

  test('makes a key that sees only its market and changes nothing, until it is revoked', async () => {
    await server.createMarket({}, 'shared');
    await open('keys');
    await see('No keys yet');
    await button('New key').click();
    await page.getByLabel('Name').fill('analyst');
    await page.getByRole('textbox', { name: 'Only these markets' }).click();
    await page.getByRole('option', { name: 'shared' }).click();
    await page.getByLabel('Name').press('Enter');
    const token = await page.getByLabel('Token').innerText();
    await button('Done').click();

    const { page: guest } = await openTab(browser, server.url);
    await guest.goto(`markets#token=${token}`);
    await settled(guest);
    expect(guest.url()).toBe(`${server.url}/console/markets`);
    expect(await guest.getByRole('main').getByRole('link').count()).toBe(1);
    expect(await guest.getByText(/^(Keys|New market)$/).count()).toBe(0);
    await guest.getByRole('main').getByRole('link').click();
    await guest.getByRole('link', { name: 'Settings' }).click();
    expect(await guest.getByLabel('Floor', { exact: true }).isDisabled()).toBe(true);

    await row('analyst').getByRole('button', { name: 'Revoke' }).click();
    await confirm('Revoke');
    await guest.getByText('Keep me signed in').waitFor();
    await guest.close();
  });

  test("keeps users' text as text, even on a narrow screen", async () => {
    const text = `<img src=x onerror=alert(1)>&amp;"/?#%2F${'w'.repeat(20)}`;
    const market = await server.createMarket({}, 'text');
    await server.call('POST', `${market}/auctions`, { id: text, bids: [{ bidder: text, price: 1 }] });
    await server.call('POST', '/v1/keys', { name: text, rights: ['read'] });
    await page.setViewportSize(NARROW);
    const isShownAsText = async () => {
      await settled(page);
      await see(text);
      expect(await page.locator('main img').count()).toBe(0);
      expect(await sidewaysOverflow(page)).toBe(0);
    };
    await open('markets/text/auctions');
    await isShownAsText();
    await follow(text);
    await see(`${text} wins`);
    await isShownAsText();
    await follow('Try a what-if');
    await isShownAsText();
    await button('Menu').click();
    await follow('Bid logs');
    await chooseFile('<b>.csv', `price,"${text.replaceAll('"', '""')}"\n1,a\n`);
    await isShownAsText();
    await see('<b>.csv');
    await open('keys');
    await isShownAsText();
  });

  test("goes by a market's own clock and time zone", async () => {
    const market = await server.createMarket({ clock: '2020-03-01T20:00:00Z' }, 'rehearsal');
    await open('markets/rehearsal/settings');
    await see('own clock, which stands at 1 Mar 2020, 20:00 (UTC)');
    await page.getByLabel('Time zone').selectOption({ label: 'Asia/Tokyo' });
    await button('Save changes').click();
    await see('2 Mar 2020, 05:00 (Asia/Tokyo)');
    await server.call('POST', `${market}/auctions`, { id: 'a', bids: TWO_BIDS });
    await server.call('POST', `${market}/clock`, { to: '2020-03-12T00:00:00Z' });
    await see('12 Mar 2020, 09:00 (Asia/Tokyo)');

    await follow('Overview');
    await page.getByLabel('Period').selectOption({ label: 'Last 7 days' });
    await see('No auctions in this period');
    await page.getByLabel('Period').selectOption({ label: 'Last 30 days' });
    // The auction's day began on 1 March in UTC, and is 2 March in Tokyo.
    await page.getByLabel('Revenue over time').locator('[aria-label=rect] > *').hover();
    await see('2020-03-02');
    await expectSoundOnBothScreens();
  });

  test('says so when the service cannot be reached, and recovers', async () => {
    await server.createMarket({}, 'away');
    await open('markets/away/overview');
    await page.route('**/bidders', (route) => route.abort());
    await follow('Partners');
    await see('Outcry cannot be reached');
    await page.unrouteAll();
    await see('No partners yet');
    await visit('markets/missing/overview');
    expect(await page.getByRole('alert').innerText()).toContain('There is no market missing.');
  });
});
