import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { TWO_BIDS as bids } from '../../support/bids.js';
import { CHROMIUM, launchBrowser } from '../../support/browser.js';
import { lacks } from '../../support/processes.js';
import { type Server, startServer } from '../../support/server.js';

const SHOP_PAGE = `<!doctype html><title>A shop</title><script>
  const senders = {
    // As JSON, which the browser sends only after a preflight.
    async fetch(url, event) {
      const headers = { 'content-type': 'application/json' };
      return (await fetch(url, { method: 'POST', headers, body: JSON.stringify(event) })).json();
    },
    sendBeacon: (url, event) => navigator.sendBeacon(url, JSON.stringify(event)),
  };
</script>`;

describe.skipIf(lacks('Chromium', CHROMIUM))('a page on another origin, with no key', () => {
  const shop = createServer((_, response) => response.setHeader('content-type', 'text/html').end(SHOP_PAGE));
  let server: Server;
  let browser: Browser;
  let page: Page;

  beforeAll(async () => {
    [server, browser] = await Promise.all([
      startServer(),
      launchBrowser(),
      once(shop.listen(0, '127.0.0.1'), 'listening'),
    ]);
    page = await browser.newPage();
    await page.goto(`http://127.0.0.1:${(shop.address() as AddressInfo).port}`);
  });
  afterAll(async () => {
    await Promise.all([browser?.close(), server?.stop()]);
    shop.close();
  });

  test.each([
    ['click', 'fetch', 'click', '2'],
    ['click', 'sendBeacon', 'click', '2'],
    ['impression', 'fetch', 'thousand', '0.002'],
    ['impression', 'sendBeacon', 'thousand', '0.002'],
  ])(
    "bills one %s by %s with the winner's token, and none with a forged one",
    async (type, sender, priceUnit, amount) => {
      const [market, otherMarket] = [
        await server.createMarket({ priceUnit }),
        await server.createMarket({ priceUnit }),
      ];
      const tokenOf = async (path: string, id: string): Promise<string> =>
        (await server.call('POST', `${path}/auctions`, { id, bids })).winners[0].token;
      const [token, neighbour, foreign] = [
        await tokenOf(market, 'a'),
        await tokenOf(market, 'b'),
        await tokenOf(otherMarket, 'a'),
      ];
      const url = `${server.url}${market}/events`;
      /** The page cannot read a beacon's answer, but the browser's driver sees its status. */
      const send = async (event: object) => {
        const [response, seen] = await Promise.all([
          page.waitForResponse((answer) => answer.request().method() === 'POST'),
          page.evaluate<any>(`senders.${sender}(...${JSON.stringify([url, event])})`),
        ]);
        return { status: response.status(), seen };
      };
      const billed = async () => (await server.call('GET', `${market}/report`)).total.billedRevenue;

      const signatureLength = 22;
      for (const forged of [
        neighbour.slice(0, -signatureLength) + token.slice(-signatureLength),
        foreign,
        'made-up',
      ])
        expect((await send({ type, token: forged })).status).toBe(403);
      expect((await send({ id: 'e', type, auction: 'a', bidder: 'acme' })).status).toBe(401);
      expect(await billed()).toBe('0');

      expect(await send({ type, token })).toEqual({
        status: 200,
        seen: sender === 'fetch' ? { duplicate: false, charged: amount } : true,
      });
      expect((await send({ type, token })).status).toBe(200);
      expect((await send({ type: 'void', token })).status).toBe(401);
      expect(await billed()).toBe(amount);
    },
  );
});
