/** Rounds a value in micros down to a grid. */
export type Rounding = (value: number) => number;

/** Algorithm 2: multiples of a step. */
export function additiveGrid(stepMicros: number): Rounding {
  return (value) => Math.floor(value / stepMicros) * stepMicros;
}

/** Algorithms 3, 5, 6 and 8: `anchor` times the powers of `ratio`. Values under `lowest` are 0, and none is over `highest`. */
export function geometricGrid(anchor: number, ratio: number, lowest = 1, highest = Infinity): Rounding {
  const pointAt = (power: number): number => Math.round(anchor * ratio ** power);
  return (value) => {
    if (value < lowest || anchor <= 0) return 0;
    const capped = Math.min(value, highest);
    const power = Math.round(Math.log(capped / anchor) / Math.log(ratio));
    return pointAt(pointAt(power) <= capped ? power : power - 1);
  };
}
