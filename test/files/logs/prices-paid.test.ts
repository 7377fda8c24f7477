import { expect, test } from 'vitest';
import { BID_LOG } from '../../../src/core/formats/single-price/bid-log.js';
import { readLog } from '../../../src/files/logs/reader.js';

const read = (lines: string[], options = {}) => readLog([Buffer.from(lines.join('\n'))], BID_LOG, options);
const namesIn = async (lines: string[], options = {}) =>
  (await read(lines, options)).reading.columns.map(({ readAs }) => readAs).join();

const LOTS = [
  '1,100,50,50,1',
  '2,200,100,180,3',
  '3,80,40,,0',
  '4,60,30,30,1',
  '5,90,45,45,1',
  '6,70,35,Passed,0',
];
const AS_PAID = 'auction_id,signal,floor_in_force,payment,bid_count';

test('unsold lots are kept as having brought in nothing, and withdrawn ones are passed over', async () => {
  const { numbers, reading } = await read([
    'Lot,Estimate,Reserve,Hammer,Bids',
    ...LOTS,
    '7,10,5,Withdrawn,0',
  ]);
  expect([...numbers.get('payment')!].map((micros) => micros / 1e6)).toEqual([50, 180, 0, 30, 45, 0]);
  expect([numbers.has('price'), reading.rowsWithoutBid]).toEqual([false, 1]);
  expect(reading.notes[0]).toContain('Hammer is read as the price paid for each lot, and 2 lots');
});

test.each([
  ['Lot no.,Low estimate,Starting bid,Sold for (EUR),No. of bidders', {}],
  ['Lot,Estimate,Reserve,Hammer,Bids', { column: 'price=Hammer' }],
  ['auction_id,signal,floor_in_force,price,bid_count', {}],
  ['Lot,Estimate,Reserve,Zuschlag,Bids', { column: 'payment=Zuschlag' }],
  ['Lot,Estimate,Reserve,Zuschlag,Bids', { column: 'price=Zuschlag', prices: 'paid' }],
])('%s with %j holds prices paid', async (header, options) => {
  expect(await namesIn([header, ...LOTS], options)).toBe(AS_PAID);
});

test('a log of bids stays one', async () => {
  const header = 'auction_id,signal,floor_in_force,price,bid_count';
  expect(await namesIn([header, ...LOTS], { prices: 'bids' })).toBe(header);
  expect(await namesIn([header, ...LOTS, '7,100,50,61,1', '8,100,50,75,1'])).toBe(header);
  expect(await namesIn(['Lot,Bid,Hammer', '1,5,4', '1,4,4'])).toBe('auction_id,price,feature');
});

test('several rows for a lot are refused, with the choice', async () => {
  await expect(read(['Lot,Offer,Hammer', '1,5,4', '1,4,4'])).rejects.toThrow(
    /Lot "1" has several rows.*price=HEADER/,
  );
});
