import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import Papa from 'papaparse';
import { afterAll, expect, test } from 'vitest';
import { CLI, removeDir, scratchDir } from '../../support/processes.js';
import { DAIRY } from '../../core/formats/procurement/support.js';

const cwd = scratchDir();
afterAll(() => removeDir(cwd));

const RULES = [
  '--pricing',
  'threshold',
  '--max-unit-price',
  '10',
  '-a',
  'time:target=5,weight=0.2',
  '-a',
  'damage:target=5,weight=0.1',
];
const ROWS = DAIRY.bids.map(({ bidder, price, capacity, attributes: { time, damage } }) => [
  bidder,
  price,
  capacity,
  time,
  damage,
]);

function award(content, ...flags) {
  writeFileSync(join(cwd, 'bids.csv'), content);
  return promisify(execFile)(process.execPath, [CLI, 'award', 'bids.csv', ...RULES, ...flags], { cwd });
}

test('awards a spreadsheet as a European buyer saves it, and keeps names as text', async () => {
  const rows = ROWS.map((row) =>
    row
      .with(0, row[0] === 'a5' ? '=Müller+1' : row[0])
      .join(';')
      .replace('.', ','),
  );
  const sheet = [
    'Milk tender;;;;',
    '',
    'Supplier;Unit price (€);Capacity;Time (days);Damage',
    ...rows,
    ';;;;',
  ].join('\r\n');
  const { stdout } = await award(Buffer.from(`\ufeff${sheet}`, 'utf16le'), '-q', '100', '-o', 'award.csv');
  expect(stdout).toContain('Payments: 895.5. With the cost of attributes: 904.');
  const [first] = Papa.parse(readFileSync(join(cwd, 'award.csv'), 'utf8'), { header: true }).data;
  expect(first).toMatchObject({
    tender: 'tender',
    supplier: "'=Müller+1",
    price: '7',
    time: '6',
    'time cost': '0.2',
    score: '7.4',
    awarded: '35',
    payment: '302.5',
    'payment set by': '10 at 8.5 (a2); 25 at 8.7 (a9)',
    cap: '10',
    rule: expect.stringContaining('paid its threshold'),
    weights: expect.stringContaining('0.2 × (time - 5) + 0.1 × (damage - 5)'),
  });
});

test('takes each lot and its quantity from the file, however its name is typed', async () => {
  const sheet = 'lot,quantity,vendor,price,time,damage\nmilk,10,a,7,5,5\nMILK.,,b,8,5,5\ncream,4,b,11,5,5\n';
  expect(JSON.parse((await award(sheet, '--json')).stdout)).toMatchObject({
    winners: [{ bidder: 'a', lot: 'milk', quantity: 10, payment: 80 }],
    unfilled: { milk: 0, cream: 4 },
  });
});

test.each([
  ['supplier,price,quantity,time,damage\na,7,30,5,5\nb,8,20,5,5\n', /line 3: .*--column capacity=quantity/],
  ['supplier,price,time,damage\na,7,5,5\n', /--quantity/],
  ['supplier,price,quantity,time,damage\na,7,9,5,5\nb,8,9,,5\n', /line 3.*time/],
])('names the cause when it cannot award %j', async (sheet, message) => {
  await expect(award(sheet)).rejects.toThrow(message);
});

const QUOTES =
  'firm,lot,quantity,price,time,damage\nNorth,gas,500,9,Yes,5%\nSouth,gas,500,No bid,,\nWest,GAS,500,9.5,No,7%\n';
const awardQuotes = async (...flags) =>
  JSON.parse((await award(QUOTES, '--column', 'supplier=firm', '--json', ...flags)).stdout);

test('reads an untidy tender, and shows how', async () => {
  const rules = ['-a', 'damage:target=5%,weight=1,max=6%'];
  const { bids, columns, file } = await awardQuotes('-q', '1', ...rules);
  expect(bids.map(({ bidder, quantity, reason }) => [bidder, quantity, reason])).toEqual([
    ['North', 500, 'filled'],
    ['West', 0, 'outside-limit'],
  ]);
  expect([columns[0].readAs, file.rowsWithoutBid]).toEqual(['bidder_id', 1]);
  expect((await awardQuotes('-q', 'Gas=1', ...rules)).bids[0].quantity).toBe(1);
  await expect(awardQuotes()).rejects.toThrow(/write target=5% in --attribute/);
});
