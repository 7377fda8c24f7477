import { describe, expect, it } from 'vitest';
import { seededRandom } from '../../../src/core/base/random.js';
import { groupIntoAuctions } from '../../../src/core/samples/merge.js';
import { readLog } from '../../../src/files/logs/reader.js';

const LAYOUT = {
  columns: [
    { name: 'price', kind: 'amount', required: true },
    { name: 'signal', kind: 'number' },
  ],
  otherColumns: 'features',
};
const random = seededRandom(1);
const dateOf = (days, length = 10) =>
  new Date(Date.UTC(2024, 0, 1) + days * 86_400_000).toISOString().slice(0, length);
/** 120 auctions of three bids. */
const BIDS = Array.from({ length: 360 }, (_, row) => ({
  row,
  id: Math.floor(row / 3),
  seat: row % 3,
  bidder: `b${row % 3}`,
  price: (1 + 99 * random()).toFixed(2),
  draw: random(),
}));
const log = (header, cellsOf, order = (bid) => bid.row) =>
  [header, ...BIDS.toSorted((a, b) => order(a) - order(b)).map((bid) => cellsOf(bid).join())].join('\n');
const auctionCount = async (file, options = {}) =>
  groupIntoAuctions(await readLog([Buffer.from(file)], LAYOUT, options)).auctionCount;
const plain = (header) => log(header, ({ id, bidder, price }) => [id, bidder, price]);
const weekly = (header) =>
  log(header, ({ id, bidder, price }) => [dateOf(7 * Math.floor(id / 40)), id % 40, bidder, price]);

describe('a reading that makes no sense stops, and each choice that it offers works', () => {
  it.each([
    [
      'the price paid on every row',
      log('auctionid,bid,price', ({ id, price }) => [id, price, id + 1]),
      /"price" is the same on every row of an auction.*price=bid/,
      [
        [{ column: 'price=bid', ignore: 'price' }, 120],
        [{ column: 'price=price' }, 120],
      ],
    ],
    ...['timestamp,auction_id', 'Date,Lot', 'date,auction_id'].map((heads) => [
      `lot numbers that restart, under ${heads}`,
      weekly(`${heads},bidder,price`),
      /"0" is on both 2024-01-01 \(line 2\) and 2024-01-08 \(line 122\).*id-and-date/,
      [
        [{ auctions: 'id-and-date' }, 120],
        [{ auctions: 'id' }, 40],
      ],
    ]),
    [
      'exports that were joined',
      log('auction_id,bidder,price,export', ({ id, bidder, price }) => [
        id % 60,
        bidder,
        price,
        Math.floor(id / 60),
      ]),
      /the ids start again/,
      [
        [{ column: ['auction_id=auction_id', 'auction_id=export'] }, 120],
        [{ auctions: 'id' }, 60],
      ],
    ],
    [
      'the price paid, with no bids beside it',
      log('auction_id,bidder,price', ({ id, bidder }) => [id, bidder, id + 1]),
      /price=HEADER/,
      [[{ column: 'price=price' }, 120]],
    ],
    [
      'lots within sales',
      log('Auction no.,Lot,Bid', ({ id, price }) => [Math.floor(id / 10), id % 10, price]),
      /several values of "Lot"/,
      [
        [{ column: ['auction_id=Auction no.', 'auction_id=Lot'] }, 120],
        [{ auctions: 'id' }, 12],
      ],
    ],
    ...['Tender ref', 'Item', 'Vente'].map((heading) => [
      `ids headed ${heading}`,
      plain(`${heading},bidder,price`),
      /no auction_id column, but rows with the same/,
      [
        [{ column: `auction_id=${heading}` }, 120],
        [{ auctions: 'row' }, 360],
      ],
    ]),
    [
      'scattered ids',
      log(
        'request_id,price',
        ({ id, price }) => [`r${id}`, price],
        ({ draw }) => draw,
      ),
      /auction_id=request_id/,
      [[{ column: 'auction_id=request_id' }, 120]],
    ],
    [
      'a lot that is a category',
      log('Lot,price', ({ id, price }) => [id % 2, price]),
      /180 rows/,
      [[{ auctions: 'row' }, 360]],
    ],
  ])('%s', async (_, file, message, choices) => {
    await expect(auctionCount(file)).rejects.toThrow(message);
    for (const [options, count] of choices) expect(await auctionCount(file, options)).toBe(count);
  });
});

describe('a sensible log is read', () => {
  const byTime = ({ id, seat }) => seat + id / 1000;
  it.each([
    ['headed Lot', plain('Lot,Buyer,Bid'), 120],
    ['headed Auction no.', plain('Auction no.,Bidder,Bid (USD)'), 120],
    ['with lots numbered anew at each sale', weekly('Sale date,Lot,Bidder,Bid'), 120],
    ['with a lot as a feature', log('auction_id,lot,price', ({ id, seat, price }) => [id, seat, price]), 120],
    [
      'where nearly all bid one price',
      log('auction_id,price', ({ id, row }) => [id, row === 7 ? 100 : 1]),
      120,
    ],
    ['at one fixed price', log('auction_id,price', ({ id }) => [id, 5]), 120],
    [
      'in any order',
      log(
        'auction_id,bidder,price',
        ({ id, bidder, price }) => [id, bidder, price],
        ({ draw }) => draw,
      ),
      120,
    ],
    [
      'sorted by bidder',
      log('auction_id,bidder,price', ({ id, bidder, price }) => [id, bidder, price], byTime),
      120,
    ],
    [
      'of ascending bids over days',
      log(
        'auction_id,timestamp,price',
        ({ id, seat, draw }) => [id, dateOf(2 * seat), (10 * seat + draw).toFixed(2)],
        byTime,
      ),
      120,
    ],
    [
      'of sealed bids that came in over days',
      log(
        'auction_id,timestamp,price',
        ({ id, draw, price }) => [id, dateOf(6 * draw, 19), price],
        ({ draw }) => draw,
      ),
      120,
    ],
    [
      'of tenders that each stay open for a week',
      log(
        'auction_id,timestamp,price',
        ({ id, draw, price }) => [id, dateOf(id + 7 * draw), price],
        ({ id, draw }) => id + 7 * draw,
      ),
      120,
    ],
    [
      'of single bids, by site',
      log('site,price', ({ row, price }) => [`s${Math.floor(row / 30)}`, price]),
      360,
    ],
    [
      'of single bids, by campaign',
      log('campaign_id,bidder,price', ({ id, bidder, price }) => [id, bidder, price]),
      360,
    ],
    ['of single bids, by day', log('day,bidder,price', ({ id, bidder, price }) => [id, bidder, price]), 360],
    ['of single bids, by size', log('size,price', ({ id, price }) => [id * 2.5, price]), 360],
    [
      'of single bids of some kinds',
      log('auction_type,site_id,price', ({ row, price }) => [row % 5, row % 40, price]),
      360,
    ],
  ])('%s', async (_, file, count) => {
    expect(await auctionCount(file)).toBe(count);
  });
});
