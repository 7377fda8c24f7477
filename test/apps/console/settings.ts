import { expect, test } from 'vitest';
import { FORMATS } from '../../../src/core/formats/registry.js';
import { CommonSettings } from '../../../src/service/markets/settings.js';
import {
  answerNextDialog,
  button,
  chooseFile,
  confirm,
  describeInBrowser,
  expectSoundOnBothScreens,
  field,
  follow,
  holdNextRequest,
  loseNextAnswer,
  messageAt,
  open,
  page,
  rows,
  see,
  server,
} from './support/shared.js';

async function openSettings(name: string, settings = {}) {
  const market = await server.createMarket(settings, name);
  await open(`markets/${name}/settings`);
  return { market, url: `**${market}`, stored: () => server.call('GET', market) };
}

async function save() {
  await button('Save changes').click();
  await see('Saved.');
}

async function expectRefusal(label: string, message: string) {
  await button('Save changes').click();
  await messageAt(label).toBe(message);
  const focused = field(label).and(page.locator(':focus'));
  const { y } = (await focused.boundingBox())!;
  expect(y > 0 && y < page.viewportSize()!.height - 120, `${label} is in view`).toBe(true);
}

const TENDERS = { format: 'procurement', maxUnitPrice: 10, attributes: { days: { target: 5, weight: 0.2 } } };

describeInBrowser('settings in the console', () => {
  test('reads numbers as they are meant, and asks before it keeps auctions for less long', async () => {
    const { stored } = await openSettings('numbers', { retentionDays: 30 });
    await field('Floor').fill('-5');
    await expectRefusal('Floor', 'Cannot be negative.');
    await field('Floor').clear();
    await field('Floor').pressSequentially('1,250.50');
    await field('Days to keep auctions').fill('1.5');
    await expectRefusal('Days to keep auctions', 'Must be a whole number.');
    await field('Days to keep auctions').fill('1,000');
    await save();
    expect(await stored()).toMatchObject({ floor: 1250.5, retentionDays: 1000 });

    await field('Days to keep auctions').fill('7');
    await button('Save changes').dblclick();
    await see('Delete auctions older than 7 days?');
    await confirm('Cancel');
    expect((await stored()).retentionDays).toBe(1000);
    await button('Save changes').click();
    await confirm('Save and delete');
    await see('Saved.');
    expect((await stored()).retentionDays).toBe(7);
  });

  test("puts its own and the service's refusals at the field, in the page's units", async () => {
    const { stored } = await openSettings('refusals', { floor: 2 });
    const before = await stored();
    for (const [label, typed, message] of [
      ['Holdout', '150', 'Must be at most 100%.'],
      ['Highest reserve', '1', 'Must be at least the floor of $2.00.'],
      ['Floor', '5,000,000,000', 'Must be at most 4,000,000,000 USD.'],
      ['Credit a purchase to a click for', '91', 'Must be at most 90 days.'],
      ['Public address', 'ads', 'Must be an https address with no query, such as https://ads.example.com.'],
    ]) {
      await field(label).fill(typed);
      await expectRefusal(label, message);
      await button('Discard').click();
    }
    expect(await stored()).toEqual(before);
  });

  test("edits a tender's attributes, and loses none that share a name", async () => {
    const { stored } = await openSettings('attributes', TENDERS);
    await button('Add an attribute').click();
    await field('Attribute').last().fill('Days ');
    await expectRefusal('Attribute', 'Another attribute has this name.');
    await field('Attribute').last().fill('price');
    await button('Save changes').click();
    await see('Price has the name of another column of a bid log.');
    await field('Attribute').last().fill('rating');
    await field('Counts as').last().selectOption('more');
    await field('Points of 100').fill('30');
    await expectRefusal('Cost a step', 'Money cannot be mixed with points.');
    await button('Remove days').click();
    await field('Award and pay').selectOption('myerson');
    await expectRefusal('Lowest cost', 'Fill this in.');
    await field('Lowest cost').fill('7');
    await field('Highest cost').fill('10');
    await field('How likely each step or equal range is').fill('1, 3, 1');
    await save();
    const { attributes, costs } = await stored();
    expect(attributes).toEqual({
      rating: expect.objectContaining({ percent: 30, better: 'more', weight: 0 }),
    });
    expect(costs).toEqual({ min: 7, max: 10, weights: [1, 3, 1] });
    await see('days ($0.20 a step above 5) → rating (30 points, more is better)');
    await expectSoundOnBothScreens();
  });

  test("undoes nobody else's save", async () => {
    const { market, url, stored } = await openSettings('rivals', TENDERS);
    await field('Highest price for a unit').fill('12');
    const release = await holdNextRequest(url, 'PATCH');
    await Promise.all([
      page.waitForRequest((sent) => sent.method() === 'PATCH'),
      button('Save changes').click(),
    ]);
    await server.call('PATCH', market, { attributes: { damage: { weight: 1 } } });
    release();
    await see('Saved.');
    expect(await stored()).toMatchObject({ maxUnitPrice: 12, attributes: { damage: { weight: 1 } } });
    expect(await field('Attribute').inputValue()).toBe('damage');

    await field('Highest price for a unit').fill('13');
    await server.call('PATCH', market, { maxUnitPrice: 20 });
    await expectRefusal(
      'Highest price for a unit',
      'Somebody else has just changed this to “$20.00”. Save again to replace that with yours.',
    );
    expect((await stored()).maxUnitPrice).toBe(20);
    await save();
    expect((await stored()).maxUnitPrice).toBe(13);
  });

  test('keeps what is typed during a slow save, and tells no lie after a lost answer', async () => {
    const { url, stored } = await openSettings('slow', { floor: 1, holdout: 0.05 });
    await field('Floor').fill('2');
    const release = await holdNextRequest(url, 'PATCH');
    await button('Save changes').click();
    await field('Floor').fill('1');
    await field('Holdout').fill('9');
    release();
    await see('You have unsaved changes.');
    expect(await stored()).toMatchObject({ floor: 2, holdout: 0.05 });
    await loseNextAnswer(url, 'PATCH');
    await save();
    expect(await stored()).toMatchObject({ floor: 1, holdout: 0.09 });

    await field('Floor').fill('3');
    await page.route(url, (route) =>
      route.request().method() === 'PATCH' ? route.abort() : route.fallback(),
    );
    await button('Save changes').click();
    await see('This may or may not have been done.');
    expect(await page.getByText(/Saved\.|Nothing was saved/).count()).toBe(0);
    expect(await field('Floor').inputValue()).toBe('3');
    await button('Discard').click();
  });

  test('asks before a link, Back or a reload drops edits', async () => {
    await server.createMarket({}, 'leaving');
    await open('markets/leaving/overview');
    await follow('Settings');
    await field('Floor').fill('3');
    for (const leave of [
      () => follow('Overview'),
      () => page.evaluate('history.back()'),
      () => page.evaluate('void setTimeout(() => location.reload())'),
    ]) {
      await Promise.all([answerNextDialog(false), leave()]);
      await expect.poll(() => page.url()).toMatch(/settings$/);
      expect(await field('Floor').inputValue()).toBe('3');
    }
    const [question] = await Promise.all([answerNextDialog(true), follow('Overview')]);
    expect(question).toContain('unsaved changes');
    await see('No auctions in this period');
  });

  test('has a field for every setting of every format', async () => {
    const needed = {
      bundles: { items: ['a', 'b'], valuation: 'combinatorial' },
      procurement: { ...TENDERS, mechanism: 'myerson', costs: { min: 1, max: 2 } },
    };
    const shown = new Set<string>();
    for (const { names, settingsSchema } of FORMATS) {
      const format = names.includes('uniform-price') ? 'uniform-price' : names[0];
      await openSettings(`all-of-${format}`, { format, ...needed[format] });
      await page.getByRole('table', { name: 'Changes' }).waitFor();
      const fields = await page.evaluate<string[]>(
        `[...document.querySelectorAll('[data-field]')].map(({ dataset }) => dataset.field.split(/\\W/)[0])`,
      );
      expect(fields).toEqual(expect.arrayContaining(Object.keys(settingsSchema.properties)));
      for (const name of fields) shown.add(name);
      await expectSoundOnBothScreens();
    }
    expect([...shown]).toEqual(expect.arrayContaining(Object.keys(CommonSettings.properties)));
  });

  test('lists changes in plain words, with old and new values', async () => {
    const { market, stored } = await openSettings('changed', { currency: 'EUR', floor: 0.5, holdout: 0.05 });
    await field('Floor').fill('1');
    await field('Holdout').fill('10');
    await field('Learn a new model').selectOption({ label: 'Every day' });
    await page.getByLabel('Sellers must pay in advance').check();
    await save();
    expect(await stored()).toMatchObject({ prepaid: true, refit: { everySeconds: 86_400 } });
    await server.call('PATCH', market, { refit: { everySeconds: 300 }, retentionDays: 30 });
    await server.call('PUT', `${market}/publishers/news`, { revenueShare: 0.7 });
    await server.call('PATCH', `${market}/publishers/news`, { revenueShare: 0.8 });
    await rows('Changes').toEqual(
      [
        'Changed the publisher news. Share of revenue: 70% → 80%',
        'Added the publisher news. Floor: €0.00 Share of revenue: 70%',
        'Learn a new model: Every day → Every 5 minutes Days to keep auctions: For ever → 30 days',
        'Floor: €0.50 → €1.00',
        'Created the market. Kind of auction: Learned ranking Currency: EUR, Euro Time zone: UTC Floor: €0.50',
      ].map((text) => expect.stringContaining(text)),
    );
    await see('Holdout: 5% → 10%');
    await see('Sellers must pay in advance: Off → On');
    await expectSoundOnBothScreens();
  });

  test('imports floors from a spreadsheet, shows their rules and removes them', async () => {
    const { market } = await openSettings('floored');
    await chooseFile('floors.csv', 'Where,Size,Floor\nnews.example,300x250,1.20\nAll,All,0.40\n');
    await button('Use these floors').click();
    await see('Nothing was stored from floors.csv');
    await expectSoundOnBothScreens();
    await page.getByRole('combobox', { name: /Where/ }).selectOption({ label: 'Site' });
    await button('Use these floors').click();
    await rows('Floor rules').toEqual(
      expect.arrayContaining(['news.example 300x250 $1.20', 'Any Any $0.40']),
    );
    await button('Remove floors').click();
    await confirm('Remove floors');
    await see('None has been imported.');
    expect((await server.send('GET', `${market}/imported-floors`)).status).toBe(404);
  });

  test('sets exchange rates', async () => {
    await openSettings('rated');
    await button('Edit rates').click();
    await button('Add a rate').click();
    await field('1 USD buys').last().fill('1,350.5');
    await field('Of').last().selectOption('KRW');
    await confirm('Save rates');
    await see('1,350.5 KRW');
    expect((await server.call('GET', '/v1/currency-rates')).rates.KRW).toBe(1350.5);
  });
});
