// A finite mixture of value distributions. Its weights are fitted by EM, with an AIC penalty on each component.
import { countAtMost, sum } from '../../../base/statistics.js';
import type { Alignment } from './alignment.js';
import type { Bids } from './bids.js';
import type { Hazards } from './hazard.js';
import type { PriceBins } from './price-bins.js';
import type { RoundPrices } from './round-prices.js';
import { valueAt } from './signal-grid.js';

/** A bid is scored by the chance of a price this near it, which puts round prices and densities on one footing. */
const NEARNESS = 0.01;
/** A lighter component is dropped. It would hardly move a reserve, and costs time at every price. */
const WEIGHT_MIN = 0.04;
/** Bounds the time of a fit. */
const EM_ROUNDS = 40;
/** Plain EM converges slowly, so after the first few rounds each update is raised to a power (over-relaxation). */
const OVER_RELAXATION = { fromRound: 5, power: 3 };
/** Keeps one bid that a component calls impossible from ruling that component out. */
const LIKELIHOOD_MIN = 1e-6;

/** A distribution of prices, under one assumption of how the signal moves them. */
export class Component {
  constructor(
    readonly alignment: Alignment,
    readonly bins: PriceBins,
    readonly hazards: Hazards,
    private readonly rounding: RoundPrices | undefined,
  ) {}

  /** The chance of a bid of at least this price. */
  survival(price: number, place: number): number {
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

/** The heaviest component comes first. */
export type Mixture = { component: Component; weight: number }[];

export function fitMixture(components: Component[], bids: Bids, places: Float64Array): Mixture {
  if (components.length === 1) return [{ component: components[0], weight: 1 }];
  const likelihoods = components.map((component) => likelihoodsOf(component, bids, places));
  let weights = components.map(() => 1 / components.length);
  for (let round = 0; round < EM_ROUNDS; round++) {
    const gradients = new Float64Array(components.length);
    for (let row = 0; row < bids.count; row++) {
      let mixed = 0;
      for (let at = 0; at < components.length; at++) mixed += weights[at] * likelihoods[at][row];
      const share = bids.weights[row] / mixed;
      for (let at = 0; at < components.length; at++) gradients[at] += share * likelihoods[at][row];
    }
    const power = round < OVER_RELAXATION.fromRound ? 1 : OVER_RELAXATION.power;
    const next = weights.map((weight, at) => weight * gradients[at] ** power);
    weights = next.map((weight) => weight / sum(next));
  }
  const kept = components
    .map((component, at) => ({ component, weight: weights[at] }))
    .filter(({ weight }) => weight >= WEIGHT_MIN);
  const total = sum(kept.map(({ weight }) => weight));
  return kept
    .map(({ component, weight }) => ({ component, weight: weight / total }))
    .sort((one, other) => other.weight - one.weight);
}

function likelihoodsOf(component: Component, bids: Bids, places: Float64Array): Float64Array {
  // A break has two parameters, its place and its height.
  const degreesOfFreedom =
    component.alignment.degreesOfFreedom +
    component.hazards.degreesOfFreedom +
    2 * component.bins.breaks.length;
  const discount = Math.exp(-degreesOfFreedom / bids.count);
  return bids.prices.map((price, row) => {
    const [floor, place] = [bids.floors[row], places[row]];
    const near =
      component.survival(Math.max(floor, price * (1 - NEARNESS)), place) -
      component.survival(price * (1 + NEARNESS), place);
    const heard = floor > 0 ? component.survival(floor, place) : 1;
    return discount * (LIKELIHOOD_MIN + (near > 0 ? near / heard : 0));
  });
}
