import { expect, test } from 'vitest';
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
