import { avalanche, hashText } from '../../base/hash.js';

/** What is known of an imp before any bidder is asked. */
export interface Traits {
  publisher?: string | number;
  /** A site's domain or an app's bundle. */
  property?: string | number;
  adUnit?: string | number;
  mediaType?: string | number;
  size?: string | number;
  country?: string | number;
  deviceType?: string | number;
  os?: string | number;
  /** Which kinds of id the user has, and which sources they are from. */
  identity?: string;
  deals?: string;
  /** The seller's own. A learned floor is left out, or its trials would change who is asked. */
  floor?: number;
}

type Trait = keyof Traits;

// prettier-ignore
const TRAITS: Trait[] = [
  'publisher', 'property', 'adUnit', 'mediaType', 'size', 'country', 'deviceType', 'os', 'identity', 'deals', 'floor',
];

/** Campaigns target several traits at once, which a weight for each trait alone cannot express. */
const CROSSES: Trait[][] = [
  ['publisher', 'country'],
  ['publisher', 'mediaType'],
  ['publisher', 'deviceType'],
  ['country', 'mediaType'],
  ['country', 'size'],
  ['country', 'deviceType'],
  ['country', 'identity'],
  ['mediaType', 'deviceType'],
  ['mediaType', 'floor'],
  ['country', 'mediaType', 'deviceType'],
  ['publisher', 'country', 'mediaType'],
];

/** Each term is a list of places in `TRAITS`. The empty one is the intercept. */
const TERMS = [[], ...TRAITS.map((trait) => [trait]), ...CROSSES].map((term) =>
  term.map((trait) => TRAITS.indexOf(trait)),
);

/** With four numbers a slot, a forecast takes a megabyte whatever the traffic. */
const SLOT_COUNT = 2 ** 16;
const SLOT_LENGTH = 4;
const ODDS = 0;
const PRICE = 2;
type Part = typeof ODDS | typeof PRICE;

/** The variance of a weight before anything is seen, for the log odds of a bid and for its log price. */
const PRIOR_VARIANCE = { [ODDS]: 0.35, [PRICE]: 0.02 };
const LOG_PRICE_VARIANCE = 0.5;
/** Each answer undoes this share of a weight's certainty, so that it can follow a change of taste. */
const FORGETTING = 1e-4;
/** In standard deviations. It has a bidder tried on traffic that it has seldom seen. */
const OPTIMISM = 0.15;
/** One wild price moves the forecast no further than a price this far off, as a logarithm. */
const LOG_PRICE_ERROR_MAX = 3;

/** Where an imp's weights are, by feature hashing. The same for every bidder. */
export type Slots = number[];

export function slotsOf(traits: Traits): Slots {
  const floorBand = traits.floor ? Math.round(2 * Math.log2(traits.floor)) : undefined;
  const hashes = TRAITS.map((trait) =>
    hashText(String((trait === 'floor' ? floorBand : traits[trait]) ?? '')),
  );
  return TERMS.map((term, at) => {
    let hash = at;
    for (const place of term) hash = avalanche(hash ^ hashes[place]);
    return (hash % SLOT_COUNT) * SLOT_LENGTH;
  });
}

const logistic = (logOdds: number): number => 1 / (1 + Math.exp(-logOdds));

/**
 * What one bidder will offer for an imp: a logistic regression for whether it bids, times a log-linear one for how
 * much. Both are learned online by an extended Kalman filter with a diagonal covariance.
 */
export class BidForecast {
  /** A weight's mean is followed by how far its variance lies under the prior's, so zeros are the prior. */
  private readonly weights = new Float32Array(SLOT_COUNT * SLOT_LENGTH);
  /** The logarithm of the first bid, which frees the prior of the currency's scale. */
  private logPriceOrigin: number | undefined;

  /** The expected bid, in units of the first one, with some benefit of the doubt. */
  worthOf(slots: Slots): number {
    const logOdds = this.meanOf(slots, ODDS) + OPTIMISM * Math.sqrt(this.varianceOf(slots, ODDS));
    return logistic(logOdds) * Math.exp(this.meanOf(slots, PRICE));
  }

  /** `price` is 0 if it made no bid that could have won. */
  learn(slots: Slots, price: number): void {
    const chance = logistic(this.meanOf(slots, ODDS));
    this.update(slots, ODDS, Number(price > 0) - chance, chance * (1 - chance));
    if (price <= 0) return;
    this.logPriceOrigin ??= Math.log(price);
    const error = Math.log(price) - this.logPriceOrigin - this.meanOf(slots, PRICE);
    const bounded = Math.max(-LOG_PRICE_ERROR_MAX, Math.min(LOG_PRICE_ERROR_MAX, error));
    this.update(slots, PRICE, bounded / LOG_PRICE_VARIANCE, 1 / LOG_PRICE_VARIANCE);
  }

  private meanOf(slots: Slots, part: number): number {
    let total = 0;
    for (const slot of slots) total += this.weights[slot + part];
    return total;
  }

  private varianceOf(slots: Slots, part: Part): number {
    return slots.length * PRIOR_VARIANCE[part] - this.meanOf(slots, part + 1);
  }

  /** `slope` and `curvature` are those of the answer's log likelihood. */
  private update(slots: Slots, part: Part, slope: number, curvature: number): void {
    const { weights } = this;
    const prior = PRIOR_VARIANCE[part];
    const damping = 1 / (1 + curvature * this.varianceOf(slots, part));
    for (const slot of slots) {
      const certainty = weights[slot + part + 1];
      const variance = prior - certainty;
      weights[slot + part] += variance * slope * damping;
      weights[slot + part + 1] = (certainty + variance * variance * curvature * damping) * (1 - FORGETTING);
    }
  }
}
