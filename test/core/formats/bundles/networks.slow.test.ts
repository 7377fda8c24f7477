import { describe, expect, it } from 'vitest';
import { casesOf, Search } from '../../../../src/core/learning/audit/search.js';
import { bundlesFormat } from '../../../../src/core/formats/bundles/format.js';
import { languageOf } from '../../../../src/core/formats/bundles/mechanisms/language.js';
import { seededRandom } from '../../../../src/core/base/random.js';
import { mean } from '../../../../src/core/base/statistics.js';
import { learn, market, samplesOf, serve } from './support.js';

const TINY = { steps: 60, width: 8, depth: 1 };

const train = (settings, learner, options = {}, samples = samplesOf(settings, 500, 1)) =>
  learn(settings, samples, learner, { options: { ...TINY, ...options } });

describe.each([
  ['canet', market(2, 2, { floor: 0.1 })],
  ['caformer', market(2, 2, { valuation: 'unit-demand' })],
  ['canet', market(2, 2, { valuation: 'combinatorial' })],
])('%s on %j', (learner, settings) => {
  const trained = train(settings, learner);
  const { entries } = languageOf(settings);

  it('serves true lotteries in which no winner pays above its bid, at any scale of bid', async () => {
    const { model } = await trained;
    const random = seededRandom(2);
    let winners = 0;
    for (let auction = 0; auction < 60; auction++) {
      const scale = [1, 1, 1_000][auction % 3];
      const bids = ['x', 'y'].slice(auction % 2).map((bidder) => ({
        bidder,
        values: Object.fromEntries(entries.map(({ name }) => [name, Number((scale * random()).toFixed(6))])),
      }));
      const { lottery } = (await serve(settings, model, { id: `a${auction}`, bids })).outcome;
      expect(lottery.reduce((total, { probability }) => total + probability, 0)).toBe(1);
      for (const ticket of lottery) {
        const sold = ticket.winners.flatMap(({ items }) => items);
        expect(new Set(sold).size).toBe(sold.length);
        for (const { bidder, items, payment } of ticket.winners) {
          const { values } = bids.find((bid) => bid.bidder === bidder);
          const worth = values[items.join('+')] ?? items.reduce((total, item) => total + values[item], 0);
          expect(payment).toBeLessThanOrEqual(worth + 1e-9);
          expect(payment).toBeGreaterThanOrEqual(settings.floor * items.length - 1e-9);
          winners++;
        }
      }
    }
    expect(winners).toBeGreaterThan(60);
  });

  it('treats a huge bid as the highest seen, so that it cannot load its payment onto an unlikely win', async () => {
    const { model } = await trained;
    const lotteryAt = async (a) => {
      const bids = [
        { bidder: 'x', values: { a, b: 0.9 } },
        { bidder: 'y', values: { a: 0.95, b: 0.2 } },
      ];
      return (await serve(settings, model, { id: 'a', bids })).outcome.lottery;
    };
    expect(await lotteryAt(3e9)).toEqual(await lotteryAt(2));
  });

  it('gives audits the slopes of the utility that it serves', async () => {
    const aboveFloor = samplesOf(settings, 40, 3, (random) => entries.map(() => 0.1 + 0.9 * random()));
    const game = await bundlesFormat.game(aboveFloor, settings, (await trained).model);
    const search = new Search(game, casesOf(game, Array(40).keys(), seededRandom(1)));
    const random = seededRandom(4);
    const reports = search.reports(() => Math.round(300_000 + 600_000 * random()));
    const moved = (by) => search.trials(reports.map((report, at) => report + (at % search.width ? 0 : by)));
    const slopes = (await game.slopes(moved(0))).filter((_, at) => at % search.width === 0);
    const [above, below] = [await game.utilities(moved(2_000)), await game.utilities(moved(-2_000))];
    const errors = slopes.map((slope, at) => Math.abs(slope - (above[at] - below[at]) / 4_000));
    expect(mean(slopes.map(Math.abs))).toBeGreaterThan(0.05);
    expect(mean(errors)).toBeLessThan(0.005);
  });
});

describe('one bidder and two items', () => {
  const settings = market(1, 2, { regretBudget: 0.002 });
  const samples = samplesOf(settings, 4_000, 1);
  const options = { steps: 600, width: 16 };

  it('earns more than any truthful auction, within the regret budget', async () => {
    const { model, verdict, notes } = await train(settings, 'canet', options, samples);
    const revenue = mean(await bundlesFormat.replay(samplesOf(settings, 20_000, 2), settings, model)) / 1e6;
    expect(revenue).toBeGreaterThan((12 + 2 * Math.SQRT2) / 27 + 0.005);
    expect(notes.audit.regret.mean).toBeGreaterThan(0);
    expect(verdict.passed).toBe(true);
    expect(notes.training.at(-1).cappedRegret).toBeLessThanOrEqual(notes.training.at(-1).regret);
  });

  it('is kept out when its regret is above the budget, however much it earns', async () => {
    const { verdict } = await train({ ...settings, regretBudget: 0 }, 'canet');
    expect(verdict.candidateGain).toBeGreaterThan(verdict.incumbentGain + 0.1);
    expect(verdict).toMatchObject({ passed: false, reason: expect.stringContaining('above the budget') });
  });
});
