import type { BidRequest, Deal } from '../protocol/bid-request.js';
import type { Offer } from '../protocol/bid-response.js';
import { listOf, numberOf, textOf } from '../protocol/json.js';
import { LOSS, type LossCode } from '../protocol/loss-codes.js';

type Normalise = (eligible: string) => string;

const exact: Normalise = (eligible) => eligible;
export const caseless: Normalise = (eligible) => eligible.trim().toLowerCase();

const BARE_DOMAIN = /^(?!www\.)[a-z\d.-]*[a-z\d]$/;

/** Sellers and bidders alike write URLs where a domain belongs. */
export const domainOf: Normalise = (eligible) =>
  BARE_DOMAIN.test(eligible)
    ? eligible
    : caseless(eligible)
        .replace(/^([a-z]+:)?\/\//, '')
        .split(/[/?#:]/, 1)[0]
        .replace(/^(www|\*)\.|\.$/g, '');

const languageOf: Normalise = (tag) => caseless(tag).replaceAll('_', '-');
const primaryLanguageOf: Normalise = (tag) => languageOf(tag).split('-', 1)[0];
/** How OpenRTB and BCP 47 name a creative without words. */
const NO_LANGUAGE = new Set(['xx', 'zxx']);

/** The Content Taxonomy has kept its ids from version 2.0 to 3.1, which are these values of `cattax`. */
const CONTENT_TAXONOMIES = new Set(['2', '5', '6', '7', '9']);

/** Only the first taxonomy has codes like IAB7, whatever `cattax` says. */
function taxonomyOf(category: string, cattax: unknown): string {
  const taxonomy = category.startsWith('iab') ? '1' : String(numberOf(cattax) || 1);
  return CONTENT_TAXONOMIES.has(taxonomy) ? '2' : taxonomy;
}

export function entriesOf(list: unknown, normalise: Normalise): string[] {
  if (list === undefined) return [];
  const entries = listOf(list).map((eligible) => normalise(textOf(eligible) ?? ''));
  return entries.includes('') ? entries.filter(Boolean) : entries;
}

/** The seller's allow and block lists. Each is read once, when a bid first meets it. */
export class BlockLists {
  private readonly sets = new Map<unknown[], Set<string>>();
  private languages?: { tags: Set<string>; primaries: Set<string> };
  private blockedTaxonomies?: Set<string>;

  constructor(private readonly request: BidRequest) {}

  refusalOf(offer: Offer): LossCode | undefined {
    const { wseat, bseat, badv, bapp } = this.request;
    const { bid } = offer;
    const seat = offer.seat ?? offer.bidder;
    if (this.has(bseat, seat, exact) || (wseat?.length && !this.has(wseat, seat, exact)))
      return LOSS.seatBlocked;
    if (badv && entriesOf(bid.adomain, domainOf).some((domain) => this.hasDomain(badv, domain))) {
      return LOSS.advertiserBlocked;
    }
    if (bapp && entriesOf(bid.bundle, caseless).some((bundle) => this.has(bapp, bundle, caseless)))
      return LOSS.appBlocked;
    if (this.blocksCategories(offer)) return LOSS.categoryBlocked;
    return this.blocksLanguage(offer) ? LOSS.languageBlocked : undefined;
  }

  dealRefusalOf(offer: Offer, { wseat, wadomain }: Deal): LossCode | undefined {
    if (wseat?.length && !this.has(wseat, offer.seat ?? offer.bidder, exact)) return LOSS.seatBlocked;
    if (!wadomain?.length) return undefined;
    const domains = entriesOf(offer.bid.adomain, domainOf);
    const isAllowed = domains.length > 0 && domains.every((domain) => this.hasDomain(wadomain, domain));
    return isAllowed ? undefined : LOSS.notAllowedInDeal;
  }

  blocksAttributes({ bid }: Offer, battr: number[] | null | undefined): boolean {
    if (bid.attr === undefined) return false;
    return entriesOf(bid.attr, caseless).some((attribute) => this.has(battr, attribute, caseless));
  }

  /** `wlang` and `wlangb` are one list. "en" on either side matches any English, but "en-US" does not match "en-GB". */
  private blocksLanguage({ bid }: Offer): boolean {
    const { wlang, wlangb } = this.request;
    if (!wlang?.length && !wlangb?.length) return false;
    const { tags, primaries } = (this.languages ??= {
      tags: new Set(entriesOf([wlang, wlangb].flat(), languageOf)),
      primaries: new Set(entriesOf([wlang, wlangb].flat(), primaryLanguageOf)),
    });
    return entriesOf([bid.language, bid.langb], languageOf).some((tag) => {
      const parts = tag.split('-', 4);
      const isListed = tags.has(tag) || parts.some((_, at) => tags.has(parts.slice(0, at + 1).join('-')));
      return !isListed && !primaries.has(tag) && !NO_LANGUAGE.has(tag);
    });
  }

  private blocksCategories({ bid }: Offer): boolean {
    const { bcat, acat, cattax } = this.request;
    if (!acat?.length && (!bcat?.length || bid.cat === undefined)) return false;
    const categories = entriesOf(bid.cat, caseless);
    // A bid that names no taxonomy is read in the request's.
    const ownTaxonomyOf = (category: string): string => taxonomyOf(category, bid.cattax || cattax);
    const isIn = (list: typeof bcat, category: string): boolean =>
      ownTaxonomyOf(category) === taxonomyOf(category, cattax) &&
      (this.has(list, category, caseless) || this.has(list, category.split('-', 1)[0], caseless));
    if (categories.some((category) => isIn(bcat, category))) return true;
    // A bid described only in a taxonomy that the list does not use may be anything that the seller blocks.
    const taxonomies = (this.blockedTaxonomies ??= new Set(
      entriesOf(bcat, caseless).map((category) => taxonomyOf(category, cattax)),
    ));
    const isComparable = (category: string): boolean => taxonomies.has(ownTaxonomyOf(category));
    if (taxonomies.size > 0 && categories.length > 0 && !categories.some(isComparable)) return true;
    return (
      Boolean(acat?.length) &&
      !(categories.length > 0 && categories.every((category) => isIn(acat, category)))
    );
  }

  /** A listed domain covers those under it. */
  private hasDomain(list: unknown[], domain: string): boolean {
    for (let rest = domain; ; rest = rest.slice(rest.indexOf('.') + 1)) {
      if (this.has(list, rest, domainOf)) return true;
      if (!rest.includes('.')) return false;
    }
  }

  private has(list: unknown[] | null | undefined, eligible: string, normalise: Normalise): boolean {
    if (!list) return false;
    let set = this.sets.get(list);
    if (!set) this.sets.set(list, (set = new Set(entriesOf(list, normalise))));
    return set.has(eligible);
  }
}
