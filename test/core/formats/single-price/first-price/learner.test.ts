import { describe, expect, it } from 'vitest';
import {
  matrixOf,
  relatedPosteriors,
} from '../../../../../src/core/formats/single-price/first-price/gaussian.js';
import { readObservation } from '../../../../../src/core/formats/single-price/first-price/observation.js';
import { prebidFileOf } from '../../../../../src/core/formats/single-price/first-price/prebid-file.js';
import { compress } from '../../../../../src/core/formats/single-price/first-price/prebid-rules.js';
import { trialsOf } from '../../../../../src/core/formats/single-price/first-price/trials.js';
import { LIMITS } from '../../../../../src/core/base/limits.js';
import { seededRandom } from '../../../../../src/core/base/random.js';
import { SampleBuilder } from '../../../../../src/core/samples/builder.js';
import { splitIntoAuctions } from '../../../../../src/core/samples/table.js';
import {
  floorToTellMicros,
  singlePriceFormat as format,
} from '../../../../../src/core/formats/single-price/format.js';
import { fitModel, placementsOf, SimulatedMarket, sweep } from './market.js';

const FIRST_PRICE = { format: 'first-price', floor: 0 };

function addRows(builder: SampleBuilder, rows: object[]) {
  const auction = builder.rowCount + 0.5;
  for (const row of rows) {
    builder.addRow();
    for (const [name, value] of Object.entries({ auction_id: auction, ...row })) {
      if (typeof value === 'string') builder.setLabel(name, value);
      else builder.setNumber(name, value);
    }
  }
}

/** The floor of the largest arm. */
function chosenFloor(model, features: object): number {
  const floors = Array.from(
    { length: 101 },
    (_, n) => model.floors.draw({ id: `q${n}`, features }, 's').floorMicros,
  );
  const countOf = (floor: number) => floors.filter((other) => other === floor).length;
  return floors.toSorted((one, other) => countOf(other) - countOf(one))[0] / 1e6;
}

describe('the floor experiment', () => {
  it('reaches 90% of the gain of the best floors, and leaves alone bidders who ignore floors', async () => {
    const placements = placementsOf('best-responding', 'ignoring', 'learning').slice(0, 3);
    const market = new SimulatedMarket(
      placements,
      1,
      FIRST_PRICE,
      placements.map((own) => sweep(own, 4000)),
    );
    await market.rounds(7, 5000);
    const { learned, none, best } = market.run(20_000);
    expect((learned - none) / (best - none)).toBeGreaterThan(0.9);
    expect(chosenFloor(market.model, placements[1].features)).toBe(0);
  });

  it('loses under 0.5% where floors cannot help', async () => {
    const market = new SimulatedMarket(placementsOf('ignoring'), 2);
    const rounds = (await market.rounds(5, 6000)).slice(1);
    const change = rounds.reduce((total, { learned, none }) => total + learned / none - 1, 0) / rounds.length;
    expect(change).toBeGreaterThan(-0.005);
    expect(change).toBeLessThan(0);
  });

  const [placement] = placementsOf('best-responding');

  it('drops a floor that bidders stop answering', async () => {
    const market = new SimulatedMarket([placement], 3);
    await market.rounds(5, 4000);
    expect(chosenFloor(market.model, placement.features)).toBeGreaterThan(1);
    market.change([{ ...placement, behaviour: 'ignoring' }]);
    const later = (await market.rounds(5, 4000)).slice(1);
    expect(Math.min(...later.map(({ learned, none }) => learned / none))).toBeGreaterThan(0.99);
  });

  it('follows prices that halve', async () => {
    const market = new SimulatedMarket([placement], 4);
    await market.rounds(5, 4000);
    const halved = { ...placement, median: placement.median / 2 };
    market.change([halved], [sweep(halved, 4000)]);
    await market.rounds(3, 4000);
    const { learned, best } = market.run(10_000);
    expect(learned / best).toBeGreaterThan(0.97);
  });

  it('keeps to the guard rails', async () => {
    const market = new SimulatedMarket([placement], 5, { ...FIRST_PRICE, minSellThrough: 0.9 });
    await market.rounds(5, 4000);
    const { learned, none, sold, auctions } = market.run(5000);
    expect(sold / auctions).toBeGreaterThan(0.89);
    expect(learned).toBeGreaterThan(1.05 * none);
    const context = {
      settings: { ...FIRST_PRICE, maxReserve: 0.25 },
      model: market.model,
      secret: '',
      nowMs: 0,
    };
    const told = Array.from({ length: 50 }, (_, n) => floorToTellMicros({ id: `q${n}` }, '', context));
    expect(Math.max(...told)).toBe(250_000);
  });

  it('is barely moved by all that one untrusted sender may send', async () => {
    const market = new SimulatedMarket([placement], 6);
    await market.rounds(5, 4000);
    const before = chosenFloor(market.model, placement.features);
    const floors = market.model.floors.parameters;
    for (let n = 0; n < 5000; n++) {
      const [floor, price] = n % 2 ? [50, 4e9] : [0, 0];
      const lie = {
        features: placement.features,
        modelVersion: `outcry-${floors.tag}-0`,
        floor,
        bids: [{ price }],
      };
      addRows(
        market.builder,
        readObservation(lie, { settings: FIRST_PRICE, floors, sender: 7, nowMs: 0 }).rows,
      );
    }
    await market.refit();
    expect(chosenFloor(market.model, placement.features) / before).toBeCloseTo(1, 0.8);
    expect(Math.max(...market.model.floors.parameters.floors.flat())).toBeLessThan(5e6 * before);
  });

  it('says how many sales it needs', async () => {
    const market = new SimulatedMarket([placement], 7);
    market.run(50);
    await expect(market.refit()).rejects.toThrow('need 100 sales');
  });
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
    expect(told(model, 'second-price') / 1e6).toBeCloseTo(5, -0.5);
    const floors = Array.from({ length: 1000 }, (_, n) => told(model, 'first-price', `q${n}`));
    expect(floors.filter((floor) => floor === 0).length).toBeGreaterThan(500);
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
    const { rules, loss } = compress(samples, segments, losses, 10);
    const floors = [0, 1.2345e6, 3999e6].map((floor) => Array(10).fill(floor));
    const parameters: any = { tag: 2 ** 32 - 1, weights: Array(10).fill(100), floors, prebid: rules };
    return { loss, file: prebidFileOf(parameters, { ...FIRST_PRICE, currency: 'USD', holdout: 0.05 }) };
  }

  it('use wildcards, and keep a floor of zero as a rule', () => {
    const { loss, file } = compressed(300, (domain, size) =>
      domain === 7 && size === 1 ? 0 : size === 1 ? 1 : 2,
    );
    expect(loss).toBe(0);
    expect(file.modelGroups[0].values).toEqual({
      '*|0x1': 3999,
      '*|1x1': 1.2345,
      '*|2x1': 3999,
      'site7|1x1': 0,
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
  const scalar = (value: number) => matrixOf(1, () => value);
  const seen = { pull: Float64Array.of(4 * 3), precision: scalar(4) };
  const unseen = { pull: Float64Array.of(0), precision: scalar(0) };
  // A mean of 3 with variance 1/4, under a common variance of 2 and an own variance of 1.
  const [first, second] = relatedPosteriors([seen, unseen], scalar(2), scalar(1));
  expect(first.mean[0]).toBeCloseTo((3 * 3) / 3.25, 12);
  expect(second.mean[0]).toBeCloseTo((3 * 2) / 3.25, 12);
  expect(second.covariance[0][0]).toBeCloseTo(3 - 4 / 3.25, 12);
});
