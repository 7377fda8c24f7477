import fc from 'fast-check';
import { expect, test } from 'vitest';
import { legalBids } from '../../../../src/core/bidding/autobidder/learner.js';
import { planOf } from '../../../../src/core/bidding/autobidder/settings.js';
import { bestBid, drawBid, weighBids } from '../../../../src/core/bidding/autobidder/solver.js';
import { seededRandom } from '../../../../src/core/base/random.js';

function listBids({ levelCount, caps }, start = []) {
  if (start.length === caps.length) return [start];
  const room = caps[start.length] - start.reduce((total, level) => total + level, 0);
  const top = Math.min(start.at(-1) ?? levelCount - 1, room);
  return Array.from({ length: top + 1 }, (_, level) =>
    listBids({ levelCount, caps }, [...start, level]),
  ).flat();
}

const scoreOf = (space, scores, bid) =>
  bid.reduce((total, level, unit) => total + scores[unit * space.levelCount + level], 0);

const spaceFor = (priceStep, values, availableMicros = Infinity) =>
  legalBids(
    planOf({ maxUnits: values.length, priceStep, maxValue: 1, alpha: 0, rounds: 1, feedback: 'full' }),
    values.map((value) => Math.round(value * 1e6)),
    availableMicros,
  );

test('the total weight, marginals and best bid match a list of every bid, however large the scores', () => {
  const cases = fc.record({
    steps: fc.constantFrom(1, 2, 5, 10, 20),
    cents: fc.array(fc.integer({ min: 0, max: 100 }), { minLength: 1, maxLength: 5 }),
    availableMicros: fc.option(fc.integer({ min: 0, max: 3e6 }), { nil: Infinity }),
    scale: fc.constantFrom(0, 1, 30, 5000),
    seed: fc.integer(),
  });
  const matches = ({ steps, cents, availableMicros, scale, seed }) => {
    const values = cents.toSorted((a, b) => b - a).map((value) => value / 100);
    const [space, random] = [spaceFor(1 / steps, values, availableMicros), seededRandom(seed)];
    const scores = Float64Array.from(
      { length: values.length * space.levelCount },
      () => scale * (random() - 0.5),
    );
    const bids = listBids(space);
    const totals = bids.map((bid) => scoreOf(space, scores, bid));
    const top = totals.reduce((a, b) => Math.max(a, b));
    const logTotal = top + Math.log(totals.reduce((sum, total) => sum + Math.exp(total - top), 0));
    const marginals = new Float64Array(scores.length);
    for (const [at, bid] of bids.entries())
      bid.forEach(
        (level, unit) => (marginals[unit * space.levelCount + level] += Math.exp(totals[at] - logTotal)),
      );

    const [weighed, best] = [weighBids(space, scores, random), bestBid(space, scores)];
    expect(weighed.logTotal).toBeCloseTo(logTotal, 9);
    expect(
      Math.max(...marginals.map((chance, cell) => Math.abs(chance - weighed.marginals[cell]))),
    ).toBeLessThan(1e-9);
    expect(best.score).toBeCloseTo(top, 9);
    expect(scoreOf(space, scores, best.levels)).toBeCloseTo(top, 9);
    const legal = new Set(bids.map(String));
    expect([legal.has(String(best.levels)), legal.has(String(weighed.levels))]).toEqual([true, true]);
  };
  fc.assert(fc.property(cases, matches), { seed: 1, numRuns: 200 });
});

test('counts the paths of the whole graph, and loses no level to floating point', () => {
  const count = (values) =>
    Math.exp(weighBids(spaceFor(0.05, values), new Float64Array(105), seededRandom(1)).logTotal);
  expect(count([1, 1, 1, 1, 1])).toBeCloseTo(53_130, 6);
  expect(count([0.6, 0.51, 0.42, 0.33, 0.24])).toBeCloseTo(4831, 6);
});

test("draws the four bids of the paper's first figure with the right frequencies", () => {
  const [space, random, draws] = [spaceFor(0.2, [0.5, 0.05]), seededRandom(3), 40_000];
  const scores = Float64Array.of(0, 0.4, 0.3, 0, 0, 0, 0, -0.05, 0, 0, 0, 0);
  const chances = { '0,0': 0.190087, '1,0': 0.283576, '1,1': 0.269746, '2,0': 0.256591 };
  const counts = {};
  for (let draw = 0; draw < draws; draw++) {
    const key = String(drawBid(space, scores, random));
    counts[key] = (counts[key] ?? 0) + 1;
  }
  const chiSquare = Object.entries(chances).reduce(
    (sum, [key, chance]) => sum + (counts[key] - chance * draws) ** 2 / (chance * draws),
    0,
  );
  expect(Object.keys(counts).sort()).toEqual(Object.keys(chances));
  expect(chiSquare).toBeLessThan(11.34);
  expect(weighBids(space, scores, random).logTotal).toBeCloseTo(1.660274, 6);
});
