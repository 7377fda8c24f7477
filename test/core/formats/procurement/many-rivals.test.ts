import { expect, test } from 'vitest';
import { randomIndex, seededRandom } from '../../../../src/core/base/random.js';
import { PLAIN_COST, statedCurve } from '../../../../src/core/formats/procurement/mechanisms/cost-curve.js';
import { addOffer, type Lot, type Offer } from '../../../../src/core/formats/procurement/mechanisms/lots.js';
import {
  awardByRank,
  type RankingRule,
} from '../../../../src/core/formats/procurement/mechanisms/ranked-award.js';

const CURVES = {
  plain: PLAIN_COST,
  stepped: statedCurve({ min: 1, max: 9, step: 1 }),
  ironed: statedCurve({ min: 1, max: 9, weights: [5, 1, 9, 1, 3] }),
};

/** A few large suppliers undercut many small ones, and have bids among those too. */
function crowdedLot(seed: number, bidCount: number, quantity: number): Lot {
  const random = seededRandom(seed);
  const lot: Lot = { auctionId: `t${seed}`, id: 'l', quantity, capMicros: 8e6, offers: [] };
  for (let at = 0; at < bidCount; at++) {
    const isLarge = at < 6;
    addOffer(lot, [], at, {
      bidder: `s${isLarge || at % 5 === 0 ? at % 4 : at}`,
      price: isLarge ? 1 + random() : 2 + randomIndex(random, 60) / 10,
      capacity: isLarge ? Math.ceil(quantity * (0.1 + 0.3 * random())) : 1 + randomIndex(random, 3),
    });
    lot.offers[at].qualityMicros = 1e5 * randomIndex(random, 4);
  }
  return lot;
}

/** Pairs each unit won with the rival unit that would replace it, and lets the two compete alone. */
function paidUnitByUnit(lot: Lot, rule: RankingRule, winners: Offer[]): number[] {
  const copyOf = (offers: Offer[], quantity: number): Lot => ({
    ...lot,
    quantity,
    offers: offers.map((offer) => ({ ...offer, capacity: 1 })),
  });
  const ranked = awardByRank(copyOf(lot.offers, Infinity), { ...rule, pays: 'bid' }).map(
    ({ bid }) => lot.offers[bid],
  );
  const spare = ranked.flatMap((offer) => Array<Offer>(offer.capacity - offer.quantity).fill(offer));
  const rivalsOf = new Map(
    winners.map(({ bidder }) => [bidder, spare.filter((unit) => unit.bidder !== bidder)]),
  );
  const payments = winners.toReversed().map((winner) => {
    const rivals = rivalsOf.get(winner.bidder)!.splice(0, winner.quantity);
    return rivals.reduce(
      (total, rival) => total + awardByRank(copyOf([winner, rival], 1), rule)[0].paymentMicros,
      (winner.quantity - rivals.length) * lot.capMicros,
    );
  });
  return payments.reverse();
}

test.each(Object.entries(CURVES))(
  'a winner of many rivals is paid the threshold of each unit: %s costs',
  (_, curve) => {
    for (let seed = 1; seed <= 12; seed++) {
      const rule: RankingRule = {
        curve,
        weighsQuality: true,
        pays: seed % 2 ? 'threshold' : 'capped-threshold',
      };
      const lot = crowdedLot(seed, 300, 150 * seed);
      const winners = awardByRank(lot, rule);
      for (const [at, expected] of paidUnitByUnit(lot, rule, winners).entries())
        // Each unit's price is rounded there, and only their sum here.
        expect(Math.abs(winners[at].paymentMicros - expected)).toBeLessThanOrEqual(
          winners[at].quantity / 2 + 1,
        );
    }
  },
);

test('the work for a winner does not grow with its rivals', () => {
  const rule: RankingRule = { curve: PLAIN_COST, weighsQuality: true, pays: 'capped-threshold' };
  let tranches = 0;
  const winners = awardByRank(crowdedLot(1, 10_000, 30_000), rule, () => tranches++);
  expect(tranches).toBeLessThan(50 * winners.length);
});
