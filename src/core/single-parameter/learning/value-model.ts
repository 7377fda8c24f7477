import { countAtMost, sum } from '../../statistics.js';
import { Aligner, Alignment, SHAPES } from './alignment.js';
import { type Bids, filterBids, thinBids } from './bids.js';
import { type BinCounts, fitHazards, type Hazards } from './hazard.js';
import { type PriceBins, priceBinsOf } from './price-bins.js';
import { weightedDot } from './ridge.js';
import { RoundPrices } from './round-prices.js';
import {
  NO_SIGNAL_GRID,
  placeOf,
  priceRanks,
  type SignalGrid,
  signalGridOf,
  totalsByNode,
  valueAt,
} from './signal-grid.js';

/** Trends, bins and the blend are settled on this many bids. The hazards are fitted to all. */
const SKETCH_BIDS_MAX = 20_000;
const UNCENSORED_BIDS_MIN = 200;
/** A bid is scored by the chance of a price this near it, which puts round prices and densities on one footing. */
const NEARNESS = 0.01;
const WEIGHT_MIN = 0.04;

/** One account of how prices depend on the signal. */
export class Account {
  constructor(
    readonly alignment: Alignment,
    readonly bins: PriceBins,
    readonly hazards: Hazards,
    private readonly rounding: RoundPrices | undefined,
  ) {}

  /** The chance of a bid of at least this price. */
  reaching(price: number, place: number): number {
    const { edges, isAtom, tailMean } = this.bins;
    const aligned = this.alignment.align(this.rounding?.spread(price) ?? price, place);
    const bin = countAtMost(edges, aligned) - 1;
    if (bin < 0) return 1;
    const before = valueAt(this.hazards.cumulative[bin], place);
    const excess = aligned - edges[bin];
    if (excess === 0) return Math.exp(-before);
    if (bin === edges.length - 1) return Math.exp(-before - excess / tailMean);
    const share = isAtom[bin] ? 1 : excess / (edges[bin + 1] - edges[bin]);
    return Math.exp(-before - share * (valueAt(this.hazards.cumulative[bin + 1], place) - before));
  }

  /** The price at which a bin starts. */
  priceAt(bin: number, place: number): number {
    const price = this.alignment.restore(this.bins.edges[bin], place);
    return Math.max(0, Math.floor(this.rounding?.round(price) ?? price));
  }
}

/** The distribution of a bid's value, given its signal: a blend of accounts, the weightiest first. */
export interface ValueModel {
  grid: SignalGrid;
  roundPrices: RoundPrices;
  accounts: { account: Account; weight: number }[];
  /** The general level of prices at each node. */
  levels: Float64Array;
  bidCount: number;
}

export function chanceOfReaching({ accounts }: ValueModel, price: number, place: number): number {
  let chance = 0;
  for (const { account, weight } of accounts) chance += weight * account.reaching(price, place);
  return chance;
}

/** With `bySignal`, every bid must have a signal. */
export function fitValueModel(bids: Bids, bySignal: boolean): ValueModel {
  const sketch = thinBids(bids, SKETCH_BIDS_MAX);
  const grid = bySignal ? signalGridOf(sketch) : NO_SIGNAL_GRID;
  const placesOf = ({ signals }: Bids): Float64Array => signals.map((signal) => placeOf(grid.nodes, signal));
  const [places, sketchPlaces] = [placesOf(bids), placesOf(sketch)];
  const roundPrices = new RoundPrices(sketch.prices);
  const alignments = [Alignment.none(grid)];
  let signalTerms: Float64Array[] = [];
  if (grid.nodes.length > 1) {
    // A floor that moves with the signal would pass for a trend in the bids that it lets through.
    const uncensored = filterBids(bids, (row) => bids.floors[row] === 0);
    const guides = uncensored.count >= UNCENSORED_BIDS_MIN ? thinBids(uncensored, SKETCH_BIDS_MAX) : sketch;
    const aligner = new Aligner(grid, placesOf(guides));
    const spreadPrices = roundPrices.spreadAll(guides.prices);
    alignments.push(...SHAPES.map((shape) => aligner.fit(shape, spreadPrices)));
    if (grid.nodes[0] > 1e-12 && grid.nodes.at(-1)! < 1e15) alignments.push(Alignment.proportional(grid));
    const counts = totalsByNode(grid, sketchPlaces, sketch.weights);
    signalTerms = signalTermsOf(
      grid,
      aligner.meanTrend(priceRanks(guides.prices)).values,
      counts,
      bids.count,
    );
  }
  const accounts = alignments.map((alignment) => {
    const rounding =
      alignment.shape !== 'fixed' && alignment.shape !== 'proportional' && roundPrices.prices.length > 0
        ? roundPrices
        : undefined;
    const alignAll = ({ prices }: Bids, at: Float64Array): Float64Array =>
      (rounding?.spreadAll(prices) ?? prices).map((price, row) => alignment.align(price, at[row]));
    const aligned = alignAll(bids, places);
    const atoms = alignment.shape === 'fixed' ? roundPrices.prices : [];
    const bins = priceBinsOf(sketch === bids ? aligned : alignAll(sketch, sketchPlaces), atoms);
    const floors = bids.floors.map((floor, row) =>
      floor > 0 ? alignment.align(rounding?.spread(floor) ?? floor, places[row]) : -Infinity,
    );
    const counts = countBids(grid, bins, { ...bids, prices: aligned, floors }, places);
    return new Account(alignment, bins, fitHazards(bins, counts, signalTerms), rounding);
  });
  const blended = blend(accounts, sketch, sketchPlaces);
  const [{ account: first }] = blended;
  const scale =
    first.alignment.shape === 'proportional'
      ? first.alignment
      : alignments.find(({ shape }) => shape === 'scale');
  const levels = grid.nodes.map((_, node) => scale?.restore(1, node) ?? 1);
  return { grid, roundPrices, levels, accounts: blended, bidCount: bids.count };
}

/** Uncorrelated functions of the signal for the hazard to depend on, the likeliest first. More bids allow more. */
function signalTermsOf(
  { ranks }: SignalGrid,
  trend: Float64Array,
  counts: Float64Array,
  bidCount: number,
): Float64Array[] {
  const shares = counts.map((count) => count / sum(counts));
  const terms = [ranks.map(() => 1)];
  const add = (values: Float64Array, sizeMin: number): void => {
    let rest = values;
    for (const term of terms) {
      const overlap = weightedDot(rest, term, shares);
      rest = rest.map((value, node) => value - overlap * term[node]);
    }
    const size = Math.sqrt(weightedDot(rest, rest, shares));
    if (size > sizeMin) terms.push(rest.map((value) => value / size));
  };
  add(trend, 0.01);
  if (terms.length > 1)
    add(
      terms[1].map((value) => value * value),
      0.2,
    );
  for (let wave = 1; wave <= 8; wave++)
    add(
      ranks.map((rank) => Math.cos(wave * Math.PI * rank)),
      0.2,
    );
  return terms.slice(1, 1 + Math.max(2, Math.round(1.5 * Math.log10(bidCount) - 2)));
}

/** A bid counts only in the bins that lie wholly above its floor. */
function countBids(grid: SignalGrid, { edges }: PriceBins, bids: Bids, places: Float64Array): BinCounts {
  const table = (): Float64Array[] => Array.from(grid.nodes, () => new Float64Array(edges.length));
  const [reached, stopped] = [table(), table()];
  for (let row = 0; row < bids.count; row++) {
    const bin = Math.max(0, countAtMost(edges, bids.prices[row]) - 1);
    let first = bids.floors[row] > edges[0] ? countAtMost(edges, bids.floors[row]) : 0;
    if (first > 0 && edges[first - 1] === bids.floors[row]) first--;
    if (first > bin) continue;
    const node = Math.round(places[row]);
    reached[node][first] += bids.weights[row];
    stopped[node][bin] += bids.weights[row];
  }
  reached.forEach((row, node) => {
    for (let bin = 1; bin < row.length; bin++)
      row[bin] = Math.max(stopped[node][bin], row[bin] + row[bin - 1] - stopped[node][bin - 1]);
  });
  return { reached, stopped };
}

/** The blend that makes the bids likeliest, once each account has paid for its parameters as Akaike would have it. */
function blend(accounts: Account[], bids: Bids, places: Float64Array): ValueModel['accounts'] {
  if (accounts.length === 1) return [{ account: accounts[0], weight: 1 }];
  const likelihoods = accounts.map((account) => {
    const freedom = account.alignment.freedom + account.hazards.freedom + 2 * account.bins.breaks.length;
    const discount = Math.exp(-freedom / bids.count);
    return bids.prices.map((price, row) => {
      const [floor, place] = [bids.floors[row], places[row]];
      const near =
        account.reaching(Math.max(floor, price * (1 - NEARNESS)), place) -
        account.reaching(price * (1 + NEARNESS), place);
      return discount * (1e-6 + Math.max(0, near) / (floor > 0 ? account.reaching(floor, place) + 1e-12 : 1));
    });
  });
  let weights = accounts.map(() => 1 / accounts.length);
  for (let round = 0; round < 60; round++) {
    const pulls = bids.weights.map((weight, row) => {
      let blended = 0;
      for (let at = 0; at < accounts.length; at++) blended += weights[at] * likelihoods[at][row];
      return weight / blended;
    });
    const ones = pulls.map(() => 1);
    const next = weights.map(
      (weight, at) => weight * (weightedDot(likelihoods[at], pulls, ones) / sum(bids.weights)) ** 2,
    );
    weights = next.map((weight) => weight / sum(next));
  }
  const kept = accounts
    .map((account, at) => ({ account, weight: weights[at] }))
    .filter(({ weight }) => weight >= WEIGHT_MIN);
  const total = sum(kept.map(({ weight }) => weight));
  return kept
    .map(({ account, weight }) => ({ account, weight: weight / total }))
    .sort((one, other) => other.weight - one.weight);
}
