/** Misreports to try. In trial k, seat `seats[k]` of auction `auctions[k]` reports row k, and the others the truth. */
export interface Trials {
  /** The true values, in the shape of `Game.values`. A shifted distribution has its own. */
  values: Float64Array;
  count: number;
  auctions: Uint32Array;
  seats: Uint32Array;
  /** Whole micros: trials × entries. */
  reports: Float64Array;
}

/** A change to the distribution of values. It alters one bidder's row in place. */
export interface Shift {
  name: string;
  apply(row: Float64Array, seat: number): void;
}

/** What a bidder states beside its amounts, and that the mechanism takes on trust. */
export interface Claims {
  /** With the range that a claim may take. */
  attributes: { name: string; low: number; high: number }[];
  truthOf(auction: number, seat: number): number[];
  /** As `Game.utilities`, where trial k also claims row k. It earns `weight` times what it overstates, in money, on each unit won. */
  utilities(trials: Trials, claimed: number[][], weight: number): Promise<Float64Array>;
}

/** A mechanism with sampled auctions, as an audit sees it. A bidder's report is a row of amounts. */
export interface Game {
  /** The rules and the bidding language in a few sentences, for the sheet and for a language model. */
  description: string;
  /** What each number of a report stands for. */
  entryNames: string[];
  auctionCount: number;
  seatCount: number;
  /** Sampled bids, taken as true values (or costs), in whole micros: auctions × seats × entries. */
  values: Float64Array;
  /** Auctions × seats. Undefined is an empty seat, and '' a bidder without a name. */
  bidders: (string | undefined)[];
  /** The highest amount that may be reported, where the rules set one. */
  highestMicros?: number;
  /** Where a report is a price for each of many units: how many a bidder gets on average. */
  unitsPerBidder?: number;
  /** Where clearing an auction is a search: at most how many steps it takes. */
  searchSteps?: number;
  /** Moves a row that is within bounds onto any further rule of the language, in place. */
  legalise?(row: Float64Array): void;
  /** Shifts that only this format has. */
  shifts?: Shift[];
  claims?: Claims;

  /** Each trial's expected utility to its bidder at its true values, in micros, under the mechanism as it is served. */
  utilities(trials: Trials): Promise<Float64Array>;
  /** The slope of that utility in each entry of the report: trials × entries. Without it, differences are taken. */
  slopes?(trials: Trials): Promise<Float64Array>;
  /** Each auction's `gainMicros` when everyone reports these values. */
  gains(values: Float64Array): Promise<Float64Array>;
}

/** What one auction came to. `utilityOf` is given a seat and that seat's true values. */
interface Played {
  gainMicros: number;
  utilityOf(seat: number, truth: Float64Array): number;
}

/** `utilities` and `gains` for a mechanism that clears one auction at a time, from every seat's report. */
export function playedOneByOne(
  seatCount: number,
  width: number,
  play: (auction: number, reports: Float64Array) => Played,
): Pick<Game, 'utilities' | 'gains'> {
  const size = seatCount * width;
  const [profile, truth] = [new Float64Array(size), new Float64Array(width)];
  const load = (values: Float64Array, auction: number): Float64Array => {
    for (let at = 0; at < size; at++) profile[at] = values[auction * size + at];
    return profile;
  };
  return {
    utilities: async ({ values, count, auctions, seats, reports }) =>
      new Float64Array(count).map((_, trial) => {
        load(values, auctions[trial]);
        for (let entry = 0; entry < width; entry++) {
          truth[entry] = profile[seats[trial] * width + entry];
          profile[seats[trial] * width + entry] = reports[trial * width + entry];
        }
        return play(auctions[trial], profile).utilityOf(seats[trial], truth);
      }),
    gains: async (values) =>
      new Float64Array(values.length / size).map(
        (_, auction) => play(auction, load(values, auction)).gainMicros,
      ),
  };
}
