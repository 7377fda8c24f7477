import { Matrix } from 'ml-matrix';
import { describe, expect, it } from 'vitest';
import { hierarchicalPosteriors } from '../../../../../src/core/formats/single-price/first-price/gaussian.js';
import {
  GROUP_COUNT,
  prebidFileOf,
} from '../../../../../src/core/formats/single-price/first-price/prebid-file.js';
import { compress } from '../../../../../src/core/formats/single-price/first-price/prebid-rules.js';
import { trialsOf } from '../../../../../src/core/formats/single-price/first-price/trials.js';
import { singleBand } from '../../../../../src/core/formats/single-price/model/model.js';
import { audit } from '../../../../../src/core/learning/audit/audit.js';
import { LIMITS } from '../../../../../src/core/base/limits.js';
import { seededRandom } from '../../../../../src/core/base/random.js';
import { SampleBuilder } from '../../../../../src/core/samples/builder.js';
import { splitIntoAuctions } from '../../../../../src/core/samples/table.js';
import {
  floorToTellMicros,
  singlePriceFormat as format,
} from '../../../../../src/core/formats/single-price/format.js';
import { addRows, fitModel, placementsOf, SimulatedMarket } from './market.js';

const FIRST_PRICE = { format: 'first-price', floor: 0 };

it('says how many sales it needs', async () => {
  const market = new SimulatedMarket(placementsOf('best-responding'), 7);
  market.run(50);
  await expect(market.refit()).rejects.toThrow('need 100 sales');
});

it("holds the bids of an audit to the model's chosen floor", async () => {
  const firstPrice = {
    tag: 1,
    weights: [1, 99],
    splits: [],
    floors: [[2e6, 0]],
    revenueMax: 1e9,
    prebid: { fields: [], rules: [], default: 0 },
  };
  const model = await format.loadModel({ parameters: { reserves: singleBand(0), firstPrice } });
  const builder = new SampleBuilder();
  addRows(builder, [{ pricing: 'first-price', price: 3e6 }]);
  const options = { settings: FIRST_PRICE, model, options: {}, random: seededRandom(1), reportProgress() {} };
  // A sole bidder could have bid the floor, and no less.
  expect((await audit(format, splitIntoAuctions(builder.finish()), options)).regret.worstBidder).toBeCloseTo(
    1,
    1,
  );
});

describe('a market with both kinds of traffic', () => {
  it('learns reserves from values alone, and keeps each part when the other is refitted', async () => {
    const settings = { format: 'second-price', floor: 0 };
    const [builder, random] = [new SampleBuilder(), seededRandom(1)];
    for (let n = 0; n < 1000; n++) {
      addRows(builder, [{ pricing: 'second-price', price: Math.round(10e6 * random()) }]);
      addRows(builder, [{ pricing: 'first-price', price: Math.round(1e6 * random()) }]);
    }
    const model: any = await format.loadModel((await fitModel(builder, settings, null)).artifact);
    const told = (served, pricing, id = 'a') =>
      floorToTellMicros({ id, pricing }, '', { settings, model: served, secret: '', nowMs: 0 });
    // A reserve r earns r(1 - r/10), which peaks at 2.5. By the DKW inequality, 1,000 values give every chance of a
    // sale to within this error, 999 times in 1,000.
    const [reserve, error] = [told(model, 'second-price') / 1e6, Math.sqrt(Math.log(2000) / 2000)];
    expect(reserve * (1 - reserve / 10)).toBeGreaterThan(2.5 - error * (5 + reserve));
    const floors = Array.from({ length: 1000 }, (_, n) => told(model, 'first-price', `q${n}`));
    // No floor has been tried yet, so the chosen arm has none.
    expect(model.floors.parameters.floors.map(([chosen]) => chosen)).toEqual([0]);
    expect(Math.max(...floors)).toBeGreaterThan(0);
    expect(Math.max(...floors)).toBeLessThan(1e6);

    const again = await format.loadModel((await fitModel(builder, settings, model, 'floors')).artifact);
    expect(told(again, 'second-price')).toBe(told(model, 'second-price'));
    const values = new SampleBuilder();
    for (let n = 0; n < 500; n++)
      addRows(values, [{ pricing: 'second-price', price: Math.round(2e6 * random()) }]);
    const { parameters } = (await fitModel(values, settings, model)).artifact as any;
    expect(parameters.firstPrice).toEqual(model.floors.parameters);
  });
});

describe('rules for Prebid', () => {
  /** Placements by domain and size, each in one segment, which loses 1 under any floors but its own. */
  function compressed(domains: number, segmentOf: (domain: number, size: number) => number, stem = 'Site') {
    const [builder, owners] = [new SampleBuilder(), [] as number[]];
    for (let domain = 0; domain < domains; domain++) {
      for (let size = 0; size < 3; size++) {
        for (let copy = 0; copy < (domain < 50 ? 4 : 1); copy++) {
          addRows(builder, [
            { pricing: 'first-price', 'feature:domain': stem + domain, 'feature:size': `${size}x1` },
          ]);
          owners.push(segmentOf(domain, size));
        }
      }
    }
    const samples = splitIntoAuctions(builder.finish());
    const segments = [0, 1, 2].map((segment) =>
      trialsOf(samples, 0).filter(({ row }) => owners[row] === segment),
    );
    const losses = segments.map((_, own) => [0, 1, 2, 3].map((choice) => Number(choice !== own)));
    const { rules, loss } = compress(samples, segments, losses, GROUP_COUNT);
    const floors = [0, 1.2345e6, 3999e6].map((floor) => Array(10).fill(floor));
    const parameters: any = { tag: 2 ** 32 - 1, weights: Array(10).fill(100), floors, prebid: rules };
    return { loss, file: prebidFileOf(parameters, { ...FIRST_PRICE, currency: 'USD' }, 0.05) };
  }

  it('use wildcards, and keep a floor of zero as a rule', () => {
    const { loss, file } = compressed(300, (domain, size) =>
      domain === 7 && size === 1 ? 0 : size === 1 ? 1 : 2,
    );
    expect(loss).toBe(0);
    expect(file.modelGroups[0].values).toEqual({
      '*|0x1|*': 3999,
      '*|1x1|*': 1.2345,
      '*|2x1|*': 3999,
      'site7|1x1|*': 0,
    });
  });

  it('spend the limit on the largest placements', () => {
    const { loss, file } = compressed(300, (domain) => domain % 3);
    // At best, wildcards serve a third of the domains, and each other rule one domain.
    const [large, small] = [33 * 12, 167 * 3];
    expect(Object.keys(file.modelGroups[0].values).length).toBeLessThan(LIMITS.prebidRulesMax);
    expect(loss).toBeLessThanOrEqual(large + small - 33 * 12 - (99 - 3 - 33) * 3 + 12);
    expect(loss).toBeGreaterThan(0);
  });

  it("fit Prebid Server's file size with long names", () => {
    const { file } = compressed(300, (domain) => domain % 3, 'é'.repeat(120));
    expect(Buffer.byteLength(JSON.stringify(file))).toBeLessThanOrEqual(LIMITS.prebidFileBytesMax);
  });
});

it('shares evidence between segments as the closed form does', () => {
  const scalar = (value: number) => new Matrix([[value]]);
  const seen = { vector: scalar(4 * 3), precision: scalar(4) };
  const unseen = { vector: scalar(0), precision: scalar(0) };
  // A mean of 3 with variance 1/4, under a common variance of 2 and an own variance of 1.
  const [first, second] = hierarchicalPosteriors([seen, unseen], scalar(2), scalar(1));
  expect(first.mean.get(0, 0)).toBeCloseTo((3 * 3) / 3.25, 12);
  expect(second.mean.get(0, 0)).toBeCloseTo((3 * 2) / 3.25, 12);
  expect(second.covariance.get(0, 0)).toBeCloseTo(3 - 4 / 3.25, 12);
});
