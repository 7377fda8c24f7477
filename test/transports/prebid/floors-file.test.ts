import { describe, expect, it } from 'vitest';
import { LIMITS } from '../../../src/core/base/limits.js';
import { seededRandom } from '../../../src/core/base/random.js';
import { ARM_WEIGHTS } from '../../../src/core/formats/single-price/first-price/arms.js';
import { evidenceOf } from '../../../src/core/formats/single-price/first-price/evidence.js';
import { liftOnArms } from '../../../src/core/formats/single-price/first-price/gate.js';
import {
  importedFloorMicros,
  tablesInMicros,
} from '../../../src/core/formats/single-price/first-price/imported-floors.js';
import { readObservation } from '../../../src/core/formats/single-price/first-price/observation.js';
import {
  coverFor,
  GROUP_COUNT,
  PLAIN_EDITION,
  prebidFileOf,
} from '../../../src/core/formats/single-price/first-price/prebid-file.js';
import {
  FIELDS_OF,
  PREBID_FIELDS,
  type Reader,
  READERS,
} from '../../../src/core/formats/single-price/first-price/prebid-readers.js';
import { compress } from '../../../src/core/formats/single-price/first-price/prebid-rules.js';
import { trialsOf } from '../../../src/core/formats/single-price/first-price/trials.js';
import { SampleBuilder } from '../../../src/core/samples/builder.js';
import { splitIntoAuctions } from '../../../src/core/samples/table.js';
import { readPrebidFloors } from '../../../src/transports/prebid/floors-json.js';
import { addRows } from '../../core/formats/single-price/first-price/market.js';
import { floorIn } from './matching.js';

const SETTINGS: any = { floor: 0, currency: 'USD' };

function editionOf(files: object[], reader: Reader) {
  const groups = files.flatMap((file) =>
    readPrebidFloors(file).groups.map((group) => ({ ...group, rate: 1 })),
  );
  return {
    reader,
    importTag: 1,
    least: coverFor(
      reader,
      tablesInMicros(groups, reader, () => 1),
    ).floors,
  };
}

/** Imported files and a learned model over some fields, each with `valueCount` values, and requests to try. */
function worldOf(seed: number, allFields: string[], ruleCount: number, valueCount: number) {
  const random = seededRandom(seed);
  const upTo = (count: number) => Math.floor(random() * count);
  const some = (from: string[], most: number) =>
    from
      .map((field) => ({ field, place: random() }))
      .sort((one, other) => one.place - other.place)
      .slice(0, 1 + upTo(most))
      .map(({ field }) => field);
  const keysOver = (fields: string[]) =>
    Array.from({ length: ruleCount }, () =>
      fields.map(() => (random() < 0.4 ? '*' : `v${upTo(valueCount)}`)).join('|'),
    );
  const files = Array.from({ length: 1 + upTo(2) }, () => {
    const fields = some(allFields, 5);
    return {
      schema: { fields },
      default: upTo(3),
      values: Object.fromEntries(keysOver(fields).map((key) => [key, upTo(8) / 2])),
    };
  });
  const fields = some(
    allFields.filter((field) => PREBID_FIELDS.includes(field)),
    3,
  );
  const keys = [...new Set(keysOver(fields))].filter((key) => /v/.test(key)).slice(0, 99);
  const parameters: any = {
    tag: 5,
    weights: ARM_WEIGHTS,
    floors: [0, 1, 2].map(() => ARM_WEIGHTS.map(() => upTo(5) * 1e6)),
    prebid: { fields, rules: keys.map((key) => ({ key, segment: upTo(4) - 1 })), default: upTo(4) - 1 },
  };
  const learned = {
    schema: { fields },
    default: parameters.prebid.default,
    values: Object.fromEntries(parameters.prebid.rules.map(({ key, segment }) => [key, segment])),
  };
  const requests = Array.from({ length: 60 }, () =>
    Object.fromEntries(
      allFields.map((field) => [field, random() < 0.1 ? undefined : `v${upTo(valueCount + 1)}`]),
    ),
  );
  return {
    files,
    parameters,
    requests,
    importedAt: (request) => Math.max(...files.map((file) => floorIn(file, request))),
    learnedAt: (request, arm: number) => (parameters.floors[floorIn(learned, request)]?.[arm] ?? 0) / 1e6,
  };
}

describe.each(READERS)('the file for %s', (reader) => {
  it('gives just the higher of the imported and the learned floor while there is room', () => {
    for (let seed = 0; seed < 60; seed++) {
      const world = worldOf(seed, PREBID_FIELDS.slice(0, reader === 'js' ? 5 : 3), 8, 3);
      const { modelGroups } = prebidFileOf(world.parameters, SETTINGS, 0.05, editionOf(world.files, reader));
      for (const arm of [0, 4, ARM_WEIGHTS.length]) {
        expect(world.requests.map((request) => floorIn(modelGroups[arm], request))).toEqual(
          world.requests.map((request) => Math.max(world.importedAt(request), world.learnedAt(request, arm))),
        );
      }
    }
  });

  it('is never under an imported floor, and keeps to its limits, whatever the rules', () => {
    for (let seed = 0; seed < 24; seed++) {
      const world = worldOf(
        seed,
        [...PREBID_FIELDS, 'country', 'browser'],
        [5, 40, 160][seed % 3],
        2 + (seed % 7),
      );
      const settings = { ...SETTINGS, maxReserve: seed % 2 ? 1 : undefined };
      const edition = editionOf(world.files, reader);
      const file = prebidFileOf(
        seed % 5 ? world.parameters : undefined,
        settings,
        [0.05, 0.5, 0.99, 1][seed % 4],
        edition,
      );
      const holdout = file.modelGroups.at(-1)!;
      expect(file.skipRate).toBe(0);
      for (const group of file.modelGroups) {
        expect(
          world.requests.filter((request) => floorIn(group, request) < world.importedAt(request)),
        ).toEqual([]);
        // An arm differs from the holdout only by a learned floor that is meant for the request.
        const arm = Number(group.modelVersion.split('-')[2]);
        const isTooHigh = (request) =>
          floorIn(group, request) > Math.max(floorIn(holdout, request), world.learnedAt(request, arm));
        expect(world.requests.filter(isTooHigh)).toEqual([]);
        expect(FIELDS_OF[reader]).toEqual(expect.arrayContaining(group.schema.fields));
        expect(
          Number.isInteger(group.modelWeight) && group.modelWeight >= 1 && group.modelWeight <= 100,
        ).toBe(true);
        expect(Object.keys(group.values).length).toBeLessThanOrEqual(
          reader === 'js' ? LIMITS.prebidJsRulesMax : 100,
        );
        expect(group.schema.fields.length).toBeLessThanOrEqual(reader === 'js' ? 5 : 3);
      }
    }
  });

  it("keeps imported floors for video under this reader's names", () => {
    const floorFor = (values: object, mediaType: string) => {
      const edition = editionOf([{ schema: { fields: ['mediaType'] }, values }], reader);
      return floorIn(prebidFileOf(undefined, SETTINGS, 0, edition).modelGroups[0], { mediaType });
    };
    const outstream = reader === 'js' ? 'video' : 'video-outstream';
    expect([
      floorFor({ video: 5 }, outstream),
      floorFor({ video: 2, 'video-outstream': 7 }, outstream),
    ]).toEqual([5, 7]);
  });
});

describe('the file for Prebid Server', () => {
  it('stays within its size when imported rules have long names', () => {
    const values = Object.fromEntries(Array.from({ length: 100 }, (_, n) => [`${'é'.repeat(200)}${n}`, n]));
    const edition = editionOf([{ schema: { fields: ['gptSlot'] }, values }], 'server');
    const file = prebidFileOf(worldOf(1, PREBID_FIELDS, 99, 9).parameters, SETTINGS, 0.05, edition);
    expect(Buffer.byteLength(JSON.stringify(file))).toBeLessThanOrEqual(LIMITS.prebidFileBytesMax);
    for (const [gptSlot, floor] of Object.entries(values))
      expect(floorIn(file.modelGroups[0], { gptSlot })).toBeGreaterThanOrEqual(floor);
  });

  it.each([
    [
      'adUnitCode',
      [
        { adUnitCode: 'div-1', gpid: '/1/Top' },
        { adUnitCode: 'div-2', gpid: '/1/side' },
      ],
      ['/1/top', '/1/side'],
    ],
    ['mediaType', [{ mediaType: 'video' }, { mediaType: 'banner' }], ['video-outstream', 'banner']],
    ['domain', [{ domain: 'www.a.example' }, { domain: 'www.b.example' }], ['a.example', 'b.example']],
  ])('has learned rules that match its %s', (field, reported, seen) => {
    const builder = new SampleBuilder();
    for (const features of reported)
      addRows(
        builder,
        readObservation(
          { features, bids: [{ price: 1 }] },
          { settings: SETTINGS, floors: undefined, sender: 1, nowMs: 0 },
        ).rows,
      );
    const samples = splitIntoAuctions(builder.finish());
    const segments = trialsOf(samples, 0).map((trial) => [trial]);
    const { rules } = compress(
      samples,
      segments,
      [
        [0, 1, 1],
        [1, 0, 1],
      ],
      GROUP_COUNT,
      'server',
    );
    const parameters: any = { tag: 1, weights: [100], floors: [[2e6], [3e6]], prebidServer: rules };
    const [group] = prebidFileOf(parameters, SETTINGS, 0, { ...PLAIN_EDITION, reader: 'server' }).modelGroups;
    expect(seen.map((value) => floorIn(group, { [field]: value }))).toEqual([2, 3]);
  });
});

it("gives an imp the highest floor that any value of a page's own fields could give it", () => {
  const random = seededRandom(8);
  const fields = ['tier', 'size', 'zone', 'country'];
  const requests = Array.from({ length: 81 }, (_, n) =>
    Object.fromEntries(fields.map((field, at) => [field, 'abc'[Math.floor(n / 3 ** at) % 3]])),
  );
  for (let round = 0; round < 40; round++) {
    const key = () => fields.map(() => 'ab**'[Math.floor(4 * random())]).join('|');
    const values = Object.fromEntries(Array.from({ length: 12 }, () => [key(), Math.ceil(9 * random())]));
    const file = { schema: { fields }, values };
    const imported: any = { groups: readPrebidFloors(file).groups };
    for (const { size, country } of requests.filter(({ tier, zone }) => tier + zone === 'aa')) {
      const alike = requests.filter((request) => request.size === size && request.country === country);
      expect(importedFloorMicros([imported], new Map(Object.entries({ size, country })), () => 1)).toBe(
        1e6 * Math.max(...alike.map((request) => floorIn(file, request))),
      );
    }
  }
});

it('reads the settings around model groups once, and refuses too many groups unread', () => {
  const readsWith = (groupCount: number) => {
    let readCount = 0;
    const file = { modelGroups: Array(groupCount).fill({ default: 1 }) };
    readPrebidFloors(Object.defineProperty(file, 'other', { enumerable: true, get: () => readCount++ }));
    return readCount;
  };
  expect(readsWith(100)).toBe(readsWith(1));
  expect(() => readsWith(LIMITS.importedFloorRulesMax + 1)).toThrow('more than');
});

describe('learning', () => {
  const { least } = editionOf([{ schema: { fields: ['size'] }, values: { '1x1': 2 } }], 'js');
  const read = (modelVersion: string, floor: number, more = {}) =>
    readObservation(
      { modelVersion, floor, features: { size: '1x1' }, bids: [{ price: 5 }], ...more },
      {
        settings: SETTINGS,
        floors: undefined,
        sender: undefined,
        nowMs: 0,
        importedUnder: (modelVersion) => (modelVersion?.endsWith('js1') ? least : undefined),
      },
    );

  it("takes the publisher's floor for the control, and only a higher one for a trial", () => {
    const [atOwn, above, held] = [
      read('outcry-5-0-js1', 2),
      read('outcry-5-3-js1', 3),
      read('outcry-5-holdout-js1', 2),
    ];
    expect([atOwn, above, held].map(({ rows, label }) => [rows[0].drawn_floor, label])).toEqual([
      [undefined, 'matched'],
      [3e6, 'matched'],
      [undefined, 'skipped'],
    ]);
    expect(held.rows[0].lottery).toBe(above.rows[0].lottery);
    expect(read('outcry-5-0-js1', 4, { ownFloor: 4 }).rows[0].drawn_floor).toBeUndefined();
    expect(read('outcry-5-holdout-js1', 2, { bids: [{ price: 1 }] }).revenueMicros).toBe(0);
  });

  it('leaves out of the trials an auction whose imported floors have been replaced', () => {
    expect(read('outcry-5-0-js7', 3).rows[0].lottery).toBeUndefined();
  });

  it('is no surer of a floor because each page has eight ad units that earn alike', () => {
    const errorWith = (unitCount: number, namesPage: boolean) => {
      const [random, builder] = [seededRandom(4), new SampleBuilder()];
      for (let page = 0; page < 400; page++) {
        const [floor, price] = [random() < 0.5 ? 3 : 2, 2 + 4 * random()];
        for (let unit = 0; unit < unitCount; unit++) {
          const features = { size: '1x1', adUnitCode: `unit${unit}` };
          const more = { features, bids: [{ price }], page: namesPage ? `p${page}` : undefined };
          addRows(builder, read('outcry-5-3-js1', floor, more).rows);
        }
      }
      const evidence = evidenceOf(trialsOf(splitIntoAuctions(builder.finish()), 0));
      return liftOnArms([evidence], [3e6 / evidence.baseline.scaleMicros], [1]).standardError;
    };
    const alone = errorWith(1, true);
    expect(errorWith(8, true) / alone).toBeCloseTo(1, 1);
    expect(errorWith(8, false) / alone).toBeCloseTo(8 ** -0.5, 1);
  });

  it('does not let one sender vouch for a floor by coming back each day', () => {
    const trial = { row: 0, floor: 0, revenue: 1e6, bidCount: 1, lottery: 1, trusted: true, day: 0 };
    const lotteriesWith = (perDay: number) => {
      const sent = Array.from({ length: 60 }, (_, n) => ({
        ...trial,
        floor: 2e6,
        trusted: false,
        day: Math.floor(n / perDay),
      }));
      return evidenceOf([...Array(100).fill(trial), ...sent]).lotteries.length;
    };
    expect([lotteriesWith(LIMITS.senderAuctionsPerRefitMax), lotteriesWith(60)]).toEqual([0, 1]);
  });
});
