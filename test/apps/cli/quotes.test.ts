import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test, vi } from 'vitest';
import { award } from '../../../src/apps/cli/actions/award.js';
import { removeDir, scratchDir } from '../../support/processes.js';

const dir = scratchDir();
afterAll(() => removeDir(dir));

async function awarded(sheet, flags = {}) {
  const path = join(dir, 'quotes.csv');
  writeFileSync(path, sheet.replaceAll(' / ', '\n'));
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  try {
    await award(path, { id: 't', json: true, pricing: 'quoted', quantity: ['50'], ...flags });
    return JSON.parse(String(write.mock.calls[0][0]));
  } finally {
    write.mockRestore();
  }
}

const BANDS = 'Supplier,Price,Capacity / A,10,100 / A,9,500 / A,8,1000 / B,9.5,1000';
const TWO_LOTS =
  'Supplier,Item,Unit price,Delivery charge / A,Gloves,4,60 / B,Gloves,5,free / A,Masks,0.8,60';
const SEPARATE = 'Supplier,Item,Unit price,Lump sum / A,Gloves,4, / B,Health and safety,1, / B,Masks,1,';

test.each([
  [`${SEPARATE} / C,Gloves + Masks,,200`, {}, 'C 50 160; B 50 50; C 50 40'],
  [`${SEPARATE} / C,Gloves + Masks,,251`, {}, 'A 50 200; B 50 50; B 50 50'],
  [`${SEPARATE} / C,Health and safety & masks,,80`, {}, 'A 50 200; C 50 40; C 50 40'],
  [`${SEPARATE} / C,All lots,,240`, {}, 'C 50 160; C 50 40; C 50 40'],
  ['Supplier,Lot,Lump sum / A,1,50 / B,2,50 / C,Lots 1 and 2,90', { quantity: [] }, 'C 1 45; C 1 45'],
  ['Supplier,Price / A,0 / B,9', {}, 'B 50 450'],
  ['Supplier,Price / A,0 / B,9', { include: ['A'] }, 'A 50 0'],
  ['Supplier,Price,Capacity / A,9,20 / Total,9,20', {}, 'A 20 180'],
  ['Supplier,Price,Notes / A,4,Superseded / A,4.5,revised / B,4.2,', {}, 'B 50 210'],
  ['Supplier,Price,Status / A,4,withdrawn by letter / B,4.2,not withdrawn', {}, 'B 50 210'],
  ['Supplier,Price,Notes / A,4,Non-compliant / B,4.2,accepted though late', {}, 'B 50 210'],
  ['Supplier,Price,Notes / A,4,late / B,4.2,late delivery last year', { exclude: ['a'] }, 'B 50 210'],
  ['Supplier,Price,Late? / A,4,Yes / B,4.2,No', {}, 'B 50 210'],
  ['Supplier,Price,Description / A,4,Void filler / B,4.2,Void filler', {}, 'A 50 200'],
  ['Supplier,Price,Carriage / A,POA, / B,4,10', {}, 'B 50 210'],
  [
    'Supplier,Lot,Price / A & B Ltd,x,4 / A and B Limited,y,4 / C,x,3',
    { maxSuppliers: 1 },
    'A & B Ltd 50 200; A & B Ltd 50 200',
  ],
  ['Supplier,Price / A,4 / A,4.5 / B,4.2', { tiers: 'separate' }, 'A 50 200'],
  [
    'Supplier,Price,Capacity,Date / A,4,30,1/3/2027 / A,4.1,30,1/3/2027 / B,5,30,2/3/2027',
    {},
    'A 30 120; A 20 82',
  ],
  [BANDS, {}, 'B 50 475'],
  [BANDS, { quantity: ['600'] }, 'A 600 4800'],
  [BANDS, { tiers: 'separate' }, 'A 50 400'],
  ['Supplier,Price,Min qty,Max qty / A,8,100, / A,10,1,49 / A,9,50,99 / B,9.5,,', {}, 'A 50 450'],
  ['Supplier,Price,Discount %,Discount from / A,10,10,50 / B,9.9,20,51', {}, 'A 50 450'],
  ['Supplier,Price,Discount,Discount from / A,10,10%,50 / B,9.5,,', {}, 'A 50 450'],
  ['Supplier,Price,MOQ / A,5,60 / B,9,', {}, 'B 50 450'],
  ['Tenderer,Tender sum / A,900 / B,800', { quantity: [] }, 'B 1 800'],
  ['Supplier,Price,Capacity / A,5,30 / A,5,30 / B,9,30', {}, 'A 30 150; B 20 180'],
  ['Supplier,Price / A,5 / B,9', { maxLotShare: ['60%'] }, 'A 30 150; B 20 180'],
  [TWO_LOTS, {}, 'B 50 250; A 50 100'],
  [TWO_LOTS, { maxSuppliers: 1 }, 'A 50 260; A 50 100'],
  [TWO_LOTS, { pricing: 'threshold', maxUnitPrice: ['6', 'masks=2.5'] }, 'B 50 260; A 50 125'],
])('awards %j with %j', async (sheet, flags, expected) => {
  const { winners } = await awarded(sheet, flags);
  expect(winners.map(({ bidder, quantity, payment }) => `${bidder} ${quantity} ${payment}`).join('; ')).toBe(
    expected,
  );
});

test('keeps an attribute apart from a column of the same name', async () => {
  const out = join(dir, 'award.csv');
  await awarded('Supplier,Price,Score / A,9,80', { attribute: ['score:weight=-0.1'], out });
  expect(readFileSync(out, 'utf8')).toMatch(/,score \(attribute\),score cost,score,.*,80,-8,1,/s);
});

test('gives what was quoted for a lot without terms too', async () => {
  const out = join(dir, 'mixed.csv');
  const flags = { pricing: 'threshold', maxUnitPrice: ['x=6', 'y=3'], out };
  await awarded('Supplier,Lot,Price,MOQ / A,x,4,10 / B,y,2,', flags);
  expect(readFileSync(out, 'utf8')).toMatch(/,awarded,quoted,payment,.*,50,200,300,.*,50,100,150,/s);
});

test('pays a charge once to a supplier', async () => {
  expect((await awarded(TWO_LOTS, { column: ['supplier_charge=Delivery charge'] })).totalPayment).toBe('300');
});

test.each([
  [`${SEPARATE} / C,Gloves + Gowns,,200`, {}, 'reads like a package'],
  ['Supplier,Price / A,4 / A,4.5 / B,4.2', {}, 'on lines 2, 3, and one quote may replace another'],
  ['Supplier,Price,Capacity,Notes / A,4,30, / A,4.5,40,Revised quote', {}, 'may replace another'],
  ['Supplier,Price,Capacity,Received / A,4,30,1 Mar 2027 / A,4.5,40,5 Mar 2027', {}, 'may replace another'],
  ['Supplier,Price,Comments / A,4,received after the deadline', {}, 'line 2: the note'],
  ['Supplier,Price,Comments / A,4,quote withdrawn 3 May', {}, 'Start it with "rejected"'],
  ['Supplier,Price,Carriage / A,4,TBC', {}, 'is not a number'],
  [BANDS, { pricing: undefined }, '--pricing quoted'],
  [TWO_LOTS, { pricing: 'threshold', maxUnitPrice: ['6'] }, '"Masks=PRICE"'],
  [TWO_LOTS, { pricing: 'threshold', maxUnitPrice: ['masks=1'] }, '"Gloves=PRICE"'],
  ['Supplier,Price,Capacity / A,7,50 / A,9,20', {}, '--tiers discounts or'],
  ['Supplier,What,Price / A,Gloves,4 / A,Masks,1', {}, '"lot=What"'],
  ['Supplier,Description,Price / A,Gloves,4 / B,Masks,1', {}, '"lot=Description"'],
  ['Supplier,Price,Freight / A,4,90', {}, '"Freight" seems to be a term'],
  ['Supplier,Price,Discount,Discount from / A,10,5,20', {}, 'Write it as in 5%'],
  ['Supplier,Price,Lump sum / A,4,90', {}, 'line 2: lumpSum cannot go with price'],
])('does not guess at %j with %j', async (sheet, flags, message) => {
  await expect(awarded(sheet, flags)).rejects.toThrow(message);
});

test('leaves out what is no quote, and says so', async () => {
  const sheet = "Supplier,Price / Engineer's Estimate,1 / Budget,2 / South,declined / Budget Paving Ltd,9";
  const { winners, leftOut } = await awarded(sheet);
  expect(winners).toMatchObject([{ bidder: 'Budget Paving Ltd' }]);
  expect(leftOut.map(({ line, why }) => `${line} ${why}`)).toEqual([
    '2 an estimate, and not a quote',
    '3 an estimate, and not a quote',
    '4 no price',
  ]);
  expect((await awarded(sheet, { include: ['budget'] })).winners).toMatchObject([{ bidder: 'Budget' }]);
});
