/** Random tenders like the dairy transport case of "Optimal Multi-Attribute Auctions Based on Multi-Scale Loss Network". */
import type {
  ProcurementRequest,
  ProcurementSettings,
  StatedCosts,
} from '../../dist/core/formats/procurement/mechanisms/request.js';
import { type Random, randomIndex, seededRandom } from '../../dist/core/base/random.js';
import { sum } from '../../dist/core/base/statistics.js';

/** The weights of a day and of a percent of damage. */
export const CASES = { A1: [0.2, 0.1], A2: [4, 0.1], A3: [0.2, 2] };

export const UNIFORM: StatedCosts = { min: 7, max: 10 };

export function settingsOf([time, damage]: number[]): ProcurementSettings {
  return {
    format: 'procurement',
    floor: 0,
    mechanism: 'auto',
    maxUnitPrice: 10,
    attributes: {
      time: { target: 5, weight: time, curve: 'linear' },
      damage: { target: 5, weight: damage, curve: 'linear' },
    },
  };
}

function costDrawer({ min, max, step, weights }: StatedCosts, random: Random): () => number {
  const shares = weights ?? Array(step ? 1 + (max - min) / step : 1).fill(1);
  const total = sum(shares);
  return () => {
    let rest = random() * total;
    const range = shares.findIndex((share) => (rest -= share) < 0);
    return Number(
      (min + (step ? step * range : ((max - min) * (range + random())) / shares.length)).toFixed(6),
    );
  };
}

export function tenders(
  count: number,
  seed: number,
  { costs = UNIFORM, suppliers = 9, lotCount = 1, quantity = 100 } = {},
): ProcurementRequest[] {
  const random = seededRandom(seed);
  const drawCost = costDrawer(costs, random);
  const lots = Array.from({ length: lotCount }, (_, lot) => ({ id: `lot${lot + 1}`, quantity }));
  return Array.from({ length: count }, (_, auction) => ({
    id: `t${auction}`,
    lots,
    bids: lots.flatMap(({ id }) =>
      Array.from({ length: suppliers }, (_, supplier) => ({
        bidder: `a${supplier + 1}`,
        lot: id,
        price: drawCost(),
        capacity: 16 + 4 * randomIndex(random, 5),
        attributes: { time: 2 + randomIndex(random, 7), damage: 1 + randomIndex(random, 7) },
      })),
    ),
  }));
}
