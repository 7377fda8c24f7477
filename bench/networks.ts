// npx tsx bench/networks.ts [speed | targets | classes | oracles] [canet | caformer]
// The default times a training step against jax-js. The others train with default options, for minutes.
import { audit } from '../dist/core/learning/audit/audit.js';
import { bundlesFormat } from '../dist/core/formats/bundles/format.js';
import { languageOf } from '../dist/core/formats/bundles/mechanisms/language.js';
import { trialFeeds } from '../dist/core/formats/bundles/mechanisms/graph.js';
import { lossGraph } from '../dist/core/formats/bundles/networks/training.js';
import { seededRandom } from '../dist/core/base/random.js';
import { estimateMean } from '../dist/core/base/statistics.js';
import { adamState, adamStep } from '../dist/core/neural/adam.js';
import { initialWeights } from '../dist/core/neural/tensor.js';
import { Trainer } from '../dist/core/neural/trainer.js';
import { type Case, complements, each, samplesOf, settingsOf, uniform } from './bundles/cases.js';

const [part = 'speed', learner = 'canet'] = process.argv.slice(2);
const REGRET_BUDGET = 0.001;
const AUCTIONS = { learned: 50_000, fresh: 100_000, audited: 1_000 };

const cpuSeconds = (): number => (process.cpuUsage().user + process.cpuUsage().system) / 1e6;

/** Trains, then measures revenue and regret on auctions that neither training nor the gate has seen. */
async function measure(example: Case, options = {}, seed = 1) {
  const settings = { ...settingsOf(example), regretBudget: REGRET_BUDGET };
  const context = {
    settings,
    options,
    random: seededRandom(seed),
    incumbent: null,
    reportProgress() {},
    async saveCheckpoint() {},
  };
  const before = cpuSeconds();
  const fit = await bundlesFormat.learners[learner].fit(samplesOf(example, AUCTIONS.learned, seed), context);
  const seconds = cpuSeconds() - before;
  const model = await bundlesFormat.loadModel(fit.artifact);
  const fresh = samplesOf(example, AUCTIONS.fresh, 100 + seed);
  const revenue = estimateMean(await bundlesFormat.replay(fresh, settings, model));
  const sheet = await audit(bundlesFormat, fresh, {
    ...context,
    model,
    options: { auctions: AUCTIONS.audited, shifts: false },
  });
  const row = {
    market: example[0],
    ...options,
    revenue: `${(revenue.mean / 1e6).toFixed(4)} ± ${(revenue.standardError / 1e6).toFixed(4)}`,
    'regret in training': (fit.notes!.training as { regret: number }[]).at(-1)!.regret.toFixed(5),
    'audited regret': `${sheet.regret.mean.toFixed(5)} ± ${sheet.regret.standardError.toFixed(5)}`,
    'worst bidder': sheet.regret.worstBidder.toFixed(5),
    promoted: fit.verdict!.passed,
    'CPU s': Math.round(seconds),
  };
  console.error(JSON.stringify(row));
  return row;
}

/** One step of the mechanism, on 256 trials: the loss, every gradient and Adam. */
async function speed(mechanism: 'canet' | 'caformer', width: number, depth: number) {
  const { jaxGradient } = await import('./bundles/jax.js');
  const [random, rows] = [seededRandom(1), 128];
  const market = languageOf(settingsOf(uniform(2, 3))).shape;
  const scales = market.items.map(() => ({ centre: 0.5, spread: 0.29, ceiling: 1 }));
  const { loss } = lossGraph({ mechanism, market, namedSeats: [], width, depth, scales }, 1);
  const draws = (count: number) => new Float32Array(count).map(random);
  const seats = new Uint32Array(2 * rows).map((_, at) => at % 2);
  const trials = trialFeeds(draws(12 * rows), seats, new Float64Array(draws(6 * rows)));
  const feeds = { ...trials, truthful: draws(6 * rows), lambdas: Float32Array.of(10, 10) };
  const weights = initialWeights({ loss }, random);
  const trainer = await Trainer.create({ loss }, weights);
  const gradientOf = await jaxGradient(loss);
  const adams = new Map(Object.entries(weights).map(([name, values]) => [name, adamState(values.length)]));
  const steps = {
    ours: async () => (await trainer.step(feeds, 1e-3)).loss[0],
    jax: async () => {
      const result = gradientOf(weights, feeds);
      for (const [name, adam] of adams) adamStep(adam, weights[name], result.gradients[name], 1e-3);
      return result.loss;
    },
  };
  for (let step = 0; step < 10; step++) {
    const [ours, theirs] = [await steps.ours(), await steps.jax()];
    if (!(Math.abs(ours - theirs) < 1e-3))
      throw new Error(`step ${step}: the losses are ${ours} and ${theirs}`);
  }
  const msPerStep = async (step: () => Promise<number>) => {
    let count = 0;
    const before = cpuSeconds();
    for (; cpuSeconds() - before < 1.5; count++) await step();
    return (1000 * (cpuSeconds() - before)) / count;
  };
  const [ours, theirs] = [await msPerStep(steps.ours), await msPerStep(steps.jax)];
  return {
    network: `${mechanism} ${depth}×${width}`,
    'ours, ms': ours.toFixed(2),
    'jax-js, ms': theirs.toFixed(2),
    ratio: (theirs / ours).toFixed(1),
  };
}

const PARTS: Record<string, (() => Promise<object>)[]> = {
  speed: [() => speed('canet', 64, 3), () => speed('caformer', 16, 1)],
  targets: [uniform(1, 2), uniform(2, 2), uniform(2, 3)].map((example) => () => measure(example)),
  classes: [
    complements('2×2 complements, both U[1,2]', 2),
    complements('2×2 complements, U[1,2] and U[1,5]', 5),
    ['2×2 unit demand', 2, 2, each(2, (random) => random()), { valuation: 'unit-demand' }] satisfies Case,
  ].map((example) => () => measure(example)),
  oracles: [1, 2].flatMap((seed) =>
    ['weak', 'curriculum'].map((oracle) => () => measure(uniform(2, 2), { oracle, steps: 1_500 }, seed)),
  ),
};

const rows: object[] = [];
for (const run of PARTS[part]) rows.push(await run());
console.table(rows);
