// Every replica holds every ad in memory, so a market has only so much room, and each bidder a share of it.
import { getOrCreate } from '../base/groups.js';
import { LIMITS } from '../base/limits.js';
import { Problem } from '../base/problem.js';
import type { Targets } from './ad-index.js';

const KINDS = ['campaigns', 'ads', 'terms'] as const;
type Amounts = Record<(typeof KINDS)[number], number>;

const NAMES = { campaigns: 'campaigns', ads: 'ads', terms: 'categories and words of keywords' };
const MARKET_MAX: Amounts = {
  campaigns: LIMITS.campaignsPerMarketMax,
  ads: LIMITS.adsPerMarketMax,
  terms: LIMITS.termsPerMarketMax,
};
const BIDDER_MAX: Amounts = {
  campaigns: LIMITS.campaignsPerBidderMax,
  ads: LIMITS.adsPerBidderMax,
  terms: LIMITS.termsPerBidderMax,
};

const nothing = (): Amounts => ({ campaigns: 0, ads: 0, terms: 0 });

/** The room that some campaigns take, or that a change adds. */
export class Usage {
  private readonly whole = nothing();
  private readonly byBidder = new Map<string, Amounts>();

  /** Counts a campaign that comes, or with -1 one that goes. */
  count({ bidder, ads }: { bidder: string; ads: readonly Targets[] }, sign: 1 | -1): void {
    let terms = 0;
    for (const { categories = [], keywords = [] } of ads) {
      terms += categories.length;
      for (const keyword of keywords) terms += keyword.split(' ').length;
    }
    for (const amounts of [this.whole, getOrCreate(this.byBidder, bidder, nothing)]) {
      amounts.campaigns += sign;
      amounts.ads += sign * ads.length;
      amounts.terms += sign * terms;
    }
  }

  checkRoomFor(added: Usage): void {
    for (const [bidder, amounts] of added.byBidder)
      checkRoom(bidder, this.byBidder.get(bidder) ?? nothing(), amounts, BIDDER_MAX);
    checkRoom('the market', this.whole, added.whole, MARKET_MAX);
  }
}

function checkRoom(owner: string, held: Amounts, added: Amounts, most: Amounts): void {
  for (const kind of KINDS)
    if (added[kind] > 0 && held[kind] + added[kind] > most[kind])
      throw noRoom(owner, `more than ${most[kind]} ${NAMES[kind]}`);
}

export function noRoom(owner: string, excess: string): Problem {
  return new Problem('too-large', `${owner} would have ${excess}: delete some first`);
}
