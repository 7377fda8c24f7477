import { type Random, randomIndex } from '../../../base/random.js';
import type { Game, Trials } from '../../../contracts/game.js';
import { Search } from '../../../learning/audit/search.js';
import { Network } from '../../../neural/network.js';
import type { Weights } from '../../../neural/tensor.js';
import {
  type NetworkDesign,
  ownEntries,
  trialFeeds,
  type TrialFeeds,
  trialGraph,
} from '../mechanisms/graph.js';

/** Lets the audit's oracles attack a network in training, straight on its graph, under any weights. */
export class TrainingGame {
  private constructor(
    readonly game: Game,
    private readonly highs: number[],
    private readonly forward: Network<'utilities'>,
    private readonly backward: Network<'utilities' | 'slopes'>,
  ) {}

  /** `game` supplies the sampled surpluses. */
  static async create(design: NetworkDesign, game: Game, highs: number[]): Promise<TrainingGame> {
    const { utilities, slopes } = trialGraph(design);
    return new TrainingGame(
      game,
      highs,
      await Network.compile({ utilities }),
      await Network.compile({ utilities, slopes }),
    );
  }

  /** A search with a case for each seat of each of these auctions. */
  search(auctions: Uint32Array, weights: Weights): Search {
    const { seatCount, entryNames, values } = this.game;
    const seats = new Uint32Array(auctions.length * seatCount).map((_, at) => at % seatCount);
    const cases = { seats, auctions: seats.map((_, at) => auctions[Math.floor(at / seatCount)]) };
    // A climb asks for a report's utility and then its slope. Once it has asked for a slope, one run gives both.
    let last: { reports: Float64Array; slopes: Float32Array } | undefined;
    let shared: TrialFeeds | undefined;
    const feedsOf = ({ reports }: Trials): Weights => ({
      ...weights,
      ...(shared = this.feeds(search, reports, shared)),
    });
    const withSlopes = async (trials: Trials): Promise<Record<'utilities' | 'slopes', Float32Array>> => {
      const { utilities, slopes } = await this.backward.run(feedsOf(trials));
      last = { reports: trials.reports, slopes };
      return { utilities, slopes };
    };
    const game: Game = {
      ...this.game,
      utilities: async (trials) =>
        new Float64Array((await (last ? withSlopes(trials) : this.forward.run(feedsOf(trials)))).utilities),
      async slopes(trials) {
        const { slopes } = last?.reports === trials.reports ? last : await withSlopes(trials);
        return ownEntries(slopes, seats, entryNames.length);
      },
    };
    const search = new Search(game, cases, values, this.highs);
    return search;
  }

  /** Each case's auction with its report in place. It overwrites `earlier`, the feeds of the same search. */
  feeds({ cases, count, width, truths }: Search, reports: Float64Array, earlier?: TrialFeeds): TrialFeeds {
    const slots = this.game.seatCount * width;
    const feeds = earlier ?? trialFeeds(this.bids(cases.auctions), cases.seats, truths);
    for (let row = 0; row < count; row++) {
      const first = row * slots + cases.seats[row] * width;
      for (let entry = 0; entry < width; entry++)
        feeds.reported[first + entry] = reports[row * width + entry];
    }
    return feeds;
  }

  /** Enough random auctions to hold this many cases. */
  drawAuctions(cases: number, random: Random): Uint32Array {
    const { auctionCount, seatCount } = this.game;
    return new Uint32Array(Math.ceil(cases / seatCount)).map(() => randomIndex(random, auctionCount));
  }

  bids(auctions: Uint32Array): Float32Array {
    const { seatCount, entryNames, values } = this.game;
    const slots = seatCount * entryNames.length;
    const bids = new Float32Array(auctions.length * slots);
    for (let row = 0; row < auctions.length; row++) {
      for (let slot = 0; slot < slots; slot++)
        bids[row * slots + slot] = values[auctions[row] * slots + slot];
    }
    return bids;
  }
}
