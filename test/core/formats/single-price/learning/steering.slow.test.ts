import { describe, expect, test } from 'vitest';
import { type Rows, samplesOf } from '../../../../../bench/learning/bids.js';
import { catalogueOf, LIES, lying, outcomeOf } from '../../../../../bench/learning/catalogue.js';
import { COLUMN } from '../../../../../src/core/samples/table.js';
import { randomIndex, randomNormal, seededRandom, shuffled } from '../../../../../src/core/base/random.js';
import { modelOf, singleBand } from '../../../../../src/core/formats/single-price/model/model.js';
import { format, learn, MYERSON, reserveOf, revenueOn } from './support.js';

type Random = () => number;

function draw(count: number, seed: number, bidOf: (random: Random, bidder: number) => Rows[0], bidders = 20) {
  const random = seededRandom(seed);
  return Array.from({ length: count }, () =>
    shuffled([...Array(bidders).keys()], random)
      .slice(0, 2)
      .map((bidder): Rows[0] => ({ bidder: `b${bidder}`, ...bidOf(random, bidder) })),
  );
}

const lognormal = (random: Random, spread: number) => Math.exp(spread * randomNormal(random));
const nearOne = (random: Random) => ({ price: 0.5 + random() });
const bySignal = (random: Random) => {
  const signal = lognormal(random, 2);
  return { signal, price: signal * (0.5 + random()) };
};

describe('absurd bids', () => {
  test.each([
    ['prices near 1', nearOne],
    ['prices that follow the signal over many powers of ten', bySignal],
  ])('in 2% of rows cost under 2%: %s', async (_, bidOf) => {
    const [log, later] = [draw(2000, 1, bidOf), draw(10_000, 2, bidOf)];
    const honest = await revenueOn(later, (await learn(log)).served);
    for (const lie of [(price) => 3 * price, (price) => 100 * price, () => 9999, () => 4e9, () => 1e-6]) {
      const random = seededRandom(3);
      const spoiled = log.map((bids) =>
        bids.map((bid) => (random() < 0.02 ? { ...bid, price: lie(bid.price) } : bid)),
      );
      expect(await revenueOn(later, (await learn(spoiled)).served), String(lie)).toBeGreaterThan(
        0.98 * honest,
      );
    }
  });

  const absurd = (bidder: string) => ({ bidder, price: 9999 });
  const few = draw(2000, 1, nearOne, 4);
  test.each([
    ['one bidder of five, in every auction', few.map((bids) => [...bids, absurd('x')])],
    ['one giant auction', [...few, Array.from({ length: 1500 }, (_, at) => absurd(`x${at}`))]],
    ['the newest file', [...few, ...few.slice(0, 100).map(() => [absurd('b0'), absurd('b1')])]],
  ])('from %s do not set the reserve', async (_, log) => {
    const { model, notes } = await learn(log);
    expect(reserveOf(model, NaN)).toBeGreaterThan(0.6);
    expect(reserveOf(model, NaN)).toBeLessThan(0.9);
    expect(notes.bidsSetAside).toBeGreaterThanOrEqual(200);
  });

  const asTraffic = (log: Rows[]) => log.map((bids) => bids.map((bid) => ({ ...bid, [COLUMN.traffic]: 1 })));
  const scaled = (count: number, factor: number) =>
    draw(count, 5, (random) => ({ price: factor * (0.5 + random()) }));

  test.each([
    [100, 2],
    [600, 100],
  ])('in a file of %i auctions at %i times the prices do not overrule traffic', async (count, factor) => {
    const { model } = await learn([...asTraffic(few), ...scaled(count, factor)]);
    expect(reserveOf(model, NaN)).toBeCloseTo(0.75, 0.6);
  });

  test('are a real rise once the newest traffic has no others', async () => {
    const { served } = await learn(
      asTraffic([...draw(5000, 1, nearOne), ...scaled(150, 20)].map(([bid]) => [bid])),
    );
    expect(reserveOf(served, NaN)).toBeGreaterThan(10);
    expect(reserveOf(served, NaN)).toBeLessThan(18);
  });

  test('do not keep in service a reserve that they set', async () => {
    const log = few.map((bids, at) => (at % 100 === 0 ? [...bids, absurd('x')] : bids));
    const { served } = await learn(log, { after: { served: modelOf({ reserves: singleBand(9999e6) }) } });
    expect(reserveOf(served, NaN)).toBeLessThan(1);
  });

  test('are not seen in an honest heavy tail', async () => {
    const bidOf = (random: Random) => ({ price: lognormal(random, 1.5) });
    const later = draw(20_000, 2, bidOf);
    const { served, notes } = await learn(draw(3000, 1, bidOf));
    // The reserve is where the normal hazard equals the spread.
    const best = modelOf({ reserves: singleBand(Math.round(1e6 * Math.exp(1.5 * 0.97))) });
    expect(notes.bidsSetAside).toBeLessThan(12);
    expect(await revenueOn(later, served)).toBeGreaterThan(0.99 * (await revenueOn(later, best)));
  });
});

describe('one bidder of twenty', () => {
  /** What the liar makes when it goes back to bidding its values, which spares it the cost of the lie. */
  const profitOn = (auctions: Rows[], model: any) =>
    auctions.reduce((total, bids) => {
      const context = { settings: MYERSON, model, secret: '', nowMs: 0 };
      const [winner] = format.clear({ id: 'a', bids } as any, context).outcome.winners;
      const own = bids.find(({ bidder }) => bidder === 'b0');
      return winner?.bidder === 'b0' ? total + (own!.price as number) - winner.payment : total;
    }, 0);

  test('gains under 1% by the best of many lies, and the revenue from the others falls by under 2%', async () => {
    const bidOf = (random: Random) => ({ price: lognormal(random, 0.5) });
    const [log, later] = [draw(3000, 1, bidOf), draw(20_000, 2, bidOf)];
    const others = later.map((bids) => bids.filter(({ bidder }) => bidder !== 'b0'));
    const honest = (await learn(log)).served;
    const [profit, revenue] = [profitOn(later, honest), await revenueOn(others, honest)];
    const lies = [
      ...[0, 0.3, 0.6, 0.8, 0.95, 1.2, 2, 5].map((factor) => (price: number) => factor * price),
      ...[0.5, 0.65, 0.75, 1, 3, 9999].map((level) => () => level),
      ...[0.6, 0.7].map((cap) => (price: number) => Math.min(price, cap)),
    ];
    for (const [at, lie] of lies.entries()) {
      const { served } = await learn(lying(log, lie));
      expect(profitOn(later, served) / profit, `lie ${at}`).toBeLessThan(1.01);
      expect((await revenueOn(others, served)) / revenue, `lie ${at}`).toBeGreaterThan(0.98);
    }
  });

  const random = seededRandom(7);
  const products = Array.from({ length: 20 }, (_, seller) =>
    Array.from({ length: 4 }, () => {
      const price = Number(
        (seller === 0 ? 1.7 * lognormal(random, 0.05) : lognormal(random, 0.4)).toFixed(2),
      );
      return { price, signal: price * lognormal(random, 0.2) };
    }),
  );
  const catalogue = draw(2000, 1, (random, seller) => products[seller][randomIndex(random, 4)]);

  test('does not lower the reserves of its products by cutting their standing bids', async () => {
    const reservesOf = ({ model }: any) => products[0].map(({ signal }) => reserveOf(model, signal, 'b0'));
    const honest = await learn(catalogue);
    expect(honest.notes).toMatchObject({ standingBids: true, chosen: 'optimal auction' });
    for (const lie of [() => 0.7, (price) => 0.9 * price])
      expect(reservesOf(await learn(lying(catalogue, lie)))).toEqual(reservesOf(honest));
  });

  test('gains nothing by any lie in second price, and under the learned ranking little by a large one', async () => {
    const auctionsOf = catalogueOf(20, seededRandom(3));
    const [log, later] = [auctionsOf(600), auctionsOf(4000)];
    const outcomesAfter = async (bids: Rows[]) => {
      const { served: model } = await learn(bids);
      return ['myerson', 'second-price'].map((name) => {
        const context = { settings: { format: name, floor: 0 }, model, secret: '', nowMs: 0 };
        return outcomeOf(
          later,
          (own) => format.clear({ id: 'a', bids: own } as any, context).outcome.winners[0],
        );
      });
    };
    const [[, honest], [absent]] = [await outcomesAfter(log), await outcomesAfter(lying(log, () => 0))];
    for (const lie of LIES.slice(1)) {
      const [ranked, plain] = await outcomesAfter(lying(log, lie));
      expect(plain.profit, `bidding ${lie(1)}`).toBe(honest.profit);
      if (lie(1) < 1.5) continue;
      // Bidding far too high does no more than staying away.
      expect(ranked.profit / absent.profit, `bidding ${lie(1)}`).toBeLessThan(1.01);
      expect(ranked.revenue / absent.revenue, `bidding ${lie(1)}`).toBeGreaterThan(0.98);
    }
  });

  test('meets the same reserve as any other with the same signal', async () => {
    const { model } = await learn(catalogue);
    for (const signal of [NaN, 1, products[3][0].signal])
      expect(new Set(products.map((_, seller) => reserveOf(model, signal, `b${seller}`))).size).toBe(1);
  });

  test('is not priced by its own ad in a log that names no bidders', async () => {
    const log = draw(
      1500,
      1,
      (_, ad) => ({ bidder: undefined, price: products[ad >> 2][ad & 3].price, 'feature:ad': ad }),
      80,
    );
    expect(samplesOf(log).labels.get('bidder_id')?.values).toEqual([]);
    const { notes, model } = await learn(log);
    expect(notes.standingBids).toBe(true);
    expect(model.signalModel).toBeUndefined();
  });
});
