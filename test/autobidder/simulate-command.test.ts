import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, expect, test } from 'vitest';
import { CLI, removeDir, scratchDir } from '../support/processes.js';

const cwd = scratchDir();
afterAll(() => removeDir(cwd));

async function simulate(...flags) {
  const { stdout } = await promisify(execFile)(
    process.execPath,
    [CLI, 'simulate', 'autobidders', '--json', ...flags],
    { cwd },
  );
  return JSON.parse(stdout).autobidders;
}

test('autobidders share the units, keep their budgets, and are plotted', async () => {
  const results = await simulate('--rounds', '300', '--budget', '40', '--report', 'report.html');
  expect(results[0].unitsWon + results[1].unitsWon).toBe(900);
  expect(results.map(({ spent }) => spent > 0 && spent <= 40)).toEqual([true, true]);
  expect(readFileSync(join(cwd, 'report.html'), 'utf8').match(/<figure/g)).toHaveLength(2);
});

test('against past auctions it learns to bid just enough', async () => {
  const rows = Array.from({ length: 200 }, (_, at) => `a${at},2,4.2,1\na${at},2,20,1`);
  writeFileSync(join(cwd, 'past.csv'), ['auction_id,units,price,quantity', ...rows].join('\n'));
  const [{ unitsWon, spent }] = await simulate('--against', 'past.csv', '--values', '10,8');
  expect(unitsWon).toBeGreaterThanOrEqual(199);
  expect(spent / unitsWon).toBeCloseTo(4.5, 1);
});
