import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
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

/** It bids $4 on everything, and notes the key that came with each request. */
async function startPartner() {
  const keys: unknown[] = [];
  const partner = createServer((request, response) => void answer(request, response));
  async function answer(request: IncomingMessage, response: ServerResponse) {
    if (request.method === 'GET') return void response.writeHead(204).end();
    keys.push(request.headers['x-api-key']);
    const { id } = (await json(request)) as { id: string };
    const bid = { id: '1', impid: '1', price: 4, adm: '<VAST><Ad></Ad></VAST>', burl: `${url}/billed` };
    response
      .setHeader('content-type', 'application/json')
      .end(JSON.stringify({ id, seatbid: [{ bid: [bid] }] }));
  }
  await once(partner.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(partner.address() as AddressInfo).port}`;
  return { url, keys, stop: () => partner.close().closeAllConnections() };
}

describeInBrowser('the exchange in the console', () => {
  test('an operator adds, edits, pauses and removes a partner, which can follow its own bidding', async ({
    onTestFinished,
  }) => {
    const partner = await startPartner();
    onTestFinished(partner.stop);
    const market = await server.createMarket(
      { format: 'second-price', priceUnit: 'thousand', floor: 2 },
      'exchange',
    );
    const sell = (id: string, bidfloor = 0) =>
      server.send('POST', `${market}/openrtb`, {
        id,
        tmax: 5000,
        site: { publisher: { id: 'news' } },
        imp: [{ id: '1', bidfloor, video: { mimes: ['video/mp4'] } }],
      });
    await open('markets/exchange/partners');
    await button('New partner').click();
    await button('Add a header').click();
    await fill({
      Name: 'dsp',
      'Address for bid requests': 'bids.example',
      Header: 'X-Api-Key',
      Value: 'hush',
    });
    await button('Add partner').click();
    await messageAt('Address for bid requests').toContain('Type the whole address');
    await expectSoundOnBothScreens();
    await fill({ 'Address for bid requests': partner.url });
    await confirm('Add partner');
    await sell('won');
    await sell('lost', 9);
    await server.call('POST', `${market}/events`, {
      id: 'e1',
      type: 'impression',
      auction: 'won',
      bidder: 'dsp',
    });
    await rows('Partners').toEqual([
      expect.stringMatching(/^dsp \S+ Healthy 2 100.0% 0.0% 0.0% [\d,]+ ms 1 Below the floor Pause$/),
    ]);
    await expectSoundOnBothScreens();

    await follow('dsp');
    await button('Edit').click();
    await fill({ 'Most requests a second': '1,000' });
    await confirm('Save changes');
    await stat('Win rate').toContain('50.0%');
    await expectSoundOnBothScreens();
    expect(await page.content()).not.toContain('hush');
    await sell('after-the-edit');
    await button('Pause').click();
    await see('A partner · Paused');
    await sell('while-paused');
    expect(partner.keys).toEqual(['hush', 'hush', 'hush']);
    expect(await server.call('GET', `${market}/bidders/dsp`)).toMatchObject({ requestsPerSecond: 1000 });

    await asKey({ rights: ['read'], bidders: ['dsp'] }, 'markets/exchange', async () => {
      await menu().toEqual(['Markets', 'Bidding', 'Billing', 'Auctions']);
      await rows('Shares of its bids').toContainEqual(expect.stringContaining('Below the floor'));
      await rows('Billed and acknowledged').toContainEqual(
        expect.stringContaining('The whole period $0.002 1 win $0.002 1 win'),
      );
      await expectSoundOnBothScreens();
    });
    await button('Remove').click();
    await confirm('Remove');
    await see('No partners yet');
  });

  test('an operator sets, changes and pauses a publisher, which can read its own earnings', async () => {
    const market = await server.createMarket({ format: 'second-price', floor: 10 }, 'network');
    const sell = (id: string, publisher: string) =>
      server.call('POST', `${market}/auctions`, { id, publisher, bids: [{ bidder: 'acme', price: 50 }] });
    await sell('a1', 'sport');
    await open('markets/network/publishers');
    await button('New publisher').click();
    await fill({ Id: 'news', 'Its share': '180' });
    await messageAt('Its share').toBe('Must be at most 100%.');
    await expectSoundOnBothScreens();
    await fill({ 'Its share': '80' });
    await confirm('Add publisher');
    await sell('a2', 'news');
    await inRow('news', 'Edit');
    await fill({ 'Its share': '75', Floor: '3' });
    await confirm('Save changes');
    await inRow('news', 'Pause');
    await rows('Publishers').toEqual([
      'news Paused 75% floor $3.00 1 100.0% $8.00 $2.00 Edit Resume Remove',
      'sport Not registered 100% 1 100.0% $10.00 $0.00 Register',
    ]);
    await stat('Owed to publishers').toContain('$18.00');
    expect(await downloaded(button('Payouts CSV').click())).toMatch(/^news,.*\b8\b/m);
    await expectSoundOnBothScreens();

    await follow('news');
    await chooseFile('floors.csv', 'Size,Floor\n300x250,4\n');
    await button('Use these floors').click();
    await rows('Floor rules').toContain('300x250 $4.00');
    await follow('Back to the list');

    await asKey({ rights: ['read'], publishers: ['news'] }, 'markets/network', async () => {
      await menu().toEqual(['Markets', 'Earnings', 'Billing', 'Auctions']);
      await stat('Earnings').toContain('$8.00');
      await see('Nothing of this publisher’s is sold');
      expect(await downloaded(button('Statement CSV').click())).toMatch(/,8\b/);
      await expectSoundOnBothScreens();
      expect(await page.getByRole('main').innerText()).not.toContain('sport');
      await rows('Floor rules').toContain('300x250 $4.00');
      expect(await button('Remove floors').count()).toBe(0);
    });
    await asKey({ rights: ['read', 'auction'], publishers: ['news'] }, 'markets/network', async () => {
      await chooseFile('floors.csv', 'Size,Floor\n728x90,5\n');
      await button('Replace the floors').click();
      await rows('Floor rules').toContain('728x90 $5.00');
    });
    await follow('sport');
    await stat('Earnings').toContain('$10.00');
    await see('None has been imported.');
    await follow('Back to the list');
    await inRow('news', 'Remove');
    await confirm('Remove');
    await rows('Publishers').toContainEqual(expect.stringContaining('news Not registered'));
  });
});
