import { avalanche } from './hash.js';

/** Draws from the open interval (0, 1). */
export type Random = () => number;

export function seededRandom(seed: number): Random {
  let state = avalanche(seed | 0) | 0;
  return () => {
    state = (state + 0x9e3779b9) | 0;
    return (avalanche(state) + 0.5) / 2 ** 32;
  };
}

export function randomIndex(random: Random, count: number): number {
  return Math.floor(random() * count);
}

export function randomNormal(random: Random): number {
  return Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());
}

export function shuffled<Item>(items: readonly Item[], random: Random): Item[] {
  const result = [...items];
  for (let last = result.length - 1; last > 0; last--) {
    const other = randomIndex(random, last + 1);
    [result[last], result[other]] = [result[other], result[last]];
  }
  return result;
}
