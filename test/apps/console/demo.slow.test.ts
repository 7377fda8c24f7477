import { type ChildProcess, spawn } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { FORMAT_NAMES } from '../../../src/core/formats/registry.js';
import { CHROMIUM, launchBrowser, NARROW, openTab, sidewaysOverflow } from '../../support/browser.js';
import { CLI, endProcess, lacks, removeDir, scratchDir, until } from '../../support/processes.js';
import { clientFor } from '../../support/server.js';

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
    280_000,
  );
  api = clientFor(url, token);
}, 300_000);

afterAll(async () => {
  await endProcess(demo, 'SIGTERM');
  removeDir(temporary);
});

const totalOf = async (market: string) => (await api.call('GET', `/v1/markets/${market}/report`)).total;

test('prints a link that signs in to a console marked as simulated', async () => {
  expect(output.stdout).toContain(
    `${api.url}/console/markets/sponsored-listings/overview#token=${api.token}\n`,
  );
  expect((await api.call('GET', '/v1/session')).notice).toContain('simulated');
});

test('opens on weeks of auctions in every format, and goes on selling', async () => {
  const { markets } = await api.call('GET', '/v1/markets');
  expect(markets.map(({ format }) => format).sort()).toEqual(FORMAT_NAMES.toSorted());
  for (const { name } of markets) {
    const { byTime } = await api.call('GET', `/v1/markets/${name}/report?interval=day`);
    const history = byTime.slice(0, 35);
    expect(
      history.filter(({ auctions }) => auctions > 0),
      name,
    ).toHaveLength(35);
    for (const { sold, billedRevenue } of history) {
      expect(Number(billedRevenue) > 0, name).toBe(sold > 0);
      // OpenRTB bidders have a deadline, which a busy machine may make them miss.
      if (name !== 'video-exchange') expect(sold, name).toBeGreaterThan(0);
    }
  }
  const { auctions } = await totalOf('sponsored-listings');
  await until('more auctions', async () => (await totalOf('sponsored-listings')).auctions > auctions);
});

test('its first market has campaigns that pay by the click, and knows what it added', async () => {
  const market = '/v1/markets/sponsored-listings';
  expect((await api.call('GET', market)).priceUnit).toBe('click');
  const { campaigns } = await api.call('GET', `${market}/campaigns`);
  expect(campaigns).toHaveLength(40);
  expect(campaigns.some(({ dailyBudget, spent }) => Number(spent) > 20 * dailyBudget)).toBe(true);
  const { total, experiment, rows } = await api.call('GET', `${market}/report?by=campaign`);
  expect(Number(total.billedRevenue)).toBeLessThan(Number(total.clearedRevenue) / 2);
  expect(rows[0].returnOnSpend).toBeGreaterThan(1);
  expect(total.added).not.toBeNull();
  expect(experiment.buyers.pricePaid.estimate).toBeGreaterThan(0);
});

test.skipIf(lacks('Chromium', CHROMIUM))(
  'its link shows the money added and what buyers did, and procurement shows savings',
  { timeout: 300_000 },
  async ({ onTestFinished }) => {
    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const { page, faults } = await openTab(browser, api.url);
    const headline = (name: string) => page.getByRole('group', { name, exact: true }).innerText();
    const inMoney = /\$[\d,.]+[^]*95% sure: -?\$[\d,.]+ to -?\$[\d,.]+/;
    await page.goto(/http\S+#token=\S+/.exec(output.stdout)![0]);
    expect(await headline('Money added')).toMatch(inMoney);
    expect(await headline('Revenue')).toContain('Billed for clicks');
    await page.getByLabel('Level of bids per click by day').getByLabel('No model on').first().waitFor();

    await page.goto('markets/freight-tenders/overview');
    expect(await headline('Savings')).toMatch(inMoney);
    await page.getByRole('heading', { name: 'What suppliers did' }).waitFor();
    await page.setViewportSize(NARROW);
    await expect.poll(() => sidewaysOverflow(page)).toBe(0);
    expect(faults).toEqual([]);
  },
);

test('has sales, publishers and held money, and a key for each kind of party', async () => {
  for (const market of ['storage-permits', 'freight-tenders']) {
    const { sales } = await api.call('GET', `/v1/markets/${market}/sales`);
    expect(sales.map(({ status }) => status).sort()).toEqual(['closed', 'open']);
  }
  const { rows } = await api.call('GET', '/v1/markets/video-exchange/report?by=publisher');
  expect(rows.map(({ payout }) => Number(payout) > 0)).toEqual([true, true, true]);
  expect((await api.call('GET', '/v1/autobidders/simulated-eager')).held).toBeGreaterThan(0);
  const found: Record<string, string[]> = {};
  for (const [, who, market, token] of output.stdout.matchAll(/A (\w+) +\S+\/markets\/(\S+)#token=(\S+)/g)) {
    const contents = await clientFor(api.url, token).call('GET', `/v1/markets/${market}/contents`);
    found[who] = Object.keys(contents).filter((kind) => contents[kind]);
  }
  expect(found).toEqual({
    seller: ['campaigns'],
    supplier: ['sales'],
    partner: ['bidders'],
    publisher: ['publishers'],
  });
});

test('leaves nothing behind when it is stopped', async () => {
  const ownFolders = () => readdirSync(temporary).filter((name) => name.startsWith('outcry'));
  expect(ownFolders()).not.toEqual([]);
  expect(await endProcess(demo, 'SIGINT')).toBe(0);
  expect(ownFolders()).toEqual([]);
  expect(output.stderr).toBe('');
});
