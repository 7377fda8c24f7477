import { expect, test } from 'vitest';
import { seededRandom } from '../../../src/core/base/random.js';
import { uniformLog } from '../../support/bids.js';
import {
  describeInBrowser,
  expectSoundOnBothScreens,
  field,
  messageAt,
  open,
  page,
  server,
} from './support/shared.js';

const after = (days: number) => new Date(Date.parse('2031-03-01') + days * 86_400_000).toISOString();
const dollars = (amount: number) => amount.toLocaleString('en', { style: 'currency', currency: 'USD' });
const textOf = (role: 'group' | 'region', name: string) =>
  page.getByRole(role, { name, exact: true }).innerText();

async function trainedMarket(name: string, settings = {}) {
  const market = await server.createMarket(
    { clock: after(0), holdout: 0.3, refit: false, ...settings },
    name,
  );
  await server.importCsv(market, uniformLog(2000));
  await server.runJob(`${market}/refits`);
  await server.call('POST', `${market}/clock`, { to: after(0) });
  return market;
}

/** Four buyers bid the same each day, and a fifth leaves after four days. */
async function sellDays(market: string, fromDay: number, toDay: number) {
  for (let day = fromDay; day < toDay; day++) {
    const random = seededRandom(1);
    const auctions = Array.from({ length: 300 }, (_, n) => ({
      id: `${day}-${n}`,
      signal: 2,
      bids: [0, 1].map((at) => ({ bidder: `b${(n + at) % 4}`, price: 4 * random() })),
    }));
    if (day < 4) auctions[0].bids.push({ bidder: 'leaver', price: 0.01 });
    await server.call('POST', `${market}/auctions/batch`, { auctions });
    await server.call('POST', `${market}/clock`, { to: after(day + 1) });
  }
}

async function cardOf(name: string, awaited: string) {
  await open('markets');
  const card = page.getByRole('main').getByRole('link', { name: new RegExp(`^${name} `) });
  await card.scrollIntoViewIfNeeded();
  await card.getByText(awaited).waitFor();
  return card.innerText();
}

describeInBrowser('what models added', () => {
  test('is promised for a date, and then leads the overview and the card, above what buyers did', async () => {
    const market = await trainedMarket('measured');
    await sellDays(market, 0, 2);
    await open('markets/measured/overview');
    expect(await textOf('group', 'Money added')).toMatch(/Not known yet\s+Expected by 29 Mar 2031/);
    expect(await textOf('group', 'Gain at unchanged bids')).toMatch(/\d%\s+95% sure/);
    expect(await textOf('region', 'The experiment')).toMatch(/measuring[^]*full strength until/i);
    expect(await page.getByRole('main').innerText()).not.toMatch(/\blift\b/i);
    expect(await cardOf('measured', 'Expected by 29 Mar 2031')).toMatch(/Gain at unchanged bids\s+\S+%/);

    await sellDays(market, 2, 14);
    const { total, experiment } = await server.call('GET', `${market}/report`);
    const interval = `95% sure: ${dollars(total.added.low)} to ${dollars(total.added.high)}`;
    await page.reload();
    expect(await cardOf('measured', interval)).toContain(dollars(total.added.estimate));
    await open('markets/measured/overview');
    const headline = await textOf('group', 'Money added');
    for (const text of [dollars(total.added.estimate), interval, '14 days from the start of 1 Mar 2031'])
      expect(headline).toContain(text);
    expect(await textOf('region', 'The experiment')).toContain(experiment.summary);
    expect(await textOf('region', 'What buyers did')).toContain(experiment.buyers.summary);
    expect(experiment.buyers.summary).toMatch(/Of 5 regular bidders.* 1 stopped bidding/);
    const daysOff = experiment.days.filter(({ strength }) => strength === 0);
    for (const title of [
      'Price paid',
      'Level of bids',
      'Bids per auction',
      'Seem to run out of budget',
      'Stopped bidding',
    ]) {
      const chart = page.getByLabel(`${title} by day`);
      await chart.getByLabel('No model on 5 Mar 2031').waitFor();
      expect(await chart.getByLabel('No model on').count()).toBe(daysOff.length);
      expect(await chart.locator('circle').count()).toBe(14);
    }
    await expectSoundOnBothScreens();
  });

  test('is given for any range of dates, which a reload keeps', async () => {
    await open('markets/measured/overview');
    await page.getByLabel('Period').selectOption({ label: 'Choose dates…' });
    await field('First day').fill('2031-03-09');
    await field('Last day').fill('2031-03-02');
    await messageAt('Last day').toBe('Cannot be before the first day.');
    expect(await page.getByRole('group', { name: 'Money added' }).count()).toBe(0);
    await field('Last day').fill('2031-03-12');
    await page.reload();
    const { total } = await server.call('GET', '/v1/markets/measured/report?from=2031-03-09&to=2031-03-13');
    const headline = await textOf('group', 'Money added');
    for (const text of [dollars(total.added.estimate), '4 days from the start of 9 Mar 2031'])
      expect(headline).toContain(text);
    expect(await textOf('group', 'Auctions')).toContain('1,200');
    await expect.poll(() => page.getByLabel('Level of bids by day').locator('circle').count()).toBe(4);
    await expectSoundOnBothScreens();
    await page.getByLabel('Period').selectOption({ label: 'Last month' });
    await page.getByText('No auctions in this period').waitFor();
  });

  test('keeps a tooltip while its chart is drawn again', async () => {
    await open('markets/measured/overview');
    const chart = page.getByRole('img', { name: 'Revenue over time' });
    await chart.locator('svg').waitFor();
    await page.mouse.move(0, 0);
    // A finger's tooltip is the harder case: no later event would bring it back.
    const { x, y, width, height } = (await chart.boundingBox())!;
    const at = { pointerType: 'touch', clientX: x + width / 2, clientY: y + height / 2 };
    await chart.locator('svg').dispatchEvent('pointermove', at);
    const tip = chart.locator('[aria-label=tip] text');
    await tip.waitFor();
    const drawing = (await chart.locator('svg').elementHandle())!;
    await server.call('POST', '/v1/markets/measured/auctions', { id: 'one-more', bids: [] });
    await drawing.waitForElementState('hidden');
    expect(await tip.allTextContents()).toEqual([expect.stringMatching(/2031-03-0[78].*\$/)]);
  });

  test('is not claimed in shadow mode, and the settings say what turns it off', async () => {
    await sellDays(await trainedMarket('shadowed', { shadow: true }), 0, 1);
    await open('markets/shadowed/overview');
    expect(await textOf('group', 'Money added')).toMatch(/Not measured\s+Bidders cannot react/);
    expect(await textOf('group', 'Gain at unchanged bids')).toContain('in shadow');
    expect(await page.getByRole('main').innerText()).not.toMatch(/\blift\b/i);
    await open('markets/shadowed/settings');
    await page.getByText('At 0 the model always runs at full strength, and nothing is measured').waitFor();
  });
});
