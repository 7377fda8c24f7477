import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { commitmentTo, periodAt, verifyDraw } from '../../../../src/core/formats/bundles/mechanisms/draw.js';
import { bundlesFormat } from '../../../../src/core/formats/bundles/format.js';
import { languageOf } from '../../../../src/core/formats/bundles/mechanisms/language.js';
import { allocationsOf } from '../../../../src/core/formats/bundles/mechanisms/lottery.js';
import { truthfulModel } from '../../../../src/core/formats/bundles/mechanisms/model.js';
import { buildTrellis } from '../../../../src/core/formats/bundles/mechanisms/trellis.js';
import { toMicros } from '../../../../src/core/base/money.js';
import { randomIndex, seededRandom } from '../../../../src/core/base/random.js';
import { checkerFor } from '../../../../src/core/base/schema.js';
import { learn, market, samplesOf, serve } from './support.js';

const MARKETS = [
  market(2, 3),
  market(3, 2, { valuation: 'unit-demand' }),
  market(2, 3, { valuation: 'unit-demand' }),
  market(3, 3, { valuation: 'combinatorial' }),
  market(3, 3, { valuation: 'combinatorial', bundles: ['a+b', 'c+b', 'a+c', 'a'] }),
];
const RUNS = { seed: 7, numRuns: 250 };
const anyCase = fc.tuple(fc.constantFrom(...MARKETS), fc.integer());

/** Few distinct values, so that ties are common. */
function randomAuction(settings, random, unit = 0.25, bidders = 1 + randomIndex(random, settings.bidders)) {
  const values = () =>
    Object.fromEntries(languageOf(settings).entries.map(({ name }) => [name, randomIndex(random, 5) * unit]));
  const bids = Array.from({ length: bidders }, (_, at) => ({ bidder: `bidder-${at}`, values: values() }));
  return { id: `a-${random()}`, floor: random() < 0.5 ? 0 : randomIndex(random, 3) * unit, bids };
}

function randomAffine(settings, random, unitMicros) {
  const language = languageOf(settings);
  const entries = language.entries.map((_, entry) => entry);
  const tallies = settings.items.map(() => randomIndex(random, 2));
  const amount = () => (randomIndex(random, 9) - 2) * unitMicros;
  const boosts = Object.fromEntries(
    buildTrellis(language, entries, tallies).patterns.map((key) => [key, amount()]),
  );
  const group = {
    entries,
    tallies,
    boosts,
    weights: [3, 7],
    prices: [entries.map(amount), entries.map(amount)],
  };
  return truthfulModel({
    mechanism: 'affine-maximiser',
    market: language.shape,
    kinds: [['bidder-0']],
    groups: [group],
  });
}

function valueMicros(settings, values, items) {
  const names = settings.valuation === 'additive' ? items : [items.join('+')];
  return names.reduce((total, name) => total + toMicros(values[name] ?? 0), 0);
}

function utilityMicros(settings, winners, { bidder, values }) {
  const won = winners.find((winner) => winner.bidder === bidder);
  return won ? valueMicros(settings, values, won.items) - toMicros(won.payment) : 0;
}

function expectSound(settings, request, winners) {
  const sold = winners.flatMap(({ items }) => items);
  expect(new Set(sold).size).toBe(sold.length);
  expect(new Set(winners.map(({ bidder }) => bidder)).size).toBe(winners.length);
  for (const { items, payment } of winners)
    expect(toMicros(payment)).toBeGreaterThanOrEqual(items.length * toMicros(request.floor));
  for (const bid of request.bids) expect(utilityMicros(settings, winners, bid)).toBeGreaterThanOrEqual(0);
}

async function expectTruthful(settings, model, random, unit = 0.25) {
  const request = randomAuction(settings, random, unit);
  const { outcome } = await serve(settings, model, request);
  expectSound(settings, request, outcome.winners);
  expect((await serve(settings, model, { ...request, bids: request.bids.toReversed() })).outcome).toEqual(
    outcome,
  );
  for (let tried = 0; tried < 8; tried++) {
    const at = randomIndex(random, request.bids.length);
    const lie = {
      ...request.bids[at],
      values: randomAuction(settings, random, unit * (tried % 2 ? 1 : 0.7)).bids[0].values,
    };
    const { winners } = (await serve(settings, model, { ...request, bids: request.bids.with(at, lie) }))
      .outcome;
    expect(utilityMicros(settings, winners, request.bids[at])).toBeLessThanOrEqual(
      utilityMicros(settings, outcome.winners, request.bids[at]),
    );
  }
}

/** The most that bids exceed the floor by, over every way to hand out the items. */
function bestSurplus(settings, bids, floorMicros) {
  let best = 0;
  for (let code = 0; code < (bids.length + 1) ** settings.items.length; code++) {
    const ownerOf = (item) => Math.floor(code / (bids.length + 1) ** item) % (bids.length + 1);
    const surpluses = bids.map(({ values }, at) => {
      const items = settings.items.filter((_, item) => ownerOf(item) === at);
      return valueMicros(settings, values, items) - floorMicros * items.length;
    });
    best = Math.max(
      best,
      surpluses.reduce((total, surplus) => total + surplus, 0),
    );
  }
  return best;
}

describe('exactly truthful mechanisms', () => {
  it('VCG leaves each bidder what it adds to the best allocation', () =>
    fc.assert(
      fc.asyncProperty(anyCase, async ([settings, seed]) => {
        const request = randomAuction(settings, seededRandom(seed));
        const { outcome } = await serve(settings, null, request);
        const [floorMicros, { bids }] = [toMicros(request.floor), request];
        expectSound(settings, request, outcome.winners);
        expect(outcome.lottery).toEqual([{ probability: 1, winners: outcome.winners }]);
        for (const [at, bid] of bids.entries()) {
          expect(utilityMicros(settings, outcome.winners, bid)).toBe(
            bestSurplus(settings, bids, floorMicros) -
              bestSurplus(settings, bids.toSpliced(at, 1), floorMicros),
          );
        }
      }),
      RUNS,
    ));

  it.each([0.000001, 0.25, 300_000_000.000001])(
    'no lie gains a micro from any affine maximiser, in steps of %d',
    (unit) =>
      fc.assert(
        fc.asyncProperty(anyCase, ([settings, seed]) => {
          const random = seededRandom(seed);
          return expectTruthful(settings, randomAffine(settings, random, toMicros(unit)), random, unit);
        }),
        RUNS,
      ),
  );

  it.each(['item-myerson', 'bundle-myerson'])('no lie gains a micro from %s', async (learner) => {
    const random = seededRandom(1);
    for (const settings of MARKETS) {
      const unlike = (draw, seat) => languageOf(settings).entries.map(() => draw() / (1 + seat));
      const { model } = await learn(settings, samplesOf(settings, 200, 1, unlike), learner);
      for (let run = 0; run < 80; run++) await expectTruthful(settings, model, random);
    }
  });

  it('prices the largest amounts to the micro', async () => {
    const bids = [
      { bidder: 'x', values: { a: 3_999_999_999.999999 } },
      { bidder: 'y', values: { b: 3_999_999_999.999997 } },
      { bidder: 'z', values: { 'c+a': 3_999_999_999.999993, c: 3_999_999_999.999991 } },
    ];
    const { winners } = (await serve(MARKETS[3], null, { id: 'a', bids })).outcome;
    expect(winners.map(({ payment }) => payment)).toEqual([0.000002, 0, 0]);
  });

  it('clears thirty items when the bundles on offer are few', async () => {
    const items = Array.from({ length: 30 }, (_, at) => `lot ${at}`);
    const [west, east, all] = [items.slice(0, 15), items.slice(15), items].map((part) => part.join('+'));
    const settings = market(50, 1, { items, valuation: 'combinatorial', bundles: [west, east, all] });
    const bids = [{ [west]: 5 }, { [east]: 6 }, { [all]: 9 }].map((values, at) => ({
      bidder: `${at}`,
      values,
    }));
    const { winners } = (await serve(settings, null, { id: 'a', bids })).outcome;
    expect(winners.map(({ payment }) => payment)).toEqual([3, 4]);
  });

  it("sells no item below the seller's cost, and counts only the profit as gain", async () => {
    const settings = market(3, 3, { floor: 0.1 });
    const request = checkerFor(bundlesFormat.requestSchema)({
      id: 'a',
      cost: 0.4,
      signal: 2,
      features: { day: 'monday' },
      bids: [
        { bidder: 'x', values: { a: 0.9, b: 0.5 }, signal: 1, features: { age: 30 } },
        { bidder: 'y', values: { a: 0.6 } },
        { bidder: 'z', values: { c: 0.3 } },
      ],
    });
    const clearing = await serve(settings, null, request);
    expect(clearing).toMatchObject({
      outcome: { winners: [{ bidder: 'x', items: ['a', 'b'], payment: 1 }] },
      gainMicros: 200_000,
      signal: 2,
    });
    const { bids } = bundlesFormat.explain({ request, settings, trace: clearing.trace });
    expect(bids.map(({ reason }) => reason)).toEqual(['won', 'outbid', 'below-cost']);
  });

  it('sells to a bid that equals the floor, and shares ties out by the auction id', async () => {
    const bids = ['x', 'y'].map((bidder) => ({ bidder, values: { a: 0.5, b: 0.49 } }));
    let winsOfX = 0;
    for (let id = 0; id < 200; id++) {
      const { winners } = (await serve(market(2, 2), null, { id: `a-${id}`, floor: 0.5, bids })).outcome;
      expect(winners).toMatchObject([{ items: ['a'], payment: 0.5 }]);
      if (winners[0].bidder === 'x') winsOfX++;
    }
    expect(Math.abs(winsOfX - 100)).toBeLessThan(25);
  });
});

describe('lotteries', () => {
  const networkOf = (settings, chances, paidShares) => ({
    name: 'network',
    language: languageOf(settings),
    network: {
      namedSeats: ['bidder-0', 'bidder-1', 'bidder-2'].slice(0, settings.bidders),
      run: async () => ({ chances: Float32Array.from(chances), paidShares: Float32Array.from(paidShares) }),
    },
  });
  const sizeOf = (settings) =>
    settings.valuation === 'combinatorial'
      ? allocationsOf(languageOf(settings)).length
      : settings.bidders * settings.items.length;

  it('are feasible, add up to 1 and cost no bidder more than its bid, whatever a network says', () =>
    fc.assert(
      fc.asyncProperty(anyCase, async ([settings, seed]) => {
        const random = seededRandom(seed);
        const wild = () => [NaN, -1, 2, random(), random() / 4, random() / 40][randomIndex(random, 6)];
        const model = networkOf(settings, Array.from({ length: sizeOf(settings) }, wild), [
          wild(),
          wild(),
          wild(),
        ]);
        const request = randomAuction(settings, random);
        const { lottery, winners } = (await serve(settings, model, request)).outcome;
        expect(lottery.reduce((total, { probability }) => total + probability, 0)).toBe(1);
        expect(lottery.map((ticket) => ticket.winners)).toContain(winners);
        for (const ticket of lottery) expectSound(settings, request, ticket.winners);
      }),
      RUNS,
    ));

  it.each(MARKETS)('pay a bidder what an audit takes them to: $valuation', async (settings) => {
    const random = seededRandom(3);
    const chances = Array.from({ length: sizeOf(settings) }, () => (1.9 * random()) / sizeOf(settings));
    const model = networkOf(settings, chances, [0.3, 0.6, 0.9]);
    const samples = samplesOf(settings, 1, 1);
    const { entries } = languageOf(settings);
    const bids = Array.from({ length: settings.bidders }, (_, seat) => ({
      bidder: `bidder-${seat}`,
      values: Object.fromEntries(entries.map(({ name }) => [name, samples.numbers.get(name)![seat] / 1e6])),
    }));
    const floored = { ...settings, floor: 0.1 };
    const { lottery } = (await serve(floored, model, { id: 'a', bids })).outcome;
    const game = await bundlesFormat.game(samples, floored, model);
    const only = Uint32Array.of(0);
    const trial = { values: game.values, count: 1, auctions: only, seats: only, reports: game.values };
    const served = lottery.reduce(
      (total, one) => total + one.probability * utilityMicros(settings, one.winners, bids[0]),
      0,
    );
    expect(served).toBeGreaterThan(0);
    expect((await game.utilities(trial))[0]).toBeCloseTo(served, 4);
  });

  const settings = market(2, 2, { valuation: 'unit-demand' });
  const model = networkOf(settings, [0.5, 0.25, 0.125, 0.625], [0.5, 0.5]);
  const bids = [0, 1].map((at) => ({ bidder: `bidder-${at}`, values: { a: 1, b: 2 } }));

  it('keep the marginals, and are drawn as often as they say', async () => {
    const holds = (winners) => winners.some(({ bidder, items }) => bidder === 'bidder-1' && items[0] === 'b');
    const { lottery } = (await serve(settings, model, { id: 'a', bids })).outcome;
    expect(lottery.reduce((total, one) => total + (holds(one.winners) ? one.probability : 0), 0)).toBe(0.625);
    let drawn = 0;
    for (let id = 0; id < 2000; id++)
      if (holds((await serve(settings, model, { id: `${id}`, bids })).outcome.winners)) drawn++;
    expect(drawn / 2000).toBeCloseTo(0.625, 1);
  });

  it('can be verified once the period is over, and not after tampering', async () => {
    const nowMs = 1_800_000_123_000;
    const answer = { id: 'a', ...(await serve(settings, model, { id: 'a', bids }, { nowMs })).outcome };
    const before = commitmentTo('secret', periodAt(nowMs - 3_600_000, 3600, 1), nowMs - 3_600_000);
    expect(answer.draw).toEqual({ period: before.period, commitment: before.hash });
    expect(commitmentTo('secret', before.period, before.endsAtMs - 1).seed).toBeNull();
    const { seed } = commitmentTo('secret', before.period, nowMs + 3_700_000);
    const drawn = verifyDraw(answer, { hash: before.hash, seed });
    expect(answer.lottery[drawn].winners).toBe(answer.winners);
    const { winners } = answer.lottery[(drawn + 1) % answer.lottery.length];
    expect(() => verifyDraw({ ...answer, winners }, { hash: before.hash, seed })).toThrow(
      'not those of the auction',
    );
    expect(() => verifyDraw(answer, { hash: before.hash, seed: '00' })).toThrow(
      'does not match the commitment',
    );
  });
});

describe('refusals', () => {
  const bid = (bidder, values = { a: 1 }) => ({ bidder, values });
  it.each([
    [[bid('x'), bid('y'), bid('z')], 'bidders setting is 2'],
    [[bid('x'), bid('x')], 'bids[1].bidder has already bid'],
    [[bid('x', { 'a+b': 1 })], 'values.a+b is not an item of this additive market'],
    [[bid('x', JSON.parse('{"__proto__": 1}'))], 'values.__proto__ is not an item'],
    [[bid('x', { a: 4e9, b: 1 })], 'add up to more than'],
  ])('name what is wrong with the bids %#', (bids, message) =>
    expect(serve(market(2, 2), null, { id: 'a', bids })).rejects.toThrow(message),
  );

  it.each([
    [{ items: ['a b', 'A_B'] }, 'repeats an item'],
    [{ items: ['a+b'] }, 'must not hold "+"'],
    [{ items: ['Auction ID'] }, 'another column'],
    [{ bundles: ['a'] }, 'only for the combinatorial'],
    [{ valuation: 'combinatorial', bundles: ['a+z'] }, 'bundles[0] must be items'],
    [{ valuation: 'combinatorial', bundles: ['a+b', 'b+a'] }, 'twice'],
    [market(2, 11, { valuation: 'combinatorial' }), 'more than 1023 bundles'],
    [market(30, 10, { valuation: 'combinatorial' }), 'steps to clear exactly'],
    [market(20, 20, { valuation: 'unit-demand' }), 'steps to clear exactly'],
  ])('name what is wrong with the settings %#', (more, message) =>
    expect(() => bundlesFormat.checkSettings!(market(2, 2, more))).toThrow(message),
  );
});

it('explains a loss by one cause, and gives values that win when the auction is cleared again', async () => {
  const causes = new Set();
  await fc.assert(
    fc.asyncProperty(anyCase, fc.boolean(), async ([settings, seed], hasModel) => {
      const random = seededRandom(seed);
      const model = hasModel ? randomAffine(settings, random, 250_000) : null;
      const request = randomAuction(settings, random);
      const { trace } = await serve(settings, model, request);
      const past = { request, trace, settings, clearedBy: model && { model } };
      const wins = async (bidder, bids, by = model) =>
        (await serve(settings, by, { ...request, bids })).outcome.winners.some(
          (one) => one.bidder === bidder,
        );
      for (const [at, { bidder, won, cause, winsFrom }] of bundlesFormat.explain(past, true).bids.entries()) {
        if (won) continue;
        causes.add(cause);
        const bid = request.bids[at];
        if (cause) expect(await wins(bidder, [bid])).toBe(cause !== 'below-reserve');
        if (cause === 'price' || cause === 'ranking')
          expect(await wins(bidder, request.bids, null)).toBe(cause === 'ranking');
        expect(Object.keys(winsFrom)).not.toEqual([]);
        for (const [name, lowest] of Object.entries<number>(winsFrom)) {
          const bidding = (value) =>
            request.bids.with(at, { bidder, values: { ...bid.values, [name]: value } });
          expect([await wins(bidder, bidding(lowest - 1e-6)), await wins(bidder, bidding(lowest))]).toEqual([
            false,
            true,
          ]);
        }
      }
    }),
    RUNS,
  );
  expect([...causes]).toEqual(expect.arrayContaining(['below-reserve', 'price', 'ranking', 'tie']));
});
