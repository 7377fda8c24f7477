/** What a placement earns under a floor, from auction theory and with no simulation. */
import type { Placement } from './market.js';

const STEP = 0.002;

/**
 * Integrates over the highest and second-highest values. By revenue equivalence, bidders who best-respond pay on
 * average what a second-price auction with that reserve would charge. Those who ignore floors bid 0.7 of their value.
 */
export function outcomeUnder({ median, spread, bidders, turnout, behaviour }: Placement, floor: number) {
  const ignores = behaviour === 'ignoring';
  let [revenue, sellThrough, above] = [0, 0, 0];
  let [highestAbove, secondAbove] = [0, 0];
  for (let z = 7; z > -7; z -= STEP) {
    const value = median * Math.exp(spread * z);
    if ((ignores ? 0.7 * value : value) < floor) break;
    above += (turnout * STEP * Math.exp((-z * z) / 2)) / Math.sqrt(2 * Math.PI);
    sellThrough = 1 - (1 - above) ** bidders;
    const twoAbove = sellThrough - bidders * above * (1 - above) ** (bidders - 1);
    revenue += ignores ? 0.7 * value * (sellThrough - highestAbove) : value * (twoAbove - secondAbove);
    [highestAbove, secondAbove] = [sellThrough, twoAbove];
  }
  return { revenue: ignores ? revenue : revenue + floor * (sellThrough - secondAbove), sellThrough };
}

/** The most that any floor earns while it sells at least this share. */
export function optimum(placement: Placement, minSellThrough = 0): number {
  const outcomes = Array.from({ length: 200 }, (_, at) =>
    outcomeUnder(placement, (placement.median * at) / 100),
  );
  return Math.max(
    ...outcomes.filter(({ sellThrough }) => sellThrough >= minSellThrough).map(({ revenue }) => revenue),
  );
}
