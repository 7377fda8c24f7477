/** Weights as percentages of a score out of 100, turned into money a unit so that every mechanism can rank by them. */
import { invalid } from '../../../base/problem.js';
import { clamp, sum } from '../../../base/statistics.js';
import type { Attribute, ProcurementSettings } from './request.js';

export interface Scored {
  /** With any fixed charge, at the most that the bid could supply. */
  priceMicros: number;
  attributes: Record<string, number>;
}

export interface Points {
  total: number;
  price: number;
  attributes: Record<string, number>;
}

/** How one lot's bids are scored. */
export interface Scale {
  pointMicros: number;
  pointsOf(bid: Scored): Points;
  /** What, added to the price, ranks bids as their points do. */
  qualityMicrosOf(bid: Scored): number;
}

/** The price has what the attributes leave. 100 where no weight is a percentage. */
export function pricePercentOf({ attributes }: ProcurementSettings): number {
  let percent = 100;
  for (const name in attributes) percent -= attributes[name].percent ?? 0;
  return percent;
}

export function priceScoreOf({ priceScore, mechanism }: ProcurementSettings): 'linear' | 'ratio' {
  return priceScore ?? (mechanism === 'first-best' ? 'ratio' : 'linear');
}

export function checkPercentages(settings: ProcurementSettings): void {
  const pricePercent = pricePercentOf(settings);
  if (pricePercent < 1) throw invalid("attributes' percent must leave at least 1 of 100 for the price");
  if (settings.priceScore === 'ratio' && settings.mechanism !== 'first-best')
    throw invalid(
      'priceScore ratio needs the mechanism first-best: a score that follows the lowest price has no truthful threshold',
    );
  for (const [name, { percent, weight, best, worst, better }] of Object.entries(settings.attributes ?? {})) {
    if (weight !== 0 && pricePercent < 100)
      throw invalid(`attributes.${name}.weight is money, and cannot be mixed with percent`);
    const ends = [best, worst].filter((end) => end !== undefined).length;
    if (percent === undefined && (ends > 0 || better))
      throw invalid(`attributes.${name} needs percent, for best, worst or better to count`);
    if (percent !== undefined && (better ? ends > 0 : ends < 2 || best === worst))
      throw invalid(
        `attributes.${name} needs a scale for its percent: either better (more or less), or a best and a different worst`,
      );
  }
}

const ratio = (part: number, whole: number): number => (part >= whole ? 1 : part > 0 ? part / whole : 0);
const lowest = (values: number[]): number =>
  values.reduce((least, value) => Math.min(least, value), Infinity);

function markerOf({ best = 1, worst = 0, better }: Attribute, values: number[]): (value: number) => number {
  if (!better) return (value) => clamp((value - worst) / (best - worst), 0, 1);
  const [least, most] = [lowest(values), -lowest(values.map((value) => -value))];
  return (value) => (better === 'more' ? ratio(value, most) : ratio(least, value));
}

/** `bids` are those within the hard limits. Undefined where weights are money. */
export function scaleOf(bids: Scored[], capMicros: number, settings: ProcurementSettings): Scale | undefined {
  const pricePercent = pricePercentOf(settings);
  if (pricePercent === 100) return undefined;
  const markers = Object.entries(settings.attributes ?? {}).map(([name, rule]) => ({
    name,
    percent: rule.percent ?? 0,
    mark: markerOf(
      rule,
      bids.map(({ attributes }) => attributes[name]),
    ),
  }));
  const isRatio = priceScoreOf(settings) === 'ratio';
  const lowestMicros = Math.min(capMicros, lowest(bids.map(({ priceMicros }) => priceMicros)));
  // A point keeps some worth where the lowest price is 0.
  const referenceMicros = Math.max(1, isRatio ? lowestMicros : capMicros);
  const pointMicros = referenceMicros / pricePercent;
  const pointsOf = ({ priceMicros, attributes }: Scored): Points => {
    const price =
      pricePercent * (isRatio ? ratio(lowestMicros, priceMicros) : 1 - priceMicros / referenceMicros);
    const marks = markers.map(({ name, percent, mark }) => [name, percent * mark(attributes[name])] as const);
    return {
      total: price + sum(marks.map(([, points]) => points)),
      price,
      attributes: Object.fromEntries(marks),
    };
  };
  return {
    pointMicros,
    pointsOf,
    qualityMicrosOf: (bid) =>
      (100 - pointsOf(bid).total) * pointMicros - bid.priceMicros + (isRatio ? referenceMicros : 0),
  };
}
