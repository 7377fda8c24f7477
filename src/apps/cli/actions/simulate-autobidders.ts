import { LIMITS } from '../../../core/base/limits.js';
import { fromMicros } from '../../../core/base/money.js';
import { invalid } from '../../../core/base/problem.js';
import { randomIndex, seededRandom } from '../../../core/base/random.js';
import { checkerFor } from '../../../core/base/schema.js';
import { chooseBid, newAccount } from '../../../core/bidding/autobidder/account.js';
import { settleParticipants, termsOf, withParticipants } from '../../../core/bidding/autobidder/in-market.js';
import { fittedGrid } from '../../../core/bidding/autobidder/fitted-grid.js';
import { type PastAuction, pricesToBeatIn } from '../../../core/bidding/autobidder/past-auctions.js';
import {
  AutobidderSettingsSchema,
  LEARNER_NAMES,
  parseValues,
  type Plan,
  planOf,
  roundValuesMicros,
} from '../../../core/bidding/autobidder/settings.js';
import { statusOf } from '../../../core/bidding/autobidder/status.js';
import type { MultiUnitRequest, MultiUnitSettings } from '../../../core/formats/multi-unit/request.js';
import type { ReadOptions } from '../../../files/logs/options.js';
import { readPastAuctions } from '../../../files/logs/past-auctions.js';
import type { Series } from '../../../files/output/charts.js';
import type { Block } from '../../../files/output/page.js';
import { namingFile, openInput, writePageFile } from '../shared/files.js';
import { notesOn, printResult, showProgress } from '../shared/output.js';
import { inWholeUnits } from '../../../core/formats/multi-unit/whole-units.js';
import { ignoredHeadersOf, warnOfIgnored } from './sheet.js';

interface Flags extends ReadOptions {
  bidder?: string[];
  against?: string;
  units?: number;
  rounds?: number;
  budget?: number;
  alpha: number;
  values?: string[];
  priceStep?: number;
  floor: number;
  seed: number;
  report?: string;
  json?: boolean;
}

type Result = ReturnType<typeof statusOf> & { name: string };
type RivalAuction = Pick<MultiUnitRequest, 'units' | 'bids'>;

const DEFAULT_ROUNDS = 2000;
const DEFAULT_STEPS = 20;
const DEFAULT_UNITS = 3;
/** Keeps a long replay quick. */
const REPLAY_STEPS_MAX = 200;

/** A published cut-off becomes one rival, who wants all `wanted` units at that price. */
function asRivals(auction: PastAuction, wanted: number): RivalAuction {
  const { units, steps } =
    'cutOffMicros' in auction
      ? { units: wanted, steps: [{ priceMicros: auction.cutOffMicros, quantity: wanted }] }
      : auction;
  return {
    units: Math.floor(units),
    bids: inWholeUnits(steps, units).map(({ priceMicros, quantity }) => ({
      bidder: 'past bids',
      steps: [{ price: fromMicros(priceMicros), quantity }],
    })),
  };
}

/** The values that a round can bring, each as likely as the others. */
function contextsOf({ values, against, units = DEFAULT_UNITS }: Flags): number[][] {
  if (!values && against) throw invalid('give --values: what each unit is worth, such as 9,7,4');
  const length = Math.min(units, LIMITS.autobidderUnitsMax);
  const falling = (top: number): number[] =>
    Array.from({ length }, (_, unit) => top * (1 - unit / (2 * length)));
  return values?.map((list) => parseValues(list, '--values')) ?? [0.5, 0.75, 1].map(falling);
}

function planFor(
  learner: string,
  seat: number,
  contexts: number[][],
  rounds: number,
  flags: Flags & { minPrice: number },
): Plan {
  const maxValue = Math.max(...contexts.flat());
  const settings = {
    maxUnits: Math.max(...contexts.map(({ length }) => length)),
    priceStep: flags.priceStep ?? maxValue / DEFAULT_STEPS,
    minPrice: flags.minPrice,
    maxValue,
    alpha: flags.alpha,
    rounds,
    budget: flags.budget,
    feedback: LEARNER_NAMES.full.some((name) => name === learner) ? 'full' : 'bandit',
    learner,
    seed: flags.seed + seat,
    contexts: learner === 'known-contexts' ? contexts.map((values) => ({ values, weight: 1 })) : undefined,
  };
  return planOf(checkerFor(AutobidderSettingsSchema)(settings));
}

function blocksOf(results: Result[]): Block[] {
  const curve = (
    name: string,
    history: Result['history'],
    field: 'spent' | 'planned' | 'utility',
  ): Series => ({
    name,
    points: history.map((point) => ({ x: point.rounds, y: point[field]! })),
  });
  const curves = (field: 'spent' | 'utility'): Series[] =>
    results.map(({ name, history }) => curve(name, history, field));
  const plan: Series[] =
    results[0].planned === null ? [] : [{ ...curve('plan', results[0].history, 'planned'), style: 'dashed' }];
  return [
    {
      columns: ['autobidder', 'rounds', 'units won', 'spent', 'planned', 'utility', 'regret'],
      rows: results.map((of) => [
        of.name,
        of.roundsSettled,
        of.unitsWon,
        of.spent,
        of.planned,
        of.utility,
        of.regret,
      ]),
    },
    { title: 'Spend', xLabel: 'Rounds', yLabel: 'Spent so far', series: [...curves('spent'), ...plan] },
    { title: 'Utility', xLabel: 'Rounds', yLabel: 'Utility so far', series: curves('utility') },
  ];
}

export async function simulateAutobidders(flags: Flags): Promise<void> {
  const settings: MultiUnitSettings = {
    format: 'pay-as-bid',
    floor: flags.floor,
    ties: 'hash',
    clearingPrice: 'highest-losing',
  };
  const contexts = contextsOf(flags);
  const { against, units = DEFAULT_UNITS } = flags;
  const past =
    against === undefined
      ? undefined
      : await readPastAuctions(await openInput(against), { ...flags, units, bidder: undefined }).catch(
          namingFile(against),
        );
  const [ignoredColumns, notes] = past ? [ignoredHeadersOf(past.reading), notesOn(past.reading)] : [[], []];
  const learners = flags.bidder ?? [
    LEARNER_NAMES.full[0],
    ...(flags.against ? [] : [LEARNER_NAMES.bandit[0]]),
  ];
  const unitCount = Math.max(...contexts.map(({ length }) => length));
  const auctions = past?.auctions.map((auction) => asRivals(auction, unitCount * learners.length)) ?? [
    { units, bids: [] },
  ];
  const rounds = flags.rounds ?? (past ? auctions.length : DEFAULT_ROUNDS);
  const grid = past
    ? fittedGrid(pricesToBeatIn(past.auctions, { unitCount }), {
        ...flags,
        maxValue: Math.max(...contexts.flat()),
        stepsMax: REPLAY_STEPS_MAX,
        lowest: flags.floor,
      })
    : { minPrice: flags.floor };
  const bidders = learners.map((learner, at) => {
    const plan = planFor(learner, at, contexts, rounds, { ...flags, ...grid });
    const valuesMicros = contexts.map((values) => roundValuesMicros(plan, values, '--values'));
    return { at, name: `${at + 1}: ${learner}`, plan, account: newAccount(), valuesMicros };
  });
  const random = seededRandom(flags.seed);
  for (let round = 0; round < rounds; round++) {
    showProgress(round / rounds, 'bidding');
    const rivals = auctions[round % auctions.length];
    const request = {
      id: `round-${round}`,
      units: rivals.units,
      bids: [...bidders.map(({ name }) => ({ bidder: name })), ...rivals.bids],
    };
    const entries = bidders.map((bidder) => {
      const valuesMicros = bidder.valuesMicros[randomIndex(random, contexts.length)];
      return {
        ...bidder,
        bid: chooseBid(bidder.plan, bidder.account, valuesMicros, termsOf(request, settings)),
      };
    });
    settleParticipants(withParticipants(request, entries), settings, entries);
  }
  const results = bidders.map(({ name, plan, account }) => ({ name, ...statusOf(plan, account) }));
  const blocks = [
    ...blocksOf(results),
    ...notes.map((warning) => ({ warning })),
    ...warnOfIgnored(ignoredColumns, 'To read one as quantity or units, add --column.'),
  ];
  if (flags.report) await writePageFile(flags.report, 'Simulated autobidders', blocks);
  printResult(flags, { autobidders: results, ignoredColumns }, blocks);
}
