// Synthetic markets whose optimal auction is known. `rank` is a bidder's hidden place in (0, 1), `signal` is what
// the seller sees of it, and `value(rank, u)` is the u-quantile of that bidder's value.
export interface Market {
  name: string;
  signal?: (rank: number) => number;
  value: (rank: number, u: number) => number;
}

/** The normal quantile to about three digits (Abramowitz and Stegun, 26.2.23), which is all that a shape needs. */
function normal(u: number): number {
  const t = Math.sqrt(-2 * Math.log(Math.min(u, 1 - u)));
  const size =
    t - (2.515517 + t * (0.802853 + t * 0.010328)) / (1 + t * (1.432788 + t * (0.189269 + t * 0.001308)));
  return u < 0.5 ? -size : size;
}

const lognormal = (u: number, spread: number): number => Math.exp(spread * normal(u));
const weibull = (u: number, shape: number): number => (-Math.log(1 - u)) ** (1 / shape);
const logistic = (x: number): number => 1 / (1 + Math.exp(-x));
const level = (rank: number, levels: number): number => Math.floor(rank * levels) / (levels - 1);

/** Draws from the part that `u` falls in. Parts may overlap, so this is a sampler rather than a quantile. */
function mixture(u: number, weights: number[], parts: ((u: number) => number)[]): number {
  let rest = u * weights.reduce((total, weight) => total + weight);
  let part = 0;
  while (part < parts.length - 1 && rest >= weights[part]) rest -= weights[part++];
  return parts[part](Math.max(1e-9, Math.min(rest / weights[part], 1 - 1e-9)));
}

const pricePoints = (u: number, prices: number[], weights: number[]): number =>
  mixture(
    u,
    weights,
    prices.map((price) => () => price),
  );

/** The learner was developed on these. */
export const DEVELOPMENT_MARKETS: Market[] = [
  { name: 'scaled Weibull', value: (r, u) => (1 + 3 * r * r) * weibull(u, 1.8) },
  { name: 'shifted lognormal', value: (r, u) => 3 * r + lognormal(u, 0.6) },
  { name: 'shifted uniform', value: (r, u) => 2 * r + 2 * u },
  { name: 'shifted exponential', value: (r, u) => 2 * r + weibull(u, 1) },
  { name: 'shifted normal', value: (r, u) => Math.max(0, 2 + 3 * r + normal(u)) },
  { name: 'growing spread', value: (r, u) => 2 * lognormal(u, 0.2 + 0.7 * r) },
  { name: 'power of a uniform', value: (r, u) => 5 * u ** (2.2 - 1.8 * r) },
  {
    name: 'remixed humps',
    value: (r, u) =>
      mixture(u, [0.9 - 0.7 * r, 0.1 + 0.7 * r], [(w) => lognormal(w, 0.3), (w) => 3 * lognormal(w, 0.25)]),
  },
  {
    name: 'one hump moves',
    value: (r, u) => mixture(u, [0.6, 0.4], [(w) => 0.5 + w, (w) => (2 + 3 * r) * lognormal(w, 0.2)]),
  },
  {
    name: 'four signals',
    signal: (r) => Math.floor(4 * r),
    value: (r, u) => [1, 1.3, 2.6, 3][Math.floor(4 * r)] * lognormal(u, 0.5),
  },
  {
    name: 'huge, negative signals',
    signal: (r) => -1e12 / r,
    value: (r, u) => (1 + 2 * r) * lognormal(u, 0.45),
  },
  {
    name: 'price points',
    value: (r, u) => pricePoints(u, [1, 2, 5, 10], [0.6 - 0.5 * r, 0.3, 0.08 + 0.3 * r, 0.02 + 0.2 * r]),
  },
  {
    name: 'moving price points',
    value: (r, u) => (1 + 2 * r) * pricePoints(u, [1, 2, 5], [0.5, 0.35, 0.15]),
  },
  { name: 'only the top moves', value: (r, u) => (u < 0.7 ? 2 * u : 1.4 + (u - 0.7) * (3 + 25 * r)) },
  { name: 'capped', value: (r, u) => Math.min(4, (1 + 2.5 * r) * lognormal(u, 0.6)) },
  { name: 'S-curve', value: (r, u) => (1 + 3 * logistic(12 * (r - 0.5))) * (0.3 + weibull(u, 2.5)) },
];

/** Written beforehand and scored only once the learner was finished. Never tune on these. */
export const UNSEEN_MARKETS: Market[] = [
  { name: 'shifted Weibull', value: (r, u) => 4 * Math.sqrt(r) + 2 * weibull(u, 1.5) },
  { name: 'widening uniform', value: (r, u) => 1 + r + (1 + 5 * r) * u },
  { name: 'changing tail', value: (r, u) => 2 * weibull(u, 3 - 2 * r) },
  {
    name: 'log-logistic',
    signal: (r) => 1e9 * normal(r),
    value: (r, u) => Math.exp(0.5 * normal(r)) * (u / (1.001 - u)) ** 0.28,
  },
  {
    name: 'three remixed humps',
    value: (r, u) =>
      mixture(
        u,
        [(1 - r) ** 2 + 0.1, 2 * r * (1 - r) + 0.1, r * r + 0.05],
        [1, 2.5, 6].map((at) => (w) => at * lognormal(w, 0.2)),
      ),
  },
  {
    name: 'often no interest',
    value: (r, u) => mixture(u, [0.7 - 0.6 * r, 0.3 + 0.6 * r], [(w) => 0.2 * w, (w) => 3 * weibull(w, 2)]),
  },
  {
    name: 'two signals',
    signal: (r) => (r < 0.5 ? -5 : 5),
    value: (r, u) => (r < 0.5 ? weibull(u, 1) : 1 + 3 * u),
  },
  { name: 'staircase', value: (r, u) => (1 + 3 * level(r, 5)) * (0.2 + weibull(u, 2)) },
  {
    name: 'tiers',
    value: (r, u) =>
      pricePoints(
        u,
        [0.99, 1.99, 2.99, 4.99, 9.99],
        [0, 1, 2, 3, 4].map((tier) => Math.exp(tier * (1.2 * r - 1))),
      ),
  },
  {
    name: 'half rounded',
    value: (r, u) =>
      mixture(
        u,
        [1, 1],
        [(w) => Math.round((2 + 4 * r) * lognormal(w, 0.4)), (w) => (2 + 4 * r) * lognormal(w, 0.4)],
      ),
  },
];
