import { expect, test } from 'vitest';
import {
  button,
  chooseFile,
  describeInBrowser,
  expectSoundOnBothScreens,
  loseNextAnswer,
  open,
  page,
  rows,
  see,
  server,
} from './support/shared.js';

const read = (heading: string, as: string) =>
  page.getByLabel(`Read ${heading} as`).selectOption({ label: as });

const UNTIDY = [
  'Export of March',
  '',
  'Round;Who;Offered sum;Note',
  ...Array.from({ length: 12 }, (_, at) => `r${at >> 1};firm ${at % 2};${at + 1},50;none`),
].join('\r\n');

describeInBrowser('uploading a log', () => {
  test('shows a choice for each column, stores nothing until asked, and keeps the reading', async () => {
    const market = await server.createMarket({}, 'previewed');
    await open('markets/previewed/data');
    await chooseFile('march.csv', UNTIDY);
    await see('Choose “Bid” for one of the columns below.');
    await see('1,50 · 2,50 · 3,50');
    expect(await button('Add these bids').isDisabled()).toBe(true);
    await read('Offered sum', 'Bid');
    await read('Round', 'Auction');
    await read('Who', 'Bidder');
    await read('Note', 'Leave out');
    await see('This file would add 12 bids.');
    await expectSoundOnBothScreens();
    expect(await server.call('GET', `${market}/imports`)).toEqual({ imports: [] });

    await button('Add these bids').dblclick();
    await see('12 bids added from march.csv');
    await page.reload();
    await rows('How the columns were read').toEqual([
      'Round Auction 0',
      'Who Bidder 0',
      'Offered sum Bid 0',
      'Note Left out 0',
    ]);
    await expectSoundOnBothScreens();
    expect((await server.call('GET', `${market}/imports`)).imports).toHaveLength(1);
  });

  test("gives advice in the page's words, and reads a file with no header", async () => {
    await server.createMarket({}, 'doubtful');
    await open('markets/doubtful/data');
    await chooseFile('doubt.csv', 'bidder\tprice\nacme\t1,234\nzen\t2,345\n');
    await see('Set “Numbers” to “1,234.50” or “1.234,50”.');
    await page.getByLabel('Numbers').selectOption('point');
    await see('would add 2 bids');
    await button('Choose another file').click();
    await chooseFile('bare.csv', 'acme,3.5\nzen,2.5\nomega,1.5\n');
    await read('3.5', 'Bid');
    await see('would add 3 bids');
    expect(await button('Add these bids').isEnabled()).toBe(true);
  });

  test('says why two files are not read', async () => {
    await server.createMarket({}, 'twice');
    await open('markets/twice/data');
    const dataTransfer = await page.evaluateHandle(`{
      const dropped = new DataTransfer();
      for (const name of ['a.csv', 'b.csv']) dropped.items.add(new File(['price\\n1'], name));
      dropped;
    }`);
    await page.getByText('Drop a file here').dispatchEvent('drop', { dataTransfer });
    expect(await page.getByRole('alert').innerText()).toContain('Those were 2 files, and none was read.');
  });

  test('adds a file once if its answer is lost, and never says that nothing was stored', async () => {
    const market = await server.createMarket({}, 'unanswered');
    await open('markets/unanswered/data');
    await chooseFile('bids.csv', 'price\n1\n2\n3\n');
    await see('would add 3 bids');
    await loseNextAnswer('**/samples?*', 'POST');
    await button('Add these bids').click();
    await see('No answer came');
    await rows('Logs added').toEqual([expect.stringContaining('bids.csv')]);
    expect(await page.getByText(/Nothing (is|was) stored/).count()).toBe(0);
    await button('Add these bids').click();
    await see('3 bids added from bids.csv');
    expect((await server.call('GET', `${market}/imports`)).imports).toHaveLength(1);
  });
});
