import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { LIMITS } from '../../../../../src/core/base/limits.js';
import { seededRandom } from '../../../../../src/core/base/random.js';
import { explainAuction } from '../../../../../src/core/formats/single-price/clearing/explain.js';
import { salesOf } from '../../../../../src/core/formats/single-price/learning/auction-floors.js';
import { clear, RANKINGS } from './support.js';

const CASES: any[] = JSON.parse(readFileSync(new URL('cases.json', import.meta.url), 'utf8'));

it.each(CASES)('$name', ({ auction, settings, model, winners, reasons, minToWin, error }) => {
  if (error) return expect(() => clear(auction, settings, model)).toThrow(error);
  const cleared = clear(auction, settings, model);
  expect(cleared.winners).toEqual(winners);
  const { bids } = explainAuction(
    { ...cleared, trace: JSON.parse(JSON.stringify(cleared.trace)) },
    model ? { ranking: RANKINGS[model] } : null,
  );
  if (reasons) expect(bids.map(({ reason }) => reason)).toEqual(reasons);
  if (minToWin) expect(bids.map((fate) => fate.minToWin)).toEqual(minToWin);
});

it.each([{}, { slots: 2 }, { conflicts: [], slots: 1 }])('breaks ties evenly by id (%j)', (fields) => {
  const bids = ['a', 'b', 'c'].map((bidder) => ({ bidder, price: 1 }));
  const firsts = Array.from({ length: 900 }, (_, n) => clear({ id: `t${n}`, bids, ...fields }).winners[0]);
  expect(firsts.every(({ payment }) => payment === 1)).toBe(true);
  for (const { bidder } of bids) {
    expect(firsts.filter((winner) => winner.bidder === bidder).length / 900).toBeCloseTo(1 / 3, 1);
  }
});

it('packs a full ad break as well as dynamic programming does', () => {
  const random = seededRandom(5);
  const bids = Array.from({ length: LIMITS.bestSetBidsMax }, (_, n) => {
    const size = 5 + Math.floor(56 * random());
    return { bidder: `b${n}`, size, price: size + Math.floor(4 * random()) };
  });
  const bestOf = (some: typeof bids) => {
    const best = Array(181).fill(0);
    for (const { size, price } of some) {
      for (let room = 180; room >= size; room--) best[room] = Math.max(best[room], best[room - size] + price);
    }
    return best[180];
  };
  const { winners, trace } = clear({ capacity: 180, bids });
  const won = trace.won.map((index) => bids[index]);
  expect(won.reduce((total, { price }) => total + price, 0)).toBe(bestOf(bids));
  const thresholds = won.map(
    (bid) => bid.price - bestOf(bids) + bestOf(bids.filter((other) => other !== bid)),
  );
  expect(winners.map(({ payment }) => payment)).toEqual(thresholds);
});

it('refuses a best set of too many bids, or of too many steps', () => {
  const random = seededRandom(5);
  const bidsOf = (length: number) => Array.from({ length }, (_, n) => ({ bidder: `b${n}`, price: 1 }));
  const anyBidder = () => `b${Math.floor(LIMITS.bestSetBidsMax * random())}`;
  const conflicts = Array.from({ length: 5 * LIMITS.bestSetBidsMax }, () => [anyBidder(), anyBidder()]);
  expect(() => clear({ conflicts: [], bids: bidsOf(LIMITS.bestSetBidsMax + 1) })).toThrow(
    'the most with capacity',
  );
  expect(() => clear({ conflicts, bids: bidsOf(LIMITS.bestSetBidsMax) })).toThrow(
    'cannot be cleared exactly',
  );
});

it('fits floors to the sales that seats and repeated wins really make', () => {
  const bids = [5, 4, 3].map((price, n) => ({ bidder: 'a', seat: n < 2 ? 'x' : 'y', price }));
  const paid = (limits: object) =>
    salesOf([{ id: 'a', bids, ...limits }], 0).map(({ payment }) => payment / 1e6);
  expect([paid({}), paid({ slots: 2, winsPerBidder: 2 })]).toEqual([[3], [3, 3]]);
});
