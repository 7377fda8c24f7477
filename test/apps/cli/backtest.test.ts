import { expect, it } from 'vitest';
import { backtest } from '../../../src/core/analysis/backtest/backtest.js';
import { relativeGainInterval } from '../../../src/core/analysis/backtest/intervals.js';
import { randomNormal, seededRandom } from '../../../src/core/base/random.js';
import { groupIntoAuctions } from '../../../src/core/samples/merge.js';
import { BID_LOG } from '../../../src/core/formats/single-price/bid-log.js';
import { readLog } from '../../../src/files/logs/reader.js';

/** Repeats one auction 100 times, against a learner that always earns 7. */
async function run(header, bids, plan = {}) {
  const csv = `auction_id,${header}\n${Array.from({ length: 100 }, (_, id) => bids.map((bid) => `${id},${bid}`).join('\n')).join('\n')}`;
  const layout = { ...BID_LOG, columns: [...BID_LOG.columns, { name: 'payment', kind: 'amount' }] };
  const seen = [];
  const learning = {
    refit: async (training) => (seen.push(training), { verdict: { passed: true } }),
    replay: async (test) => new Float64Array(test.auctionCount).fill(7e6),
  };
  const fullPlan = {
    pricing: 'second-price',
    slots: 1,
    soleBidders: false,
    floorMicros: 0,
    trainingShare: 0.6,
    ...plan,
  };
  const { result } = await backtest(
    groupIntoAuctions(await readLog([Buffer.from(csv)], layout)),
    fullPlan,
    learning,
  );
  const of = (name) => result.rules.find(({ rule }) => rule === name);
  return {
    ...result,
    seen,
    actual: of('actual')?.perAuction.value,
    gain: of('outcry')?.gainAtUnchangedBids?.value,
  };
}

it.each([
  ['price', ['8', '3.5'], {}, { actual: 3.5, gain: 1, testAuctions: 40 }],
  ['price,floor_in_force', ['8,5', '3,5'], {}, { actual: 5, censored: true }],
  ['price', ['8', '6', '1'], { slots: 2 }, { actual: 2 }],
  ['price,quality', ['8,0.5', '10,0.1'], {}, { actual: 1 }],
  ['price,payment', ['3,', '8,4'], {}, { actual: 4, gain: 0.75 }],
  ['price,payment', ['3,4', '8,4'], {}, { actual: 4 }],
  ['price', ['8', '3.5'], { pricing: 'myerson' }, { actual: undefined, gainOver: 'no-floor', gain: 1 }],
  ['price', ['3', '8'], { pricing: 'first-price' }, { actual: 8, gain: undefined, obstacle: 'shaded-bids' }],
  [
    'price,bid_count',
    ['8,3'],
    { soleBidders: true },
    { actual: 8, gain: undefined, obstacle: 'winners-only' },
  ],
  ['price,bid_count', ['8,5', '2,5'], {}, { actual: 2, obstacle: null }],
  ['price', ['8'], {}, { actual: 8, gain: undefined, obstacle: 'one-row-an-auction' }],
  ['price,floor_in_force', ['8,3.5'], { soleBidders: true }, { actual: 3.5, gain: 1 }],
])('claims what a log of %s %j supports under %j', async (header, bids, plan, expected) => {
  expect(await run(header, bids, plan)).toMatchObject(expected);
});

it('shows the learner neither the test auctions nor the payments', async () => {
  const [training] = (await run('price,payment', ['3,', '8,4'])).seen;
  expect([training.auctionCount, training.numbers.has('payment')]).toEqual([60, false]);
});

it.each([0, 0.9])(
  'covers the true gain about 95 times in 100, with a correlation of %d between neighbours',
  (correlation) => {
    const random = seededRandom(1);
    let covered = 0;
    for (let trial = 0; trial < 400; trial++) {
      let noise = 0;
      const base = Float64Array.from({ length: 2000 }, () => -Math.log(random()));
      const gains = base.map((gain) => 1.1 * gain + (noise = correlation * noise + randomNormal(random)));
      const { low, high } = relativeGainInterval(gains, base);
      if (low <= 0.1 && 0.1 <= high) covered++;
    }
    expect(covered / 400).toBeGreaterThan(0.91);
    expect(covered / 400).toBeLessThan(0.99);
  },
);
