import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, expect, test } from 'vitest';
import { CLI, removeDir, scratchDir } from '../../support/processes.js';

const cwd = scratchDir();
afterAll(() => removeDir(cwd));

async function simulate(...flags) {
  const { stdout } = await promisify(execFile)(
    process.execPath,
    [CLI, 'simulate', 'autobidders', '--json', ...flags],
    { cwd },
  );
  return JSON.parse(stdout);
}

test('autobidders share the units, keep their budgets, and are plotted', async () => {
  const { autobidders: results } = await simulate(
    '--rounds',
    '300',
    '--budget',
    '40',
    '--report',
    'report.html',
  );
  expect(results[0].unitsWon + results[1].unitsWon).toBe(900);
  expect(results.map(({ spent }) => spent > 0 && spent <= 40)).toEqual([true, true]);
  expect(readFileSync(join(cwd, 'report.html'), 'utf8').match(/<figure/g)).toHaveLength(2);
});

test('against past auctions it learns to bid just enough', async () => {
  const rows = Array.from({ length: 200 }, (_, at) => `a${at},3,4.2,1,x\na${at},,20,2,y`);
  writeFileSync(join(cwd, 'past.csv'), ['auction_id,units,price,Qty,Desk', ...rows].join('\n'));
  const { autobidders, ignoredColumns } = await simulate('--against', 'past.csv', '--values', '10,8');
  const [{ unitsWon, spent }] = autobidders;
  expect(ignoredColumns).toEqual(['Desk']);
  expect(unitsWon).toBeGreaterThanOrEqual(199);
  expect(spent / unitsWon).toBeCloseTo(4.3, 1);
});

test('published cut-offs are prices to beat, under any heading, and a bandit finds them', async () => {
  const rows = Array.from({ length: 40 }, (_, at) => `${at},500000,${70 + ((at * 7) % 5) / 2}`);
  writeFileSync(join(cwd, 'results.csv'), ['auction_id,units,price', ...rows].join('\n'));
  const bidders = ['-b', 'tracking-leader', '-b', 'tracking-optimistic'];
  const { autobidders } = await simulate('--against', 'results.csv', '--values', '80,78,75', ...bidders);
  for (const { unitsWon, spent, regret } of autobidders) {
    expect(unitsWon).toBeGreaterThan(75);
    expect(spent / unitsWon).toBeGreaterThan(71);
    expect(regret).toBeGreaterThan(0);
  }
});

test('an auction whose rows disagree on the units on sale is refused', async () => {
  writeFileSync(join(cwd, 'mixed.csv'), 'auction_id,units,price\na,2,3\nb,1,3\na,9,4\n');
  await expect(simulate('--against', 'mixed.csv', '--values', '10')).rejects.toThrow(
    "line 4: the auction's units differs from that on line 2",
  );
});
