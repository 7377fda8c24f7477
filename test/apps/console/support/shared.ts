import { readFileSync } from 'node:fs';
import type { Browser, Page, Route } from 'playwright-core';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect } from 'vitest';
import {
  CHROMIUM,
  launchBrowser,
  NARROW,
  openTab,
  settled,
  sidewaysOverflow,
  WIDE,
} from '../../../support/browser.js';
import { lacks } from '../../../support/processes.js';
import { type Server, startServer, TOKEN } from '../../../support/server.js';

type Tab = Awaited<ReturnType<typeof openTab>>;

export const NOTICE = 'Every bid here is simulated.';

export let server: Server;
export let browser: Browser;
export let page: Page;
let faults: string[];
let answers: Tab['answers'];

beforeAll(async () => {
  server = await startServer({ CONSOLE_NOTICE: NOTICE });
});
afterAll(() => Promise.all([browser?.close(), server?.stop()]));

/** Tests that take turns in one tab. */
export function describeInBrowser(name: string, tests: () => void) {
  describe.skipIf(lacks('Chromium', CHROMIUM))(name, { timeout: 300_000 }, () => {
    beforeEach(async () => {
      browser ??= await launchBrowser();
      if (!page || page.isClosed()) ({ page, faults, answers } = await openTab(browser, server.url));
      await page.setViewportSize(WIDE);
    });
    afterEach(async ({ task }) => {
      if (task.result?.state === 'fail') await page.close();
      else if (!page.isClosed()) await page.unrouteAll({ behavior: 'ignoreErrors' });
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

const OVERPRINTED_LABELS = `[...document.querySelectorAll('[aria-label="x-axis tick label"] text + text')]
  .filter((label) => label.getBoundingClientRect().left < label.previousSibling.getBoundingClientRect().right)
  .map((label) => label.textContent)`;

const BROKEN_FIGURES = `[...document.querySelectorAll('.stats [role=group] > :nth-child(2)')]
  .filter((figure) => !/\\s/.test(figure.textContent) && figure.clientHeight > 1.5 * parseFloat(getComputedStyle(figure).lineHeight))
  .map((figure) => figure.textContent)`;

export async function expectSoundOnBothScreens() {
  await settled(page);
  expect(await page.getByText('Try again').count(), page.url()).toBe(0);
  await photograph(WIDE.width);
  await page.setViewportSize(NARROW);
  await expect.poll(() => sidewaysOverflow(page), { message: page.url() }).toBe(0);
  await expect.poll(() => page.evaluate(OVERPRINTED_LABELS), { message: page.url() }).toEqual([]);
  expect(await page.evaluate(BROKEN_FIGURES), page.url()).toEqual([]);
  await photograph(390);
  await page.setViewportSize(WIDE);
}

/** Saves a picture of the page in the folder that `OUTCRY_SCREENSHOTS` names, if any. */
async function photograph(width: number) {
  const folder = process.env.OUTCRY_SCREENSHOTS;
  if (!folder) return;
  const name = page.url().split('/console/')[1].replace(/\W+/g, '-');
  await page.setViewportSize({ ...WIDE, width });
  const hasDialog = (await page.getByRole('dialog').count()) > 0;
  await page.screenshot({
    path: `${folder}/${name}${hasDialog ? '-dialog' : ''}-${width}.png`,
    fullPage: true,
    animations: 'disabled',
  });
}

/** Polls the text of a table's rows. */
export const rows = (name: string, on: Page = page) =>
  expect.poll(async () =>
    (await on.getByRole('table', { name, exact: true }).locator('tbody tr').allInnerTexts()).map((row) =>
      row.replace(/\s+/g, ' ').trim(),
    ),
  );

export const see = (text: string | RegExp) => page.getByText(text).first().waitFor();
export const button = (name: string) => page.getByRole('button', { name, exact: true });
export const follow = (name: string) => page.getByRole('link', { name, exact: true }).click();
export const row = (text: string) => page.getByRole('row').filter({ hasText: text });

export async function confirm(name: string) {
  await page.getByRole('dialog').getByRole('button', { name }).click();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
}

export const stat = (name: string) =>
  expect.poll(async () =>
    (await page.getByRole('group', { name, exact: true }).innerText()).replace(/\s+/g, ' '),
  );

export const inRow = (text: string, name: string) =>
  row(text).getByRole('button', { name, exact: true }).click();

export const chooseFile = (name: string, csv: string) =>
  page.locator('input[type=file]').setInputFiles({ name, mimeType: 'text/csv', buffer: Buffer.from(csv) });

export async function downloaded(click: Promise<void>) {
  const [download] = await Promise.all([page.waitForEvent('download'), click]);
  return readFileSync(await download.path(), 'utf8');
}

/** Types into fields by their labels. */
export async function fill(values: Record<string, string>) {
  for (const [label, value] of Object.entries(values)) await field(label).last().fill(value);
}

/** Runs steps with `page` signed in with a new key. Whatever the service refuses that key is a fault. */
export async function asKey(key: object, path: string, steps: () => Promise<void>) {
  const { token } = await server.call('POST', '/v1/keys', { name: 'a party', ...key });
  const [admins, guest] = [page, await openTab(browser, server.url)];
  page = guest.page;
  page.on(
    'response',
    (answer) => answer.status() >= 400 && guest.faults.push(`${answer.status()} ${answer.url()}`),
  );
  try {
    await page.goto(`${path}#token=${token}`);
    await settled(page);
    await steps();
    expect(guest.faults).toEqual([]);
  } finally {
    await page.close();
    page = admins;
  }
}

export const menu = () => expect.poll(() => page.getByRole('navigation').getByRole('link').allInnerTexts());

/** The input with this label, whether or not it is marked as required. */
export const field = (label: string, on: Page = page) =>
  on
    .getByLabel(new RegExp(`^${label.replace(/\W/g, '\\$&')}( \\*)?$`))
    .and(on.locator('input, select, textarea'));

/** Polls the message under a field. Of several with one label, it is the last that has a message. */
export const messageAt = (label: string, on: Page = page) =>
  expect.poll(async () => {
    const wrappers = field(label, on).locator('xpath=ancestor::*[contains(@class, "InputWrapper-root")][1]');
    return (await wrappers.locator('.mantine-InputWrapper-error').allInnerTexts()).at(-1) ?? '';
  });

/** Answers the browser's next question, and gives its text. Any other question is a fault. */
export function answerNextDialog(accept: boolean) {
  return new Promise<string>((resolve) =>
    answers.push(async (dialog) => {
      await (accept ? dialog.accept() : dialog.dismiss());
      resolve(dialog.message());
    }),
  );
}

async function divertNext(url: string, method: string, divert: (route: Route) => Promise<void>) {
  let isUsed = false;
  await page.route(url, (route) => {
    if (isUsed || route.request().method() !== method) return route.fallback();
    isUsed = true;
    return divert(route);
  });
}

/** The server gets the next such request, and the page never hears its answer. */
export const loseNextAnswer = (url: string, method: string) =>
  divertNext(url, method, (route) => route.fetch().then(() => route.abort()));

/** Holds the next such request back, until the function that this gives is called. */
export async function holdNextRequest(url: string, method: string) {
  let release!: () => void;
  const released = new Promise<void>((resolve) => (release = resolve));
  await divertNext(url, method, (route) => released.then(() => route.continue()));
  return release;
}
