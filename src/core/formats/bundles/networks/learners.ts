/** Learns CANet and CAFormer, neural auctions that maximise revenue under a penalty on regret, as RegretNet does. */
import { type Static, Type } from '@sinclair/typebox';
import { LIMITS } from '../../../base/limits.js';
import { MICROS_PER_UNIT, toMicros } from '../../../base/money.js';
import { Problem } from '../../../base/problem.js';
import { randomIndex } from '../../../base/random.js';
import { Closed, OneOf } from '../../../base/schema.js';
import { mean, standardDeviation } from '../../../base/statistics.js';
import type { Format } from '../../../contracts/format.js';
import type { Game } from '../../../contracts/game.js';
import type { Fit, FitContext, Learner } from '../../../contracts/learner.js';
import { defaultRegretLimit, judgeNetwork } from '../../../learning/audit/audit.js';
import { highBidsOf } from '../../../learning/audit/search.js';
import { runTraining } from '../../../neural/training-loop.js';
import { type Samples, sliceAuctions } from '../../../samples/table.js';
import { recentPopulation } from '../learning/learners.js';
import type { Population } from '../learning/population.js';
import { hasTooManyAllocations } from '../mechanisms/allocation-sets.js';
import { gameOf } from '../mechanisms/game.js';
import type { NetworkDesign } from '../mechanisms/graph.js';
import { type Language, languageOf } from '../mechanisms/language.js';
import { type BundleModel, modelInForce } from '../mechanisms/model.js';
import { surplusesOf } from '../mechanisms/network.js';
import { profilesOf } from '../mechanisms/profiles.js';
import { networkArtifact } from '../mechanisms/served-network.js';
import type { BundleSettings } from '../mechanisms/settings.js';
import { AdversarialTraining, type TrainingState } from './training.js';

type Context = FitContext<BundleSettings, BundleModel>;
type Judge = Pick<Format<BundleSettings, never, BundleModel>, 'game' | 'replay' | 'loadModel'>;

/** Leaves 100 held-out auctions for the gate and the audit. */
const AUCTIONS_MIN = 500;
/** Training reads the newest auctions up to this many values, each of which a checkpoint holds a misreport for. */
const VALUES_MAX = 1_000_000;
/** The newest auctions are kept for the gate. More would sharpen its test, and leave fewer to train on. */
const HELD_OUT = { share: 0.2, most: 20_000 };
/** Training aims at this share of the regret budget, since the audit measures on a sample. */
const REGRET_TARGET_SHARE = 0.7;
/** The sizes that docs/results.md measures. A step of attention costs more, so that network is smaller. */
const DEFAULTS = {
  canet: { width: 64, depth: 3, steps: 3_000 },
  caformer: { width: 16, depth: 1, steps: 2_000 },
};

const Options = Closed({
  steps: Type.Optional(Type.Integer({ minimum: 1, maximum: LIMITS.networkStepsMax })),
  width: Type.Optional(Type.Integer({ minimum: 2, maximum: LIMITS.networkWidthMax })),
  depth: Type.Optional(Type.Integer({ minimum: 1, maximum: LIMITS.networkDepthMax })),
  oracle: Type.Optional(OneOf(['curriculum', 'weak'], { description: 'What training is attacked by.' })),
});

export function networkLearners(judge: Judge): Record<string, Learner<BundleSettings, BundleModel>> {
  const learner = (
    mechanism: NetworkDesign['mechanism'],
    title: string,
    how: string,
  ): Learner<BundleSettings, BundleModel> => ({
    title,
    description: `${how} Lying may pay a little, so it is audited before it serves.`,
    optionsSchema: Options,
    fit: (samples, context) => fitNetwork(mechanism, samples, context, judge),
  });
  return {
    canet: learner(
      'canet',
      'Neural network',
      'A feed-forward network decides who gets what, and at what price.',
    ),
    caformer: learner(
      'caformer',
      'Neural network with attention',
      'An attention network decides who gets what, and at what price.',
    ),
  };
}

async function fitNetwork(
  mechanism: NetworkDesign['mechanism'],
  samples: Samples,
  context: Context,
  judge: Judge,
): Promise<Fit> {
  const { settings } = context;
  const language = languageOf(settings);
  checkTrainable(language, settings, samples.auctionCount);
  const split =
    samples.auctionCount - Math.min(HELD_OUT.most, Math.ceil(HELD_OUT.share * samples.auctionCount));
  const most = Math.floor(VALUES_MAX / (language.bidders * language.entries.length));
  const earlier = sliceAuctions(samples, Math.max(0, split - most), split);
  const population = recentPopulation(earlier, settings);
  const namedSeats = namedSeatsOf(population);
  const profiles = profilesOf(earlier, language, namedSeats);
  const surpluses = surplusesOf(language, profiles.values, toMicros(settings.floor));
  const game = gameOf({ ...profiles, values: surpluses }, modelInForce(settings, null), 0);
  const highsMicros = highBidsOf(game);

  const options = {
    ...DEFAULTS[mechanism],
    oracle: 'curriculum' as const,
    ...(context.options as Static<typeof Options>),
  };
  const { width, depth, steps, oracle } = options;
  const regretMax = settings.regretBudget ?? defaultRegretLimit(highBidsOf(game, profiles.values));
  const design = {
    mechanism,
    market: language.shape,
    namedSeats,
    width,
    depth,
    scales: scalesOf(game, highsMicros),
  };
  const regretMicros = REGRET_TARGET_SHARE * regretMax * MICROS_PER_UNIT;
  const plan = {
    design,
    steps,
    oracle,
    highsMicros,
    regretMicros,
    seed: randomIndex(context.random, 2 ** 30),
  };
  const training = await runTraining(
    { stage: `training ${mechanism}`, steps, shape: [{ ...design, scales: [] }, oracle] },
    // Samples may have arrived since the checkpoint, whose weights suit the scales of its own plan.
    (saved?: TrainingState) => AdversarialTraining.create(saved?.plan ?? plan, game, saved),
    context,
  );
  const artifact = await networkArtifact(training.plan.design, training.weights);
  const { verdict, sheet } = await judgeNetwork(
    judge,
    artifact,
    sliceAuctions(samples, split),
    context,
    {},
    options,
  );
  return { artifact, verdict, notes: { ...options, training: training.log, audit: sheet } };
}

function checkTrainable(language: Language, { lotteries }: BundleSettings, auctionCount: number): void {
  if (!lotteries) throw new Problem('wrong-state', 'a network needs lotteries, which this market forbids');
  if (language.bidders > LIMITS.networkBiddersMax)
    throw new Problem('too-large', `a network takes at most ${LIMITS.networkBiddersMax} bidders`);
  if (language.bidders * language.entries.length > LIMITS.networkBidsMax)
    throw new Problem(
      'too-large',
      `a network takes at most ${LIMITS.networkBidsMax} values an auction: bidders times items or bundles`,
    );
  if (hasTooManyAllocations(language))
    throw new Problem(
      'too-large',
      `a network chooses among at most ${LIMITS.networkAllocationsMax} allocations: lower bidders, items or bundles`,
    );
  if (auctionCount < AUCTIONS_MIN)
    throw new Problem('too-few-samples', `a network needs ${AUCTIONS_MIN} auctions, and has ${auctionCount}`);
}

/** Where bidders differ, each of the most frequent keeps one seat, so that the network can tell who is who. */
function namedSeatsOf({ kinds, profiles, language }: Population): string[] {
  const bids = new Map<string | undefined, number>();
  for (const name of profiles.names) bids.set(name, (bids.get(name) ?? 0) + 1);
  const frequent = kinds.flat().sort((one, other) => (bids.get(other) ?? 0) - (bids.get(one) ?? 0));
  return frequent.slice(0, language.bidders);
}

function scalesOf({ values }: Game, highsMicros: number[]): NetworkDesign['scales'] {
  return highsMicros.map((high, entry) => {
    const bids = values
      .filter((_, at) => at % highsMicros.length === entry)
      .map((bid) => Math.min(bid, 2 * high));
    const spread = Math.max(standardDeviation(bids), 0.05 * high);
    return { centre: mean(bids), spread, ceiling: bids.reduce((most, bid) => Math.max(most, bid), high) };
  });
}
