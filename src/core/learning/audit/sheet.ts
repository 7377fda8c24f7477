import { type Static, Type } from '@sinclair/typebox';
import { addToGroup } from '../../base/groups.js';
import { fromMicros } from '../../base/money.js';
import { Described, OneOf } from '../../base/schema.js';
import { type Estimate, estimateMean, quantile } from '../../base/statistics.js';
import type { Oracle, Search } from './search.js';

/** A bidder tried fewer times than this is counted among "others". */
const CASES_PER_BIDDER_MIN = 50;
/** Enough to show a pattern, and few enough to read. */
const MISREPORTS_SHOWN = 10;

const Mean = Type.Object({ mean: Type.Number(), standardError: Type.Number() });
const Size = Type.Object({ cases: Type.Integer(), effort: Type.Number() });
const Family = OneOf(['gradient', 'policy', 'black-box', 'language-model']);

const Regret = Type.Object(
  {
    ...Mean.properties,
    worstBidder: Type.Number({ description: 'The highest mean of any one bidder.' }),
    worstBidderError: Type.Number(),
    p99: Type.Number(),
    max: Type.Number(),
  },
  {
    description:
      'What the best misreports found gain, for one bidder in one auction: a lower bound on true regret.',
  },
);
export type Regret = Static<typeof Regret>;

const Misreports = Type.Array(
  Type.Object({
    bidder: Type.String(),
    oracle: Family,
    gain: Type.Number(),
    changes: Type.Array(Type.Object({ entry: Type.String(), value: Type.Number(), report: Type.Number() })),
  }),
);

/** The audit sheet. Amounts are in the market's currency. */
export const Sheet = Type.Object({
  description: Type.String(),
  entries: Type.Array(Type.String()),
  auctions: Type.Integer(),
  cases: Type.Integer({ description: 'Bidders in auctions whose misreports were looked for.' }),
  reduced: Type.Optional(
    Type.Object(
      { from: Size, to: Size },
      { description: 'Present if the audit was cut down to the limit on its work.' },
    ),
  ),
  gain: Described(
    Mean,
    'For each auction, if all bid truthfully: profit to a seller, minus total cost to a buyer.',
  ),
  regret: Regret,
  regretBudget: Type.Number(),
  withinBudget: Type.Boolean(),
  oracles: Type.Array(
    Type.Object({
      family: Family,
      budget: Type.String(),
      heldOut: Type.Boolean({
        description: 'False for the families and budgets that networks are trained against.',
      }),
      evaluationsPerCase: Type.Integer(),
      regret: Regret,
      remark: Type.Optional(Type.String()),
    }),
  ),
  transferGap: Type.Number({
    description: "The worst bidder's regret under the held-out oracles, less that under the others.",
  }),
  shifts: Type.Array(
    Type.Object({ name: Type.String(), oracles: Type.String(), gain: Mean, regret: Regret }),
  ),
  misreports: Misreports,
  claims: Type.Optional(
    Type.Array(
      Type.Object({ weight: Type.Number(), cases: Type.Integer(), regret: Regret, misreports: Misreports }),
      {
        description:
          'In procurement: what false claims of attributes gain, for each weight of lying. No part of `regret`.',
      },
    ),
  ),
});
export type Sheet = Static<typeof Sheet>;

/** Finer than a micro, since a mean regret may be less than one. */
export function inCurrency(micros: number): number {
  return Number(fromMicros(micros).toPrecision(6));
}

export function estimateInCurrency(micros: ArrayLike<number>): Estimate {
  const { mean, standardError } = estimateMean(micros);
  return { mean: inCurrency(mean), standardError: inCurrency(standardError) };
}

/** Of the best that any of these searches, all over the same cases, found for each. */
export function regretOf(searches: Search[]): Regret {
  const gains = searches[0].bestGains.map((_, at) => bestAt(searches, at).bestGains[at]);
  const byBidder = new Map<string, number[]>();
  for (const [at, gain] of gains.entries()) {
    const bidder = bidderAt(searches[0], at);
    addToGroup(byBidder, bidder, gain);
  }
  const others = [...byBidder.values()].filter((own) => own.length < CASES_PER_BIDDER_MIN).flat();
  const groups = [...byBidder.values(), others].filter((own) => own.length >= CASES_PER_BIDDER_MIN);
  const [worst] = [gains, ...groups].map(estimateInCurrency).sort((left, right) => right.mean - left.mean);
  const ascending = gains.toSorted();
  return {
    ...estimateInCurrency(gains),
    worstBidder: worst.mean,
    worstBidderError: worst.standardError,
    p99: inCurrency(quantile(ascending, 0.99)),
    max: inCurrency(ascending[ascending.length - 1]),
  };
}

/** `claimsAt` gives what a case stated beside its amounts. */
export function bestMisreports(
  searches: Search[],
  oracles: Pick<Oracle, 'family'>[],
  claimsAt: (at: number) => Sheet['misreports'][number]['changes'] = () => [],
): Sheet['misreports'] {
  return [...searches[0].bestGains.keys()]
    .map((at) => ({ at, search: bestAt(searches, at) }))
    .filter(({ at, search }) => search.bestGains[at] > 0)
    .sort((left, right) => right.search.bestGains[right.at] - left.search.bestGains[left.at])
    .slice(0, MISREPORTS_SHOWN)
    .map(({ at, search }) => ({
      bidder: bidderAt(search, at),
      oracle: oracles[searches.indexOf(search)].family,
      gain: inCurrency(search.bestGains[at]),
      changes: search.game.entryNames
        .map((entry, place) => ({
          entry,
          value: fromMicros(search.truths[at * search.width + place]),
          report: fromMicros(search.bestReports[at * search.width + place]),
        }))
        .concat(claimsAt(at))
        .filter(({ value, report }) => value !== report),
    }));
}

function bestAt(searches: Search[], at: number): Search {
  return searches.reduce((best, search) => (search.bestGains[at] > best.bestGains[at] ? search : best));
}

function bidderAt({ game, cases }: Search, at: number): string {
  return game.bidders[cases.auctions[at] * game.seatCount + cases.seats[at]]!;
}
