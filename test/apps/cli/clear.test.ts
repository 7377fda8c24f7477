import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, expect, test } from 'vitest';
import { CLI, removeDir, scratchDir } from '../../support/processes.js';

const cwd = scratchDir();
afterAll(() => removeDir(cwd));

const LOTS = 'Lot no.,Title,Reserve,Cost\n001,Lathe,100,\n2a,Desk,,60\n3,Van,900,\n';

async function clear(bids: string, flags: string, lots = LOTS) {
  writeFileSync(join(cwd, 'bids.csv'), bids);
  writeFileSync(join(cwd, 'lots.csv'), lots);
  const args = [CLI, 'clear', 'bids.csv', ...flags.split(' ')];
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd });
  return stdout
    .trim()
    .split('\r\n')
    .slice(1)
    .map((line) => line.split(','));
}

test('an untidy sheet of bids is cleared against its catalogue', async () => {
  const bids =
    'Bids\n\nLot;Bidder name;Bid (EUR)\n1;Acme;1.200,50\n1;ACME;900\n1;=Zen;150\n2A;Zen;50\n3;Zen;No bid\n';
  const rows = await clear(bids, '--format second-price --catalogue lots.csv');
  expect(rows.map((row) => row.slice(0, 7).join())).toEqual([
    '001,100,won,Acme,,1200.5,150',
    '2a,60,unsold,,,,',
    '3,900,no-bids,,,,',
  ]);
});

test('a bid for a lot that is not in the catalogue is refused by its line', async () => {
  await expect(
    clear('Lot,Bidder,Bid\n1,a,5\n7,a,5\n', '--format first-price --catalogue lots.csv'),
  ).rejects.toThrow('bids.csv: line 3: lot "7" is not in the catalogue');
});

test("a bidder's rows are the steps of its bid for units", async () => {
  const rows = await clear(
    'Bidder,Price,Qty\nash,5,2\nash,9,1\nelm,7,1\n',
    '--format uniform-price --units 3',
  );
  expect(rows.map((row) => [row[3], row[6], row[7]].join())).toEqual(['ash,10,2', 'elm,5,1']);
});

test('a bid that is marked as withdrawn takes no part', async () => {
  const bids = 'Lot,Bidder,Bid,Notes\n1,a,9,Withdrawn 3 May\n1,a,6,\n1,b,7,\n2,b,5,void\n';
  const rows = await clear(bids, '--format first-price');
  expect(rows.map((row) => [row[0], row[2], row[3], row[6]].join())).toEqual(['1,won,b,7', '2,no-bids,,']);
});

test('a withdrawn lot is not sold, a bidder in two spellings does not set its own price, and a tie is called one', async () => {
  const lots = 'Lot,Title,Reserve\n1,Van,"£3,500"\n2,Trailer (WITHDRAWN),£5\n3,Cancelled stamps,No reserve\n';
  const bids =
    'Lot,Bidder,Bid £\nLot 1,J. Smith,5000\n1,J Smith,4900\n1,Oakes,4000\n2,Oakes,9\n3,Oakes,7\n3,J.Smith,7\n';
  const rows = await clear(bids, '--format second-price --catalogue lots.csv --rows bids', lots);
  const lines = rows.map((row) => [row[0], row[1], row[2], row[6]].join());
  expect(lines.sort()).toEqual([
    '1,3500,bidder-limit,',
    '1,3500,outbid,',
    '1,3500,won,4000',
    '2,,withdrawn,',
    '3,0,tied,',
    '3,0,won,7',
  ]);
});

test('a bid that may have come too late stops the command', async () => {
  await expect(clear('Lot,Bidder,Bid,Comments\n1,a,9,LATE\n', '--format first-price')).rejects.toThrow(
    'bids.csv: line 2: the note "LATE" may mean',
  );
});

test("a spreadsheet's error is not taken for a lot without a reserve", async () => {
  await expect(
    clear('Lot,Bidder,Bid\n1,a,9\n', '--format first-price --catalogue lots.csv', 'Lot,Reserve\n1,#N/A\n'),
  ).rejects.toThrow('lots.csv: line 2: Reserve "#N/A" is a spreadsheet\'s error');
});
