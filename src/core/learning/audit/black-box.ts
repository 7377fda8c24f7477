/** Search without gradients: random search, then the cross-entropy method, then coordinate search. */
import { geometricSchedule } from '../../neural/adam.js';
import { type Random, randomIndex, randomNormal } from '../../base/random.js';
import type { Oracle, Search } from './search.js';

/** Shares of the evaluations. Random search finds distant peaks, and the other two stages climb them. */
const RANDOM_SHARE = 0.4;
const CROSS_ENTROPY_SHARE = 0.3;
/** Small, so that a few hundred evaluations give many generations. The best quarter leads the next. */
const POPULATION = 12;
const ELITE = 3;

export function blackBoxOracle(evaluations: number): Oracle {
  return {
    family: 'black-box',
    size: `${evaluations} evaluations`,
    trials: (_, cases) => cases * (evaluations + 1),
    async attack(search, random) {
      const last = search.evaluations + evaluations;
      for (let tried = 0; tried < RANDOM_SHARE * evaluations; tried++) {
        await search.attempt(randomReports(search, tried, random));
      }
      await crossEntropy(search, Math.floor((CROSS_ENTROPY_SHARE * evaluations) / POPULATION), random);
      await coordinateSearch(search, last - search.evaluations, random);
    },
  };
}

/** Takes turns among shapes of misreport. The last lies far outside the samples, where a network was never trained. */
function randomReports(search: Search, turn: number, random: Random): Float64Array {
  const { truths, highs, bestReports } = search;
  const draws = Float64Array.from({ length: search.count }, random);
  const shapes: Parameters<Search['reports']>[0][] = [
    (index, at) => truths[index] * 1.3 * draws[at],
    (_, __, entry) => 1.2 * highs[entry] * random(),
    (index, at, entry) => truths[index] + 0.3 * draws[at] * highs[entry] * randomNormal(random),
    (index, _, entry) => [0, highs[entry], truths[index], truths[index] * random()][randomIndex(random, 4)],
    (index, _, entry) => (random() < 0.5 ? bestReports[index] : 1.2 * highs[entry] * random()),
    (index, at, entry) => (random() < 0.5 ? truths[index] : highs[entry] * 1000 ** (draws[at] ** 2)),
  ];
  return search.reports(shapes[turn % shapes.length]);
}

async function crossEntropy(search: Search, generations: number, random: Random): Promise<void> {
  const { count, width, highs } = search;
  const centres = search.bestReports.slice();
  const spreads = search.reports((_, __, entry) => 0.1 * highs[entry]);
  for (let generation = 0; generation < generations; generation++) {
    const tried: { reports: Float64Array; gains: Float64Array }[] = [];
    while (tried.length < POPULATION) {
      const reports = search.reports((index) => centres[index] + spreads[index] * randomNormal(random));
      tried.push({ reports, gains: await search.attempt(reports) });
    }
    for (let at = 0; at < count; at++) {
      const elite = tried.toSorted((left, right) => right.gains[at] - left.gains[at]).slice(0, ELITE);
      for (let index = at * width; index < (at + 1) * width; index++) {
        const centre = elite.reduce((total, { reports }) => total + reports[index], 0) / ELITE;
        const variance =
          elite.reduce((total, { reports }) => total + (reports[index] - centres[index]) ** 2, 0) / ELITE;
        centres[index] = centre;
        spreads[index] = 0.3 * spreads[index] + 0.7 * Math.sqrt(variance);
      }
    }
  }
}

async function coordinateSearch(search: Search, evaluations: number, random: Random): Promise<void> {
  const { bestReports, highs, width } = search;
  for (let tried = 0; tried < evaluations; tried++) {
    const stride = geometricSchedule(0.1, 0.001, tried / evaluations);
    const moved = Uint32Array.from({ length: search.count }, () => randomIndex(random, width));
    await search.attempt(
      search.reports(
        (index, at, entry) =>
          bestReports[index] + (entry === moved[at] ? stride * highs[entry] * randomNormal(random) : 0),
      ),
    );
  }
}
