import { describe, expect, it } from 'vitest';
import type { Backtest } from '../../../src/core/analysis/backtest/backtest.js';
import { replayReactions } from '../../../src/core/analysis/backtest/reactions.js';
import { rowsOf } from '../../../src/core/analysis/simulation/market.js';
import { ReactingMarket, secondPrice } from '../../../src/core/analysis/simulation/reacting-market.js';
import { BID_LOG } from '../../../src/core/formats/single-price/bid-log.js';
import { modelOf, singleBand } from '../../../src/core/formats/single-price/model/model.js';
import { groupIntoAuctions } from '../../../src/core/samples/merge.js';
import { splitIntoAuctions } from '../../../src/core/samples/table.js';
import { readLog } from '../../../src/files/logs/reader.js';

const settings = { format: 'second-price', floor: 0 };

function react(log, reserves, receipts = 'second-price') {
  const result = { trainingAuctions: 0, gainOver: 'actual', receipts } as Backtest;
  return replayReactions(log, result, { settings, model: reserves && modelOf({ reserves }) });
}

/** `bidsOf` gets a number that runs evenly from 0 to 1, and the auction's id. */
async function logOf(header, bidsOf, count = 2000) {
  const rows = Array.from({ length: count }, (_, id) =>
    bidsOf((id + 0.5) / count, id).map((bid) => `${id},${bid}`),
  );
  const layout = { ...BID_LOG, columns: [...BID_LOG.columns, { name: 'payment', kind: 'amount' }] };
  return groupIntoAuctions(
    await readLog([Buffer.from(`auction_id,${header}\n${rows.flat().join('\n')}`)], layout),
  );
}

describe('one buyer whose bids are even from 1 to 5, who paid 1 and now meets a reserve of 1.25', () => {
  // At a multiplier m it wins where its logged bid is above t = 1.25 / m, which is (5 - t) / 4 of the auctions.
  // To spend 1 an auction, t is 1.8. To keep its return of 3, its mean win of (5 + t) / 2 must be 3.75, so t is 2.5.
  it.each([
    [
      'a rival who never returns',
      'bidder_id,price',
      (at, id) => [`acme,${1 + 4 * at}`, `guest-${id},1`],
      'second-price',
    ],
    ['a floor', 'bidder_id,price,floor_in_force', (at) => [`acme,${1 + 4 * at},1`], 'second-price'],
    ['logged payments', 'bidder_id,price,payment', (at) => [',0.01,1', `acme,${1 + 4 * at},1`], 'payments'],
    [
      'half the clicks',
      'bidder_id,price,quality',
      (at) => [`acme,${1 + 4 * at},0.5`, ',1,0.5'],
      'second-price',
    ],
  ])('settles where algebra says, with %s', async (_, header, bidsOf, receipts) => {
    const { reactions } = await react(await logOf(header, bidsOf), singleBand(1.25e6), receipts);
    const near = (value) => expect.closeTo(value, 2);
    expect(reactions).toMatchObject({
      recurringBuyers: 1,
      soldBefore: 1,
      soldAtUnchangedBids: near(3.75 / 4),
      fixedSpend: { gain: near(0), bidChange: near(1.25 / 1.8 - 1), sold: near(0.8) },
      fixedReturn: { gain: near(0.625 * 1.25 - 1), bidChange: near(-0.5), sold: near(0.625) },
    });
  });
});

it('lets a buyer with one standing bid win a part of the auctions', async () => {
  const { reactions } = await react(await logOf('bidder_id,price', () => ['acme,10', ',1']), singleBand(4e6));
  expect(reactions!.fixedSpend.sold).toBeCloseTo(0.25, 2);
  expect(reactions!.fixedReturn.gain).toBeLessThan(-0.95);
});

it('leaves the gain from bidders who never return', async () => {
  const log = await logOf('bidder_id,price', (at, id) => [id % 2 ? `acme,${2 + at}` : `guest-${id},3`, ',1']);
  const { reactions } = await react(log, singleBand(2e6));
  expect(reactions!.recurringShare).toBe(0.25);
  expect(reactions!.fixedSpend.gain).toBeCloseTo(0.5, 2);
});

it('moves no bid where the auction stays as it was', async () => {
  const { reactions } = await react(await logOf('bidder_id,price', (at) => [`a,${at}`, `b,${1 - at}`]), null);
  const still = { gain: 0, bidChange: 0, sold: 1, miss: expect.closeTo(0, 9) };
  expect(reactions).toMatchObject({ fixedSpend: still, fixedReturn: still });
});

it.each([
  ['price', () => ['2', '1']],
  ['bidder_id,price', (_, id) => [`a-${id},2`, `a-${id},1.5`, `b-${id},1`]],
])('says so when a log of %s names no recurring buyer', async (header, bidsOf) => {
  expect(await react(await logOf(header, bidsOf, 50), singleBand(2e6))).toEqual({
    reactions: null,
    reactionsNote: expect.stringMatching(/names no buyer/),
  });
});

it.each([
  ['return-target', 0.6, 'fixedReturn'],
  ['return-target', 1, 'fixedReturn'],
  ['pacing', 0.6, 'fixedSpend'],
] as const)(
  'foresees what %s buyers do under a reserve of %d times the signal',
  async (kind, multiple, scenario) => {
    /** The last ten of twenty days. */
    function run(reserve) {
      const market = new ReactingMarket({ kinds: [kind], budget: 0.5, auctionsPerDay: 1000, buyers: 12 }, 1);
      const [log, totals] = [[], { revenue: 0, withReserve: 0 }];
      while (market.hour < 20 * 24) {
        const auctions = market.nextAuctions();
        const revenue = market.settle(auctions.map((each) => secondPrice(each, reserve * each.signal)));
        if (market.hour <= 10 * 24) continue;
        totals.revenue += revenue;
        for (const each of auctions) {
          totals.withReserve += secondPrice(each, multiple * each.signal).gain;
          log.push({ id: each.id, bids: each.bids.map((bid) => ({ ...bid, signal: each.signal })) });
        }
      }
      return { log: splitIntoAuctions(rowsOf(log)), ...totals };
    }
    const plain = run(0);
    const truth = run(multiple).revenue / plain.revenue - 1;
    const reserves = { signals: [1], rules: [multiple * 1e6], growths: [1], unsignalled: 0 };
    const { gain, miss } = (await react(plain.log, reserves)).reactions![scenario];
    expect(Math.abs(gain - truth)).toBeLessThan(0.03);
    expect(Math.abs(plain.withReserve / plain.revenue - 1 - truth)).toBeGreaterThan(0.05);
    expect(miss).toBeLessThan(0.01);
  },
);
