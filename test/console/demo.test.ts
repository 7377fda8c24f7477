import { type ChildProcess, spawn } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { FORMAT_NAMES } from '../../src/core/formats.js';
import {
  CHROMIUM,
  launchBrowser,
  NARROW,
  openTab,
  settled,
  sidewaysOverflow,
  WIDE,
} from '../support/browser.js';
import { CLI, endProcess, lacks, removeDir, scratchDir, until } from '../support/processes.js';
import { clientFor } from '../support/server.js';

const temporary = scratchDir();
const output = { stdout: '', stderr: '' };
let demo: ChildProcess;
let api: ReturnType<typeof clientFor>;

beforeAll(async () => {
  // The demo must not so much as read this, which would be refused as a setting.
  const env = { PATH: process.env.PATH, TMPDIR: temporary, DATABASE_URL: 'not a database' };
  demo = spawn(process.execPath, [CLI, 'demo'], { env });
  demo.stdout!.on('data', (chunk) => (output.stdout += chunk));
  demo.stderr!.on('data', (chunk) => (output.stderr += chunk));
  const [, url, token] = await until(
    'the link',
    () => /OUTCRY_URL=(\S+) OUTCRY_TOKEN=(\S+)\n/.exec(output.stdout),
    100_000,
  );
  api = clientFor(url, token);
});

afterAll(async () => {
  await endProcess(demo, 'SIGTERM');
  removeDir(temporary);
});

const totalOf = async (market: string) => (await api.call('GET', `/v1/markets/${market}/report`)).total;

test('sells in every format, learns a model and measures its lift', async () => {
  const { markets } = await api.call('GET', '/v1/markets');
  expect(markets.map(({ format }) => format).sort()).toEqual(FORMAT_NAMES.toSorted());
  for (const { name } of markets)
    await expect.poll(async () => (await totalOf(name)).sold).toBeGreaterThan(0);
  const leastLift = async () => (await totalOf('sponsored-listings')).lift?.share.low ?? 0;
  await expect.poll(leastLift, { timeout: 100_000, interval: 500 }).toBeGreaterThan(0);
});

test.skipIf(lacks('Chromium', CHROMIUM))(
  'its link signs in, and every page works on both screens',
  { timeout: 300_000 },
  async ({ onTestFinished }) => {
    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const { page, faults } = await openTab(browser, api.url);
    await page.goto(/http\S+#token=\S+/.exec(output.stdout)![0]);
    await settled(page);
    expect(await page.getByRole('note').innerText()).toContain('simulated');
    expect(await page.getByRole('group', { name: 'Lift' }).innerText()).toMatch(/\+[\d.]+%\s+95% sure/);

    const pages = {
      markets: 'freight-tenders',
      keys: 'No keys yet',
      autobidders: 'simulated-thrifty',
      'autobidders?name=simulated-eager': 'An even pace',
      'markets/sponsored-listings/overview': 'By signal',
      'markets/sponsored-listings/data': 'Drop a CSV file',
      'markets/sponsored-listings/models': 'Revenue curve',
      'markets/sponsored-listings/audits': 'No audits yet',
      'markets/sponsored-listings/settings': 'Promoted model 1',
      'markets/video-exchange/bidders': 'simulated-slow',
      'markets/header-bidding/auctions?id=simulated-1': 'Pays its own bid',
      'markets/compute-hours/what-if': '5 of 5 units sold',
      'markets/storage-permits/auctions?id=simulated-1': 'Every unit costs',
      'markets/event-sponsorships/what-if': 'stage $',
      'markets/freight-tenders/auctions': 'Newest first',
      'markets/freight-tenders/auctions?id=simulated-1': 'pallets: 100 of 100 units awarded',
      'markets/freight-tenders/settings': 'Cost a step',
    };
    for (const [path, text] of Object.entries(pages)) {
      await page.setViewportSize(WIDE);
      await page.evaluate(`history.pushState(null, '', '/console/${path}')`);
      await page.getByRole('main').getByText(text).first().waitFor();
      await settled(page);
      expect(await page.getByRole('alert').allInnerTexts(), path).not.toContainEqual(
        expect.stringContaining('Try again'),
      );
      await page.setViewportSize(NARROW);
      await expect.poll(() => sidewaysOverflow(page), { message: path }).toBe(0);
    }
    expect(faults).toEqual([]);
  },
);

test('leaves nothing behind when it is stopped', async () => {
  const ownFolders = () => readdirSync(temporary).filter((name) => name.startsWith('outcry'));
  expect(ownFolders()).not.toEqual([]);
  expect(await endProcess(demo, 'SIGINT')).toBe(0);
  expect(ownFolders()).toEqual([]);
  expect(output.stderr).toBe('');
});
