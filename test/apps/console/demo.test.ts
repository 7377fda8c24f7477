import { type ChildProcess, spawn } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { FORMAT_NAMES } from '../../../src/core/formats/registry.js';
import { CLI, endProcess, removeDir, scratchDir, until } from '../../support/processes.js';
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
    100_000,
  );
  api = clientFor(url, token);
});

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

test('opens on weeks of sales in every format, a model and its lift, and goes on selling', async () => {
  const { markets } = await api.call('GET', '/v1/markets');
  expect(markets.map(({ format }) => format).sort()).toEqual(FORMAT_NAMES.toSorted());
  for (const { name } of markets) {
    const { byTime, total } = await api.call('GET', `/v1/markets/${name}/report?interval=day`);
    expect(byTime.filter(({ sold }) => sold > 0).length, name).toBeGreaterThanOrEqual(28);
    expect(Number(total.billedRevenue), name).toBeGreaterThan(0);
  }
  const { gainAtUnchangedBids: gain, auctions } = await totalOf('sponsored-listings');
  expect(gain.share.estimate).toBeGreaterThan(0);
  await expect.poll(async () => (await totalOf('sponsored-listings')).auctions).toBeGreaterThan(auctions);
});

test('leaves nothing behind when it is stopped', async () => {
  const ownFolders = () => readdirSync(temporary).filter((name) => name.startsWith('outcry'));
  expect(ownFolders()).not.toEqual([]);
  expect(await endProcess(demo, 'SIGINT')).toBe(0);
  expect(ownFolders()).toEqual([]);
  expect(output.stderr).toBe('');
});
