import { expect, test } from 'vitest';
import { randomIndex, randomNormal, seededRandom } from '../../../../../src/core/base/random.js';
import { sum } from '../../../../../src/core/base/statistics.js';
import { fitAuto } from '../../../../../src/core/formats/single-price/learning/auto.js';
import { standingWeights } from '../../../../../src/core/formats/single-price/learning/standing-bids.js';
import { SampleBuilder } from '../../../../../src/core/samples/builder.js';
import { splitIntoAuctions } from '../../../../../src/core/samples/table.js';
import { oneFloor, salesOf } from '../../../../../src/core/formats/single-price/learning/auction-floors.js';
import { reserveRanking } from '../../../../../src/core/formats/single-price/model/model.js';
import { replayAuctions } from '../../../../../src/core/formats/single-price/model/replay.js';
import { ReserveRule } from '../../../../../src/core/formats/single-price/terms/rules.js';

const SETTINGS = { format: 'second-price', floor: 0 } as never;
const rival = { bidder: 'rival', price: 0.2 };
const unpaced = { id: 'a', bids: [{ bidder: 'free', price: 1 }, rival] };
/** It would pay 0.8, and its budget holds it to half of that. */
const paced = { id: 'b', bids: [{ bidder: 'held', price: 0.4, pacing: 0.5 }, rival] };

test.each([
  [0.3, [0.3, 0.2]],
  [0.6, [0.6, 0.2]],
  [0.9, [0.9, 0]],
])(
  'a reserve of %d gains nothing from a paced bid, and loses it only above its full price',
  (reserve, gains) => {
    const ranking = { ruleFor: () => new ReserveRule(1e6 * reserve) };
    expect([...replayAuctions([unpaced, paced], ranking, SETTINGS).gains]).toEqual(
      gains.map((gain) => 1e6 * gain),
    );
  },
);

test('a floor is fitted by the same account', () => {
  const floorWith = (unpacedCount: number) => {
    const auctions = Array.from({ length: 1000 }, (_, at) => (at < unpacedCount ? unpaced : paced));
    return reserveRanking(oneFloor(salesOf(auctions, 0), 0)).ruleFor(NaN, '').reserveMicros;
  };
  // Going from 0.8 to 1 gains 0.2 from each unpaced sale, and loses 0.2 from each paced one.
  expect([floorWith(0), floorWith(400), floorWith(600)]).toEqual([0, 800_000, 1_000_000]);
});

/** Sellers with standing bids, of whom every `pacedEvery`th follows a target return and so wanders in price. */
function marketOf(pacedEvery: number, bidsEach: number) {
  const [builder, random] = [new SampleBuilder(), seededRandom(1)];
  const prices = Array.from({ length: 200 }, () => Math.round(1e6 * Math.exp(0.5 * randomNormal(random))));
  for (let auction = 0; auction < 2000; auction++) {
    for (let bid = 0; bid < bidsEach; bid++) {
      const seller = randomIndex(random, prices.length);
      const isPaced = seller % pacedEvery === 0;
      builder.addRow();
      builder.setNumber('auction_id', auction);
      builder.setLabel('bidder_id', `seller-${seller}`);
      builder.setNumber('price', Math.round(prices[seller] * (isPaced ? 0.5 + 4 * random() : 1)));
      builder.setNumber('pacing', isPaced ? 1 : undefined);
    }
  }
  return splitIntoAuctions(builder.finish());
}

test('bids that pacing moves count once for each bidder, as those that stand still do', () => {
  expect(sum(standingWeights(marketOf(5, 2)))).toBe(200);
});

test("where many standing bidders are paced, reserves go under Myerson's", () => {
  const { notes, verdict } = fitAuto(marketOf(3, 1), { format: 'myerson', floor: 0.3 } as never);
  expect(notes).toMatchObject({ standingBids: true, chosen: 'optimal ranking, lower reserves' });
  expect(verdict.passed).toBe(true);
});
