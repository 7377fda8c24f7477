// Simulated traffic, and partners with tastes.
import { hashText } from '../../src/core/base/hash.js';
import { type Random, randomNormal, seededRandom } from '../../src/core/base/random.js';
import type { Traits } from '../../src/core/bidding/partners/bid-forecast.js';

export type Request = Required<Omit<Traits, 'deals'>>;
/** A partner's chance of bidding on a request, and its median price. */
export type Taste = (request: Request) => { chance: number; price: number };

export interface World {
  name: string;
  tasteOf(random: Random): Taste;
  /** Halfway through, every partner draws a new taste. */
  changes?: boolean;
  /** The rate of traffic at a time, as a multiple of its mean. */
  pace?: (seconds: number) => number;
  requestsPerSecond?: number;
  /** The learner's constants were chosen on these. */
  isTunedOn?: boolean;
}

const SIZES = { banner: ['300x250', '728x90', '320x50', '160x600'], video: ['640x360'], native: [''] };

/** From 0 to `count` - 1, with Zipf's law. */
const zipf = (random: Random, count: number) => Math.floor((count + 1) ** random()) - 1;

export function requestOf(random: Random): Request {
  const publisher = zipf(random, 40);
  const property = `${publisher}.${zipf(random, 12)}`;
  const mediaType = (['banner', 'banner', 'banner', 'video', 'native'] as const)[Math.floor(random() * 5)];
  const deviceType = zipf(random, 4);
  return {
    publisher,
    property,
    adUnit: `${property}.${zipf(random, 6)}`,
    mediaType,
    size: SIZES[mediaType][zipf(random, SIZES[mediaType].length)],
    // Half of a publisher's readers are from its own country.
    country: random() < 0.5 ? publisher % 8 : zipf(random, 30),
    deviceType,
    os: `${deviceType}.${zipf(random, 2)}`,
    identity: random() < 0.6 ? 'known' : '',
    floor: [0, 0.1, 0.3, 0.6][publisher % 4],
  };
}

/** A fixed draw for each value of some traits. */
function drawsBy(random: Random, draw: (random: Random) => number, ...traits: (keyof Request)[]) {
  const seed = Math.floor(random() * 2 ** 31);
  return (request: Request) =>
    draw(seededRandom(hashText(traits.map((trait) => request[trait]).join(), seed)));
}

function likes(random: Random, share: number, ...traits: (keyof Request)[]) {
  return drawsBy(random, (own) => Number(own() < share), ...traits);
}

function pricesOf(random: Random, spread = 0.4) {
  const effects = [drawsBy(random, randomNormal, 'country'), drawsBy(random, randomNormal, 'publisher')];
  return (request: Request) =>
    (request.mediaType === 'video' ? 5 : 1.5) *
    Math.exp(spread * (effects[0](request) + effects[1](request)));
}

function targeted(random: Random, stray = 0.001): Taste {
  const rules = [likes(random, 0.4, 'country'), likes(random, 0.6, 'size'), likes(random, 0.6, 'publisher')];
  const priceOf = pricesOf(random);
  return (request) => ({
    chance: rules.every((rule) => rule(request)) ? (request.identity ? 0.15 : 0.05) : stray,
    price: priceOf(request),
  });
}

function campaigns(random: Random): Taste {
  const all = Array.from({ length: 6 }, () => ({
    rules: [
      likes(random, 0.2, 'country'),
      likes(random, 0.4, 'mediaType'),
      likes(random, 0.6, 'deviceType'),
      likes(random, 0.6, 'property'),
    ],
    price: 2 * Math.exp(0.6 * randomNormal(random)),
  }));
  return (request) => {
    const matching = all.filter(({ rules }) => rules.every((rule) => rule(request)));
    return { chance: 1 - 0.8 ** matching.length, price: Math.max(0, ...matching.map(({ price }) => price)) };
  };
}

function graded(random: Random, spread: number): Taste {
  const traits = ['country', 'publisher', 'size', 'deviceType', 'identity'] as const;
  const effects = traits.map((trait) => drawsBy(random, randomNormal, trait));
  const priceOf = pricesOf(random);
  return (request) => {
    const logOdds = effects.reduce((total, effect) => total + spread * effect(request), -4.5 - spread);
    return { chance: 1 / (1 + Math.exp(-logOdds)), price: priceOf(request) };
  };
}

function listed(random: Random, ...traits: (keyof Request)[]): Taste {
  const [isListed, priceOf] = [likes(random, 0.15, ...traits), pricesOf(random)];
  return (request) => ({ chance: isListed(request) ? 0.3 : 0.001, price: priceOf(request) });
}

function byPriceAlone(random: Random): Taste {
  const priceOf = pricesOf(random, 1.2);
  return (request) => ({ chance: 0.1, price: priceOf(request) });
}

export const WORLDS: World[] = [
  { name: 'Countries, sizes and publishers', tasteOf: targeted, isTunedOn: true },
  { name: 'Six campaigns each', tasteOf: campaigns, isTunedOn: true },
  { name: 'Tastes that change at once', tasteOf: targeted, changes: true, isTunedOn: true },
  { name: 'Strong graded tastes', tasteOf: (random) => graded(random, 1.5) },
  { name: 'Weak graded tastes', tasteOf: (random) => graded(random, 0.5) },
  { name: 'Lists of ad units', tasteOf: (random) => listed(random, 'adUnit') },
  { name: 'Pairs of system and size', tasteOf: (random) => listed(random, 'os', 'size') },
  { name: 'Tastes in price alone', tasteOf: byPriceAlone },
  { name: 'Traffic in waves', tasteOf: campaigns, pace: (seconds) => 1 + 0.7 * Math.sin(seconds / 3) },
  { name: 'A cap of 20 a second', tasteOf: targeted, requestsPerSecond: 60 },
];
