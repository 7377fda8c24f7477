/** Estimates ex-post regret, the most that a bidder gains by misreporting, by adversarial search on sampled bids. */
import { type Static, Type } from '@sinclair/typebox';
import { LIMITS } from '../../base/limits.js';
import { Problem } from '../../base/problem.js';
import type { Random } from '../../base/random.js';
import { Closed } from '../../base/schema.js';
import { clamp, sum } from '../../base/statistics.js';
import type { Format } from '../../contracts/format.js';
import type { Game } from '../../contracts/game.js';
import type { FitContext, ModelArtifact, Verdict } from '../../contracts/learner.js';
import type { BaseSettings } from '../../contracts/settings.js';
import { type Samples, sliceAuctions } from '../../samples/table.js';
import { byClearGain, byGainWithinRegret } from '../gate.js';
import { auditClaims, USUAL_CLAIM_WEIGHTS } from './claims.js';
import type { Proposer } from './language-model.js';
import { affordablePlan, oraclesAt } from './plan.js';
import { type Cases, casesOf, highBidsOf, type Oracle, Search } from './search.js';
import type { AuditSettings } from './settings.js';
import { bestMisreports, estimateInCurrency, inCurrency, regretOf, type Sheet } from './sheet.js';
import { shiftedValues, shiftsOf } from './shifts.js';
import { SEARCH_NAMES, shiftName } from './wording.js';

/** Of a high bid. A larger share lets a network earn more, and gives bidders more reason to misreport. */
const DEFAULT_REGRET_SHARE = 0.001;
/** Fewer give no useful standard error, and more add time for little precision. */
export const AUDITED_AUCTIONS = { least: 20, most: 1_000 };
/** Larger markets are audited on fewer auctions: about this many values in all. */
const VALUES = { usual: 8_000, most: 4_000_000 };
/** Beside the search, every auction is cleared once for each distribution, to find the gain. */
const REPLAY_STEPS_MAX = LIMITS.auditStepsMax / 100;

export const AuditOptions = Closed({
  auctions: Type.Optional(
    Type.Integer({
      minimum: 1,
      maximum: LIMITS.auditAuctionsMax,
      description: 'How many of the newest to audit.',
    }),
  ),
  effort: Type.Optional(
    Type.Number({
      minimum: 0.1,
      maximum: LIMITS.auditEffortMax,
      description: "Multiplies the oracles' budgets.",
    }),
  ),
  shifts: Type.Optional(Type.Boolean({ description: 'With false, shifted distributions are left out.' })),
  claimWeight: Type.Optional(
    Type.Number({
      minimum: -LIMITS.claimWeightMax,
      maximum: LIMITS.claimWeightMax,
      description:
        'In procurement, beside 0 and -1: what a supplier earns on each unit of money by which it overstates its attributes. A penalty is negative.',
    }),
  ),
});
export type AuditOptions = Static<typeof AuditOptions>;

interface AuditContext<Settings, Model> {
  settings: Settings & AuditSettings;
  /** Null audits what serves without one. */
  model: Model | null;
  /** The model's notes, which say what it was trained against. */
  notes?: Record<string, unknown>;
  options: AuditOptions;
  random: Random;
  proposer?: Proposer;
  reportProgress(share: number, stage: string): void;
}

type Auditable<Settings extends BaseSettings, Model> = Pick<Format<Settings, never, Model>, 'game'>;

/** Takes the newest sampled bids as true values, and looks for what each bidder could gain by reporting otherwise. */
export async function audit<Settings extends BaseSettings, Model>(
  format: Auditable<Settings, Model>,
  samples: Samples,
  context: AuditContext<Settings, Model>,
): Promise<Sheet> {
  const { options, settings, model } = context;
  const newest = async (count: number): Promise<Game> =>
    format.game(sliceAuctions(samples, Math.max(0, samples.auctionCount - count)), settings, model);
  const { seatCount, entryNames, searchSteps = 1 } = await newest(AUDITED_AUCTIONS.least);
  const size = Math.max(1, seatCount * entryNames.length);
  const usual = clamp(VALUES.usual / size, AUDITED_AUCTIONS.least, AUDITED_AUCTIONS.most);
  const most = Math.min(VALUES.most / size, REPLAY_STEPS_MAX / searchSteps);
  return auditGame(await newest(Math.ceil(Math.min(options.auctions ?? usual, most))), context);
}

async function auditGame(game: Game, context: Omit<AuditContext<unknown, unknown>, 'model'>): Promise<Sheet> {
  const { options, random, proposer } = context;
  const all = casesOf(game, Array(game.auctionCount).keys(), random);
  if (all.auctions.length === 0)
    throw new Problem('too-few-samples', 'an audit needs at least one sampled bid');
  const highs = highBidsOf(game);
  const shifts = options.shifts === false ? [] : shiftsOf(game, highs);
  const wanted = { cases: all.auctions.length, effort: options.effort ?? 1 };
  const plan = affordablePlan(game, wanted, shifts.length, proposer);
  const cases = { auctions: all.auctions.slice(-plan.cases), seats: all.seats.slice(-plan.cases) };
  const {
    trainedAgainst,
    heldOut,
    shifted: shiftOracles,
  } = oraclesAt(plan.effort, proposer, context.notes?.oracle === 'weak');
  const oracles = [...trainedAgainst, ...heldOut];
  const stages = oracles.length + shifts.length;

  const searches = oracles.map(() => new Search(game, cases, game.values, highs));
  const rows: Sheet['oracles'] = [];
  for (const [at, oracle] of oracles.entries()) {
    const { family, size } = oracle;
    context.reportProgress(at / stages, SEARCH_NAMES[family].toLowerCase());
    const remark = await oracle.attack(searches[at], random);
    const found = { evaluationsPerCase: searches[at].evaluations, regret: regretOf([searches[at]]) };
    rows.push({
      family,
      budget: size,
      heldOut: heldOut.includes(oracle),
      ...found,
      ...(remark && { remark }),
    });
  }
  const shifted: Sheet['shifts'] = [];
  for (const [at, shift] of shifts.entries()) {
    context.reportProgress(
      (oracles.length + at) / stages,
      `trying again as if ${shiftName(shift.name).toLowerCase()}`,
    );
    shifted.push({
      name: shift.name,
      ...(await underValues(game, cases, shiftedValues(game, shift), shiftOracles, random)),
    });
  }

  const regret = regretOf(searches);
  const regretBudget = context.settings.regretBudget ?? defaultRegretLimit(highs, game.unitsPerBidder);
  const [seen, unseen] = [
    searches.slice(0, trainedAgainst.length),
    searches.slice(trainedAgainst.length),
  ].map(regretOf);
  return {
    description: game.description,
    entries: game.entryNames,
    auctions: game.auctionCount,
    cases: plan.cases,
    ...((plan.cases < wanted.cases || plan.effort < wanted.effort) && {
      reduced: { from: wanted, to: plan },
    }),
    gain: estimateInCurrency(await game.gains(game.values)),
    regret,
    regretBudget,
    withinBudget: regret.worstBidder <= regretBudget,
    oracles: rows,
    transferGap: Number((unseen.worstBidder - seen.worstBidder).toPrecision(6)),
    shifts: shifted,
    misreports: bestMisreports(searches, oracles),
    ...(await falseClaims(game, cases, options, random)),
  };
}

async function falseClaims(
  game: Game,
  cases: Cases,
  { claimWeight = 0 }: AuditOptions,
  random: Random,
): Promise<Pick<Sheet, 'claims'>> {
  if (!game.claims) return {};
  const claims = [];
  for (const weight of new Set([...USUAL_CLAIM_WEIGHTS, claimWeight]))
    claims.push(await auditClaims(game, game.claims, cases, weight, random));
  return { claims };
}

async function underValues(
  game: Game,
  cases: Cases,
  values: Float64Array,
  oracles: Oracle[],
  random: Random,
): Promise<Omit<Sheet['shifts'][number], 'name'>> {
  const search = new Search(game, cases, values);
  for (const oracle of oracles) await oracle.attack(search, random);
  return {
    oracles: oracles.map(({ family, size }) => `${family}, ${size}`).join('; '),
    gain: estimateInCurrency(await game.gains(values)),
    regret: regretOf([search]),
  };
}

/** In the market's currency, from `highBidsOf`. */
export function defaultRegretLimit(highsMicros: number[], unitsPerBidder = 1): number {
  return inCurrency((DEFAULT_REGRET_SHARE * unitsPerBidder * sum(highsMicros)) / highsMicros.length);
}

/**
 * The gate for a network, on auctions that training never saw. It passes if the network earns more than what is in
 * service and its audited regret is within the market's budget. A learner returns both in its `Fit`.
 */
export async function judgeNetwork<Settings extends BaseSettings, Model>(
  format: Pick<Format<Settings, never, Model>, 'game' | 'replay' | 'loadModel'>,
  artifact: ModelArtifact,
  heldOut: Samples,
  context: Pick<
    FitContext<Settings & AuditSettings, Model>,
    'settings' | 'incumbent' | 'random' | 'reportProgress'
  >,
  options: AuditOptions = {},
  notes?: Record<string, unknown>,
): Promise<{ verdict: Verdict; sheet: Sheet }> {
  const { settings, incumbent, random } = context;
  const model = await format.loadModel(artifact);
  const verdict = byClearGain(
    await format.replay(heldOut, settings, model),
    await format.replay(heldOut, settings, incumbent),
  );
  const reportProgress = (_: number, stage: string): void => context.reportProgress(1, stage);
  const sheet = await audit(format, heldOut, { settings, model, notes, options, random, reportProgress });
  return { sheet, verdict: byGainWithinRegret(verdict, sheet) };
}
