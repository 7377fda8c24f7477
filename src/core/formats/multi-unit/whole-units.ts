/** Fractions are counted to millionths, so that 0.1 and 0.9 make exactly one. */
const PARTS = 1e6;

/**
 * Logged steps, whose quantities may have fractions, as steps in whole units, in the same order. Rounding the demand
 * at each price up, against `units` rounded down, leaves exactly as many whole units to a further bid as there were.
 */
export function inWholeUnits<Step extends { priceMicros: number; quantity: number }>(
  steps: Step[],
  units: number,
): Step[] {
  const whole = new Map<Step, number>();
  let [demandParts, taken] = [-Math.round((units % 1) * PARTS), 0];
  for (const step of steps.toSorted((one, other) => other.priceMicros - one.priceMicros)) {
    demandParts += Math.round(step.quantity * PARTS);
    whole.set(step, Math.ceil(demandParts / PARTS) - taken);
    taken += whole.get(step)!;
  }
  return steps
    .map((step) => ({ ...step, quantity: whole.get(step)! }))
    .filter(({ quantity }) => quantity > 0);
}
