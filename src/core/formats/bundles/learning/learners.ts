/** Fits an affine maximiser by gradient ascent, and takes one of Myerson's auctions if that clearly earns more. */
import { Type } from '@sinclair/typebox';
import { fromMicros, toMicros } from '../../../base/money.js';
import { Problem } from '../../../base/problem.js';
import { randomIndex, seededRandom } from '../../../base/random.js';
import { Closed } from '../../../base/schema.js';
import { clamp, estimateMean, mean, sum } from '../../../base/statistics.js';
import type { Fit, FitContext, Learner } from '../../../contracts/learner.js';
import { runTraining, type Training } from '../../../neural/training-loop.js';
import { type Samples, sliceAuctions } from '../../../samples/table.js';
import { gameOf } from '../mechanisms/game.js';
import { languageOf } from '../mechanisms/language.js';
import { type BundleModel, truthfulModel, type TruthfulParameters } from '../mechanisms/model.js';
import { profilesOf } from '../mechanisms/profiles.js';
import type { BundleSettings } from '../mechanisms/settings.js';
import { stepsToClear } from '../mechanisms/trellis.js';
import { groupsOf } from './groups.js';
import { myersonByItem, myersonOnWholeBundle } from './myerson.js';
import { type Population, populationOf } from './population.js';
import { GroupTraining, type TrainingState } from './training.js';

type Context = FitContext<BundleSettings, BundleModel>;

/** With fewer, even one reserve would rest on a handful of bids. */
const AUCTIONS_MIN = 20;
/** The newest auctions are used, up to this many values in all, which take 64 MB. */
const VALUES_MAX = 8_000_000;
/** More steps, or more auctions in each, give a closer fit and a slower refit. */
const STEPS = 1_200;
const BATCH = { least: 8, most: 384 };
/** Edges searched in one training, and in comparing one candidate. They keep the largest markets to minutes. */
const TRAINING_EDGES = 8e9;
const COMPARING_EDGES = 5e8;
/** Candidates are compared on the same auctions. More would tell closer ones apart, and take longer. */
const AUCTIONS_COMPARED = 20_000;

const Options = Closed({ steps: Type.Optional(Type.Integer({ minimum: 1, maximum: 100_000 })) });

export const TRUTHFUL_LEARNERS: Record<string, Learner<BundleSettings, BundleModel>> = {
  truthful: {
    // An affine maximiser, or one of Myerson's auctions where that clearly earns more.
    title: 'Automatic',
    description:
      'Learns prices for items and bundles, and keeps the kind of auction that earns most. Lying never pays.',
    optionsSchema: Options,
    fit: fitTruthful,
  },
  'item-myerson': {
    title: 'Each item on its own',
    description: 'Sells each item in an auction of its own, with a learned reserve. Lying never pays.',
    fit: async (samples, { settings }) => ({
      artifact: { parameters: myersonByItem(recentPopulation(samples, settings)) },
    }),
  },
  'bundle-myerson': {
    title: 'Everything as one bundle',
    description: 'Sells all the items together, with a learned reserve. Lying never pays.',
    fit: async (samples, { settings }) => ({
      artifact: { parameters: myersonOnWholeBundle(recentPopulation(samples, settings)) },
    }),
  },
};

export function recentPopulation(samples: Samples, settings: BundleSettings): Population {
  const language = languageOf(settings);
  const most = Math.floor(VALUES_MAX / (language.bidders * language.entries.length));
  const profiles = profilesOf(sliceAuctions(samples, Math.max(0, samples.auctionCount - most)), language);
  if (profiles.count < AUCTIONS_MIN || !profiles.values.some((value) => value > 0)) {
    throw new Problem(
      'too-few-samples',
      `learning needs at least ${AUCTIONS_MIN} auctions with values for this market's items, and has ${profiles.count < AUCTIONS_MIN ? profiles.count : 0}`,
    );
  }
  return populationOf(language, profiles);
}

async function fitTruthful(samples: Samples, context: Context): Promise<Fit> {
  const population = recentPopulation(samples, context.settings);
  const { language, kinds } = population;
  const floorMicros = toMicros(context.settings.floor);
  const trainings = groupsOf(population).map((group) => new GroupTraining(population, group, floorMicros));
  const edges = sum(trainings.map(({ group }) => stepsToClear(language, group.entries, group.trellis)));
  await train(trainings, edges, context);
  const groups = trainings.map((training) => training.result());
  const candidates: Record<string, TruthfulParameters> = {
    'affine-maximiser': { mechanism: 'affine-maximiser', market: language.shape, kinds, groups },
    'item-myerson': myersonByItem(population),
    'bundle-myerson': myersonOnWholeBundle(population),
  };
  const { chosen, revenues } = await choose(
    candidates,
    population,
    floorMicros,
    Math.ceil(COMPARING_EDGES / edges),
  );
  return {
    artifact: { parameters: candidates[chosen] },
    notes: {
      chosen,
      revenueOnSamples: revenues,
      auctionsWithTooManyBidders: samples.starts
        .slice(1)
        .filter((end, at) => end - samples.starts[at] > language.bidders).length,
      kindsOfBidder: kinds,
      groups: trainings.map(({ group, resampler }) => ({
        entries: language.additive ? group.entries.map((entry) => language.entries[entry].name) : 'all',
        independentBidders: resampler.shufflesBidders,
        independentItems: resampler.shufflesEntries,
      })),
    },
  };
}

async function train(trainings: GroupTraining[], edges: number, context: Context): Promise<void> {
  const steps = Number(context.options.steps ?? STEPS);
  const batch = clamp(Math.floor(TRAINING_EDGES / (STEPS * edges)), BATCH.least, BATCH.most);
  const shape = trainings.map(({ group, shared }) => [group.entries, shared.names]);
  const seed = randomIndex(context.random, 2 ** 31);
  const start = (saved: TrainingState[] = []): Training<TrainingState[]> => {
    for (const [at, state] of saved.entries()) trainings[at].state = state;
    return {
      step(step) {
        const random = seededRandom(seed + step);
        for (const training of trainings) training.step(random, batch, step / steps);
      },
      save: () => trainings.map(({ state }) => state),
    };
  };
  await runTraining({ stage: 'fitting an affine maximiser', steps, shape }, start, context);
}

/** The first candidate stays unless another beats it by two standard errors, since all have seen these auctions. */
async function choose(
  candidates: Record<string, TruthfulParameters>,
  { profiles }: Population,
  floorMicros: number,
  auctionsMax: number,
): Promise<{ chosen: string; revenues: Record<string, number> }> {
  const compared = { ...profiles, count: Math.min(profiles.count, auctionsMax, AUCTIONS_COMPARED) };
  const results: { name: string; gains: Float64Array }[] = [];
  for (const [name, parameters] of Object.entries(candidates)) {
    const gains = await gameOf(compared, truthfulModel(parameters), floorMicros).gains(profiles.values);
    results.push({ name, gains });
  }
  const best = results.reduce((leader, next) => {
    const lead = estimateMean(next.gains.map((gain, auction) => gain - leader.gains[auction]));
    return lead.mean > 2 * lead.standardError ? next : leader;
  });
  const revenues = results.map(({ name, gains }) => [name, fromMicros(Math.round(mean(gains)))]);
  return { chosen: best.name, revenues: Object.fromEntries(revenues) };
}
