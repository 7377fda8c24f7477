import type { Browser, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect } from 'vitest';
import {
  CHROMIUM,
  launchBrowser,
  NARROW,
  openTab,
  settled,
  sidewaysOverflow,
  WIDE,
} from '../../support/browser.js';
import { lacks } from '../../support/processes.js';
import { type Server, startServer, TOKEN } from '../../support/server.js';

export const NOTICE = 'Every bid here is simulated.';

export let server: Server;
export let browser: Browser;
export let page: Page;
let faults: string[];

beforeAll(async () => {
  server = await startServer({ CONSOLE_NOTICE: NOTICE });
});
afterAll(() => Promise.all([browser?.close(), server?.stop()]));

/** Tests that take turns in one tab. */
export function describeInBrowser(name: string, tests: () => void) {
  describe.skipIf(lacks('Chromium', CHROMIUM))(name, { timeout: 300_000 }, () => {
    beforeEach(async () => {
      browser ??= await launchBrowser();
      if (!page || page.isClosed()) ({ page, faults } = await openTab(browser, server.url));
      await page.setViewportSize(WIDE);
    });
    afterEach(async ({ task }) => {
      if (task.result?.state === 'fail') await page.close();
      expect(faults.splice(0)).toEqual([]);
    });
    // An open page keeps asking the server for news.
    afterAll(async () => {
      if (page && !page.isClosed() && page.url() !== 'about:blank') await visit('nowhere');
    });
    tests();
  });
}

export const visit = (path: string) => page.evaluate(`history.pushState(null, '', '/console/${path}')`);

/** Goes to a page as the admin, and loads the console only if it is not signed in yet. */
export async function open(path: string) {
  if (await page.getByText('Sign out').count()) await visit(path);
  else await page.goto(`${path}#token=${TOKEN}`);
  await settled(page);
}

export async function expectSoundOnBothScreens() {
  await settled(page);
  expect(await page.getByText('Try again').count(), page.url()).toBe(0);
  await page.setViewportSize(NARROW);
  await expect.poll(() => sidewaysOverflow(page), { message: page.url() }).toBe(0);
  await page.setViewportSize(WIDE);
}

/** Polls the text of a table's rows. */
export const rows = (name: string, on: Page = page) =>
  expect.poll(async () =>
    (await on.getByRole('table', { name, exact: true }).locator('tbody tr').allInnerTexts()).map((row) =>
      row.replace(/\s+/g, ' ').trim(),
    ),
  );
