/**
 * npx tsx bench/procurement.ts [speed | terms | learning | networks] [filter]
 * The default is speed. Networks takes several minutes; a filter such as "exact.*A1" picks some of its rows.
 */
import { gainsOf, sampledLots } from '../dist/core/formats/procurement/mechanisms/bid-log.js';
import { procurementFormat as format } from '../dist/core/formats/procurement/format.js';
import { procurementGame } from '../dist/core/formats/procurement/mechanisms/game.js';
import { type Mechanism, mechanismInForce } from '../dist/core/formats/procurement/mechanisms/model.js';
import type {
  ProcurementRequest,
  ProcurementSettings,
  StatedCosts,
} from '../dist/core/formats/procurement/mechanisms/request.js';
import { Problem, refusedOr } from '../dist/core/base/problem.js';
import { seededRandom } from '../dist/core/base/random.js';
import type { Samples } from '../dist/core/samples/table.js';
import { mean } from '../dist/core/base/statistics.js';
import { DAIRY, samplesOf } from '../test/core/formats/procurement/support.js';
import { quotedTender, SHAPES } from './procurement/quotes.js';
import { CASES, settingsOf, tenders, UNIFORM } from './procurement/tenders.js';

const [part = 'speed', filter = ''] = process.argv.slice(2);
const rounded = (value: number, digits = 1) => Number(value.toFixed(digits));

async function learn(learner: string, requests: ProcurementRequest[], settings: ProcurementSettings) {
  const context = { settings, options: {}, random: seededRandom(1), incumbent: null };
  const fit = await format.learners[learner].fit(samplesOf(requests), {
    ...context,
    reportProgress() {},
    async saveCheckpoint() {},
  });
  return { ...fit, model: await format.loadModel(fit.artifact) };
}

/** Returns a function that gives a mechanism's mean total cost a lot on these samples. */
function costMeter(
  samples: Samples,
  settings: ProcurementSettings,
): (mechanism: Mechanism | StatedCosts | null) => Promise<number> {
  const lots = sampledLots(samples, settings).flatMap((auction) => auction.map((lot) => [lot]));
  return async (given) => {
    const mechanism =
      given && 'min' in given
        ? mechanismInForce({ ...settings, mechanism: 'myerson', costs: given }, null)
        : mechanismInForce(settings, given);
    return -mean(await gainsOf(lots, mechanism)) / 1e6;
  };
}

function cpuMicroseconds(repeats: number, work: () => unknown): number {
  const start = process.cpuUsage();
  for (let repeat = 0; repeat < repeats; repeat++) work();
  const { user, system } = process.cpuUsage(start);
  return (user + system) / repeats;
}

async function speed(): Promise<void> {
  const settings = settingsOf(CASES.A1);
  const { model: learned } = await learn('virtual-costs', tenders(2000, 1), settings);
  const rows = [];
  for (const suppliers of [9, 1000, 10_000]) {
    const texts = tenders(20, 2, { suppliers, quantity: 11 * suppliers + 1 }).map((request) =>
      JSON.stringify(request),
    );
    const requests = texts.map((text) => JSON.parse(text));
    const repeats = Math.ceil(200_000 / suppliers);
    let at = 0;
    const clearing = (model: Mechanism | null) => () =>
      format.clear(requests[at++ % 20], { settings, model, secret: '', nowMs: 0 });
    const works = [() => JSON.parse(texts[at++ % 20]), clearing(null), clearing(learned)];
    const passes = Array.from({ length: 4 }, () => works.map((work) => cpuMicroseconds(repeats, work)));
    const [parse, vcg, curve] = works.map((_, work) => Math.min(...passes.map((pass) => pass[work])));
    rows.push({
      suppliers,
      'JSON.parse, µs': rounded(parse),
      'capped VCG / parse': rounded(vcg / parse, 2),
      'learned / parse': rounded(curve / parse, 2),
    });
  }
  console.table(rows);
}

const shaped = (density: (share: number) => number): StatedCosts => ({
  ...UNIFORM,
  weights: Array.from({ length: 400 }, (_, range) => 1e-9 + density((range + 0.5) / 400)),
});
const bump = (share: number, centre: number, width: number) =>
  Math.exp(-(((share - centre) / width) ** 2) / 2) / width;

const COSTS: Record<string, StatedCosts> = {
  uniform: UNIFORM,
  'mostly cheap': shaped((share) => share * (1 - share) ** 4),
  'mostly dear': shaped((share) => share ** 2),
  'two lumps': shaped((share) => bump(share, 0.2, 0.06) + bump(share, 0.75, 0.08)),
  'three ranges with gaps': { ...UNIFORM, weights: [3, 0, 0, 0, 2, 2, 0, 0, 0, 3] },
  'uneven grid': { ...UNIFORM, step: 0.5, weights: [5, 1, 1, 6, 1, 4, 2] },
};

async function learning(): Promise<void> {
  const rows: Record<string, object> = {};
  for (const [name, costs] of Object.entries(COSTS)) {
    const fresh = samplesOf(tenders(20_000, 99, { costs }));
    for (const [label, weights] of Object.entries(CASES)) {
      const settings = settingsOf(weights);
      const costOf = costMeter(fresh, settings);
      const [vcg, best] = [await costOf(null), await costOf(costs)];
      const [closed, passed] = [[] as number[], [] as number[]];
      for (const seed of [1, 2, 3]) {
        const { model, verdict } = await learn('virtual-costs', tenders(2000, seed, { costs }), settings);
        closed.push((100 * (vcg - (await costOf(model)))) / (vcg - best));
        passed.push(Number(verdict!.passed));
      }
      rows[`${name}, ${label}`] = {
        'capped VCG': rounded(vcg),
        gap: rounded(vcg - best, 2),
        '% of gap closed': rounded(mean(closed)),
        worst: rounded(Math.min(...closed)),
        promoted: `${mean(passed) * 3} of 3`,
      };
    }
  }
  console.table(rows);
}

/** The mean, over carriers, of the best gain from 61 reported costs. */
async function regretOf(samples: Samples, settings: ProcurementSettings, model: Mechanism): Promise<number> {
  const game = procurementGame(samples, settings, model);
  const { values, seatCount } = game;
  const [auctions, seats] = [
    Uint32Array.from(values, (_, at) => at / seatCount),
    Uint32Array.from(values, (_, at) => at % seatCount),
  ];
  const utilitiesAt = (reports: Float64Array) =>
    game.utilities({ values, count: values.length, auctions, seats, reports });
  const truthful = await utilitiesAt(values);
  const gains = truthful.map(() => 0);
  for (let step = 0; step <= 60; step++)
    (await utilitiesAt(values.map(() => 7e6 + step * 5e4))).forEach(
      (utility, at) => (gains[at] = Math.max(gains[at], utility - truthful[at])),
    );
  return mean(gains) / 1e6;
}

/** Lots are independent, so fresh lots of nine carriers also stand for the paper's experiment with three. */
const EXPERIMENTS = {
  '1 lot, 9 carriers': { lotCount: 1, suppliers: 9 },
  '4 lots, 7 carriers': { lotCount: 4, suppliers: 7 },
};

async function networks(): Promise<void> {
  for (const learner of ['exact-network', 'dual-network']) {
    for (const [experiment, shape] of Object.entries(EXPERIMENTS)) {
      for (const [label, weights] of Object.entries(CASES)) {
        const name = `${learner}, ${experiment}, ${label}`;
        if (!new RegExp(filter).test(name)) continue;
        const settings = { ...settingsOf(weights), regretBudget: 0.35 };
        const { model, notes, verdict } = await learn(learner, tenders(5000, 1, shape), settings);
        const costOf = costMeter(samplesOf(tenders(Math.ceil(10_000 / shape.lotCount), 2, shape)), settings);
        const figures = {
          cost: rounded(await costOf(model)),
          myerson: rounded(await costOf(UNIFORM)),
          regret: rounded(
            await regretOf(samplesOf(tenders(Math.ceil(300 / shape.lotCount), 3, shape)), settings, model),
            3,
          ),
          auditedWorstCarrier: (notes!.audit as { regret: { worstBidder: number } }).regret.worstBidder,
          promoted: verdict!.passed,
          nineCarriers:
            shape.lotCount === 1 ? rounded(await costMeter(samplesOf([DAIRY]), settings)(model)) : undefined,
        };
        console.log(name, JSON.stringify(figures));
      }
    }
  }
}

/** CPU seconds to award 50 suppliers by 200 lots, with payments. */
async function terms() {
  await format.loadSolver!();
  for (const [name, shape] of Object.entries(SHAPES)) {
    for (const mechanism of ['first-best', 'capped-scoring-vcg'] as const) {
      if (!new RegExp(filter).test(`${name} ${mechanism}`)) continue;
      const settings = { format: 'procurement', floor: 0, maxUnitPrice: 100, mechanism };
      const [request, before] = [quotedTender(50, 200, shape, 1), process.cpuUsage()];
      // The limit goes by the clock, and this measures CPU time.
      const context = { settings, model: null, secret: '', nowMs: 0, secondsMax: 900 };
      const result = refusedOr(() => format.clear(request, context));
      const seconds = rounded(process.cpuUsage(before).user / 1e6);
      const figures =
        result instanceof Problem
          ? { refused: result.message }
          : {
              suppliers: new Set(result.outcome.winners.map(({ bidder }) => bidder)).size,
              cost: -result.gainMicros / 1e6,
            };
      console.log(name, mechanism, JSON.stringify({ seconds, ...figures }));
    }
  }
}

const PARTS: Record<string, () => Promise<void>> = { speed, terms, learning, networks };
await PARTS[part]();
