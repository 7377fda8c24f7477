// What is believed about buyers before a market has shown anything: how fast they answer pressure, and how much.
import type { Pressure } from './days.js';

/** How many days buyers take to make 63% of their answer, whether they move only overnight, and the prior chance. */
export const LAGS = [
  { days: 0.05, isOvernight: false, chance: 0.22 },
  { days: 0.3, isOvernight: false, chance: 0.14 },
  { days: 0.7, isOvernight: false, chance: 0.1 },
  { days: 1.5, isOvernight: false, chance: 0.07 },
  { days: 0.4, isOvernight: true, chance: 0.1 },
  { days: 0.8, isOvernight: true, chance: 0.08 },
  { days: 1.3, isOvernight: true, chance: 0.08 },
  { days: 2, isOvernight: true, chance: 0.07 },
  { days: 3, isOvernight: true, chance: 0.06 },
  { days: 4.5, isOvernight: true, chance: 0.05 },
  { days: 7, isOvernight: true, chance: 0.03 },
];

/** A normal prior on how far the logarithm of a series falls for each unit of pressure. */
export interface Prior {
  chance: number;
  slopes: Pressure;
  spread: Pressure;
}

/** The spike of a spike-and-slab prior. It is the less likely, since most buyers have a budget or a target. */
export const NO_REACTION: Prior = {
  chance: 0.3,
  slopes: { gain: 0, lostSales: 0 },
  spread: { gain: 0.06, lostSales: 0.01 },
};

/** Buyers who hold their spend or their return fixed bid lower until the gain is gone. Some of them may, or all. */
export const BID_LEVEL_PRIORS: Prior[] = [
  NO_REACTION,
  { chance: 0.35, slopes: { gain: 0.4, lostSales: 0.15 }, spread: { gain: 0.25, lostSales: 0.15 } },
  { chance: 0.35, slopes: { gain: 0.87, lostSales: 0.2 }, spread: { gain: 0.12, lostSales: 0.25 } },
];

/** For any other series. Buyers who are refused a sale may leave, and take far more than the gain with them. */
export const WIDE_PRIORS: Prior[] = [
  NO_REACTION,
  { chance: 0.7, slopes: { gain: 0.4, lostSales: 0.25 }, spread: { gain: 0.4, lostSales: 0.7 } },
];
