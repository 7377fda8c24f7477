import { expect, test } from 'vitest';
import { TWO_BIDS, uniformLog } from '../../support/bids.js';
import {
  button,
  describeInBrowser,
  expectSoundOnBothScreens,
  field,
  follow,
  open,
  page,
  rows,
  see,
  server,
} from './support/shared.js';

async function openAuction(name: string, settings: object, auction: object) {
  const market = await server.createMarket(settings, name);
  await server.call('POST', `${market}/auctions`, { id: 'a', ...auction });
  await open(`markets/${name}/auctions?id=a`);
}

const side = (name: string) => expect.poll(() => page.getByRole('region', { name }).innerText());

describeInBrowser('one auction', () => {
  test('gives positions in order, who set each price, and a loss on quality', async () => {
    await openAuction(
      'positions',
      { format: 'second-price', priceStep: 0.01 },
      {
        positions: [1, 0.5],
        bids: [
          { bidder: 'dear', price: 9, quality: 0.1 },
          { bidder: 'second', price: 4, quality: 0.5 },
          { bidder: 'first', price: 3, quality: 1 },
        ],
      },
    );
    await rows('Bids').toEqual([
      '1 first Won $3.00 1 $0.00 $1.45 It pays an average over its clicks: 50.0% at $2.00, set by the bid of second; 50.0% at $0.90, set by the bid of dear.',
      '2 second Won $4.00 0.5 $0.00 $1.80 The bid of dear set the price: it is the least that still ranks above that bid.',
      expect.stringMatching(
        /^dear Lost \$9.00 0.1 \$0.00 – \$20.0[01] Lost on quality to second. .* \$4.00 × 0.5 beats \$9.00 × 0.1.$/,
      ),
    ]);
    await expectSoundOnBothScreens();
  });

  test('says who set the price of many units, and what would have won one', async () => {
    await openAuction(
      'units',
      { format: 'uniform-price', priceStep: 0.5, ties: 'pro-rata' },
      {
        units: 2,
        bids: [
          { bidder: 'zen', ladder: [2] },
          { bidder: 'acme', ladder: [5, 4] },
        ],
      },
    );
    await see('Every unit costs $2.00, which was set by a bid of zen.');
    await rows('Bids').toContain(
      'zen Lost $2.00 0 $0.00 $4.50 It was outbid: acme took the last unit with a bid of $4.00.',
    );
    await expectSoundOnBothScreens();
  });

  test('names the rivals for a bundle', async () => {
    await openAuction(
      'bundled',
      { format: 'bundles', items: ['stage', 'hall'] },
      {
        bids: [
          { bidder: 'zen', values: { stage: 2, hall: 1 } },
          { bidder: 'acme', values: { stage: 5, hall: 4 } },
        ],
      },
    );
    await rows('Bids').toEqual([
      expect.stringContaining('$3.00 The price was set by zen'),
      expect.stringMatching(/stage \$5\.0+1?, or hall \$4\.0+1? Outbid by acme\.$/),
    ]);
    await expectSoundOnBothScreens();
  });

  test('tells a loss on price from one on attributes', async () => {
    const settings = {
      format: 'procurement',
      maxUnitPrice: 20,
      attributes: { days: { target: 0, weight: 1 } },
    };
    const quote = (bidder: string, price: number, days: number) => ({ bidder, price, attributes: { days } });
    await openAuction('quoted', settings, {
      lots: [{ id: 'crates', quantity: 10 }],
      bids: [quote('slow', 5, 4), quote('acme', 6, 1), quote('dear', 9, 1)],
    });
    await rows('Bids for crates').toEqual([
      expect.stringContaining('set by slow'),
      expect.stringMatching(/\$(3.00|2.999999) Lost on attributes to acme/),
      expect.stringMatching(/\$(6.00|5.999999) Lost on price to acme, which quoted \$6.00/),
    ]);
    await expectSoundOnBothScreens();
    await follow('Try a what-if');
    await page.getByLabel('Price of slow').fill('2.99');
    await side('What would happen').toMatch(/slow\s+Won/i);
    await expectSoundOnBothScreens();
  });
});

describeInBrowser('the list of auctions', () => {
  test("finds a bidder's auctions however old, and keeps its place", async () => {
    const market = await server.createMarket({}, 'searched');
    const bidder = 'r&d %2F';
    const auctions = Array.from({ length: 200 }, (_, at) => ({
      id: `a${at}`,
      bids: at < 45 ? [...TWO_BIDS, { bidder, price: 1 }] : at === 50 ? [] : TWO_BIDS,
    }));
    await server.call('POST', `${market}/auctions/batch`, { auctions });
    const ids = () =>
      expect.poll(() => page.getByRole('table', { name: 'Auctions' }).getByRole('link').allInnerTexts());
    const from = (newest: number, count = 20) => Array.from({ length: count }, (_, at) => `a${newest - at}`);
    await open('markets/searched/auctions');
    await ids().toEqual(from(199));
    await field('Bidder').fill(bidder);
    await field('Bidder').press('Enter');
    await ids().toEqual(from(44));
    await follow('Older');
    await ids().toEqual(from(24));
    await follow('Older');
    await ids().toEqual(from(4, 5));
    await expectSoundOnBothScreens();
    await follow('a2');
    await see('Outbid by acme, which bid $3.00.');
    await page.goBack();
    await ids().toEqual(from(4, 5));
    await follow('a3');
    await page.reload();
    await follow('Back to the list');
    await follow('Newer');
    await ids().toEqual(from(24));
    expect(await field('Bidder').inputValue()).toBe(bidder);

    await follow('Clear');
    await page.getByLabel('Show').selectOption({ label: 'With no winner' });
    await button('Search').click();
    await ids().toEqual(['a50']);
    await field('Before').fill('2001-01-01T00:00');
    await button('Search').click();
    await see('No auction matches');
  });
});

describeInBrowser('what if', () => {
  test('starts from what happened, in the holdout too, and shows both', async () => {
    const market = await server.createMarket({ holdout: 0.5 }, 'held');
    await server.importCsv(market, uniformLog());
    await server.runJob(`${market}/refits`);
    const bids = [
      { bidder: 'acme', price: 3.5, signal: 2 },
      { bidder: 'zen', price: 4.5, signal: 4 },
    ];
    const auctions = Array.from({ length: 40 }, (_, at) => ({ id: `a${at}`, bids }));
    const { results } = await server.call('POST', `${market}/auctions/batch`, { auctions });
    const idWhere = (isHeld: boolean) => results.find(({ holdout }) => holdout === isHeld).id;

    await open(`markets/held/auctions?id=${idWhere(false)}`);
    await rows('Bids').toContainEqual(expect.stringMatching(/^zen Lost .* The model ranked acme above it/));
    await expectSoundOnBothScreens();

    await open(`markets/held/what-if?id=${idWhere(true)}`);
    await side('What happened').toContain('zen wins and pays $3.50');
    await page.getByLabel('Bid of acme').fill('3.75');
    await side('What would happen').toContain('zen wins and pays $3.75');
    await side('What would happen').toMatch(/Difference\s+\+\$0.25/);
    await side('What happened').toContain('zen wins and pays $3.50');
    await expectSoundOnBothScreens();
    await page.getByLabel('Cleared by').selectOption('1');
    await side('What would happen').toContain('acme wins');
    await button('Undo my changes').click();
    expect(await page.getByLabel('Bid of acme').inputValue()).toBe('3.5');
    expect(await page.getByText('What would happen', { exact: true }).count()).toBe(0);
  });

  test('gives each new bid a name of its own, and says at the field what is wrong', async () => {
    await openAuction('mistyped', {}, { bids: TWO_BIDS });
    await follow('Try a what-if');
    await button('Add a bid').click();
    await button('Add a bid').click();
    await button('Remove acme').click();
    await button('Add a bid').click();
    const names = await page
      .getByLabel(/^Bidder \d$/)
      .evaluateAll((inputs: any[]) => inputs.map(({ value }) => value));
    expect(new Set(names).size).toBe(4);

    const editor = () => side('Starting from auction a');
    await page.getByLabel('Bid of zen').fill('-5');
    await editor().toContain('Cannot be negative.');
    await side('What would happen').toContain('Correct “Bid of zen”');
    await expectSoundOnBothScreens();
    await page.getByLabel('Bid of zen').fill('1,250.50');
    await side('What would happen').toContain('$1,250.50');
    await page.getByLabel('Quality of zen').fill('-1');
    await editor().toMatch(/Must be (more than|at least) 0/);
    await page.getByLabel('Quality of zen').fill('');
    await page.getByLabel('Bid of zen').fill('');
    await editor().toContain('This is required.');
    expect(await page.getByRole('main').innerText()).not.toMatch(/bids\[/i);
  });
});
