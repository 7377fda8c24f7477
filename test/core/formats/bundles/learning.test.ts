import { describe, expect, it } from 'vitest';
import { bundlesFormat } from '../../../../src/core/formats/bundles/format.js';
import { languageOf } from '../../../../src/core/formats/bundles/mechanisms/language.js';
import { RevenueSlopes } from '../../../../src/core/formats/bundles/learning/revenue-slopes.js';
import { truthfulModel } from '../../../../src/core/formats/bundles/mechanisms/model.js';
import { buildTrellis } from '../../../../src/core/formats/bundles/mechanisms/trellis.js';
import { seededRandom } from '../../../../src/core/base/random.js';
import { groupIntoAuctions } from '../../../../src/core/samples/merge.js';
import { readLog } from '../../../../src/files/logs/reader.js';
import { learn, market, samplesOf } from './support.js';

describe('the default learner', () => {
  it('sells items of very different worth apart', async () => {
    const samples = samplesOf(market(2, 3), 300, 1, (random) => [random(), 1000 * random(), random()]);
    const { notes } = await learn(market(2, 3), samples, 'truthful', { options: { steps: 10 } });
    expect((notes as any).groups.map(({ entries }) => entries.sort())).toEqual([['b'], ['a', 'c']]);
  });

  it('says how many samples it needs', async () => {
    await expect(learn(market(2, 2), samplesOf(market(2, 2), 5, 1))).rejects.toThrow('at least 20 auctions');
  });

  it.each(['additive', 'unit-demand', 'combinatorial'])(
    'trains on the revenue that is served: %s',
    (valuation) => {
      const language = languageOf(market(3, 3, { valuation }));
      const entries = language.entries.map((_, entry) => entry);
      const trellis = buildTrellis(language, entries, [0, 1, 0]);
      const random = seededRandom(1);
      const wholes = (length, most) => Float64Array.from({ length }, () => Math.round(most * random()));
      const floors = language.entries.map(({ items }) => 1e5 * items.length);
      const reserves = wholes(2 * entries.length, 5e5).map(
        (reserve, at) => reserve + floors[at % entries.length],
      );
      const terms = {
        logWeights: Float64Array.of(0, Math.LN2),
        reserves,
        boosts: wholes(trellis.patterns.length, 3e5),
      };
      const slopes = new RevenueSlopes(trellis, floors, terms, structuredClone(terms));
      const prices = [1, 2].map((weight, kind) =>
        entries.map((at) => weight * reserves[kind * entries.length + at]),
      );
      const boosts = Object.fromEntries(trellis.patterns.map((pattern, at) => [pattern, terms.boosts[at]]));
      const groups = [{ entries, tallies: [0, 1, 0], weights: [1, 2], prices, boosts }];
      const { mechanism } = truthfulModel({
        mechanism: 'affine-maximiser',
        market: language.shape,
        kinds: [['y']],
        groups,
      }) as any;
      for (let run = 0; run < 200; run++) {
        const values = wholes(3 * entries.length, 1e6);
        const served = mechanism({ names: ['x', 'y', 'z'], values, floorMicros: 1e5 }).reduce(
          (total, award) => total + award.paymentMicros,
          0,
        );
        expect(Math.abs(slopes.add(Int8Array.of(0, 1, 0), values, 1e4) - served)).toBeLessThan(2);
      }
    },
  );
});

describe('models and logs', () => {
  it('refuses a model whose lists do not fit its market', async () => {
    const { artifact } = await learn(market(2, 2), samplesOf(market(2, 2), 50, 1), 'item-myerson');
    const parameters = { ...(artifact.parameters as any), kinds: [['x']] };
    await expect(bundlesFormat.loadModel({ parameters })).rejects.toMatchObject({ code: 'invalid-model' });
  });

  const read = (settings, text) => readLog([Buffer.from(text)], bundlesFormat.logLayout(settings), {});

  it('reads a bundle in any order, and an empty cell as no bid', async () => {
    const settings = market(2, 2, { valuation: 'combinatorial' });
    const rows = await read(settings, 'auction_id,bidder_id,a,b,B + A\n1,x,,,3\n1,y,1,,2\n');
    expect([...(await bundlesFormat.replay(groupIntoAuctions(rows), settings, null))]).toEqual([2e6]);
  });

  it('replays a long log of a market with many empty seats', async () => {
    const settings = market(2, 0, { items: Array.from({ length: 100 }, (_, item) => `item ${item}`) });
    const samples = samplesOf(settings, 250, 1);
    const few = await bundlesFormat.replay(samples, settings, null);
    expect(await bundlesFormat.replay(samples, { ...settings, bidders: 100 }, null)).toEqual(few);
  });

  it("refuses a log that lacks an item's column", async () => {
    await expect(read(market(2, 2), 'auction_id,bidder_id,a,bb\n1,x,1,2\n')).rejects.toThrow('no b column');
    await expect(
      read(market(2, 2, { valuation: 'combinatorial' }), 'auction_id,bidder_id,aa,bb\n1,x,1,2\n'),
    ).rejects.toThrow('no column of values');
  });
});
