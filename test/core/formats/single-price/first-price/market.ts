import { wideHash } from '../../../../../src/core/base/hash.js';
import { type Random, randomNormal, seededRandom } from '../../../../../src/core/base/random.js';
import { SampleBuilder } from '../../../../../src/core/samples/builder.js';
import { splitIntoAuctions } from '../../../../../src/core/samples/table.js';
import {
  floorToTellMicros,
  singlePriceFormat as format,
} from '../../../../../src/core/formats/single-price/format.js';
import { countAtMost } from '../../../../../src/core/base/statistics.js';

/** One kind of placement. Each of its bidders turns up with some chance, and has a log-normal value. */
export interface Placement {
  features: Record<string, string>;
  median: number;
  spread: number;
  bidders: number;
  turnout: number;
  behaviour: keyof typeof BEHAVIOURS;
}

/** Turns the values of those who turned up into bids, given the floor that they were told. */
type Bidders = (values: number[], floor: number) => number[];

const valueOf = ({ median, spread }: Placement, random: Random) =>
  median * Math.exp(spread * randomNormal(random));

/** The symmetric equilibrium under the floor: a bidder pays what it would expect to in a second-price auction. */
function bestResponding(placement: Placement): Bidders {
  const random = seededRandom(0);
  const grid = Float64Array.from({ length: 2048 }, (_, at) => (at ? valueOf(placement, random) : 0)).sort();
  const chances = grid.map(
    (_, at) => (1 - placement.turnout * (1 - at / grid.length)) ** (placement.bidders - 1),
  );
  const areas = new Float64Array(grid.length);
  for (let at = 1; at < grid.length; at++)
    areas[at] = areas[at - 1] + chances[at - 1] * (grid[at] - grid[at - 1]);
  const areaTo = (value: number, at = countAtMost(grid, value) - 1) =>
    areas[at] + chances[at] * (value - grid[at]);
  const bid = (value: number, floor: number) =>
    Math.max(floor, 0.01, value - (areaTo(value) - areaTo(floor)) / chances[countAtMost(grid, value) - 1]);
  return (values, floor) => values.filter((value) => value >= floor).map((value) => bid(value, floor));
}

/** They bid a share of their value, or the floor. Shares are drawn by what each would lately have earned. */
function learning(): Bidders {
  const random = seededRandom(0);
  const shares = Array.from({ length: 19 }, (_, at) => (at + 1) / 20);
  const profits = shares.map(() => 0);
  let cumulative = shares.map((_, at) => at + 1);
  let auctions = 0;
  return (all, floor) => {
    const values = all.filter((value) => value >= floor);
    const drawShare = () => shares[countAtMost(cumulative, random() * cumulative.at(-1)!)];
    const bids = values.map((value) => Math.max(floor, value * drawShare()));
    const toBeat = Math.max(0, ...bids.slice(1));
    for (let at = 0; values.length > 0 && at < shares.length; at++) {
      const bid = Math.max(floor, values[0] * shares[at]);
      profits[at] += (values[0] - bid) * (bid === toBeat ? 0.5 : Number(bid > toBeat));
    }
    if (++auctions % 50 === 0) {
      const best = Math.max(...profits, 1e-9);
      let total = 0;
      cumulative = profits.map((profit) => (total += Math.exp(20 * (profit / best - 1))));
      profits.forEach((profit, at) => (profits[at] = 0.97 * profit));
    }
    return bids;
  };
}

const BEHAVIOURS = {
  'best-responding': bestResponding,
  learning,
  /** They shade by a fixed share, but come up to a floor that they can afford. */
  meeting: (): Bidders => (values, floor) =>
    values.filter((value) => value >= floor).map((value) => Math.max(floor, 0.6 * value)),
  ignoring: (): Bidders => (values) => values.map((value) => 0.7 * value),
};

export const biddersOf = (placement: Placement): Bidders => BEHAVIOURS[placement.behaviour](placement);

export function valuesAt(placement: Placement, random: Random): number[] {
  const values: number[] = [];
  for (let bidder = 0; bidder < placement.bidders; bidder++) {
    if (random() < placement.turnout) values.push(valueOf(placement, random));
  }
  return values;
}

function revenueOf(bids: number[], floor: number): number {
  const highest = Math.max(0, ...bids);
  return highest >= floor ? highest : 0;
}

/** The floor that earns most once bidders have settled under it, by trying them all. */
export function sweep(placement: Placement, auctions = 12_000): number {
  const random = seededRandom(99);
  const draws = Array.from({ length: auctions }, () => valuesAt(placement, random));
  const floors = [0, ...Array.from({ length: 28 }, (_, step) => placement.median * 0.3 * 1.09 ** step)];
  const revenues = floors.map((floor) => {
    const bidders = biddersOf(placement);
    const earned = draws.map((values) => revenueOf(bidders(values, floor), floor));
    return earned.slice(auctions / 6).reduce((total, revenue) => total + revenue);
  });
  return floors[revenues.indexOf(Math.max(...revenues))];
}

/** A first-price market on the real clearing path and learner, beside one without floors and one with the best. */
export class SimulatedMarket {
  model: any = null;
  fit: any;
  readonly builder = new SampleBuilder();
  private readonly random: Random;
  private worlds: { placement: Placement; best: number; bidders: Bidders[] }[] = [];
  private auctions = 0;

  constructor(
    placements: Placement[],
    private readonly seed: number,
    readonly settings: any = { format: 'first-price', floor: 0 },
    bestFloors = placements.map(() => 0),
  ) {
    this.random = seededRandom(seed);
    this.change(placements, bestFloors);
  }

  change(placements: Placement[], bestFloors = placements.map(() => 0)) {
    this.worlds = placements.map((placement, at) => ({
      placement,
      best: bestFloors[at],
      bidders: [0, 1, 2].map(() => biddersOf(placement)),
    }));
  }

  /** Returns the three markets' revenues outside the holdout, which is one auction in twenty. */
  run(count: number) {
    const { random, settings, builder } = this;
    const totals = { learned: 0, none: 0, best: 0, sold: 0, auctions: 0 };
    for (let left = count; left > 0; left--) {
      const { placement, best, bidders } = this.worlds[Math.floor(random() * this.worlds.length)];
      const holdout = random() < 0.05;
      const context = { settings, model: holdout ? null : this.model, secret: `s${this.seed}`, nowMs: 0 };
      const auction = {
        id: `a${this.auctions++}`,
        features: { ...placement.features, hour: Math.floor(24 * random()) },
      };
      const toldFloor = floorToTellMicros(auction, '', context) / 1e6;
      const values = valuesAt(placement, random);
      const bids = bidders[0](values, toldFloor).map((price, at) => ({ bidder: `b${at}`, price }));
      const request = { id: auction.id, features: auction.features, toldFloor, bids };
      const { trace, gainMicros } = format.clear(request, context);
      const key = wideHash(auction.id);
      format.addSamples({ request, trace, settings, holdout, quotedReserveMicros: null }, builder, () => {
        builder.addRow();
        builder.setNumber('auction_id', key);
      });
      if (holdout) continue;
      totals.learned += gainMicros / 1e6;
      totals.none += revenueOf(bidders[1](values, 0), 0);
      totals.best += revenueOf(bidders[2](values, best), best);
      totals.sold += trace.won.length;
      totals.auctions++;
    }
    return totals;
  }

  async refit() {
    this.fit = await fitModel(this.builder, this.settings, this.model);
    if (this.fit.verdict.passed)
      this.model = await format.loadModel(JSON.parse(JSON.stringify(this.fit.artifact)));
  }

  async rounds(rounds: number, auctions: number) {
    const totals = [];
    for (let round = 0; round < rounds; round++) {
      totals.push(this.run(auctions));
      await this.refit();
    }
    return totals;
  }
}

export function fitModel(builder: SampleBuilder, settings: any, incumbent: any, learner?: string) {
  return format.learners[learner ?? format.defaultLearner(settings)!].fit(
    splitIntoAuctions(builder.finish()),
    {
      settings,
      options: {},
      random: seededRandom(1),
      incumbent,
      reportProgress() {},
      async saveCheckpoint() {},
    },
  );
}

/** Four placements of different prices and competition. */
export function placementsOf(...behaviours: Placement['behaviour'][]): Placement[] {
  return [
    { domain: 'news.example', size: '300x250', median: 2, spread: 0.5, bidders: 3, turnout: 0.6 },
    { domain: 'news.example', size: '728x90', median: 0.7, spread: 0.8, bidders: 4, turnout: 0.5 },
    { domain: 'shop.example', size: '300x250', median: 5, spread: 0.35, bidders: 2, turnout: 0.8 },
    { domain: 'shop.example', size: '728x90', median: 1.5, spread: 0.6, bidders: 5, turnout: 0.5 },
  ].map(({ domain, size, ...rest }, at) => ({
    ...rest,
    features: { domain, size },
    behaviour: behaviours[at % behaviours.length],
  }));
}

export function addRows(builder: SampleBuilder, rows: object[]) {
  const auction = builder.rowCount + 0.5;
  for (const row of rows) {
    builder.addRow();
    for (const [name, value] of Object.entries({ auction_id: auction, ...row })) {
      if (typeof value === 'string') builder.setLabel(name, value);
      else builder.setNumber(name, value);
    }
  }
}
