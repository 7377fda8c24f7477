/** Looks for what a bidder gains by false claims of attributes, together with a false price. */
import { type Random, randomIndex } from '../../base/random.js';
import type { Claims, Game } from '../../contracts/game.js';
import { type Cases, Search } from './search.js';
import { bestMisreports, regretOf, type Sheet } from './sheet.js';

/** The first third draws whole reports, and the rest changes one entry of the best so far. */
const ROUNDS = 90;
const CASES_MAX = 1_000;
const EXAMPLES_SHOWN = 3;

/** Claims that nobody checks, and a contract that takes back what a shortfall costs the buyer. */
export const USUAL_CLAIM_WEIGHTS = [0, -1];

export async function auditClaims(
  game: Game,
  claims: Claims,
  all: Cases,
  weight: number,
  random: Random,
): Promise<NonNullable<Sheet['claims']>[number]> {
  const cases = { auctions: all.auctions.slice(-CASES_MAX), seats: all.seats.slice(-CASES_MAX) };
  const search = new Search(game, cases);
  const { count, width, truths, bestReports, bestGains, highs } = search;
  const trueClaims = Array.from(cases.auctions, (auction, at) => claims.truthOf(auction, cases.seats[at]));
  const bestClaims = [...trueClaims];
  const truthful = await search.utilitiesOfTruth();
  // The ends of a range are where a claim usually pays most.
  const draw = ({ low, high }: Claims['attributes'][number]): number =>
    [low, high, low + (high - low) * random()][randomIndex(random, 3)];

  for (let round = 0; round < ROUNDS; round++) {
    const isFresh = round < ROUNDS / 3;
    const moved = round % (claims.attributes.length + 1);
    const movesPrice = isFresh ? round % 2 === 1 : moved === claims.attributes.length;
    const reports = search.reports((index, _, entry) =>
      movesPrice
        ? Math.round(Math.min(game.highestMicros ?? Infinity, 1.2 * highs[entry] * random()))
        : (isFresh ? truths : bestReports)[index],
    );
    const claimed = bestClaims.map((best) =>
      claims.attributes.map((range, entry) => (isFresh || entry === moved ? draw(range) : best[entry])),
    );
    const utilities = await claims.utilities(search.trials(reports), claimed, weight);
    for (let at = 0; at < count; at++) {
      // Less than a micro is rounding.
      if (!(utilities[at] - truthful[at] > bestGains[at] + 1)) continue;
      bestGains[at] = utilities[at] - truthful[at];
      bestReports.set(reports.subarray(at * width, (at + 1) * width), at * width);
      bestClaims[at] = claimed[at];
    }
  }
  const claimsAt = (at: number): Sheet['misreports'][number]['changes'] =>
    claims.attributes.map(({ name }, entry) => ({
      entry: name,
      value: trueClaims[at][entry],
      report: bestClaims[at][entry],
    }));
  const misreports = bestMisreports([search], [{ family: 'black-box' }], claimsAt).slice(0, EXAMPLES_SHOWN);
  return { weight, cases: count, regret: regretOf([search]), misreports };
}
