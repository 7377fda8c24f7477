import { isDeepStrictEqual } from 'node:util';
import { describe, expect, it } from 'vitest';
import { sheetBlocks } from '../../../../src/files/output/audit-sheet.js';
import { audit, judgeNetwork } from '../../../../src/core/learning/audit/audit.js';
import { affordablePlan } from '../../../../src/core/learning/audit/plan.js';
import { bundlesFormat } from '../../../../src/core/formats/bundles/format.js';
import { languageOf } from '../../../../src/core/formats/bundles/mechanisms/language.js';
import { formatNamed } from '../../../../src/core/formats/registry.js';
import { LIMITS } from '../../../../src/core/base/limits.js';
import { seededRandom } from '../../../../src/core/base/random.js';
import { groupIntoAuctions } from '../../../../src/core/samples/merge.js';
import { readLog } from '../../../../src/files/logs/reader.js';
import { renderPage } from '../../../../src/files/output/page.js';
import { fitContext, learn, market, samplesOf } from '../../formats/bundles/support.js';

const run = (settings, samples, model = null, options = {}) =>
  audit(formatNamed(settings.format), samples, {
    settings,
    model,
    options,
    random: seededRandom(1),
    reportProgress() {},
  });

/** Two bids an auction, uniform on [0, 1]. */
const prices = (auctions) => samplesOf(market(2, 1, { items: ['price'] }), auctions, 5);

/** Sells each item with a chance equal to its bid, for that share of the bid. The best report is value ÷ (2 × share). */
function linearNetwork(settings, share, shareOfHugeBids = share) {
  const run = async (surpluses, count) => ({
    chances: Float32Array.from(surpluses, (micros) => micros / 1e6),
    paidShares: Float32Array.from({ length: count }, (_, at) =>
      surpluses[at * settings.items.length] > 50e6 ? shareOfHugeBids : share,
    ),
  });
  return { name: 'linear', language: languageOf(settings), network: { namedSeats: [], run } };
}

describe('known answers', () => {
  it.each(['additive', 'unit-demand', 'combinatorial'])(
    'no regret in VCG or the learned auction: %s',
    async (valuation) => {
      const settings = market(2, 2, { valuation, floor: 0.1 });
      const samples = samplesOf(settings, 40, 1);
      for (const model of [
        null,
        (await learn(settings, samples, 'truthful', { options: { steps: 50 } })).model,
      ]) {
        const sheet = await run(settings, samples, model, { effort: 0.2 });
        expect(sheet).toMatchObject({
          regret: { max: 0 },
          transferGap: 0,
          withinBudget: true,
          misreports: [],
        });
        expect(sheet.shifts.map(({ regret }) => regret.max)).toEqual(
          Array(valuation === 'combinatorial' ? 6 : 4).fill(0),
        );
      }
    },
  );

  it('no regret in second price', async () => {
    const sheet = await run({ format: 'second-price', floor: 0.2 }, prices(100), null, { effort: 0.2 });
    expect(sheet.regret.max).toBe(0);
    expect(sheet.gain.mean).toBeGreaterThan(0.3);
  });

  it('the transfer gap from the oracle that a model was trained against', async () => {
    const settings = { format: 'first-price', floor: 0 };
    const context = { ...fitContext(settings), model: null, options: { effort: 0.2, shifts: false } };
    const sheetFor = (oracle: string) =>
      audit(formatNamed('first-price'), prices(100), { ...context, notes: { oracle } });
    const [weak, curriculum] = [await sheetFor('weak'), await sheetFor('curriculum')];
    const [trained, ...others] = weak.oracles;
    expect([trained.heldOut, others.every(({ heldOut }) => heldOut)]).toEqual([false, true]);
    expect(weak.transferGap).toBeCloseTo(weak.regret.worstBidder - trained.regret.worstBidder, 2);
    expect(weak.transferGap).toBeGreaterThan(curriculum.transferGap);
  });

  it("in first price, a winner's regret is its lead: 1/6 a bidder", async () => {
    const samples = prices(400);
    const bids = samples.numbers.get('price')!;
    const exact =
      bids.reduce((total, bid, row) => total + Math.max(0, bid - bids[row ^ 1]), 0) / bids.length / 1e6;
    const sheet = await run({ format: 'first-price', floor: 0 }, samples);
    expect(Math.abs(exact - 1 / 6)).toBeLessThan(0.015);
    expect(sheet.regret.mean).toBeLessThanOrEqual(exact + 1e-6);
    expect(sheet.regret.mean).toBeGreaterThan(0.999 * exact);
    for (const { regret } of sheet.oracles) expect(regret.mean).toBeGreaterThan(0.85 * exact);
    expect(sheet.shifts[0].regret.mean / exact).toBeCloseTo(0.7, 1);
    expect(sheet.withinBudget).toBe(false);
    const [{ gain, changes }] = sheet.misreports;
    expect(gain).toBeCloseTo(changes[0].value - changes[0].report, 5);
  });

  it('a bidder for two units gains by reducing its demand at a uniform price, and by shading under pay-as-bid', async () => {
    const log = 'auction_id,bidder_id,price,quantity,units\n1,x,10,1,2\n1,x,8,1,2\n1,y,7,1,2\n';
    const rows = await readLog([Buffer.from(log)], formatNamed('pay-as-bid').logLayout({} as never), {});
    const best = async (format) =>
      (
        await run(
          { format, floor: 1, ties: 'hash', clearingPrice: 'highest-losing' },
          groupIntoAuctions(rows),
          null,
          { effort: 0.3, shifts: false },
        )
      ).misreports[0];
    // Truthfully x keeps 18 − 14. With one unit at the floor it keeps 10 − 1.
    expect(await best('uniform-price')).toMatchObject({ bidder: 'x', gain: 5 });
    expect((await best('pay-as-bid')).gain).toBeCloseTo(9, 1);
  });

  it('every oracle finds the best response to a smooth lottery', async () => {
    const settings = market(1, 3);
    const samples = samplesOf(settings, 150, 2);
    const squares = settings.items.flatMap((item) =>
      [...samples.numbers.get(item)!].map((micros) => (micros / 1e6) ** 2),
    );
    const exact = squares.reduce((total, square) => total + square / 4, 0) / 150;
    const sheet = await run(settings, samples, linearNetwork(settings, 1), { shifts: false });
    expect(sheet.regret.mean).toBeCloseTo(exact, 3);
    for (const { regret } of sheet.oracles) expect(regret.mean).toBeGreaterThan(0.95 * exact);
  });
});

describe('the gate for networks', () => {
  const settings = market(1, 1);
  const judged = async (model, more = {}) => {
    const format = { ...bundlesFormat, loadModel: async () => model };
    const context = fitContext({ ...settings, ...more });
    return judgeNetwork(format, { parameters: {} }, samplesOf(settings, 100, 3), context, {
      effort: 0.2,
      shifts: false,
    });
  };

  it('passes a truthful one, and another only within the budget', async () => {
    expect((await judged(linearNetwork(settings, 0.5))).verdict.passed).toBe(true);
    const { verdict } = await judged(linearNetwork(settings, 0.7));
    expect(verdict).toMatchObject({ passed: false, reason: expect.stringContaining('above the budget') });
    expect((await judged(linearNetwork(settings, 0.7), { regretBudget: 0.02 })).verdict.passed).toBe(true);
  });

  it('shows a hole far outside the samples as a transfer gap', async () => {
    const { verdict, sheet } = await judged(linearNetwork(settings, 0.5, 0));
    expect(verdict.passed).toBe(false);
    expect(sheet.transferGap).toBeGreaterThan(0.1);
  });
});

describe('the limit on work', () => {
  it('is never passed, by the count of auctions cleared, and the sheet says what was cut', async () => {
    const settings = market(9, 2, { valuation: 'combinatorial' });
    const searchSteps = 1e7;
    let cleared = 0;
    const game = async (...given) => {
      const real = await bundlesFormat.game(...given);
      const utilities = (trials) => ((cleared += trials.count), real.utilities(trials));
      return { ...real, searchSteps, utilities };
    };
    const context = { ...fitContext(settings), model: null, options: { effort: 100 } };
    const sheet = await audit({ game }, samplesOf(settings, 30, 1), context);
    expect(cleared * searchSteps).toBeLessThanOrEqual(LIMITS.auditStepsMax);
    expect(cleared * searchSteps).toBeGreaterThan(0.7 * LIMITS.auditStepsMax);
    expect(sheet).toMatchObject({
      cases: 16,
      reduced: { from: { cases: 240, effort: 100 }, to: { cases: 16 } },
    });
    expect(renderPage('Sheet', sheetBlocks(sheet, { createdAt: '2026-03-01T12:00:00Z' }))).toContain(
      '16 of 240 cases',
    );
  });

  it.each([
    [market(2, 3), true],
    [market(3, 10), true],
    [market(8, 8, { valuation: 'combinatorial' }), false],
  ])('leaves an ordinary audit whole, and cuts a hard one %#', (settings, isWhole) => {
    const game = bundlesFormat.game(samplesOf(settings, 1, 1), settings, null);
    const wanted = { cases: isWhole ? 3000 : 160, effort: 1 };
    expect(isDeepStrictEqual(affordablePlan(game, wanted, 4), wanted)).toBe(isWhole);
  });
});

it("keeps bidders' names as text in the page", async () => {
  const samples = prices(30);
  samples.labels.get('bidder_id')!.values[0] = '<script>';
  const page = renderPage(
    'Sheet',
    sheetBlocks(await run({ format: 'first-price', floor: 0 }, samples, null, { effort: 0.1 }), {
      createdAt: '2026-03-01T12:00:00Z',
    }),
  );
  expect(page).toContain('&#60;script&#62;');
  expect(page).not.toContain('<script');
});
