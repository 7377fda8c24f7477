// Myerson's ironed virtual values, as a piecewise linear curve for each band of signals.
import { AMOUNT_MAX_MICROS } from '../../../base/money.js';
import { iron } from '../terms/ironing.js';
import type { Bands } from '../model/model.js';
import type { Curve } from '../terms/rules.js';
import { RARE_SHARE } from './bids.js';
import { PLAIN_CURVE } from './curves.js';
import { placeOf, valueAt } from './signal-grid.js';
import { survivalOf, type ValueModel } from './value-model.js';

/** The share of bids in a band. Narrower bands follow the signal more closely, and make a larger model. */
const BAND_SHARE = 1 / 64;
/** The trend is extended from this share of the signals at each end. Less would be more local, and noisier. */
const OUTER_SHARE = 0.25;
/** With more of the bids than this at round prices, reserves stay on them. */
const ROUND_SHARE_MAX = 0.2;

/** Ironed virtual values, from the reserve up. */
function virtualValues(model: ValueModel, place: number): Curve {
  const prices = new Set(model.roundPrices.prices);
  model.components.forEach(({ component }, rank) => {
    const { edges, breaks } = component.bins;
    for (const bin of rank === 0 ? edges.keys() : [0, ...breaks]) prices.add(component.priceAt(bin, place));
  });
  // A price that only a handful of bids reached may be a typing error, and is never worth posting.
  const guard = Math.min(0.05, 3 / model.bidCount);
  const all = Float64Array.from(prices)
    .sort()
    .filter((price) => price <= AMOUNT_MAX_MICROS);
  const sold = all.map((price) => survivalOf(model, price, place)).filter((chance) => chance >= guard);
  // Nor is a rare price that earns more than the one below it. Ironing up to it would make ties of the usual bids.
  const rise = sold.findIndex(
    (chance, at) => at > 0 && chance < RARE_SHARE && chance * all[at] > sold[at - 1] * all[at - 1],
  );
  const count = rise < 0 ? sold.length : rise;
  const steps = iron(all.subarray(0, count), sold.subarray(0, count));
  if (steps.length === 0) return PLAIN_CURVE;

  // A step that is neither ironed nor at a round price stands for a slope through its middle.
  const last = steps.length - 1;
  const widths = steps.map(({ price }, at) => (at < last ? steps[at + 1].price - price : 0));
  const climb = (at: number): number =>
    at < 0 ? Infinity : (2 * (steps[at + 1].score - steps[at].score)) / (widths[at] + widths[at + 1]);
  const slopes = steps.map(({ price, index }, at) => {
    if (at === last) return 1;
    const isFlat = steps[at + 1].index > index + 1 || model.roundPrices.prices.includes(price);
    return isFlat ? 0 : Math.min(climb(at - 1), climb(at));
  });
  const curve = {
    prices: steps.map(({ price }) => price),
    scores: steps.map(({ score }, at) => score - (slopes[at] * widths[at]) / 2),
    slopes,
  };
  return sellingPart(model.isCensored ? belowFloors(curve) : curve);
}

/** If the lowest price heard is still worth selling at, the floor was too high. The hazard is taken to hold below it. */
function belowFloors({ prices, scores, slopes }: Curve): Curve {
  const drop = Math.max(0, Math.min(scores[0], prices[0] / 2));
  return {
    prices: [prices[0] - drop, ...prices],
    scores: [scores[0] - drop, ...scores],
    slopes: [1, ...slopes],
  };
}

function scaled({ prices, scores, slopes }: Curve, factor: number): Curve {
  return {
    prices: prices.map((price) => Math.floor(price * factor)),
    scores: scores.map((score) => Math.ceil(score * factor)),
    slopes,
  };
}

/** The curve at the start of a band, and the growth that keeps its reserve on the trend. */
function bandOf(model: ValueModel, from: number, middle: number, to: number): [Curve, number] {
  const [start, centre, end] = [from, middle, to].map((signal) => placeOf(model.grid.nodes, signal));
  const curve = virtualValues(model, centre);
  const [{ component }] = model.components;
  const { alignment } = component;
  if (alignment.shape === 'fixed' || model.roundPrices.share > ROUND_SHARE_MAX) return [curve, 0];
  const moved = (price: number, place: number): number =>
    alignment.restore(alignment.align(price, centre), place);
  const reserve = Math.max(1, curve.prices[0]);
  const [low, high] = [moved(reserve, start), moved(reserve, end)];
  const growth = (high / low - 1) / (to - from);
  if (!(Math.abs(high - low) < low && Number.isFinite(growth))) return [curve, 0];
  // Higher prices may follow the trend at another rate, so each takes the lower of its places at the two ends.
  const prices = curve.prices.map((price) =>
    Math.floor(Math.min(moved(price, start), (moved(price, end) * low) / high)),
  );
  for (let piece = prices.length - 2; piece >= 0; piece--)
    prices[piece] = Math.min(prices[piece], prices[piece + 1]);
  return [{ ...scaled(curve, low / reserve), prices: prices.map((price) => Math.max(0, price)) }, growth];
}

/** How fast prices rise with the signal over the lowest or the highest signals, as a share of their level at the end. */
function outerGrowth({ grid: { nodes, ranks }, levels }: ValueModel, end: number): number {
  const inner =
    end === 0
      ? ranks.findIndex((rank, node) => node > 0 && rank > OUTER_SHARE)
      : ranks.findLastIndex((rank, node) => node < end && rank < 1 - OUTER_SHARE);
  const growth = (levels[inner] / levels[end] - 1) / (nodes[inner] - nodes[end]);
  return growth > 0 && growth < Infinity ? growth : 0;
}

/**
 * Virtual values for every signal. Within a band they grow with the trend, so that sharp edges stay sharp. Below the
 * signals seen they go on falling. Above them a mistake loses the sale, so they rise for only one more such range.
 */
export function virtualValueBands(model: ValueModel, unsignalled: ValueModel): Bands<Curve> {
  const { nodes, ranks, jumps, isShared } = model.grid;
  const last = nodes.length - 1;
  const bands: Bands<Curve> = {
    signals: [],
    rules: [],
    growths: [],
    unsignalled: virtualValues(unsignalled, 0),
  };
  const add = (from: number, curve: Curve, growth = 0): void => {
    bands.signals.push(from);
    bands.rules.push(curve);
    bands.growths.push(growth);
  };
  add(nodes[0], virtualValues(model, 0), outerGrowth(model, 0));
  for (let node = 0; node < last; node++) {
    // A signal that many bids share gets a band to itself, whose prices no rounding can move.
    if (isShared[node] || jumps.includes(node + 1)) add(nodes[node], virtualValues(model, node));
    if (jumps.includes(node + 1)) {
      // A signal in the gap takes the nearer side, since a network that is trained again moves its signals a little.
      add(valueAt(nodes, node + 0.5), virtualValues(model, node + 1));
      continue;
    }
    const parts = Math.ceil((ranks[node + 1] - ranks[node]) / BAND_SHARE - 0.1) || 1;
    const at = (part: number): number =>
      valueAt(nodes, node + Math.max(part / parts, isShared[node] ? 1e-6 : 0));
    for (let part = 0; part < parts; part++) {
      const [from, middle] = [at(part), at(part + 0.5)];
      if (isShared[node] && from === nodes[node]) continue;
      add(from, ...bandOf(model, from, middle, at(part + 1)));
    }
  }
  const highest = virtualValues(model, last);
  const range = nodes[last] - nodes[0];
  const canRise = model.roundPrices.share <= ROUND_SHARE_MAX && Number.isFinite(nodes[last] + range);
  const growth = canRise ? Math.min(outerGrowth(model, last), 1 / range) : 0;
  add(nodes[last], highest, growth);
  if (growth > 0) add(nodes[last] + range, scaled(highest, 1 + growth * range));
  return bands;
}

/** The part of a curve that is worth selling to. */
function sellingPart({ prices, scores, slopes }: Curve): Curve {
  const curve: Curve = { prices: [], scores: [], slopes: [] };
  prices.forEach((price, piece) => {
    const shortfall = Math.max(0, 1 - scores[piece]);
    const start = shortfall > 0 ? price + shortfall / slopes[piece] : price;
    if (start >= (prices[piece + 1] ?? Infinity)) return;
    curve.prices.push(Math.round(start));
    curve.scores.push(Math.max(curve.scores.at(-1) ?? 1, Math.round(scores[piece])));
    curve.slopes.push(Number(slopes[piece].toPrecision(4)));
  });
  return curve.prices.length > 0 ? curve : PLAIN_CURVE;
}
