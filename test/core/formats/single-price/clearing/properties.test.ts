import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { seededRandom, shuffled } from '../../../../../src/core/base/random.js';
import { SampleBuilder } from '../../../../../src/core/samples/builder.js';
import { splitIntoAuctions } from '../../../../../src/core/samples/table.js';
import { addBidSamples } from '../../../../../src/core/formats/single-price/bid-log.js';
import { reserveToTellMicros } from '../../../../../src/core/formats/single-price/clearing/clear.js';
import { explainAuction } from '../../../../../src/core/formats/single-price/clearing/explain.js';
import {
  auctionsOf,
  NO_MODEL,
  replayAuctions,
} from '../../../../../src/core/formats/single-price/model/replay.js';
import { clear, RANKINGS } from './support.js';

const RUNS = Number(process.env.PROPERTY_RUNS ?? 1500);
const MICRO = 1e-6;
const maybe = <T>(value: fc.Arbitrary<T>) => fc.option(value, { nil: undefined, freq: 2 });
const whole = (min: number, max: number) => fc.integer({ min, max });
const price = fc.oneof(
  whole(0, 12),
  whole(0, 12e6).map((micros) => micros / 1e6),
);
const name = whole(0, 7).chain((n) => fc.constantFrom(`b${n}`, `i${n}`));

function markets({ ownBids = false, bestSet = maybe(fc.constant(true)) } = {}) {
  const bid = fc.record({
    price,
    owner: whole(0, 3),
    quality: maybe(fc.constantFrom(0.1, 0.3, 0.5, 2)),
    signal: maybe(fc.constantFrom(0.5, 1, 1.37, 3)),
    group: maybe(fc.constantFrom('x', 'y', 'constructor')),
    size: fc.constantFrom(0, 5, 10, 15, 15, 30, 7.25),
  });
  const shape = fc.oneof(
    fc.record({ slots: maybe(whole(1, 4)) }),
    fc.record({ positions: fc.constantFrom([1, 0.5], [0.9, 0.7, 0.7, 0.1], [0.3, 0.2, 0.1]) }),
  );
  const packing = fc.oneof(
    fc.record({ capacity: whole(0, 60) }),
    fc.record({ capacity: maybe(whole(0, 60)), conflicts: fc.array(fc.tuple(name, name), { maxLength: 8 }) }),
  );
  const common = fc.record({
    id: whole(0, 999).map(String),
    floor: maybe(whole(0, 4)),
    cost: maybe(fc.constantFrom(0, 0.3, 1)),
    winsPerBidder: maybe(whole(1, 3)),
    groupLimits: maybe(fc.record({ x: whole(0, 2), y: whole(1, 3) })),
  });
  const learned = fc.constantFrom(
    { settings: {}, model: undefined },
    { settings: { floor: 1 }, model: 'curve' },
    { settings: { maxReserve: 1.5 }, model: 'curve' },
    { settings: {}, model: 'softened' },
    { settings: { format: 'second-price' }, model: 'reserves' },
  );
  return fc
    .tuple(fc.array(bid, { maxLength: 8, size: 'max' }), common, shape, packing, bestSet, learned)
    .map(([bids, fields, slots, limits, packs, { settings, model }]) => ({
      auction: {
        ...fields,
        ...slots,
        ...(packs && limits),
        bids: bids.map(({ owner, ...rest }, n) => ({
          ...rest,
          id: `i${n}`,
          bidder: `b${ownBids ? owner : n}`,
        })),
      } as any,
      settings: settings as any,
      model,
    }));
}

type Market = ReturnType<typeof markets> extends fc.Arbitrary<infer Value> ? Value : never;

const holds = (arbitrary: fc.Arbitrary<Market>, test: (market: Market) => void) =>
  fc.assert(fc.property(arbitrary, test), { seed: 7, numRuns: RUNS });
const run = ({ auction, settings, model }: Market, bids = auction.bids) =>
  clear({ ...auction, bids }, settings, model);

/** The click weight that a bid would get at another price. */
function clicksAt(market: Market, id: string, micros: number): number {
  const bids = market.auction.bids.map((bid) => (bid.id === id ? { ...bid, price: micros / 1e6 } : bid));
  const slot = run(market, bids).winners.findIndex(({ bid }) => bid === id);
  return slot < 0 ? 0 : (market.auction.positions?.[slot] ?? 1);
}

/** The area under a rising step function of whole micros, from 0 to `high`. */
function area(clicks: (micros: number) => number, low: number, high: number, atLow: number, atHigh: number) {
  if (atLow === atHigh || high - low <= 1) return atLow * (high - low);
  const middle = Math.floor((low + high) / 2);
  const atMiddle = clicks(middle);
  return area(clicks, low, middle, atLow, atMiddle) + area(clicks, middle, high, atMiddle, atHigh);
}

function isFeasible(auction, set): boolean {
  const count = (test) => set.filter(test).length;
  const named = (bid, label) => bid.bidder === label || bid.id === label;
  const unlimited = auction.capacity !== undefined || auction.conflicts !== undefined;
  return (
    set.length <= (auction.positions?.length ?? auction.slots ?? (unlimited ? Infinity : 1)) &&
    set.reduce((total, { size }) => total + size, 0) <= (auction.capacity ?? Infinity) &&
    set.every((bid) => count(({ bidder }) => bidder === bid.bidder) <= (auction.winsPerBidder ?? 1)) &&
    Object.entries<number>(auction.groupLimits ?? {}).every(
      ([key, most]) => count((b) => b.group === key) <= most,
    ) &&
    !(auction.conflicts ?? []).some(([one, other]) =>
      set.some((a) => named(a, one) && set.some((b) => b !== a && named(b, other))),
    )
  );
}

/** The bids that may win, with their weights worked out from the rules, best first. */
function weighed({ auction, settings, model }: Market) {
  return auction.bids
    .flatMap((bid) => {
      const micros = Math.round(bid.price * 1e6);
      const rule = model && RANKINGS[model].ruleFor(bid.signal ?? NaN, bid.bidder);
      if (bid.price < Math.max(auction.floor ?? 0, settings.floor ?? 0)) return [];
      if (rule && micros < rule.reserveMicros) return [];
      const weight = (bid.quality ?? 1) * (rule ? rule.score(micros) : micros) - (auction.cost ?? 0) * 1e6;
      return weight < -1e-6 ? [] : [{ ...bid, weight }];
    })
    .sort((one, other) => other.weight - one.weight);
}

const worth = ({ positions }, set) =>
  set.reduce((total, { weight }, slot) => total + weight * (positions?.[slot] ?? 1), 0);

describe('any auction', () => {
  it('has feasible winners, who pay from their reserve to their bid', () =>
    holds(markets({ ownBids: true }), (market) => {
      const cleared = run(market);
      const { bids } = explainAuction(cleared);
      expect(
        isFeasible(
          market.auction,
          cleared.trace.won.map((index) => market.auction.bids[index]),
        ),
      ).toBe(true);
      for (const fate of bids.filter(({ won }) => won)) {
        expect(fate.payment).toBeLessThanOrEqual(fate.price);
        expect(fate.payment).toBeGreaterThanOrEqual(Math.max(fate.reserve, market.auction.floor ?? 0));
      }
    }));

  it('does not depend on the order of its bids', () =>
    holds(markets({ ownBids: true }), (market) => {
      const reordered = shuffled(market.auction.bids, seededRandom(Number(market.auction.id)));
      expect(run(market, reordered).winners).toEqual(run(market).winners);
    }));

  it('never gives a higher bid fewer clicks', () =>
    holds(markets({ ownBids: true }), (market) => {
      const clicks = [0, 1, 2, 2.5, 4, 5, 6, 7, 8, 11, 30].map((bid) => clicksAt(market, 'i0', bid * 1e6));
      expect(clicks).toEqual(clicks.toSorted((one, other) => one - other));
    }));

  it('charges the payment that makes the truth a best bid', () =>
    holds(markets(), (market) => {
      const { winners } = run(market);
      const slot = Number(market.auction.id) % winners.length;
      if (!winners[slot]) return;
      const { bid, payment } = winners[slot];
      const micros = Math.round(market.auction.bids.find(({ id }) => id === bid).price * 1e6);
      const clicks = (at: number) => clicksAt(market, bid, at);
      const threshold = (micros - area(clicks, 0, micros, clicks(0), clicks(micros)) / clicks(micros)) / 1e6;
      expect(Math.abs(payment - threshold)).toBeLessThan(1.6 * MICRO);
    }));

  it("never lets a bidder's losing bids set its price", () =>
    holds(markets({ ownBids: true }), (market) => {
      // Which of two equally good sets wins may depend on the bids that are there.
      const distinct = market.auction.bids.map((bid, n) => ({ ...bid, price: bid.price + 2 ** n / 1e4 }));
      const plain = { ...market, model: undefined };
      const { winners } = run(plain, distinct);
      const own = winners.filter(({ bidder }) => bidder === 'b0');
      const kept = distinct.filter(({ id, bidder }) => bidder !== 'b0' || own.some(({ bid }) => bid === id));
      expect(run(plain, kept).winners.filter(({ bidder }) => bidder === 'b0')).toEqual(own);
    }));
});

function variedMarkets() {
  const deal = fc.record({ pricing: fc.constantFrom('second-price', 'fixed-price'), floor: price });
  return fc
    .tuple(markets({ ownBids: true }), maybe(fc.constantFrom(0.01, 0.7)), maybe(deal))
    .map(([{ auction, settings, model }, priceStep, terms]) => ({
      auction: { ...auction, bids: auction.bids.map((bid, n) => (n === 2 ? { ...bid, ...terms } : bid)) },
      settings: { ...settings, priceStep },
      model,
    }));
}

it('gives a loser the price from which it would have won, as bisection finds it', () => {
  holds(variedMarkets(), (market) => {
    const learned = market.model ? { ranking: RANKINGS[market.model] } : null;
    const losers = explainAuction(run(market), learned).bids.filter(({ won }) => !won);
    if (losers.length === 0) return;
    const { bid, minToWin } = losers[Number(market.auction.id) % losers.length];
    let [losing, winning] = [-1, 2 ** 34];
    if (clicksAt(market, bid!, winning) === 0) {
      expect(minToWin).toBeUndefined();
      return;
    }
    while (winning - losing > 1) {
      const middle = Math.floor((losing + winning) / 2);
      if (clicksAt(market, bid!, middle) > 0) winning = middle;
      else losing = middle;
    }
    // A price that only ties is the threshold, whoever wins the tie.
    expect([0, Math.round(1e6 * (market.settings.priceStep ?? MICRO))]).toContain(
      winning - Math.round(1e6 * minToWin!),
    );
  });
});

describe('an explanation in detail', () => {
  const fatesIn = (market: Market) =>
    explainAuction(run(market), market.model ? { ranking: RANKINGS[market.model] } : null, true).bids;
  /** Some of the bids, in an auction with one slot and no other limit. */
  const duel = ({ auction: { id, floor, cost }, ...market }: Market, bids: object[]) =>
    run({ ...market, auction: { id, floor, cost, bids } }).winners[0];

  it('gives each loser a price that wins when it is cleared again, where one step less loses', () =>
    holds(variedMarkets(), (market) => {
      const step = Math.round(1e6 * (market.settings.priceStep ?? MICRO));
      for (const { bid, winsFrom } of fatesIn(market).filter(({ won }) => !won)) {
        expect(winsFrom).toBeDefined();
        const micros = winsFrom === null ? 2 ** 34 : Math.round(1e6 * winsFrom!);
        expect(clicksAt(market, bid!, micros) > 0).toBe(winsFrom !== null);
        if (micros > 0) expect(clicksAt(market, bid!, micros - step)).toBe(0);
      }
    }));

  it('names a rival that beats the loser, and the one thing that it does so on', () => {
    const seen = new Set();
    holds(markets({ ownBids: true }), (market) => {
      const { bids } = market.auction;
      for (const [place, { cause, lostTo }] of fatesIn(market).entries()) {
        seen.add(cause);
        if (!['price', 'quality', 'ranking', 'tie'].includes(cause!)) continue;
        const pair = [bids[place], bids[lostTo!]];
        const [loser, rival] = pair;
        const bare = { ...market, model: undefined, auction: { id: market.auction.id } };
        const worth = ({ price, quality = 1 }) => Math.round(price * quality * 1e9);
        if (cause !== 'tie') expect(duel(market, pair)?.bid).not.toBe(loser.id);
        if (cause === 'price') expect(rival.price).toBeGreaterThan(loser.price);
        if (cause === 'price' || cause === 'quality') expect(duel(bare, pair).bid).toBe(rival.id);
        if (cause === 'quality') expect(rival.price).toBeLessThanOrEqual(loser.price);
        if (cause === 'ranking')
          expect([market.model, worth(loser) >= worth(rival)]).toEqual(['curve', true]);
        if (cause === 'tie' && !market.model) expect(worth(loser)).toBe(worth(rival));
      }
    });
    expect([...seen]).toEqual(expect.arrayContaining(['price', 'quality', 'ranking', 'tie', 'group-limit']));
  });

  it('gives the parts of each price, which add up to it and come from the bids named', () =>
    holds(markets(), (market) => {
      const { bids } = market.auction;
      const fates = fatesIn(market);
      for (const [slot, { bid, payment }] of run(market).winners.entries()) {
        const place = bids.findIndex(({ id }) => id === bid);
        const { position, priceParts } = fates[place];
        expect(position).toBe(slot + 1);
        expect(priceParts!.reduce((total, { price, share }) => total + price * share, 0)).toBeCloseTo(
          payment,
          5,
        );
        for (const { setBy, rivals, price } of priceParts!) {
          if (setBy === 'rival') expect(duel(market, [bids[place], bids[rivals![0]]]).payment).toBe(price);
          if (setBy !== 'best-set') continue;
          const without = run(market, bids.toSpliced(place, 1)).winners;
          const placesOf = without.map((winner) => bids.findIndex(({ id }) => id === winner.bid));
          expect(rivals).toEqual(placesOf.filter((other) => !fates[other].won));
        }
      }
    }));
});

describe('with a price step', () => {
  const stepped = (options = {}) =>
    fc
      .tuple(markets(options), fc.constantFrom(0.25, 0.7, 1), fc.array(maybe(deal), { minLength: 8 }))
      .map(([{ auction, settings, model }, priceStep, deals]) => ({
        auction: { ...auction, bids: auction.bids.map((bid, n) => ({ ...bid, ...(n % 2 && deals[n]) })) },
        settings: { ...settings, priceStep },
        model,
      }));
  const deal = fc.record({ pricing: fc.constantFrom('second-price', 'fixed-price'), floor: price });
  const toMicros = (amount: number) => Math.round(amount * 1e6);

  it('puts every payment, floor, reserve and price to beat on the step', () =>
    holds(stepped({ ownBids: true }), (market) => {
      for (const pricing of [undefined, 'first-price']) {
        const { bids } = explainAuction(run({ ...market, auction: { ...market.auction, pricing } }));
        for (const [n, { payment, floor, reserve, minToWin, won }] of bids.entries()) {
          const amounts = [payment ?? 0, floor, reserve, minToWin ?? 0];
          expect(amounts.filter((amount) => toMicros(amount) % toMicros(market.settings.priceStep))).toEqual(
            [],
          );
          if (!won) continue;
          const bid = market.auction.bids[n];
          expect(payment).toBeLessThanOrEqual(bid.price);
          expect(payment).toBeGreaterThanOrEqual(Math.max(reserve, bid.floor ?? market.auction.floor ?? 0));
        }
      }
    }));

  it('counts a bid between steps as the step below', () =>
    holds(stepped(), (market) => {
      const cleared = run(market);
      const fates = explainAuction(cleared).bids;
      const counted = market.auction.bids.map((bid, n) => ({
        ...bid,
        price: fates[n].countedAs ?? bid.price,
      }));
      const step = toMicros(market.settings.priceStep);
      expect(counted.map((bid) => toMicros(bid.price))).toEqual(
        market.auction.bids.map((bid) => toMicros(bid.price) - (toMicros(bid.price) % step)),
      );
      expect(run(market, counted).winners).toEqual(cleared.winners);
    }));

  it('leaves no value on the step a better bid, or with positions none better by a step', () =>
    holds(stepped(), (market) => {
      const { auction, settings } = market;
      const bidder = Number(auction.id) % auction.bids.length;
      if (!auction.bids[bidder]) return;
      const prices = Array.from({ length: 14 / settings.priceStep }, (_, n) => n * settings.priceStep);
      const menu = prices.map((price) => {
        const { winners } = run(market, auction.bids.with(bidder, { ...auction.bids[bidder], price }));
        const slot = winners.findIndex(({ bid }) => bid === `i${bidder}`);
        return {
          clicks: slot < 0 ? 0 : (auction.positions?.[slot] ?? 1),
          payment: winners[slot]?.payment ?? 0,
        };
      });
      const regrets = prices.map((value, n) => {
        const gains = menu.map(({ clicks, payment }) => clicks * (value - payment));
        return Math.max(...gains) - gains[n];
      });
      expect(Math.max(...regrets)).toBeLessThan(
        auction.positions ? settings.priceStep * auction.positions[0] : 1e-9,
      );
    }));

  it('charges the mean of the thresholds on average, where that lies between steps', () => {
    const bids = [20, 10, 2].map((price, n) => ({ bidder: `b${n}`, price }));
    const payments = Array.from(
      { length: 10_000 },
      (_, n) => clear({ id: `a${n}`, bids, positions: [1, 0.9] }, { priceStep: 1 }).winners[0].payment,
    );
    expect(new Set(payments)).toEqual(new Set([2, 3]));
    // 0.9 × 2 + 0.1 × 10, within four standard errors.
    expect(Math.abs(payments.reduce((all, one) => all + one) / 10_000 - 2.8)).toBeLessThan(0.016);
  });

  it('rounds a click price up to cents', () => {
    const bids = [
      { bidder: 'a', price: 0.8, quality: 0.093 },
      { bidder: 'b', price: 0.64, quality: 0.05 },
    ];
    const paid = [{}, { priceStep: 0.01 }].map((settings) => clear({ bids }, settings).winners[0].payment);
    expect(paid).toEqual([0.344087, 0.35]);
  });

  it('tells the lowest price at which a sole bid wins', () =>
    holds(
      stepped({ bestSet: fc.constant(undefined) }),
      ({ auction: { id, floor, cost }, settings, model }) => {
        const auction = { id, floor, cost, signal: 1.37 };
        const inForce = { format: 'myerson', floor: 0, ...settings };
        const told = reserveToTellMicros(auction, 'b', inForce, model ? { ranking: RANKINGS[model] } : null);
        const paidAt = (micros) =>
          clear({ ...auction, bids: [{ bidder: 'b', price: micros / 1e6 }] }, settings, model).trace.paid;
        expect(paidAt(told)).toEqual([told]);
        if (told > 0) expect(paidAt(told - 1)).toEqual([]);
      },
    ));
});

describe('against brute force', () => {
  it('capacity and conflicts give the best set', () =>
    holds(markets({ ownBids: true, bestSet: fc.constant(true) }), (market) => {
      fc.pre(market.settings.maxReserve === undefined);
      const bids = weighed(market);
      const sets = Array.from({ length: 2 ** bids.length }, (_, mask) =>
        bids.filter((_, n) => (mask >> n) & 1),
      );
      const feasible = sets.filter((set) => isFeasible(market.auction, set));
      const won = run(market).winners.map(({ bid }) => bids.find(({ id }) => id === bid));
      expect(worth(market.auction, won)).toBeCloseTo(
        Math.max(...feasible.map((set) => worth(market.auction, set))),
        2,
      );
    }));

  it('the other limits take bids by rank', () =>
    holds(markets({ ownBids: true, bestSet: fc.constant(undefined) }), (market) => {
      const bids = weighed(market);
      fc.pre(market.settings.maxReserve === undefined && market.model !== 'reserves');
      fc.pre(bids.every(({ weight }, n) => n === 0 || bids[n - 1].weight - weight > 1e-3));
      const taken = bids.reduce(
        (set, bid) => (isFeasible(market.auction, [...set, bid]) ? [...set, bid] : set),
        [],
      );
      expect(run(market).winners.map(({ bid }) => bid)).toEqual(taken.map(({ id }) => id));
    }));
});

it('finds the same payments as brute force when the search runs long enough to need its tight bounds', () => {
  const random = seededRandom(11);
  const upTo = (count: number) => Math.floor(count * random());
  for (let trial = 0; trial < 6; trial++) {
    // Four separate markets of twelve bids, which brute force can solve one at a time, joined by one capacity.
    const parts = [0, 1, 2, 3].map((part) => ({
      bids: Array.from({ length: 12 }, (_, n) => {
        const size = 1 + upTo(9);
        return {
          id: `${part}.${n}`,
          bidder: `${part}/${upTo(8)}`,
          group: `${part}/${upTo(2)}`,
          size,
          price: 5 * size + upTo(9),
        };
      }),
      conflicts: Array.from({ length: 14 }, () => [`${part}.${upTo(12)}`, `${part}.${upTo(12)}`]),
    }));
    const groupLimits = Object.fromEntries(parts.flatMap(({ bids }) => bids.map(({ group }) => [group, 2])));
    const capacity = 70;
    const setsOf = parts.map(({ bids, conflicts }) =>
      bids.reduce(
        (sets, bid) => [
          ...sets,
          ...sets.map((set) => [...set, bid]).filter((set) => isFeasible({ conflicts, groupLimits }, set)),
        ],
        [[]] as any[][],
      ),
    );
    const total = (set, field) => set.reduce((all, bid) => all + bid[field], 0);
    const bestWithout = (bidder?: string) =>
      setsOf.reduce(
        (best, sets) => {
          const next = [...best];
          for (const set of sets.filter((some) => some.every((bid) => bid.bidder !== bidder))) {
            const [size, value] = [total(set, 'size'), total(set, 'price')];
            for (let room = size; room <= capacity; room++)
              next[room] = Math.max(next[room], best[room - size] + value);
          }
          return next;
        },
        Array(capacity + 1).fill(0),
      )[capacity];
    const [bids, conflicts] = [parts.flatMap((part) => part.bids), parts.flatMap((part) => part.conflicts)];
    const { winners, trace } = clear({ bids, conflicts, groupLimits, capacity });
    const won = trace.won.map((index) => bids[index]);
    const best = bestWithout();
    expect(total(won, 'price')).toBe(best);
    expect(winners.map(({ payment }) => payment)).toEqual(
      won.map(({ bidder, price }) => price - best + bestWithout(bidder)),
    );
  }
});

it('replays a stored auction to the gain that it had', () =>
  holds(markets({ ownBids: true, bestSet: fc.constant(undefined) }), (market) => {
    // A replay has ids of its own, so ties may fall otherwise. Here no bid has the rank of another.
    const bids = market.auction.bids.map((bid, n) => ({
      ...bid,
      quality: 1 + n / 97,
      price: bid.price + 0.01,
      seat: `s${n % 2}`,
    }));
    const cleared = run(market, bids);
    const builder = new SampleBuilder();
    addBidSamples({ ...cleared, holdout: false, quotedReserveMicros: null }, builder, (bidder) => {
      builder.addRow();
      builder.setNumber('auction_id', 1);
      builder.setLabel('bidder_id', bidder);
    });
    const auctions = auctionsOf(splitIntoAuctions(builder.finish()));
    const { gains } = replayAuctions(
      auctions,
      market.model ? RANKINGS[market.model] : NO_MODEL,
      cleared.settings,
    );
    expect([...gains]).toEqual([cleared.gainMicros]);
  }));
