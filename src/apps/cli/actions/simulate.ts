import { randomUUID } from 'node:crypto';
import { LIMITS } from '../../../core/base/limits.js';
import { fromMicros, toMicros } from '../../../core/base/money.js';
import { Problem } from '../../../core/base/problem.js';
import { seededRandom } from '../../../core/base/random.js';
import { concatRows } from '../../../core/samples/merge.js';
import { type Samples, splitIntoAuctions } from '../../../core/samples/table.js';
import {
  drawAuction,
  optimalRanking,
  rowsOf,
  type SimulatedAuction,
} from '../../../core/analysis/simulation/market.js';
import type { ValueShape } from '../../../core/analysis/simulation/shapes.js';
import { NO_MODEL, replayRanking } from '../../../core/formats/single-price/model/replay.js';
import { mean, sum } from '../../../core/base/statistics.js';
import type { Block } from '../../../files/output/page.js';
import { formatCell, formatShare } from '../../../files/output/table.js';
import { unwrap } from '../../client/index.js';
import { ensureMarket, serverClient } from '../shared/client.js';
import { writeCsvFile, writePageFile } from '../shared/files.js';
import type { LearnerFlags, ServerFlags } from '../shared/flags.js';
import { offlineMarket } from '../shared/offline.js';
import { printResult, showProgress } from '../shared/output.js';
import { awaitRefit } from './refit.js';

interface SimulationFlags extends ServerFlags, LearnerFlags {
  auctions: number;
  rounds: number;
  bidders: number;
  shape: ValueShape;
  format: string;
  seed: number;
  market?: string;
  force?: boolean;
  out?: string;
  report?: string;
  json?: boolean;
}

/** Where the auctions run. */
interface Venue {
  /** Returns the mean revenue in micros. */
  clear(auctions: SimulatedAuction[], samples: Samples): Promise<number>;
  /** Returns whether a new model went into service. */
  refit(): Promise<boolean>;
}

/** Revenues are means per auction. */
interface Round {
  round: number;
  newModel: boolean;
  outcry: number;
  secondPrice: number;
  optimal: number;
}

export async function simulateMarket(flags: SimulationFlags): Promise<void> {
  const { shape, bidders, seed, market } = flags;
  if (flags.auctions * flags.rounds * bidders > LIMITS.samplesPerRefitMax) {
    throw new Problem(
      'too-large',
      `auctions, rounds and bidders multiply to more than ${LIMITS.samplesPerRefitMax} bids`,
    );
  }
  const venue = market ? await onServer(market, flags) : offline(flags);
  const [random, optimum] = [seededRandom(seed), optimalRanking(shape)];
  // On a server, a second run must not be taken for retries of the first.
  const prefix = `simulated-${market ? randomUUID().slice(0, 8) : seed}`;
  const [rounds, log]: [Round[], SimulatedAuction[][]] = [[], []];
  for (let round = 1; round <= flags.rounds; round++) {
    const newModel = round > 1 && (await venue.refit());
    showProgress((round - 1) / flags.rounds, `round ${round} of ${flags.rounds}`);
    const auctions = Array.from({ length: flags.auctions }, (_, at) =>
      drawAuction(`${prefix}-${round}-${at + 1}`, shape, bidders, random),
    );
    const samples = splitIntoAuctions(rowsOf(auctions));
    const [secondPrice, optimal] = [NO_MODEL, optimum].map((ranking) =>
      fromMicros(mean(replayRanking(samples, ranking, 0).gains)),
    );
    rounds.push({
      round,
      newModel,
      outcry: fromMicros(await venue.clear(auctions, samples)),
      secondPrice,
      optimal,
    });
    if (flags.out) log.push(auctions);
  }
  if (flags.out) {
    const rows = log
      .flat()
      .flatMap(({ id, bids }) => bids.map(({ bidder, price, signal }) => [id, bidder, price, signal]));
    await writeCsvFile(flags.out, { columns: ['auction_id', 'bidder_id', 'price', 'signal'], rows });
  }
  const blocks = describe(rounds, flags);
  if (flags.report) await writePageFile(flags.report, 'A simulated market', blocks);
  printResult(flags, { shape, bidders, auctions: flags.auctions, seed, rounds }, blocks);
}

function offline(flags: SimulationFlags): Venue {
  const market = offlineMarket({ format: flags.format, floor: 0 }, flags);
  const history: Samples[] = [];
  return {
    async clear(_, samples) {
      history.push(samples);
      return mean(await market.replay(samples));
    },
    refit: () =>
      market.refit(splitIntoAuctions(concatRows(history))).then(
        ({ verdict }) => verdict.passed,
        (error: unknown) =>
          error instanceof Problem && error.code === 'too-few-samples' ? false : Promise.reject(error),
      ),
  };
}

async function onServer(market: string, flags: SimulationFlags): Promise<Venue> {
  const client = serverClient(flags);
  const { samples } = await ensureMarket(client, market, { format: flags.format });
  if (samples > 0 && !flags.force) {
    throw new Problem(
      'wrong-state',
      `${market} has ${samples} samples, and its models would learn from simulated bids too. Name a new market, or give --force`,
    );
  }
  return {
    async clear(auctions) {
      let revenueMicros = 0;
      for (let from = 0; from < auctions.length; from += LIMITS.auctionsPerBatchMax) {
        const batch = { auctions: auctions.slice(from, from + LIMITS.auctionsPerBatchMax) };
        const { results } = await unwrap(
          client.POST('/v1/markets/{market}/auctions/batch', { params: { path: { market } }, body: batch }),
        );
        for (const result of results) {
          if ('error' in result) throw new Problem(result.error.code, result.error.detail);
          revenueMicros += sum(result.winners.map(({ payment }) => toMicros(payment)));
        }
      }
      return revenueMicros / auctions.length;
    },
    refit: async () => (await awaitRefit(client, market, flags)).promoted ?? false,
  };
}

function describe(rounds: Round[], { auctions, bidders, shape, market }: SimulationFlags): Block[] {
  const names = { outcry: 'Outcry', secondPrice: 'Second price', optimal: 'Best possible' };
  const keys = Object.keys(names) as (keyof typeof names)[];
  return [
    `Simulated bids: ${formatCell(auctions)} auctions a round among ${bidders} truthful bidders with ${shape} values. Figures are revenue per auction.`,
    {
      columns: ['Round', 'New model', ...Object.values(names), 'Share of best'],
      rows: rounds.map((row) => [
        row.round,
        row.newModel ? 'yes' : null,
        ...keys.map((key) => row[key]),
        row.optimal > 0 ? formatShare(row.outcry / row.optimal) : null,
      ]),
    },
    {
      title: 'Revenue per auction',
      xLabel: 'Round',
      yLabel: 'Revenue',
      series: keys.map((key) => ({
        name: names[key],
        style: key === 'outcry' ? undefined : 'dashed',
        points: rounds.map((row) => ({ x: row.round, y: row[key] })),
      })),
    },
    `"Best possible" is Myerson's auction for the true distribution. It is best on average, so one round can beat it.${market ? " Outcry's figure includes the market's holdout, which runs without the model." : ''}`,
  ];
}
