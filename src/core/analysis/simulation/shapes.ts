import { type Random, randomNormal } from '../../base/random.js';

/** How a simulated bidder's value is spread around its signal: the value is the signal times a draw. */
export const VALUE_SHAPES = {
  lognormal: (random: Random): number => Math.exp(0.45 * randomNormal(random)),
  uniform: (random: Random): number => 2 * random(),
  exponential: (random: Random): number => -Math.log(random()),
  /** Most browse and a few are keen, so that the best auction needs ironing. */
  'two-peaks': (random: Random): number =>
    (random() < 0.75 ? 0.6 : 2.2) * Math.exp(0.15 * randomNormal(random)),
};

export type ValueShape = keyof typeof VALUE_SHAPES;
