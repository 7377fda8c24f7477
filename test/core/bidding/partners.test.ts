import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { simulate } from '../../../bench/shaping/simulate.js';
import { WORLDS } from '../../../bench/shaping/worlds.js';
import { seededRandom } from '../../../src/core/base/random.js';
import { sum } from '../../../src/core/base/statistics.js';
import { BidForecast, slotsOf } from '../../../src/core/bidding/partners/bid-forecast.js';
import { allowanceOf } from '../../../src/core/bidding/partners/cap-shares.js';
import { TrafficShaper } from '../../../src/core/bidding/partners/traffic-shaper.js';

const [home, abroad] = ['USA', 'DEU'].map((country) => slotsOf({ country, publisher: 'p' }));

describe('a forecast', () => {
  it.each([1e-3, 1e9])('ranks by chance times price, at prices near %d', (unit) => {
    const [forecast, random] = [new BidForecast(), seededRandom(1)];
    const worths = [0, 0];
    for (let count = 0; count < 5_000; count++) {
      forecast.learn(home, random() < 0.6 ? unit : 0);
      forecast.learn(abroad, random() < 0.2 ? 9 * unit : 0);
      worths[0] += forecast.worthOf(home);
      worths[1] += forecast.worthOf(abroad);
    }
    expect(worths[1] / worths[0]).toBeCloseTo(3, 0);
  });
});

describe('a shaper', () => {
  it('never sends more than its cap in any second', () => {
    const gaps = fc.array(fc.oneof(fc.nat(5), fc.nat(60), fc.nat(1_500)), { minLength: 200, maxLength: 400 });
    const property = fc.property(fc.integer({ min: 1, max: 8 }), gaps, (cap, gapsMs) => {
      const shaper = new TrafficShaper(seededRandom(cap));
      let nowMs = 0;
      const sentMs = gapsMs
        .map((gapMs) => (nowMs += gapMs / 3))
        .filter((ms) => shaper.admits([home], cap, ms));
      expect(sentMs.length).toBeGreaterThanOrEqual(cap);
      expect(sentMs.slice(cap).every((ms, at) => ms - sentMs[at] >= 1_000)).toBe(true);
    });
    fc.assert(property, { seed: 1, numRuns: 50 });
  });

  it('sends everything while traffic is under the cap, however little it is worth', () => {
    const shaper = new TrafficShaper(seededRandom(1));
    for (let count = 0; count < 1_000; count++) {
      expect(shaper.admits([count % 2 ? home : abroad], 100, count * 11)).toBe(true);
      shaper.forecast.learn(home, 1);
      shaper.forecast.learn(abroad, 0);
    }
  });

  it.each([
    [2, 100],
    [20, 100],
    [20, 3_000],
    [300, 1_000],
  ])('uses most of a cap of %d at %d a second, though its forecast keeps falling', (cap, rate) => {
    const shaper = new TrafficShaper(seededRandom(1));
    let sentCount = 0;
    for (let count = 0; count < 10 * rate; count++) {
      if (!shaper.admits([home], cap, (1_000 * count) / rate)) continue;
      shaper.forecast.learn(home, 0);
      sentCount++;
    }
    expect(sentCount).toBeGreaterThan((10 * cap) / 2);
  });

  it('finds a taste that moves to traffic which it had stopped sending', () => {
    const random = seededRandom(2);
    const shaper = new TrafficShaper(random);
    const countries = Array.from({ length: 5 }, (_, country) => slotsOf({ country }));
    const shareSentOf = (liked: number, fromMs: number, toMs: number) => {
      const sent: number[] = [];
      for (let ms = fromMs; ms < toMs; ms++) {
        const country = Math.floor(random() * countries.length);
        const isSent = shaper.admits([countries[country]], 333, ms);
        if (isSent) shaper.forecast.learn(countries[country], Number(country === liked && random() < 0.3));
        if (country === liked) sent.push(Number(isSent));
      }
      return sum(sent) / sent.length;
    };
    expect(shareSentOf(0, 0, 60_000)).toBeGreaterThan(0.95);
    shareSentOf(4, 60_000, 70_000);
    expect(shareSentOf(4, 70_000, 80_000)).toBeGreaterThan(0.95);
  });

  it('keeps most of what an oracle would, from a cold start', () => {
    const { learned, oracle, random } = simulate(WORLDS[0], 3, 60_000, 2);
    expect(learned.calls).toBeLessThan(0.34);
    expect(random.firstPrice).toBeLessThan(0.45);
    expect(learned.firstPrice).toBeGreaterThan(0.85 * oracle.firstPrice);
  });
});

describe("replicas' shares of a cap", () => {
  it('never add up to more than the cap while they move, and settle on all of it', () => {
    const moves = fc.array(fc.tuple(fc.nat(3), fc.nat(200)), { maxLength: 30 });
    const property = fc.property(fc.integer({ min: 1, max: 300 }), moves, (cap, demands) => {
      const shares = Array.from({ length: 4 }, () => ({ demand: 0, held: 0 }));
      const heldAfter = (place: number) => {
        shares[place].held = allowanceOf(cap, shares, place);
        return sum(shares.map(({ held }) => held));
      };
      for (const [place, demand] of demands) {
        shares[place].demand = demand;
        expect(heldAfter(place)).toBeLessThanOrEqual(cap);
      }
      expect([0, 1, 2, 3, 0, 1, 2, 3].map(heldAfter).at(-1)).toBe(cap);
      const scale = Math.min(1, cap / sum(shares.map(({ demand }) => demand)));
      for (const { demand, held } of shares) expect(held).toBeGreaterThanOrEqual(demand * scale - 1);
    });
    fc.assert(property, { seed: 1 });
  });
});
