import { expect, test } from 'vitest';
import { pricesToBeatIn } from '../../../src/core/bidding/autobidder/past-auctions.js';
import { readPastAuctions } from '../../../src/files/logs/past-auctions.js';

async function pricesIn(text: string, options = {}) {
  const { auctions } = await readPastAuctions([Buffer.from(text)], options);
  return pricesToBeatIn(auctions, { unitCount: 2, ...options }).map((prices) =>
    prices.map((price) => Math.round(price / 1e4) / 100),
  );
}

test.each([
  [
    'newest first',
    'Date;Volume;Clearing price (EUR)\n20.03.2026;1.000;71,5\n13.03.2026;;cancelled\n06.03.2026;1.000;70',
  ],
  ['numbered', 'Auction,units,price\n10,900,71.5\n9,900,70'],
  [
    'averaged, with a price for one that was cancelled',
    'Date,Clearing price €/t,Status\n2026-03-06,70,\n2026-03-13,0,Cancelled\n2026-03-20,71.5,with the cancelled volume\nAverage,70.75,',
  ],
  ['bare', 'price\n70\n71.5'],
  ['with a row twice', 'Auction date,Cut-off\n2026-03-06,70\n2026-03-06,70\n2026-03-20,71.5'],
])('reads published results that are %s', async (_, text) => {
  expect(await pricesIn(text)).toEqual([
    [70, 70],
    [71.5, 71.5],
  ]);
});

test('points out published prices that are far from the others', async () => {
  const { reading } = await readPastAuctions([Buffer.from('price\n70\n7105\n72\n0\n71')], {});
  expect(reading.notes.at(-1)).toContain('line 3, 5, which is far from the usual 71');
});

const BIDS =
  'Date,Bidder,Bid price,Volume\n2026-03-20,a,9,50\n2026-03-06,Us,8,50\n2026-03-06,a,7,60\n2026-03-06,b,5,30\n';

test('reads bids by date, in lots, without the buyer’s own', async () => {
  expect(await pricesIn(BIDS, { units: 100, lot: 40 })).toEqual([
    [7, 8],
    [0, 9],
  ]);
  expect(await pricesIn(BIDS, { units: 100, lot: 40, bidder: 'us', floor: 2 })).toEqual([
    [5, 7],
    [2, 9],
  ]);
  expect(await pricesIn(BIDS, { units: 100, lot: 60 })).toEqual([
    [8, Infinity],
    [9, Infinity],
  ]);
});

test.each([
  [BIDS, {}, 'nothing says how many units were on sale'],
  [BIDS, { units: 9, bidder: 'them' }, 'no bid by "them"'],
  ['bidder,price\na,3\nb,4', { units: 1 }, 'no auction_id or date'],
  ['auction_id,cut-off price\n1,3\n1,4', {}, "line 3: the auction's cut-off price differs"],
])('refuses %j with %j', async (text, options, message) => {
  await expect(pricesIn(text, options)).rejects.toThrow(message);
});
