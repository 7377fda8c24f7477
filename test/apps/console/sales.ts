import { expect, test } from 'vitest';
import {
  asKey,
  button,
  chooseFile,
  confirm,
  describeInBrowser,
  downloaded,
  expectSoundOnBothScreens,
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

const clock = '2031-05-01T09:00:00Z';

/** Opens the sale `may` from the page's own example of a catalogue. */
async function openExample(market: string, noun: string) {
  await open(`markets/${market}/sales`);
  await button(`New ${noun}`).click();
  await fill({ Name: 'may', Closes: '2031-05-08T17:00' });
  await button('Next: the catalogue').click();
  await chooseFile('catalogue.csv', await downloaded(button('An example').click()));
  await see('2 lots would open');
  await expectSoundOnBothScreens();
  await button(`Open the ${noun}`).click();
  await see(`A ${noun} · Open`);
}

/** Gives what was read back before the bid was sealed. */
async function seal(values: Record<string, string>) {
  await fill(values);
  await button('Review').click();
  const readBack = await page.getByText('Keep a note of it').innerText();
  await page.getByRole('button', { name: 'Place the' }).click();
  await button('Review').waitFor({ state: 'detached' });
  return readBack;
}

async function closeNow() {
  await button('Close now').click();
  await confirm('Close now');
}

describeInBrowser('sales in the console', () => {
  test('an operator opens, watches and closes a sale, in which a bidder sees only its own side', async () => {
    const market = await server.createMarket(
      { format: 'second-price', timeZone: 'Europe/London', clock },
      'saleroom',
    );
    await openExample('saleroom', 'sale');
    for (const [lot, Bidder] of [
      ['may-1', 'zen'],
      ['may-2', 'zen'],
    ]) {
      await inRow(lot, 'Enter a bid');
      await seal({ Bidder, Bid: '300' });
    }
    await inRow('may-2', 'Withdraw');
    await fill({ Bidder: 'zan' });
    await button('Withdraw the bid').click();
    await messageAt('Bidder').toContain('Check how the name is spelled');
    await fill({ Bidder: 'zen' });
    await confirm('Withdraw the bid');
    await stat('Lots with a bid').toContain('1 of 2');
    await button('Put off the close').click();
    await fill({ Closes: '2031-05-07T17:00' });
    await button('Save the new close').click();
    await messageAt('Closes').toBe('Must be later than 8 May 2031, 17:00 (Europe/London).');
    await fill({ Closes: '2031-05-09T12:00' });
    await button('Save the new close').click();
    await button('Put it off').click();
    await stat('Closes').toContain('9 May 2031, 12:00');
    expect((await server.call('GET', `${market}/sales/may`)).closesAt).toBe('2031-05-09T11:00:00.000Z');
    await expectSoundOnBothScreens();

    await asKey({ rights: ['read', 'bid'], bidders: ['acme'] }, 'markets/saleroom', async () => {
      await menu().toEqual(['Markets', 'Sales', 'Billing', 'Auctions']);
      await follow('may');
      await inRow('may-1', 'Bid');
      expect(await seal({ Bid: '12.50' })).toContain('A price below the reserve cannot win.');
      await inRow('may-1', 'Change');
      expect(await seal({ Bid: '1,250' })).toContain('from acme: $1,250.00. Keep');
      await stat('Lots with your bid').toContain('1 of 2');
      await expectSoundOnBothScreens();
      await server.call('POST', `${market}/clock`, { to: '2031-05-09T11:00:00Z' });
      await rows('Results').toEqual([expect.stringMatching(/^may-1 .*Won acme \$1,250.00 \$300.00$/)]);
      expect(await downloaded(button('Results CSV').click())).not.toContain('zen');
    });

    await rows('Results').toEqual([
      'may-1 Pillar drill Won acme $1,250.00 $300.00',
      'may-2 Pine dresser No bids – – –',
    ]);
    await stat('Total').toContain('$300.00');
    expect(await downloaded(button('Every bid CSV').click())).toMatch(/may-1,.*zen,.*300/);
    await follow('Back to the list');
    await rows('Sales').toEqual(['may Closed 9 May 2031, 12:00 (Europe/London) 2']);
    await expectSoundOnBothScreens();
  });

  test('a tender takes quotes with their attributes, and ends in award documents', async () => {
    const attributes = { days: { target: 5, weight: 0.2, curve: 'linear' } };
    await server.createMarket({ format: 'procurement', maxUnitPrice: 10, attributes, clock }, 'haulage');
    await openExample('haulage', 'tender');
    await inRow('may-1', 'Enter a quote');
    await expectSoundOnBothScreens();
    expect(await seal({ Supplier: 'acme', 'Price of a unit': '8', days: '5' })).toContain(
      '$8.00 a unit, days 5',
    );
    await closeNow();
    await rows('Results').toContainEqual(
      'may-1 Pallets to the coast Won acme $8.00 a unit, days 5 100 units $950.00',
    );
    expect(await downloaded(inRow('may-1', 'To print'))).toContain('acme');
    await expectSoundOnBothScreens();
  });

  test.each([
    {
      settings: { format: 'uniform-price' },
      bid: { Units: '100', 'Price of a unit': '70' },
      result: 'Won acme 100 at $70.00 100 units $6,000.00',
    },
    {
      settings: { format: 'bundles', items: ['stage', 'lounge'], bidders: 2 },
      bid: { stage: '260' },
      result: 'Won acme $260.00 for stage stage $200.00',
    },
  ])('a $settings.format sale takes its own kind of bid', async ({ settings, bid, result }) => {
    const name = `${settings.format}-sales`;
    await server.createMarket({ ...settings, clock }, name);
    await openExample(name, 'sale');
    await inRow('may-1', 'Enter a bid');
    await expectSoundOnBothScreens();
    await seal({ Bidder: 'acme', ...bid });
    await closeNow();
    await rows('Results').toContainEqual(expect.stringContaining(result));
  });

  test('a sale can be called off', async () => {
    const market = await server.createMarket({ clock }, 'called-off');
    await server.call('PUT', `${market}/sales/june`, {
      closesAt: '2031-06-01T00:00:00Z',
      auctions: [{ id: 'j1' }],
    });
    await open('markets/called-off/sales?name=june');
    await button('Call off').click();
    await confirm('Call off');
    await see('It was called off');
    expect((await server.call('GET', `${market}/sales/june`)).status).toBe('cancelled');
  });
});
